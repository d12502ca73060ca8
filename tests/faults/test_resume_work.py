"""How much work --resume repeats, as counted by the task or the teacher itself."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from helpers import ROOT, long, read_json, result, wait_until

SMALL = "--workers 1 --refit-starts 2 --refit-updates 200 --generations 1 --episodes 8"
COUNTED = "--wrapper counted:Counted"
DISTILL = "distill CartPole-v1 --steps 6000 --min-updates 300"
SEARCH = "--teacher py:counted:lean --goal return --search-steps 100000 --max-episode-steps 50"
SPARED = {
    "search": f"{DISTILL} {SEARCH} {COUNTED} {SMALL}",
    "teacher": f"{DISTILL} --teacher py:counted:balance --search-steps 20000 {SMALL}",
    "table": f"train FrozenLake-v1 --steps 40000 {COUNTED} --workers 1 --episodes 8",
    "memory": f"train CartPole-v1 --memory --harden none --steps 4000 {COUNTED} --workers 1 "
    "--max-episode-steps 30",
}
WITH_STATE = {
    "task": f"{DISTILL} {SEARCH} --wrapper counted:Tiring {SMALL}",
    "teacher": f"{DISTILL} --teacher py:counted:waver --search-steps 20000 {SMALL}",
}


@pytest.fixture(autouse=True)
def counted(sandbox):
    shutil.copy(ROOT / "tests" / "support" / "counted.py", ".")


def work_of(*words):
    Path("work").write_bytes(b"")
    result(*words)
    return Path("work").stat().st_size


def stop_at(spawn, work, *words):
    Path("work").write_bytes(b"")
    process = spawn(*words, env={**os.environ, "STOP_AT": str(work)})
    wait_until(lambda: Path("work").stat().st_size >= work or process.poll() is not None)
    process.kill()
    assert process.wait() == -signal.SIGKILL


def contents(folder):
    files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    for name in files.keys() & {"result.json", "checkpoint.json"}:
        files[name] = read_json(f"{folder}/{name}") | {"seconds": 0, "run": ""}
    return files | {"config.json": None}


def share_repeated(spawn, job):
    whole = work_of(*job.split(), "-o", "whole")
    stop_at(spawn, whole * 3 // 4, *job.split(), "-o", "broken")
    assert Path("broken/journal.bin").exists()
    resumed = work_of(*job.split(), "-o", "broken", "--resume", "--threads", 1)
    assert contents("broken") == contents("whole")
    assert not Path("broken/journal.bin").exists()
    return resumed / whole


@long
@pytest.mark.parametrize("name", SPARED)
def test_a_run_that_was_killed_at_three_quarters_needs_under_half_of_the_work(spawn, name):
    assert share_repeated(spawn, SPARED[name]) < 0.5


@long
@pytest.mark.parametrize("name", WITH_STATE)
def test_a_task_or_teacher_with_state_sees_its_calls_again(spawn, name):
    assert share_repeated(spawn, WITH_STATE[name]) > 0.75
