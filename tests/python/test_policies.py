"""The Python API on tasks."""

import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import glasstree
from helpers import (
    PEERS,
    ROOT,
    children_of,
    is_alive,
    long,
    needs_pytorch,
    release_only,
    result,
    run,
)

pytestmark = release_only
SOFT = {"steps": 8192, "harden": "none", "episodes": 5, "workers": 1}
COPY = {**SOFT, "steps": 4000, "min_updates": 600, "restarts": 1}


def own_tasks():
    sys.path.insert(0, str(ROOT / "tests" / "support"))
    return __import__("own_tasks")


def test_it_gives_the_commands_model_and_keeps_no_file():
    policy = glasstree.train("CartPole-v1", seed=2, anneal=False, **SOFT)
    assert not list(Path().glob("runs")) and policy.result["run"] is None
    assert "Return" in policy.result.summary and "Saved" not in policy.result.summary
    flags = [f"--{name}={value}" for name, value in SOFT.items()]
    found = result("train", "CartPole-v1", "--seed=2", "--anneal=off", *flags, "-o", "run")
    policy.save("saved.json")
    assert Path("saved.json").read_bytes() == Path("run/model.json").read_bytes()
    assert policy.result["return_mean"] == found["return_mean"]
    assert glasstree.__version__ == run("--version").stdout.split()[1]


def test_a_policy_predicts_pickles_explains_and_draws_itself():
    soft = glasstree.distill("CartPole-v1", "heuristic", **COPY)
    policy = pickle.loads(pickle.dumps(glasstree.harden(soft, steps=4000, refit_starts=2)))
    states = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    scope = {}
    exec(policy.rules(), scope)
    expected = [scope["policy"](*state) for state in states.tolist()]
    assert policy.predict(states)[0].tolist() == expected
    assert policy.predict(states[0], "kept") == (expected[0], "kept")
    table = pd.DataFrame(states, columns=policy.feature_names).iloc[:, ::-1]
    assert [policy.predict(row)[0] for _, row in table.iterrows()] == expected
    with pytest.raises(glasstree.InputError, match="lacks pole_angle"):
        policy.predict(table.rename(columns={"pole_angle": "angle"}))
    assert policy.predict(states[:1])[0].shape == (1,)
    assert policy.predict(states[:0])[0].shape == (0,)
    np.testing.assert_array_equal(policy.soft.predict_proba(states), soft.predict_proba(states))
    np.random.seed(0)
    drawn = soft.predict(np.zeros((4000, 4)), deterministic=False)[0]
    assert drawn.mean() == pytest.approx(soft.predict_proba(np.zeros(4))[1], abs=0.03)
    assert policy.explain(states[0])["action"] == ("push left", "push right")[expected[0]]
    assert policy.explain(episodes=2)["inputs"] == policy.feature_names
    assert "pole_ang" in "".join(ElementTree.fromstring(policy._repr_svg_()).itertext())
    for wrong, message in ((states.T, "reads 4 numbers"), ([0, 0, np.nan, 0], "must be finite")):
        with pytest.raises(glasstree.InputError, match=message):
            policy.predict(wrong)


def test_a_local_class_with_nested_spaces_is_taught_by_an_unpicklable_function():
    tasks, lock = own_tasks(), threading.Lock()

    class Mine(tasks.Dials):
        pass

    def teacher(observation):
        with lock:
            return tasks.expert(observation)

    policy = glasstree.distill(lambda: Mine(pay=2), teacher, max_episode_steps=8, **COPY)
    assert policy.result["teacher_return_mean"] == 16 and policy.result["accuracy"] > 0.9
    assert policy.evaluate(episodes=3, workers=1)["return_mean"] > 14
    seen = {"more": (3, np.array([1, 0])), "level": np.array([[-0.7]])}
    assert policy.predict(seen)[0].tolist() == [-1, 2]
    batch = {"level": np.float32([[[0.7]], [[-0.7]]]), "more": ([1, 3], [[1, 0], [1, 0]])}
    assert policy.predict(batch)[0].tolist() == [[0, 1], [-1, 2]]
    assert policy.predict([seen, seen])[0].tolist() == [[-1, 2]] * 2
    policy.save("mine.json")
    with pytest.raises(glasstree.InputError, match="a Python program made"):
        glasstree.load("mine.json").evaluate()
    with pytest.raises(glasstree.InputError, match="cannot be pickled"):
        glasstree.train(lambda: lock and Mine())


@long
def test_a_study_takes_a_task_registered_here_and_a_lambda():
    tasks = own_tasks()
    gym.register("Here-v0", lambda: tasks.Scaled(), max_episode_steps=4)
    found = glasstree.study(
        "distill",
        "Here-v0",
        lambda seen: 5 + (seen[0] > 1e6 * seen[1]),
        seeds=range(2),
        vary={"policy": ["sdt:1"]},
        **COPY,
    )
    assert [group["runs"] for group in found["groups"]] == [2]
    assert found["groups"][0]["return_mean"] > 3.5
    assert found["groups"][0]["typical_run"] is None and "glasstree-" not in found.summary


def test_arrays_are_demonstrations():
    states = np.random.default_rng(0).normal(size=(600, 3))
    demos = states, np.where(states[:, 1] > 0, "up", "down"), np.arange(600) // 20
    policy = glasstree.distill(demos=demos, harden="none", min_updates=600, restarts=1)
    assert policy.predict([[0, 1, 0], [0, -1, 0]])[0].tolist() == ["up", "down"]
    states[41, 2] = np.inf
    with pytest.raises(glasstree.InputError, match='demos, row 41: column "x2"'):
        glasstree.distill(demos=demos)


def test_errors_have_the_librarys_message_and_the_users_traceback():
    with pytest.raises(ValueError, match="did you mean max_conditions="):
        glasstree.train("CartPole-v1", max_condition=1)

    def explode(_):
        raise KeyError("too hot")

    with pytest.raises(glasstree.RunError, match=r"(?s)too hot.*in explode") as caught:
        glasstree.distill("CartPole-v1", explode)
    assert isinstance(caught.value.__cause__, KeyError)
    with pytest.raises(glasstree.RunError, match=r'(?s)in explode\n\s+raise KeyError\("too hot"\)'):
        glasstree.train(lambda: gym.wrappers.TransformReward(gym.make("CartPole-v1"), explode))
    with pytest.raises(KeyError, match="too hot"):
        glasstree.train("CartPole-v1", callback=explode)


def test_a_callback_stops_the_run_and_other_threads_go_on_meanwhile():
    seen, ticks = [], []

    def watch(progress):
        seen.append((progress, len(ticks)))
        return progress.done < 1e5

    def tick():
        while not seen or seen[-1][0].done < 1e5:
            ticks.append(time.sleep(0.001))

    threading.Thread(target=tick, daemon=True).start()
    with pytest.raises(glasstree.Stopped) as caught:
        glasstree.train("Acrobot-v1", steps=10**9, callback=watch)
    assert (seen[-1][0].stage, seen[-1][0].total) == ("training", 10**9)
    assert seen[-1][1] - seen[0][1] > 2 * len(seen)
    assert caught.value.model.predict(np.zeros(6))[0] in (0, 1, 2)


def test_ctrl_c_raises_saves_and_ends_the_servers():
    code = (
        "import glasstree\n"
        "glasstree.train('CartPole-v1', backend='gym', steps=1e9, workers=1, out='run',\n"
        "    callback=lambda progress: progress.done > 2000 and print(flush=True) or None)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        try:
            process.stdout.readline()
            (server,) = children_of(process.pid)
            process.send_signal(signal.SIGINT)
            assert process.communicate()[1].endswith("KeyboardInterrupt\n")
        finally:
            process.kill()
    assert not is_alive(server)
    assert glasstree.load("run").env_id == "CartPole-v1"


def test_tensorboard_gets_the_learning_curve():
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    glasstree.train("CartPole-v1", tensorboard="logs", out="run", **SOFT)
    events = EventAccumulator("logs").Reload().Tensors("entropy/restart-0")
    rows = np.genfromtxt("run/progress.csv", delimiter=",", names=True)
    assert [event.step for event in events] == rows["steps"].tolist()
    values = [event.tensor_proto.float_val[0] for event in events]
    np.testing.assert_allclose(values, rows["entropy"], rtol=1e-6)


@long
@needs_pytorch
def test_stable_baselines3_teaches_a_policy_and_evaluates_it(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    code = f"""
import glasstree, numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

env = VecNormalize(make_vec_env("CartPole-v1", 4, seed=0))
agent = PPO("MlpPolicy", env, n_steps=128, seed=0, device="cpu").learn(1024)
policy = glasstree.distill("CartPole-v1", agent, **{COPY})
states = np.random.default_rng(0).normal(size=(500, 4)).astype("f") * [0.1, 0.5, 0.05, 0.5]
taught, _ = agent.predict(env.normalize_obs(states), deterministic=True)
print(np.mean(policy.predict(states)[0] == taught))
rules = glasstree.distill("CartPole-v1", "heuristic", **{COPY})
print(evaluate_policy(rules, make_vec_env("CartPole-v1", 2, seed=0), 2)[0])
"""
    agreement, score = map(float, subprocess.check_output([PEERS, "-c", code]).split())
    assert agreement > 0.9 and score == 500
