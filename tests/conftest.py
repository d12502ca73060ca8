import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from helpers import ROOT, start

# A background job starts with SIGINT ignored, and the children that tests interrupt inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """Runs each test in its own folder with the toy tasks. No socket folder may be left."""
    for name in ("toys.py", "own_tasks.py"):
        shutil.copy(ROOT / "tests" / "support" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLASSTREE_PYTHON", sys.executable)
    with tempfile.TemporaryDirectory() as sockets:
        monkeypatch.setenv("TMPDIR", sockets)
        yield Path(sockets)
        assert not list(Path(sockets).glob("glasstree-*"))


@pytest.fixture
def spawn():
    """Starts the command in the background, and ends it with the test."""
    started = []

    def spawn(*words, **options):
        started.append(start(*words, **options))
        return started[-1]

    yield spawn
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def serve(spawn):
    """Starts `glasstree serve` on a free loopback port, and returns it with its address."""

    def serve(*words, bind="tcp://127.0.0.1:*"):
        server = spawn("serve", "--bind", bind, *words)
        return server, server.stdout.readline().split()[-1]

    return serve
