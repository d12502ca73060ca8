"""Files of every format version, as their release wrote them. Never change one: add a folder."""

import pickle
import shutil
from pathlib import Path

import msgpack
import pytest
import zmq

from clinic import read
from helpers import PATIENCE, ROOT, read_json, release_only, result, run

FIXTURES = ROOT / "tests" / "fixtures"
VERSIONS = sorted(path.parent for path in FIXTURES.glob("v[0-9]*/run"))  # those that have runs
MODELS = sorted(FIXTURES.glob("v*/models/*"))


def cells(text):
    def value(cell):
        return cell if cell.isalpha() else float(cell)

    return [value(cell) for row in read(text)[:12] for cell in row.values()]


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parts[-3]}-{path.name}")
def test_a_model_answers_as_it_did(model):
    text = model.read_text()
    table = [FIXTURES / "steps.csv", "--features", "a,b,c" if "Pendulum" in text else "a,b,c,d"]
    table = [FIXTURES / "visits.csv"] if "lactate" in text else table
    expected = cells((model.parents[1] / "answers" / f"{model.name}.csv").read_text())
    assert expected
    assert cells(run("predict", model, *table).stdout) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_an_unfinished_run_and_study_go_on(version):
    shutil.copytree(version, ".", dirs_exist_ok=True)
    (stored,) = read_json("run/checkpoint.json")["starts"][0]["steps"]
    assert result("train", "CartPole-v1", "-o", "run", "--resume")["ppo_steps"] == 400
    assert int(read(Path("run/progress.csv").read_text())[0]["steps"]) > stored
    assert result("study", "train", "-o", "study", "--resume")["runs"] == 2
    first = "study/runs/all/seed-0/model.json"
    assert Path(first).read_bytes() == (version / first).read_bytes()


def test_a_server_answers_stored_requests_as_it_did(serve):
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.rcvtimeo, socket.linger = 1000 * PATIENCE, 0
        socket.connect(serve()[1])
        for request in sorted(FIXTURES.glob("v*/wire/*.request")):
            socket.send(request.read_bytes())
            expected = msgpack.unpackb(request.with_suffix(".reply").read_bytes())
            reply = msgpack.unpackb(socket.recv())
            assert expected.keys() <= reply.keys()
            assert all(
                reply[key] == expected[key] for key in expected.keys() - {"versions", "error"}
            )


@release_only
def test_a_pickled_model_is_the_model_that_it_was():
    paths = sorted(FIXTURES.glob("v*/pickles/*"))
    assert paths
    for path in paths:
        stored = pickle.loads(path.read_bytes())
        assert stored.rules() == run("show", path.parents[1] / "models" / path.stem).stdout
