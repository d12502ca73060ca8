import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.envs.box2d.lunar_lander import heuristic

from helpers import (
    PEERS,
    ROOT,
    SHARED,
    long,
    long_under_asan,
    needs_pytorch,
    record,
    refusal,
    release_only,
    result,
)

BRIEF = [
    "--steps",
    6000,
    "--min-updates",
    600,
    "--restarts",
    1,
    "--episodes",
    5,
    "--harden",
    "none",
]


@release_only
def test_the_lander_heuristic_is_gymnasiums_own():
    observations, actions = record("LunarLander-v3", "heuristic", 40)
    env = SimpleNamespace(unwrapped=SimpleNamespace(continuous=False))
    assert set(actions) == {0, 1, 2, 3}
    assert [heuristic(env, observation) for observation in observations] == list(actions)


def test_the_mountain_car_heuristic_reaches_the_flag():
    flags = ["--teacher", "heuristic", "--episodes", 20, "-o", "demos.csv"]
    assert result("record", "MountainCar-v0", *flags)["return_min"] > -200


@long_under_asan
def test_a_heuristic_serves_its_task_under_other_arguments():
    flags = ["--teacher", "heuristic", "--episodes", 2, "-o", "demos.csv", "--force"]
    assert result("record", "CartPole-v1", "--max-episode-steps", 30, *flags)["return_mean"] == 30
    flags += ["--env-arg", "continuous=True"]
    assert result("record", "LunarLander-v3", *flags)["return_mean"] > 200


@long_under_asan
def test_a_function_is_found_here_and_sees_the_tasks_own_shape():
    Path("mine.py").write_text(
        "import numpy as np\n"
        "def act(seen):\n"
        "    assert seen.dtype == np.float64\n"
        "    return np.sign(seen[1, 0])\n"
    )
    found = result("distill", "toys:Sign-v0", "--teacher", "py:mine:act", *BRIEF)
    assert found["teacher_return_mean"] == 10
    assert found["accuracy"] > 0.97


@pytest.mark.parametrize(
    ("teacher", "status", "message"),
    [
        ("py:mine", 2, "py:module:function"),
        ("py:absent:act", 2, "no module absent"),
        ("py:mine:absent", 2, "has no function absent"),
        ("py:mine:fails", 1, "ZeroDivisionError"),
        ("py:mine:strays", 1, "chose 7, but the task's actions are 0 to 1"),
        ("py:mine:forgets", 1, "returned None"),
        ("sb3:ACER:x.zip", 2, "PPO, A2C, DQN"),
        ("sb3:PPO:x.zip", 2, "no file x.zip"),
        ("onnx:mine.py", 2, "does not load as ONNX"),
        ("py:mine:Idle", 2, "give it __call__"),
    ],
)
def test_a_faulty_teacher_is_one_clear_message(teacher, status, message):
    Path("mine.py").write_text(
        "fails = lambda x: 1 / 0\nstrays = lambda x: 7\nforgets = lambda x: None\n"
        "class Idle: pass\n"
    )
    words = ["record", "CartPole-v1", "--teacher", teacher, "-o", "demos.csv"]
    assert message in refusal(*words, status=status)
    assert not list(Path().glob("demos*"))


@long
@needs_pytorch
@release_only
def test_agents_that_stable_baselines3_trained(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # PyTorch is imported many times
    script = [PEERS, ROOT / "tests" / "support" / "train_agents.py"]
    env = {"GLASSTREE_PYTHON": str(PEERS), "PYTHONPATH": str(ROOT / "python")}
    subprocess.run(script, check=True)
    for name in ("PPO", "A2C", "DQN", "SAC", "TD3"):
        task = "Pendulum-v1" if name in ("SAC", "TD3") else "CartPole-v1"
        record(task, f"sb3:{name}:{name}/agent.zip", 10, path=f"{name}.csv", env=env)
    agreements = subprocess.check_output([*script, "check"], text=True).split()
    np.testing.assert_allclose(np.array(agreements, float), [1] * 5, atol=0.002)

    words = ["distill", "CartPole-v1", "--teacher", "sb3:PPO:PPO/agent.zip", *BRIEF]
    found = result(*words, "--weighting", "viper", env=env)
    assert found["teacher"].endswith("with PPO/vecnormalize.pkl")
    assert found["accuracy"] > 0.9
    Path("PPO/vecnormalize.pkl").unlink()
    assert "--vecnormalize" in refusal(*words, env=env)


@pytest.fixture
def peers(monkeypatch):
    """Makes the servers and the scripts of a test use the Python that has PyTorch."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("GLASSTREE_PYTHON", str(PEERS))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"), prepend=":")


@long
@needs_pytorch
@release_only
@pytest.mark.parametrize(
    "check",
    ["algorithms", "memory", "spaces", "masks", "her", "statistics", "old_layers", "modules"],
)
def test_an_agent_scores_as_in_a_plain_loop(check, peers):
    for name in ("teaching_tasks.py", "check_agents.py"):
        shutil.copy(ROOT / "tests" / "support" / name, ".")
    subprocess.run([PEERS, "check_agents.py", check], check=True)


@long
@needs_pytorch
@release_only
@pytest.mark.skipif(not (SHARED / "data" / "zoo").exists(), reason="needs ../shared/data/zoo")
@pytest.mark.parametrize(
    ("algorithm", "saved_as", "task", "least"),
    [
        ("a2c", "LunarLander-v2", "LunarLander-v3", 100),
        ("ars", "Hopper-v3", "Hopper-v5", 3000),
        ("dqn", "MountainCar-v0", "MountainCar-v0", -110),
        ("ppo", "Acrobot-v1", "Acrobot-v1", -90),
        ("qrdqn", "CartPole-v1", "CartPole-v1", 499),
        ("tqc", "Pendulum-v1", "Pendulum-v1", -200),
    ],
)
def test_agents_that_the_zoo_saved_under_the_old_gym(algorithm, saved_as, task, least, peers):
    shutil.copytree(SHARED / "data" / "zoo" / algorithm / f"{saved_as}_1", "run")
    Path("run", f"{saved_as}.zip").rename("run/best_model.zip")
    teacher = f"sb3:{algorithm}:run/best_model.zip"
    found = result("eval", "--teacher", teacher, "--env", task, "--episodes", 8)
    assert found["return_mean"] > least and found["notes"] == []
