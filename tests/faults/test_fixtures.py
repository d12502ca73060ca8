"""Files of every format version, as their release wrote them. Never change one: add a folder."""

import os
import pickle
import shutil
from pathlib import Path

import msgpack
import pytest
import zmq

from clinic import read
from helpers import PATIENCE, ROOT, long, read_json, release_only, result, run

FIXTURES = ROOT / "tests" / "fixtures"
SECOND = FIXTURES / "v2"
MODELS = sorted(FIXTURES.glob("v*/models/*"))


def cells(text):
    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    return [value(cell) for row in read(text)[:12] for cell in row.values()]


def table_for(model):
    """The arguments of `predict` after the model."""
    own = model.parents[1] / "tables" / f"{model.stem}.csv"
    if own.exists():
        return [own]
    text = model.read_text()
    if "lactate" in text:
        return [FIXTURES / "visits.csv"]
    return [FIXTURES / "steps.csv", "--features", "a,b,c" if "Pendulum" in text else "a,b,c,d"]


def inputs_of(path):
    """What a model hides and defines."""
    model = read_json(path)
    return model["observations"].get("ignored"), model.get("definitions", {}).get("lines")


def answers_of(model):
    expected = cells((model.parents[1] / "answers" / f"{model.name}.csv").read_text())
    assert expected
    return pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parts[-3]}-{path.name}")
def test_a_model_answers_as_it_did(model):
    assert cells(run("predict", model, *table_for(model)).stdout) == answers_of(model)


@pytest.mark.parametrize(
    "version, task, steps", [("v1", "CartPole-v1", 400), ("v2", "Pendulum-v1", 16384)]
)
def test_an_unfinished_run_and_study_go_on(version, task, steps):
    shutil.copytree(FIXTURES / version, ".", dirs_exist_ok=True)
    (stored,) = read_json("run/checkpoint.json")["starts"][0]["steps"]
    Path("run/progress.csv").unlink(missing_ok=True)  # It then shows where the run went on.
    assert result("train", task, "-o", "run", "--resume")["ppo_steps"] == steps
    assert int(read(Path("run/progress.csv").read_text())[0]["steps"]) > stored
    assert inputs_of("run/model.json") == inputs_of(FIXTURES / version / "run" / "model.json")

    assert result("study", "train", "-o", "study", "--resume")["runs"] == 2
    first = "study/runs/all/seed-0/model.json"
    assert Path(first).read_bytes() == (FIXTURES / version / first).read_bytes()
    assert inputs_of("study/runs/all/seed-1/model.json") == inputs_of(first)


@pytest.mark.parametrize(
    "job", ["fit visits.csv", "distill CartPole-v1 --teacher heuristic --max-episode-steps 20"]
)
def test_a_run_with_a_journal_goes_on(job):
    words = job.split()
    shutil.copytree(SECOND / words[0], "run")
    shutil.copy(FIXTURES / "visits.csv", ".")
    stored = Path("run/journal.bin").read_bytes()
    os.link("run/journal.bin", "journal")  # The finished run removes its own.
    run(*words, "-o", "run", "--resume", env={"GLASSTREE_KERNEL": "baseline"})
    assert read_json("run/model.json")["policy"]["kind"] == "rules"
    # Only the release that wrote a journal takes up its records.
    writer = stored.split()[2].decode()
    assert Path("journal").read_bytes().startswith(stored) == (writer in run("--version").stdout)


def test_a_run_that_had_not_begun_starts_with_its_options():
    shutil.copytree(SECOND / "pending", "run")
    shutil.copy(FIXTURES / "visits.csv", ".")
    assert result("fit", "visits.csv", "-o", "run", "--resume")["seed"] == 7
    assert "lactate_change" in read_json("run/model.json")["observations"]["names"]
    assert read_json("run/config.json")["version"] == read_json("run/model.json")["version"] == 2


@pytest.mark.parametrize(
    "flags, version",
    [([], 1), (["--missing", "ND"], 2), (["--duplicates", "last"], 2), (["--ignore", "dose"], 1)],
)
def test_only_a_fit_that_the_first_release_would_misread_has_a_higher_version(flags, version):
    quick = ["--updates", 1, "--restarts", 1, "--baselines", "off", "--harden", "none"]
    run("fit", FIXTURES / "visits.csv", *quick, "--forecast", "value", *flags, "-o", "run")
    assert read_json("run/config.json")["version"] == version
    assert read_json("run/model.json")["version"] == version


@pytest.mark.parametrize(
    "flags, version",
    [([], 1), (["--ignore", "pole_angle"], 2), (["--define", "lean = 2 * pole_angle"], 2)],
)
def test_only_a_study_that_the_first_release_would_misread_has_a_higher_version(flags, version):
    quick = ["--steps", 256, "--critic", 2, "--episodes", 1, "--harden", "none", "--seeds", 0]
    run("study", "train", "CartPole-v1", *quick, *flags, "-o", "study")
    assert read_json("study/study.json")["version"] == version
    assert read_json("study/runs/all/seed-0/config.json")["version"] == version


def test_a_comparison_has_the_keys_and_returns_that_it_had():
    shutil.copytree(SECOND / "comparison", ".", dirs_exist_ok=True)
    stored = read_json("comparison.json")
    sweep = ["--sweep", "max_episode_steps=20,40", "--observation-noise", "0,0.5"]
    found = result("compare", *stored["policies"], *sweep, "--episodes", stored["episodes"])
    assert stored.keys() <= found.keys()
    for then, now in zip(stored["rows"], found["rows"], strict=True):
        assert then.keys() <= now.keys()
        assert all(then[key] == now[key] for key in ("policy", "setting", "return_mean"))


@long
def test_a_stored_comparison_is_drawn():
    from glasstree.report.sweep import write_chart

    shutil.copytree(SECOND / "comparison", "stored")
    write_chart(Path("stored"))
    assert Path("stored/return.svg").stat().st_size > 0


def test_a_server_answers_stored_requests_as_it_did(serve):
    shutil.copy(SECOND / "stored_task.py", ".")
    vector = None  # Each server chooses its own numbers.
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.rcvtimeo, socket.linger = 1000 * PATIENCE, 0
        socket.connect(serve("--allow", "stored_task")[1])
        for path in sorted(FIXTURES.glob("v*/wire/*.request")):
            request = path.read_bytes()
            if vector is not None and "vector" in (fields := msgpack.unpackb(request)):
                request = msgpack.packb(fields | {"vector": vector})
            socket.send(request)
            expected = msgpack.unpackb(path.with_suffix(".reply").read_bytes())
            reply = msgpack.unpackb(socket.recv())
            vector = reply.get("vector", vector)
            assert expected.keys() <= reply.keys()
            assert ("error" in reply) == ("error" in expected)
            for key in expected.keys() - {"versions", "error", "vector", "check"}:
                assert reply[key] == expected[key], (path.name, key)


@release_only
def test_a_pickled_model_is_the_model_that_it_was():
    paths = sorted(FIXTURES.glob("v*/pickles/*"))
    assert paths
    for path in paths:
        stored = pickle.loads(path.read_bytes())
        assert stored.rules() == run("show", path.parents[1] / "models" / path.stem).stdout


@release_only
def test_a_pickle_keeps_its_soft_model_and_its_figures():
    def load(name):
        return pickle.loads((SECOND / f"{name}.pickle").read_bytes())

    policy = load("pickles/memory_rules.json")
    policy.soft.save("soft.json")
    assert read_json("soft.json") == read_json(SECOND / "models" / "remembering_tree.json")
    assert policy.result["memory"] == len(policy.start_state) > 0

    fitted = load("pickles/trend_folds.json")
    model = SECOND / "models" / "trend_folds.json"
    rows = read((SECOND / "answers" / f"{model.name}.csv").read_text())
    assert list(fitted.predict(*table_for(model))) == [row["action"] for row in rows]
    assert len(fitted.result_["folds"]) == 2

    evaluation = load("results/evaluation")
    assert [row["return"] for row in evaluation.episode_rows] == [evaluation["return_mean"]] * 2
    verdict = load("results/verdict")
    assert verdict and repr(verdict).startswith("Holds")
