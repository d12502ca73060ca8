import csv
import os
import pty
import signal
from pathlib import Path

import pytest

from helpers import (
    PATIENCE,
    command,
    long,
    long_under_asan,
    read_json,
    refusal,
    release_only,
    result,
    run,
    wait_until,
)

SOFT = ["--harden", "none"]
NATIVE_LANDER = ["train", "LunarLander-v3", "--backend", "native"]
QUICK = ["train", "CartPole-v1", "--steps", 20000, *SOFT]


@pytest.mark.parametrize(
    ("task", "policy", "solved"),
    [
        ("CartPole-v1", "cdt", 495),
        ("CartPole-v1", "sdt", 475),
        pytest.param("CartPole-v1", "mlp", 475, marks=long),
        ("Acrobot-v1", "cdt", -90),
        pytest.param("MountainCar-v0", "cdt", -110, marks=long),
    ],
)
@release_only
def test_the_defaults_solve_the_task_in_the_real_gymnasium(task, policy, solved):
    native = result("train", task, "--policy", policy, *SOFT, "-o", "run")
    real = result("eval", "run", "--backend", "gym")
    assert (native["backend"], real["backend"]) == ("native", "gym")
    assert real["return_mean"] >= solved
    assert real["return_mean"] == pytest.approx(native["return_mean"], abs=1)


def test_a_run_folder_holds_the_whole_run():
    printed = result(*QUICK, "--seed", 3, "--policy", "cdt:1+2", "--gamma=0.9")
    folder = Path("runs/CartPole-v1-1")
    assert printed == read_json(folder / "result.json")
    keys = "return_mean return_std episodes backend steps ppo_steps seconds kernel"
    assert set(keys.split()) <= set(printed)
    assert (printed["parameters"], printed["conditions"]) == (38, 4)
    assert printed["ppo_steps"] <= 20000 < printed["steps"]
    assert result("eval", folder, "--seed", 3)["return_mean"] == printed["return_mean"]

    settings = read_json(folder / "config.json")["settings"]
    assert (settings["seed"], settings["gamma"], settings["policy"]) == (3, 0.9, "cdt:1+2")
    assert read_json(folder / "model.json")["observations"]["names"][2] == "pole_angle"
    with (folder / "progress.csv").open() as file:
        rows = list(csv.DictReader(file))
    for column in ("approx_kl", "clip_fraction", "explained_variance", "entropy", "value_loss"):
        assert abs(float(rows[-1][column])) < 10
    assert float(rows[-1]["learning_rate"]) < float(rows[0]["learning_rate"])

    assert result(*QUICK, "--seed", 4)["run"] == "runs/CartPole-v1-2"


@long_under_asan
def test_a_run_is_replaced_only_by_force_and_only_with_good_options():
    result(*QUICK, "-o", "run")
    Path("run/notes.txt").write_text("mine")
    before = Path("run/model.json").read_text()
    assert "--force" in refusal(*QUICK, "-o", "run")
    assert "--policy" in refusal(*QUICK, "-o", "run", "--force", "--policy", "cdt:2")
    assert Path("run/model.json").read_text() == before
    result(*QUICK, "-o", "run", "--force", "--seed", 1)
    assert Path("run/model.json").read_text() != before
    assert Path("run/notes.txt").read_text() == "mine"


@long_under_asan
def test_resume_works_on_an_empty_an_unstarted_and_a_finished_run():
    first = result(*QUICK, "-o", "run", "--resume")
    model = Path("run/model.json").read_text()
    assert result("train", "CartPole-v1", "-o", "run", "--resume") == first
    assert "started with" in refusal(*QUICK, "-o", "run", "--resume", "--seed", 5)
    assert "Acrobot" in refusal("train", "Acrobot-v1", "-o", "run", "--resume")
    for name in ("result.json", "checkpoint.json", "model.json"):
        Path("run", name).unlink()
    result("train", "CartPole-v1", "-o", "run", "--resume")
    assert Path("run/model.json").read_text() == model


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@release_only
def test_a_stopped_run_resumes_to_the_same_bytes(spawn, number):
    words = ["train", "Acrobot-v1", "--steps", 7.5e5, "--round-steps", 20000, *SOFT]
    process = spawn(*words, "-o", "broken")
    wait_until(Path("broken/progress.csv").exists)
    process.send_signal(signal.SIGSTOP)
    assert "another run" in refusal(*words, "-o", "broken", "--resume")
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    _, errors = process.communicate(timeout=PATIENCE)
    if number == signal.SIGINT:
        assert process.returncode == 130
        assert "--resume" in errors
        assert result("eval", "broken")["episodes"] == 100
    resumed = result("train", "Acrobot-v1", "-o", "broken", "--resume")
    assert resumed["steps"] == result(*words, "-o", "whole")["steps"]
    for name in ("model.json", "progress.csv"):
        assert Path("broken", name).read_text() == Path("whole", name).read_text()


@long_under_asan
def test_a_run_that_fails_at_once_replaces_nothing():
    result("train", "toys:Sign-v0", "--steps", 3000, *SOFT, "-o", "run")
    before = Path("run/model.json").read_text()
    refusal("train", "toys:Raises-v0", "-o", "run", "--force", status=1)
    assert Path("run/model.json").read_text() == before


@long_under_asan
def test_a_resumed_run_keeps_its_backend_its_kind_and_its_first_model():
    words = ["train", "CartPole-v1", "--steps", 3000, "--policy", "sdt", *SOFT]
    result(*words, "-o", "first")
    flags = ["--backend", "gym", "--workers", 1, "--init", "first", "--episodes", 2]
    result(*words, *flags, "--validation-episodes", 2, "-o", "run")
    Path("first/model.json").unlink()
    Path("run/result.json").unlink()
    assert result(*words, "-o", "run", "--resume")["backend"] == "gym"


@long_under_asan
def test_init_goes_on_from_a_model_and_does_not_lose_it():
    result("train", "CartPole-v1", "--policy", "sdt:2", *SOFT, "-o", "first")
    second = result(*QUICK, "--init", "first", "--learning-rate", 50)
    assert second["policy"] == "sdt:2"
    assert second["return_mean"] > 475
    assert "sdt:2" in refusal(*QUICK, "--init", "first", "--policy", "sdt:3")
    assert "6 observations" in refusal("train", "Acrobot-v1", "--init", "first")


@long_under_asan
def test_the_logged_return_of_a_fixed_policy_does_not_dip_after_a_rounds_reset():
    """The episodes that end in a round's first 12 steps are half as long as the mean."""
    flags = ["--learning-rate", 1e-9, "--envs", 64, "--rollout", 12, "--round-steps", 15000]
    result("train", "CartPole-v1", *flags, "--steps", 90000, "--restarts", 1, *SOFT, "-o", "run")
    with Path("run/progress.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(row["steps"]) for row in rows[:-1]] == list(range(768, 90000, 768))
    ends = [index for index, row in enumerate(rows) if row["validation_return"]]
    mean = int(rows[-1]["steps"]) / int(rows[-1]["episodes"])
    firsts = [float(rows[index + 1]["return_mean"]) for index in ends[:-1]]
    assert len(firsts) == 5 and firsts == pytest.approx([mean] * 5, rel=0.25)
    # Of the episodes that begin in a round's last rollout, only the shortest end.
    lasts = [float(rows[index]["return_mean"]) for index in ends]
    assert lasts == pytest.approx([mean] * 6, rel=0.25)
    assert all(row["return_mean"] for row in rows)


def test_the_logged_return_leaves_out_the_warm_up_and_reaches_the_end():
    """The warm-up begins an episode of 200 steps in each slot. The last round finishes none."""
    flags = ["--envs", 16, "--rollout", 64, "--round-steps", 8000, "--steps", 9216]
    result("train", "MountainCar-v0", *flags, "--restarts", 1, *SOFT, "-o", "run")
    with Path("run/progress.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [bool(row["validation_return"]) for row in rows[-2:]] == [True, True]
    assert [row["return_mean"] for row in rows[:3]] == ["", "", "-200"]
    assert rows[-1]["return_mean"] == rows[-2]["return_mean"] != ""


def test_the_paper_preset_updates_once_an_episode():
    flags = ["--preset", "paper", "--max-episodes", 30, "--steps", 30000]
    assert result("train", "CartPole-v1", *flags, "-o", "run")["policy"] == "cdt:2+2"
    with Path("run/progress.csv").open() as file:
        assert [int(row["episodes"]) for row in csv.DictReader(file)] == list(range(1, 31))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train"], "needs ENV"),
        (["trian", "x"], "unknown command"),
        ([*QUICK, "extra"], '"extra"'),
        ([*QUICK, "--out", "--seed", 1], "--out needs a value"),
        ([*QUICK, "--step", 5], "did you mean --steps"),
        ([*QUICK, "--seed", -1], "from 0"),
        ([*QUICK, "--steps", 3], "too few"),
        ([*QUICK, "--resume"], "-o"),
        ([*QUICK, "-o", "toys.py"], "not a folder"),
        (["train", "BipedalWalker-v3", "--backend", "native"], "no native version"),
        ([*NATIVE_LANDER, "--env-arg", "gravity=5"], "gravity=5; give a number above -12"),
        ([*NATIVE_LANDER, "--env-arg", "gravty=-5"], "gravty; did you mean gravity?"),
        ([*NATIVE_LANDER, "--wrapper", "toys:wrap"], "leave out --wrapper"),
        (
            ["train", "Pendulum-v1", "--backend", "native", "--env-arg", "mass=5"],
            "no argument mass",
        ),
        (["eval", "absent"], "cannot read absent"),
        (["eval", "."], "no model.json"),
    ],
)
def test_bad_usage_is_refused_and_leaves_nothing(words, message):
    assert message in refusal(*words)
    assert not Path("runs").exists()


@long_under_asan
def test_a_terminal_gets_a_bar_and_a_pipe_does_not():
    assert run(*QUICK).stderr == ""
    shown = bytearray()

    def collect(descriptor):
        data = os.read(descriptor, 4096)
        shown.extend(data)
        return data

    assert pty.spawn(command("train", "Acrobot-v1", *SOFT), collect, lambda _: b"") == 0
    assert b"\rtraining [####" in shown
    assert b" left" in shown
