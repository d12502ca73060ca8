"""What `eval` says beyond the mean: its interval, its worst episodes, and a row for each."""

import csv
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, refusal, release_only, result, run

MODELS = ROOT / "tests/fixtures/v1/models"
SWING = MODELS / "swing.py"
HEURISTIC = ["--teacher", "heuristic", "--env", "MountainCar-v0"]


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize(("episodes", "student"), [(2, 12.7062), (11, 2.22814), (101, 1.98397)])
def test_the_interval_is_students(episodes, student):
    found = result("eval", SWING, "--episodes", episodes, "-o", "each.csv")
    returns = [float(row["return"]) for row in read_rows("each.csv")]
    radius = student * np.std(returns, ddof=1) / np.sqrt(episodes)
    assert found["return_mean"] == pytest.approx(np.mean(returns))
    assert found["return_high"] - found["return_mean"] == pytest.approx(radius, rel=2e-5)
    assert found["return_mean"] - found["return_low"] == pytest.approx(radius, rel=2e-5)


def test_equal_returns_promise_no_certainty():
    summary = run("eval", "--teacher", "heuristic", "--env", "CartPole-v1", "--episodes", 10).stdout
    assert "under 25.9% of all episodes have another" in summary


@pytest.mark.parametrize("policy", [[SWING], HEURISTIC])
def test_the_worst_episodes_are_the_files_and_can_be_replayed(policy):
    found = result("eval", *policy, "--seed", 7, "--episodes", 150, "-o", "each.csv")
    rows = read_rows("each.csv")
    assert list(rows[0]) == ["seed", "return", "length", "terminated"]
    episodes = [{key: float(cell) for key, cell in row.items()} for row in rows]
    assert [episode["seed"] for episode in episodes] == list(range(7, 157))
    assert found["worst_episodes"] == sorted(episodes, key=lambda episode: episode["return"])[:5]
    assert found["worst_episodes"][0]["terminated"] is (policy is HEURISTIC)

    worst = found["worst_episodes"][0]
    replay = ["--seed", worst["seed"], "--episodes", 1]
    assert " ".join(map(str, replay)) in run("eval", *policy, "--seed", 7, "--episodes", 150).stdout
    again = result("eval", *policy, *replay)
    assert again["worst_episodes"] == [worst]
    assert again["return_low"] is again["return_high"] is None


@release_only
def test_the_rows_do_not_depend_on_the_backend_or_the_workers():
    run("eval", *HEURISTIC, "--episodes", 6, "-o", "native.csv")
    run("eval", *HEURISTIC, "--episodes", 6, "-o", "gym.csv", "--backend", "gym", "--workers", 2)
    assert Path("gym.csv").read_bytes() == Path("native.csv").read_bytes()


def test_a_bad_path_is_refused_before_any_episode():
    endless = ["eval", "swing.py", "--episodes", 10**7, "--max-episode-steps", 10**5]
    Path("swing.py").write_text(SWING.read_text())
    assert "absent/each.csv" in refusal(*endless, "-o", "absent/each.csv")
    assert "--force" in refusal(*endless, "-o", "toys.py")
    assert "the model itself" in refusal(*endless, "-o", "swing.py", "--force")
    steps = ROOT / "tests/fixtures/steps.csv"
    assert "use predict" in refusal("eval", MODELS / "pole.py", "--data", steps, "-o", "each.csv")
