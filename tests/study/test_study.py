import itertools
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from clinic import NO_BASELINES, ROLES, predict, read, ward, write
from helpers import (
    load_policy,
    long,
    long_under_asan,
    read_json,
    refusal,
    result,
    run,
    wait_until,
)

TRAIN = ["study", "train", "CartPole-v1", "--steps", 3000, "--harden", "none", "--episodes", 5]
DISTILL = ["--steps", 3000, "--min-updates", 100, "--restarts", 1, "--harden", "none"]


def models(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("model.json")
    }


def finished(folder):
    return list(Path(folder).glob("runs/*/*/result.json"))


@long_under_asan
def test_a_grid_is_its_single_runs_with_their_statistics():
    varied = ["--vary", "policy=sdt:2,linear", "--vary", "gamma=0.9,0.99"]
    found = result(*TRAIN, "--seeds", "0-6,9", *varied, "--solved", 100, "-o", "s")
    rows = read(Path("s/runs.csv").read_text())
    assert [group["name"] for group in found["groups"]][1] == "policy=sdt:2 gamma=0.99"
    assert len(rows) == 32 and len(read(Path("s/groups.csv").read_text())) == 4
    run(*TRAIN[1:], "--policy", "linear", "--gamma", 0.99, "--seed", 9, "-o", "one")
    assert models("one")["model.json"] == Path("s", rows[-1]["folder"], "model.json").read_bytes()
    for group in found["groups"]:
        scores = np.array(
            [float(row["return_mean"]) for row in rows if row["group"] == group["name"]]
        )
        assert group["runs"] == 8 and group["return_mean"] == pytest.approx(scores.mean())
        assert group["iqm"] == pytest.approx(stats.trim_mean(scores, 0.25))
        assert group["solved_share"] == (scores >= 100).mean()
        interval = stats.bootstrap(
            [scores], np.mean, method="percentile", random_state=0
        ).confidence_interval
        assert [group["mean_low"], group["mean_high"]] == pytest.approx(
            interval, abs=0.15 * scores.std() + 1e-9
        )


def gates_of(path):
    """A cdt:1+1 in input space: its feature gate, and its decision gate through each map."""
    model = read_json(path)
    mean, scale = (np.array(model["observations"][key]) for key in ("mean", "scale"))
    features, decision = model["policy"]["trees"]
    gate, maps = np.array(decision["gates"][0]), np.array(features["maps"]).reshape(2, 2, 4)
    rows = np.array([features["gates"][0], *([gate[0], *gate[1:] @ weights] for weights in maps)])
    rows = np.c_[rows[:, 0] - rows[:, 1:] @ (mean / scale), rows[:, 1:] / scale]
    return rows / abs(rows).sum(1, keepdims=True)


def distance(first, second):
    apart = np.minimum(*(abs(first[:, None] + sign * second).sum(2) for sign in (1, -1)))
    return (apart.min(0).mean() + apart.min(1).mean()) / 2


def test_a_formula_has_the_gates_of_the_tree_that_does_the_same():
    tests = ["a + w > abs(v)", "a + w > v and (v > 0 or a + w > -v)"]
    words = ["CartPole-v1", "--teacher", "t.py", "--policy", "sdt:1", *DISTILL, "--seeds", "0-1"]
    distances = []
    for index, test in enumerate(tests):
        Path("t.py").write_text(f"def policy(x, v, a, w):\n if {test}: return 1\n return 0\n")
        (group,) = result("study", "distill", *words, "-o", f"s{index}")["groups"]
        distances.append(group["stability"]["teacher_distance"])
    assert distances[0] == pytest.approx(distances[1]) and distances[0] > 0


def test_stability_is_the_papers_distance_and_a_rank_correlation():
    words = ["CartPole-v1", "--teacher", "heuristic", "--policy", "cdt:1+1", *DISTILL]
    (group,) = result("study", "distill", *words, "--seeds", "0-3", "-o", "s")["groups"]
    found, gates = (
        group["stability"],
        [gates_of(f"s/runs/all/seed-{i}/model.json") for i in range(4)],
    )
    matrix = np.array([[distance(a, b) for b in gates] for a in gates])
    assert np.array(found["distances"]) == pytest.approx(matrix, abs=1e-5)
    assert found["imitator_distance"] == pytest.approx(matrix.sum() / 12, abs=1e-5)
    assert found["typical_seed"] == matrix.sum(1).argmin()
    teacher = np.array([[0, 0, 0, 0.75, 0.25]])
    assert found["teacher_distance"] == pytest.approx(
        np.mean([distance(seed_gates, teacher) for seed_gates in gates]), abs=1e-5
    )
    pairs = itertools.combinations(found["importance"], 2)
    assert found["importance_agreement"] == pytest.approx(
        np.mean([stats.spearmanr(*pair)[0] for pair in pairs])
    )
    assert found["random_distance"] > found["imitator_distance"]


def test_continuous_actions_are_compared_in_every_dimension():
    Path("t.py").write_text(
        "def policy(x, y, vx, vy, angle, spin, left, right):\n    return (0.001 * y, 0.2 * vy)\n"
    )
    words = ["LunarLanderContinuous-v3", "--backend", "native", "--teacher", "t.py", *DISTILL]
    flags = ["--policy", "sdt:1", "--min-updates", 1000, "--episodes", 2, "--seeds", "0-1"]
    found = result("study", "distill", *words, *flags, "-o", "s")["groups"][0]["stability"]
    assert [np.argmax(shares) for shares in found["importance"]] == [3, 3]
    assert found["action_agreement"] > 0.9


@long
def test_imitators_agree_and_find_the_teachers_condition():
    words = ["CartPole-v1", "--teacher", "heuristic", "--steps", 30000, "--episodes", 5]
    (group,) = result("study", "distill", *words, "--seeds", "0-2", "-o", "s")["groups"]
    found = group["stability"]
    assert (
        max(found["imitator_distance"], found["teacher_distance"]) <= 0.03
        and group["return_mean"] == 500
    )
    (condition,) = found["conditions"]
    assert (
        condition["share"] == 1
        and abs(condition["threshold"]) < 0.01
        and "cart" not in condition["sum"]
    )


@long
def test_rules_split_on_a_flag_and_a_sign():
    random = np.random.default_rng(0)
    a, b, flag = *random.normal(size=(2, 9000)), random.random(9000) < 0.2
    action = np.where(flag, 2 * (b > 1), abs(a) > b)
    np.savetxt(
        "t.csv",
        np.c_[np.arange(9000) // 10, a, b, flag, action],
        delimiter=",",
        header="episode,a,b,flag,action",
        comments="",
    )
    assert result("distill", "--demos", "t.csv", "-o", "run")["accuracy"] > 0.99
    assert [load_policy("run/rules.py")(*x) for x in [(-2, 1, 0), (0.5, 1, 0), (0, 2, 1)]] == [
        1,
        0,
        2,
    ]


@long_under_asan
def test_fits_are_studied_on_their_own_splits():
    table = write("t.csv", ward(200))
    (group,) = result("study", "fit", table, *ROLES, *NO_BASELINES, "--seeds", "0-2", "-o", "s")[
        "groups"
    ]
    assert group["auroc"] > 0.95 and group["stability"]["action_agreement"] > 0.9
    assert len({path.read_text() for path in Path("s").rglob("folds.csv")}) == 3
    recurring = {condition["sum"]: condition for condition in group["stability"]["conditions"]}
    assert recurring["Lactate (mmol/l)"]["threshold"] == pytest.approx(2.1, abs=0.1)
    assert recurring["unit"]["category"] == "icu" and recurring["unit"]["share"] == 1
    assert recurring["smoker"]["threshold"] == 0.5 and recurring["smoker"]["share"] == 1
    assert group["stability"]["recurring_share"] > 0.5 and group["stops"]["auroc"] > 0.9

    rows = ward(200)
    previous = np.array(
        [0]
        + [
            ["wait", "treat", "refer"].index(a["decision"]) * (a["patient"] == b["patient"])
            for a, b in pairwise(rows)
        ]
    )
    changes = (
        np.array([["wait", "treat", "refer"].index(row["decision"]) for row in rows]) != previous
    )
    chosen = [predict(path.parent, rows).argmax(1) for path in Path("s").rglob("rules.py")]
    pairs = [(a == b, (a != previous) | (b != previous)) for a, b in combinations(chosen, 2)]
    assert group["stability"]["change_agreement"] == pytest.approx(
        np.mean([same[changes] for same, _ in pairs])
    )
    assert group["stability"]["predicted_change_agreement"] == pytest.approx(
        np.concatenate([same[predicted] for same, predicted in pairs]).mean()
    )


def test_a_failed_run_is_reported_and_the_rest_go_on():
    done = run(*TRAIN, "--seeds", "0-1", "--vary", "policy=sdt:99,sdt:1", "-o", "s", status=1)
    assert "sdt:99" in done.stdout and "2 of the runs failed" in done.stderr
    assert "input was refused" in done.stderr and "--resume" not in done.stderr
    assert [row["status"] for row in read(Path("s/runs.csv").read_text())] == [
        "failed",
        "failed",
        "done",
        "done",
    ]
    assert "every run failed" in refusal(*TRAIN, "--policy", "sdt:99", "--seeds", "0-1", "-o", "t")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--seeds 3-1", "rising"),
        ("--seed 1", "--seeds"),
        ("--vary gama=1", "--gamma"),
        ("--vary gamma=2", "0 to 1"),
        ("--vary steps=1,2", "elsewhere"),
        ("--shard 3/2", "I/N"),
    ],
)
def test_bad_options_are_refused_before_any_run(flags, words):
    assert words in refusal(*TRAIN, *flags.split(), "-o", "s")
    assert not Path("s/runs").exists()


@long_under_asan
def test_a_killed_study_resumes_without_redoing_runs(spawn):
    whole = result(*TRAIN, "--seeds", "0-29", "-o", "whole")
    process = spawn(*TRAIN, "--seeds", "0-29", "--threads", 1, "-o", "s")
    wait_until(lambda: finished("s"))
    process.kill()
    process.wait()
    times = {path: path.stat().st_mtime_ns for path in finished("s")}
    assert "--resume" in refusal(*TRAIN, "-o", "s")
    assert "started with" in refusal(*TRAIN, "--gamma", 0.5, "-o", "s", "--resume")
    resumed = result("study", "train", "CartPole-v1", "-o", "s", "--resume")
    assert models("s") == models("whole") and all(
        path.stat().st_mtime_ns == at for path, at in times.items()
    )
    assert resumed["groups"][0]["stability"] == whole["groups"][0]["stability"]


@long_under_asan
def test_a_wrong_command_costs_a_finished_study_nothing():
    run(*TRAIN, "--seeds", "0-2", "-o", "s")
    files = {path: path.read_bytes() for path in Path("s").rglob("*") if path.is_file()}
    assert "CartPole-v1" in refusal(
        "study", "train", "CartPol-v1", "--seeds", "0-1", "-o", "s", "--force"
    )
    assert "I/N" in refusal(*TRAIN, "-o", "s", "--resume", "--shard", "5/2")
    assert "leaves out" in refusal(*TRAIN, "-o", "s", "--resume", "--seeds", "3-4")
    assert {path: path.read_bytes() for path in Path("s").rglob("*") if path.is_file()} == files
    Path("s/runs/all/seed-1/model.json").unlink()
    assert result("study", "train", "-o", "s", "--resume", "--seeds", "0-3")["runs"] == 4
    assert result(*TRAIN, "--seeds", "7", "-o", "s", "--force")["runs"] == 1
    assert len(models("s")) == 1


def test_a_changed_table_is_not_pooled_with_the_old_one():
    words = ["study", "fit", write("t.csv", ward(40)), *ROLES, *NO_BASELINES, "-o", "s"]
    run(*words, "--seeds", "0")
    write("t.csv", ward(50))
    assert "has changed" in refusal(*words, "--resume", "--seeds", "0-1")


@long_under_asan
def test_a_fits_distance_does_not_depend_on_where_its_columns_lie():
    rng, found = np.random.default_rng(0), []
    values, actions = rng.integers(-40, 40, (900, 3)), rng.integers(0, 2, 900)
    values[:, :] += 30 * actions[:, None]
    for shift in (0, 5000):
        rows = [
            {"id": at // 3, "time": at, "action": actions[at], **dict(zip("abc", row, strict=True))}
            for at, row in enumerate(values + shift)
        ]
        words = ["study", "fit", write(f"{shift}.csv", rows), *NO_BASELINES, "--harden", "none"]
        (group,) = result(*words, "--seeds", "0-1", "-o", shift)["groups"]
        found.append(group["stability"]["imitator_distance"])
    assert found[0] > 0.05 and found[1] == pytest.approx(found[0], rel=0.3)


def test_two_processes_leave_each_others_runs_alone(spawn):
    run(*TRAIN, "--seeds", "0", "-o", "s")
    both = [spawn(*TRAIN, "--seeds", "0-11", "--resume", "-o", "s") for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    assert len(finished("s")) == 12 and not list(Path("s").rglob("error.txt"))


def test_shards_share_the_runs_and_the_last_one_sums_up():
    words = [*TRAIN, "--seeds", "0-4", "-o", "s"]
    assert [result(*words, "--shard", f"{shard}/3")["waiting"] for shard in (1, 2, 3)] == [3, 2, 0]
    assert read_json("s/result.json")["groups"][0]["runs"] == 5
