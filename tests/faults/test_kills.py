"""kill -9 at any moment, a full disk and a folder that cannot be written."""

import random
import resource
import subprocess
import time
from pathlib import Path

import pytest

from clinic import QUICK
from helpers import (
    PATIENCE,
    command,
    load_policy,
    long_under_asan,
    read_json,
    refusal,
    release_only,
    result,
    run,
)

HARDEN = "--refit-starts 2 --refit-updates 400 --generations 1 --search-steps 100000 --episodes 9"
JOBS = {
    "train": f"train CartPole-v1 --steps 60000 --round-steps 4000 {HARDEN}",
    "distill": f"distill Acrobot-v1 --teacher heuristic --min-updates 900 --steps 9000 {HARDEN}",
    "fit": "fit cohort.csv " + " ".join(map(str, QUICK)),
    "study": "study train CartPole-v1 --steps 20000 --harden none --seeds 0-3 --episodes 9",
}
KILLS = 8


@pytest.fixture
def job(request):
    run("synth", "--patients", 60, "-o", "cohort.csv")
    return JOBS[request.param].split()


def check_whole(folder):
    for path in Path(folder).rglob("*.json*"):
        read_json(path)
    for path in Path(folder).rglob("rules.py"):
        load_policy(path)
    for path in Path(folder).rglob("*.csv"):
        assert path.read_text()[-1:] in ("", "\n")
    for path in Path(folder).rglob("model.json"):
        run("export", path, "--to", "python")


def contents(folder):
    """Of the files that hold no time and no path."""
    timed = ("result.json", "config.json", "checkpoint.json", "runs.csv", "groups.csv")
    paths = [path for path in Path(folder).rglob("*.*") if path.name not in timed]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@pytest.mark.parametrize("job", JOBS, indirect=True)
@release_only
def test_a_run_that_is_killed_again_and_again_resumes_to_the_same_bytes(spawn, job):
    began = time.monotonic()
    result(*job, "-o", "whole")
    seconds, moments = time.monotonic() - began, random.Random(0)
    for kill in range(KILLS):
        process = spawn(*job, "-o", "broken", "--resume")
        time.sleep(seconds * (kill + moments.random()) / KILLS * 0.8)
        process.kill()
        process.wait()
        check_whole("broken")
    result(*job, "-o", "broken", "--resume")
    assert contents("broken") == contents("whole")


def run_with_room(size, *words):
    """A limit on a file's size fails as a full disk does."""
    done = subprocess.run(
        command(*words, "--quiet"),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )
    assert done.returncode == 1 and "free some space" in done.stderr, done.stderr


@pytest.mark.parametrize(
    "job",
    [pytest.param(name, marks=[] if name == "study" else long_under_asan) for name in JOBS],
    indirect=True,
)
@long_under_asan
def test_a_full_disk_is_reported_and_the_last_good_files_stay(job):
    result(*job, "-o", "run")
    before = contents("run")
    run_with_room(100, *job, "-o", "run", "--force")
    assert contents("run") == before


@long_under_asan
def test_a_disk_that_fills_midway_leaves_a_run_that_resumes():
    result(*JOBS["train"].split(), "--seed", 1, "-o", "broken")
    before = contents("broken")
    run_with_room(9000, *JOBS["train"].split(), "-o", "broken", "--force")
    check_whole("broken")
    assert contents("broken/replaced") == before
    for folder in ("broken", "whole"):
        result(*JOBS["train"].split(), "-o", folder, "--resume")
    assert contents("broken") == contents("whole")


def test_a_folder_that_cannot_be_written_is_refused_before_the_work():
    endless = ["train", "CartPole-v1", "--steps", 1e12]
    for words in (endless, ["study", *endless]):
        for folder in ("toys.py/run", "/proc/self"):  # not even root may write to these
            assert "cannot" in refusal(*words, "-o", folder)
