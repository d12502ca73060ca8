import fcntl
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from clinic import NO_BASELINES, fit, ward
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
def shared_files(tmp_path, tmp_path_factory):
    """Gives a test its own copy of files that are made once in a test run, such as a trained model.

    `shared_files(name, make)` calls `make()` in an empty folder unless a test in any worker has
    done so under that name. Then it copies what that wrote into the test's folder.
    """
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent  # Each worker's folder lies in that of the whole run.

    def shared_files(name, make):
        folder = root / f"shared-{name}"
        with (root / f"shared-{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                # The folder gets its name last, so that a failure shares nothing.
                unfinished = tmp_path_factory.mktemp("unfinished")
                with pytest.MonkeyPatch.context() as patch:
                    patch.chdir(unfinished)
                    make()
                unfinished.rename(folder)
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)

    return shared_files


@pytest.fixture
def fitted_ward(shared_files):
    """The rows of `ward()`. They are also in run.csv, and a quick fit to them is in run."""
    rows = ward()
    shared_files("ward", lambda: fit(rows, *NO_BASELINES))
    return rows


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
