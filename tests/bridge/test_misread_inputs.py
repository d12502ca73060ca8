"""Teachers, masks and observations that are easy to misread without a word."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary

import glasstree
from glasstree.teacher_service import TeacherService
from helpers import long, release_only

pytestmark = [release_only, pytest.mark.filterwarnings("ignore::UserWarning")]
POLE = "CartPole-v1"
TAXI = max(name for name in gym.registry if name.startswith("Taxi-"))


def evaluate(env, teacher, episodes=2):
    return glasstree.evaluate(env, teacher, episodes=episodes, quiet=True)


def test_episodes_do_not_share_a_buffer_that_is_too_large_to_copy():
    angles, count = np.zeros(50_000), 0

    def act(seen):
        nonlocal count
        count += 1
        angles[count] = seen[2]
        return int(3 * angles[count] + 50 * (angles[count] - angles[count - 1]) > 0)

    found = evaluate(POLE, act, episodes=6)
    assert found["return_mean"] == 500
    assert "one episode at a time" in found["notes"][0]


@pytest.mark.parametrize("more", [np.array([-0.1]), np.zeros(3)])
def test_an_array_of_one_action_and_more_is_not_taken_for_scores(more):
    with pytest.raises(glasstree.RunError, match="return one action number"):
        evaluate(POLE, lambda _: (np.array([1]), more))


@long
def test_a_teacher_that_reads_the_state_of_the_users_environment_gets_a_note():
    env = gym.make(POLE)
    env.reset(seed=0)
    peeking = evaluate(env, lambda _: int(env.unwrapped.state[2] > 0))
    assert "reads state from an environment of its own" in peeking["notes"][0]
    assert not evaluate(env, lambda seen: int(env.unwrapped.gravity * seen[2] > 0))["notes"]


@long
def test_an_onnx_teacher_gets_the_mask():
    pytest.importorskip("onnxruntime")
    Path("taxi.py").write_text(MASKED_RULES)
    rules = glasstree.load("taxi.py")
    rules.export("onnx", "taxi.onnx")
    found = evaluate(TAXI, "onnx:taxi.onnx")
    assert found["return_mean"] == evaluate(TAXI, rules)["return_mean"] == -200
    assert not found["notes"]


# Picking up a passenger costs 10 wherever the mask forbids it.
MASKED_RULES = '''\
def policy(x0, allowed=None):
    return first_allowed(allowed, 4)


def first_allowed(allowed, *preferred):
    """The first preferred action that is allowed, or else the lowest one that is."""
    actions = range(6)
    if allowed is not None and len(allowed) != len(actions):
        raise ValueError("allowed needs a truth value for each action")
    for action in (*preferred, *actions):
        if allowed is None or allowed[actions.index(action)]:
            return action
    raise ValueError("no action is allowed")
'''


@pytest.mark.parametrize(
    "place", ['info["action_masks"]', "reset() does not", "observation's", "attribute"]
)
def test_a_mask_that_is_not_read_gets_a_note(place):
    class Lamp(gym.Env):
        action_space = Discrete(2)

        def __init__(self):
            self.key = "action_mask" if place == "observation's" else "switches"
            self.observation_space = Dict({"light": Box(0, 1), self.key: MultiBinary(2)})
            if place == "attribute":
                self.action_masks = [1, 0]

        def observe(self):
            return {"light": np.float32([0]), self.key: np.int8([1, 0])}

        def reset(self, *, seed=None, options=None):
            return self.observe(), {"action_masks": [1, 0]} if "info" in place else {}

        def step(self, action):
            info = {"action_mask": [1, 0]} if "reset" in place else {}
            return self.observe(), 0.0, False, True, info

    (note,) = evaluate(Lamp, lambda _: 0)["notes"]
    assert place in note
    assert "is not read as an action mask" in note


def test_predict_refuses_a_value_that_a_masked_array_hides():
    Path("sign.py").write_text("def policy(a, b):\n    return 1\n")
    policy = glasstree.load("sign.py")
    assert policy.predict(np.ma.array([1.0, 2.0]))[0] == 1
    with pytest.raises(glasstree.InputError, match="hides a value"):
        policy.predict(np.ma.array([1.0, 2.0], mask=[False, True]))


def test_a_client_of_the_first_release_gets_its_teacher_in_one_reply():
    service = TeacherService("push", "", allowed=())
    service.source = lambda _: 1
    reply = service.open({"env": POLE, "observations": 4, "actions": 2, "continuous": 0})
    assert (reply["name"], reply["scores"]) == ("push", "none")


@pytest.mark.parametrize("cause", ["memory", "chance"])
def test_memory_that_shows_on_one_late_step_is_told_from_chance(cause):
    calls, generator = 0, np.random.default_rng(0)

    def act(seen):
        nonlocal calls
        calls += 1
        slips = calls == 300 if cause == "memory" else generator.random() < 0.05
        return int((3 * seen[2] + seen[3] > 0) != slips)

    (note,) = evaluate(POLE, act, episodes=4)["notes"]
    assert ("keeps memory" if cause == "memory" else "acts at random") in note
