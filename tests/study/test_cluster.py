"""Studies on a Dask cluster, and the files that travel there."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from clinic import ward
from helpers import (
    BUILD,
    PEERS,
    ROOT,
    descendants_of,
    expect_to_end,
    long,
    needs_pytorch,
    read_json,
    record,
    refusal,
    release_only,
    result,
    run,
    wait_until,
)

pytestmark = [long, release_only]
DISTILL = ["--min-updates", 100, "--restarts", 1, "--harden", "none"]
SHORT = [*DISTILL, "--steps", 300, "--episodes", 2]
PROJECT = {
    "plant/__init__.py": "import gymnasium as gym\n"
    "gym.register('Plant-v0', 'plant.envs.sign:Plant', max_episode_steps=5)",
    "plant/envs/sign.py": "from toys import Sign\n"
    "class Plant(Sign):\n"
    "    def close(self):\n"
    "        from .. import late",
    "plant/late.py": "",
    "plant/unused.py": "",
    "plant/patients.csv": "",
    "tools.py": "def wrap(env):\n    return env",
    "expert.py": "def act(observation):\n"
    "    from signs import sign\n"
    "    return sign(observation[1, 0])\n"
    "if __name__ == '__main__':\n"
    "    import passwords",
    "signs.py": "def sign(x):\n    return 1 if x > 0 else -1",
    "passwords.py": "",
}
SAVE_AGENT = """
import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from own_policy import Policy
env = VecNormalize(DummyVecEnv([lambda: gym.make("CartPole-v1")]))
PPO(Policy, env, n_steps=64, n_epochs=1, seed=0).learn(64).save("agents/CartPole-v1")
env.save("agents/CartPole-v1/vecnormalize.pkl")
"""


class Cluster(NamedTuple):
    address: str
    workers: list
    folder: Path  # It holds all that the workers write.

    def sent_files(self):
        return list(self.folder.rglob("stuck_tasks.py"))


def models(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("model.json")
    }


def finished(folder):
    return list(Path(folder).glob("runs/*/*/result.json"))


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")


@pytest.fixture
def start_cluster(tmp_path, tmp_path_factory):
    """Starts a scheduler that cannot import glasstree, and workers in a folder of their own."""
    folder, processes = tmp_path_factory.mktemp("dask"), []
    contact, without = folder / "scheduler.json", folder / "without"
    write_files({without / "glasstree.py": "raise ModuleNotFoundError('No module glasstree')"})
    # An editable install takes precedence over PYTHONPATH, unless -S keeps it from loading.
    lacking = {"PYTHONPATH": os.pathsep.join([str(without), *sys.path])}
    # This stands in for the command, and lists the files that each run was sent.
    command = folder / "glasstree"
    command.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] || find . -type f >> {tmp_path}/received\n'
        f'exec {BUILD}/glasstree "$@"\n'
    )
    command.chmod(0o755)

    def start(role, flags, has_glasstree):
        line = [sys.executable, *([] if has_glasstree else ["-S"]), "-m"]
        line += [f"distributed.cli.dask_{role}", "--host", "127.0.0.1", "--no-dashboard"]
        line += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", contact, *flags]
        env = os.environ | {"GLASSTREE_COMMAND": str(command), "STUCK_FOLDER": str(tmp_path)}
        env |= {"DASK_TEMPORARY_DIRECTORY": str(folder)} | ({} if has_glasstree else lacking)
        processes.append(subprocess.Popen(line, cwd=folder, env=env, stderr=subprocess.DEVNULL))

    def start_cluster(workers=1, has_glasstree=True):
        start("scheduler", ["--port", "0"], has_glasstree=False)
        for _ in range(workers):
            start("worker", ["--nthreads", "1", "--no-nanny"], has_glasstree)
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        return Cluster(read_json(contact)["address"], processes[1:], folder)

    yield start_cluster
    for process in processes:
        process.kill()
        process.wait()


def received():
    """The files that runs found on a worker, by their names on the client."""
    lines = Path("received").read_text().splitlines()
    return {line.rpartition(f"{Path.cwd()}/")[2].removeprefix("./") for line in lines}


def test_a_cluster_that_loses_a_worker_gives_the_local_models(start_cluster, spawn):
    from distributed import Client

    address, workers, _ = start_cluster(workers=2)
    with Client(address) as client:
        client.wait_for_workers(2)
    record("CartPole-v1", "heuristic", 6)
    words = ["study", "distill", "--demos", "demos.csv", *DISTILL, "--seeds", "0-23"]
    process = spawn(*words, "--scheduler", address, "-o", "far")
    wait_until(lambda: finished("far") or process.poll() is not None)
    workers[0].send_signal(signal.SIGKILL)
    assert len(finished("far")) < 24
    assert process.wait() == 0, process.stderr.read()
    run(*words, "-o", "near")
    one = "far/runs/all/seed-0"
    assert result("distill", "--demos", "demos.csv", "--resume", "-o", one)["run"] == one
    assert models("far") == models("near") and len(models("far")) == 24


def test_the_users_modules_travel_and_nothing_else(start_cluster):
    address = start_cluster().address
    write_files(PROJECT)
    task = ["distill", "plant:Plant-v0", "--wrapper", "tools:wrap", "--teacher", "py:expert:act"]
    run(*task, *SHORT, "--workers", 1, "-o", "first")
    words = ["study", *task, *SHORT, "--init", "first", "--seeds", 0]
    assert result(*words, "--scheduler", address, "-o", "far")["failed"] == 0
    unread = {"plant/unused.py", "plant/patients.csv", "passwords.py"}
    assert received() == {*PROJECT.keys() - unread, "toys.py", "first/model.json"}
    run(*words, "-o", "near")
    assert models("far") == models("near") != {}


def test_an_onnx_file_travels_with_its_weights(start_cluster):
    import numpy as np
    import onnx
    from onnx import helper, numpy_helper

    ports = [[helper.make_tensor_value_info(n, 1, [1, w])] for n, w in (("x", 4), ("y", 2))]
    weights = [numpy_helper.from_array(np.eye(4, 2, -2, np.float32), "w")]
    graph = helper.make_graph([helper.make_node("MatMul", ["x", "w"], ["y"])], "g", *ports, weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    write_files({"nets/other.bin": ""})
    external = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    onnx.save(model, "nets/net.onnx", **external)
    words = ["study", "distill", "CartPole-v1", *SHORT, "--seeds", 0, "-o", "far"]
    words += ["--vary", "teacher=onnx:nets/net.onnx,onnx:absent.onnx"]
    (failure,) = result(*words, "--scheduler", start_cluster().address, status=1)["failures"]
    assert "there is no file absent.onnx" in failure["error"]
    assert received() == {"nets/net.onnx", "nets/weights.bin"}


@needs_pytorch
def test_an_agent_travels_with_its_own_files_only(start_cluster, monkeypatch):
    policy = "from stable_baselines3.ppo import MlpPolicy\nclass Policy(MlpPolicy):\n    pass"
    needed = {"own_policy.py": policy, "agents/CartPole-v1/config.yml": "normalize: true"}
    others = ["patients.pkl", "CartPole-v1.pkl", "CartPole-v1/buffer.pkl", "other/config.yml"]
    write_files(needed | {f"agents/{name}": "private" for name in others})
    subprocess.run([PEERS, "-c", SAVE_AGENT], check=True)
    # PyTorch and Dask lie in two virtual environments, and the client needs both.
    (peers,) = PEERS.parents[1].glob("lib/*/site-packages")
    monkeypatch.setenv("PYTHONPATH", str(peers))
    address = start_cluster().address
    words = ["study", "distill", "CartPole-v1", "--teacher", "sb3:PPO:agents/CartPole-v1", *SHORT]
    assert result(*words, "--seeds", 0, "--scheduler", address, "-o", "far")["failed"] == 0
    agent = {"agents/CartPole-v1.zip", "agents/CartPole-v1/vecnormalize.pkl"}
    assert received() == {*needed, *agent}


def test_a_script_sends_the_modules_of_its_objects(start_cluster):
    script = (
        "import glasstree, own_task\n"
        "glasstree.study('train', own_task.Task, seeds=[0], steps=200, envs=1, rollout=50, "
        f"episodes=2, harden='none', out='far', scheduler='{start_cluster().address}')"
    )
    task = (
        "from gymnasium.envs.classic_control import CartPoleEnv\nclass Task(CartPoleEnv):\n    pass"
    )
    write_files({"scripts/main.py": script, "scripts/own_task.py": task})
    subprocess.run([sys.executable, "scripts/main.py"], check=True)
    assert "own_task.py" in received() and "main.py" not in received()


def test_a_worker_without_glasstree_is_named(start_cluster):
    address = start_cluster(has_glasstree=False).address
    words = ["study", "train", "CartPole-v1", "--seeds", 0, "--scheduler", address, "-o", "far"]
    assert "a worker cannot run glasstree" in refusal(*words, status=1).splitlines()[-1]


def test_runs_and_their_files_go_with_their_study_or_their_worker(start_cluster, spawn):
    cluster = start_cluster()
    (worker,) = cluster.workers
    shutil.copy(ROOT / "tests/support/stuck_tasks.py", ".")
    words = ["study", "train", "stuck_tasks:StuckServer-v0", "--seeds", "0-1", "--timeout", 300]
    for index, number in enumerate([signal.SIGINT, signal.SIGTERM, signal.SIGKILL, None]):
        before = set(descendants_of(worker.pid))
        study = spawn(*words, "--scheduler", cluster.address, "-o", index)
        wait_until(lambda: list(Path().glob("stuck-*")) or study.poll() is not None)  # noqa: B023
        assert cluster.sent_files()
        started = set(descendants_of(worker.pid)) - before
        if number:
            started |= set(descendants_of(study.pid))
            study.send_signal(number)
        else:
            worker.kill()
        expect_to_end(started)
        assert not cluster.sent_files()
        assert not list(Path().glob("*/jobs-*"))
        for mark in Path().glob("stuck-*"):
            mark.unlink()


def test_a_table_in_memory_gives_the_local_study_and_leaves_no_file(start_cluster, sandbox):
    import glasstree

    rows = ward(30)
    table = {name: [row[name] for row in rows] for name in rows[0]}
    options = {"id": "patient", "time": "date", "action": "decision", "seeds": [0, 1]}
    options |= {"restarts": 1, "updates": 20, "baselines": False, "harden": "none", "quiet": True}
    cluster = start_cluster()
    near = glasstree.study("fit", table, **options)
    far = glasstree.study("fit", table, scheduler=cluster.address, **options)
    assert (far["failed"], far["subject"]) == (0, "data")
    assert far["groups"][0] | {"seconds": 0} == near["groups"][0] | {"seconds": 0}
    assert not list(sandbox.iterdir()) and not list(cluster.folder.rglob("sent-files"))
    glasstree.study("fit", table, scheduler=cluster.address, out="far", **options)
    files = [path for path in Path("far").rglob("*") if path.is_file()]
    assert not [path for path in files if "/proc/" in path.read_text()]
