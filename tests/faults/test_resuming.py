"""What --resume keeps, what it finds after an early kill, and what it refuses."""

import json
import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import PATIENCE, long, read_json, refusal, release_only, result, run, wait_until

FIT = [
    "fit",
    "cohort.csv",
    "--restarts",
    "2",
    "--updates",
    "100",
    "--splits",
    "1",
    "--refit-starts",
    "3",
    "--generations",
    "3",
]
TRAIN = ["--steps", "600", "--harden", "none", "--episodes", "2", "--validation-episodes", "2"]
TASK = """import gymnasium, time, os
while os.path.exists("wait"):
    time.sleep(0.01)
gymnasium.register("Pole-v0", "gymnasium.envs.classic_control:CartPoleEnv", max_episode_steps=20)
def unused():
    import helper
"""


def contents(folder):
    files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    del files["config.json"]
    values = read_json(f"{folder}/result.json") | {"seconds": 0, "run": ""}
    return files | {"result.json": values}


def record_keys(path):
    content = Path(path).read_bytes() if Path(path).exists() else b""
    keys, offset = [], content.find(b"\n") + 1
    while offset + 24 <= len(content):
        key, size, _ = struct.unpack_from("<3Q", content, offset)
        keys.append(key)
        offset += 24 + size
    return keys


@pytest.mark.parametrize(
    "flags, records",
    [
        (["--folds", 2, "--baselines", "off"], 30),
        pytest.param(["--folds", 5, "--trends"], 90, marks=long),
        pytest.param(["--action-type", "continuous", "--force"], 9, marks=long),
    ],
)
@release_only
def test_a_killed_fit_repeats_no_finished_work_and_gives_the_same_bytes(spawn, flags, records):
    run("synth", "--patients", 60, "-o", "cohort.csv")
    run(*FIT, *flags, "--threads", 1, "-o", "whole")
    if "--force" in flags:
        run(*FIT, "--updates", 1, "-o", "broken")
    process = spawn(*FIT, *flags, "--threads", 2, "-o", "broken")
    wait_until(lambda: len(record_keys("broken/journal.bin")) >= records)
    process.kill()
    process.wait()
    os.link("broken/journal.bin", "journal")  # The finished run removes its own.
    run("fit", "cohort.csv", "--threads", 3, "-o", "broken", "--resume")
    assert contents("broken") == contents("whole")
    keys = record_keys("journal")  # Work that is done twice is recorded twice.
    assert len(set(keys)) == len(keys) > records


@release_only
def test_an_interrupted_fit_keeps_a_model_that_is_still_in_training(spawn):
    run("synth", "--patients", 60, "-o", "cohort.csv")
    process = spawn("fit", "cohort.csv", "--updates", 1e6, "--patience", 1e6, "-o", "run")
    wait_until(lambda: len(record_keys("run/journal.bin")) >= 8)
    process.send_signal(signal.SIGINT)
    assert "best model so far is in run" in process.communicate()[1]
    assert process.returncode == 130
    assert result("eval", "run", "--data", "cohort.csv")["auroc"] > 0.6


def kill_early(spawn, *words):
    """A table that is a pipe holds the command up before its run has begun."""
    Path("cohort.csv").rename("aside.csv")
    os.mkfifo("cohort.csv")
    process = spawn(*words, "-o", "run")
    wait_until(Path("run/pending.json").exists)
    process.kill()
    process.wait()
    Path("aside.csv").replace("cohort.csv")


def test_a_run_that_is_killed_before_it_began_resumes_with_its_options(spawn):
    run("synth", "--patients", 20, "-o", "cohort.csv")
    quick = ["fit", "cohort.csv", "--updates", 2, "--baselines", "off", "--harden", "none"]
    bare = ["fit", "cohort.csv", "-o", "run", "--resume"]
    kill_early(spawn, *quick, "--seed", 3)
    assert "was started with 3" in refusal(*bare, "--seed", 4)
    assert "was started as fit" in refusal("train", "CartPole-v1", "-o", "run", "--resume")
    assert result(*bare)["seed"] == 3
    kill_early(spawn, *quick, "--seed", 5, "--force")
    assert read_json("run/result.json")["seed"] == 3
    assert result(*bare)["seed"] == 5
    assert not Path("run/pending.json").exists()


def test_a_study_that_was_to_replace_another_resumes_with_its_options():
    run("study", "train", "CartPole-v1", *TRAIN, "--seeds", "0", "-o", "run")
    options = read_json("run/study.json")["options"] | {"seeds": "4-5"}
    pending = {"format": "glasstree-pending", "version": 1, "command": "study train", "force": True}
    Path("run/pending.json").write_text(json.dumps(pending | {"options": options}))
    assert result("study", "train", "CartPole-v1", "-o", "run", "--resume")["runs"] == 2
    assert sorted(path.name for path in Path("run/runs/all").iterdir()) == ["seed-4", "seed-5"]
    assert not Path("run/pending.json").exists()


def test_a_refused_command_leaves_nothing_and_a_resume_of_nothing_warns():
    refusal("train", "CartPole-v1", "--steps", 1, "-o", "new/run")
    assert not Path("new").exists()
    done = run("train", "CartPole-v1", *TRAIN, "-o", "run", "--resume", "--quiet")
    assert "nothing to resume" in done.stderr
    assert "nothing to resume" not in Path("run/result.json").read_text()


def test_a_run_that_is_resumed_under_another_version_says_so():
    run("train", "CartPole-v1", *TRAIN, "-o", "run")
    Path("run/result.json").unlink()
    config = Path("run/config.json")
    version = read_json(config)["versions"]["glasstree"]
    config.write_text(config.read_text().replace(f'"{version}"', '"0.0.9"'))
    assert "bytes may differ" in run("train", "CartPole-v1", "-o", "run", "--resume").stderr


@long
def test_an_edit_far_into_a_file_is_refused():
    run("synth", "--patients", 20, "-o", "cohort.csv")
    with Path("cohort.csv").open("ab") as table:
        table.write(b"\n" * (128 << 20))
    run("fit", "cohort.csv", "--updates", 2, "--harden", "none", "-o", "run")
    with Path("cohort.csv").open("r+b") as table:
        table.seek(-2, os.SEEK_END)
        table.write(b"\r")
    assert "has changed" in refusal("fit", "cohort.csv", "-o", "run", "--resume")


@pytest.mark.parametrize("study", [[], pytest.param(["study"], marks=long)])
@release_only
def test_a_changed_module_of_the_task_is_refused(spawn, study):
    Path("pole.py").write_text(TASK)
    Path("helper.py").write_text("GAIN = 1\n")
    words = [*study, "train", "pole:Pole-v0", "--workers", 1, "-o", "run"]
    if study:
        run(*words, *TRAIN, "--seeds", "0")
    else:
        Path("wait").touch()
        process = spawn(*words, *TRAIN)
        wait_until(Path("run/pending.json").exists)
        process.kill()
        process.wait()
        Path("wait").unlink()
        assert result(*words, "--resume")["ppo_steps"] <= 600
        assert list(read_json("run/config.json")["sources"]["files"]) == ["helper.py", "pole.py"]
    Path("helper.py").write_text("GAIN = 2\n")
    assert "helper.py has changed" in refusal(*words, "--resume")


@long
def test_a_changed_teacher_is_refused():
    Path("expert.py").write_text("def act(x):\n    return int(x[2] > 0)\n")
    words = ["distill", "CartPole-v1", "--teacher", "py:expert:act", "-o", "run"]
    run(*words, "--steps", 600, "--harden", "none", "--min-updates", 9, "--episodes", 2)
    run(*words, "--resume")
    Path("expert.py").write_text("def act(x):\n    return int(x[3] > 0.0)\n")
    assert "expert.py has changed" in refusal(*words, "--resume")


PROGRAM = """import glasstree, sys
GAIN, calls = float(sys.argv[1]), 0
def teacher(x):
    global calls
    calls += 1
    return int(x[2] + GAIN * x[3] > 0)
options = dict(steps=600, harden="none", min_updates=9, episodes=2, out="run", resume=True)
for _ in range(2):
    glasstree.distill("CartPole-v1", teacher, **options)
"""


@long
@release_only
def test_a_changed_function_is_refused_but_not_an_edit_of_the_program_around_it():
    def attempt(program, gain):
        Path("program.py").write_text(program)
        command = [sys.executable, "program.py", gain]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    assert attempt(PROGRAM, "1").returncode == 0
    assert attempt(f"print('again')\n{PROGRAM}", "1").returncode == 0
    assert "the teacher has changed" in attempt(PROGRAM, "2").stderr
    assert "the teacher has changed" in attempt(PROGRAM.replace("> 0", "< 0"), "1").stderr
