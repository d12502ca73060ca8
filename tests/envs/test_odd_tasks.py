"""Environments that are not plain: what the checks find, and what a job then does."""

import fcntl
import importlib
import shutil
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import glasstree
from glasstree import checks, env_objects, masks, tasks, time_limits
from glasstree.actions import ActionDecoder
from glasstree.spaces import describe_actions
from glasstree.vector import Vector, VectorSpec
from helpers import (
    ROOT,
    is_alive,
    long,
    long_under_asan,
    read_json,
    refusal,
    release_only,
    result,
    run,
    wait_until,
)

odd = importlib.import_module("support.odd_tasks")
SHORT = ["--steps", 1500, "--envs", 3, "--rollout", 25, "--episodes", 20, "--harden", "none"]
SHORT += ["--validation-episodes", 10, "--policy", "sdt:1"]
FEW = {"episodes": 3, "workers": 1, "quiet": True}


@pytest.fixture(autouse=True)
def files(sandbox):
    shutil.copy(ROOT / "tests" / "support" / "odd_tasks.py", ".")
    Path("heat.py").write_text("def policy(x0):\n    if x0 < 0:\n        return 1\n    return 0\n")


def evaluate(name, *flags, rules="heat.py", command=result):
    return command("eval", rules, "--env", f"odd_tasks:{name}-v0", "--workers", 1, *flags)


@pytest.fixture
def check(monkeypatch):
    """Runs the checks in this process, on a factory or an id."""

    class Nobody:
        def send(self, findings):
            pass

    def check(task):
        if callable(task):
            monkeypatch.setitem(tasks.FACTORIES, "Task", task)
        checker = checks.Checker(Nobody(), "Task" if callable(task) else task, ())
        checker.run()
        return checker.findings

    return check


@pytest.fixture
def vector(monkeypatch):
    def vector(factory, masked=False):
        monkeypatch.setitem(tasks.FACTORIES, "Task", factory)
        return Vector(VectorSpec("Task", frozenset(), masked=masked, safety_limit=0), 1)

    return vector


TAXI = next(name for name in gym.registry if name.startswith("Taxi"))
HEALTHY = ["CartPole-v1", "Pendulum-v1", "Blackjack-v1", TAXI, "LunarLander-v3", "BipedalWalker-v3"]
PRECISE = [lambda x, *_: [1e9 * x, 1e-9 * x * x], lambda x, *_: [300 + x, 1.7e9 + 0.3]]
PRECISE += [lambda x, *_: [x, x + 5000.1]]


@pytest.mark.parametrize("task", [*HEALTHY, odd.Heater, *(partial(odd.Sensor, f) for f in PRECISE)])
@release_only
def test_a_healthy_task_gets_no_note(check, task):
    found = check(task)
    assert (found.notes, found.isolate, found.max_episode_steps) == ({}, False, 0)


@pytest.mark.parametrize(
    ("task", "words", "isolate"),
    [
        (odd.Unseeded, "different episodes for the same seed", False),
        (odd.Wearing, "rewards of Task depend on earlier episodes", False),
        (lambda: wrappers.NormalizeObservation(odd.Heater()), "units that change", False),
        (odd.SharedWeather, "a process of its own", True),
        (odd.GlobalSeed, "a process of its own", True),
        (odd.SharedRandomWeather, "different episodes for the same seed", True),
        (lambda: wrappers.NormalizeObservation(odd.SharedWeather()), "units that change", True),
        (partial(odd.Sensor, lambda x, *_: [x, 1e8 + x]), "differences in x1 of", False),
        (partial(odd.Sensor, lambda x, *_: [1e-60 * x, x]), "differences in x0 of", False),
        (partial(odd.Sensor, lambda x, t, day: [x, 2e9 + 1e6 * day + t]), "in x1 of", False),
        (partial(odd.Sensor, lambda x, t, _: [1e9 * x, 1e9 * x + t]), "in x0, x1 of", False),
    ],
)
@release_only
def test_what_differs_from_a_plain_loop_is_noted(check, task, words, isolate):
    found = check(task)
    assert words in found.as_reply()["notes"]
    assert found.isolate == isolate


def test_a_note_reaches_the_result():
    (note,) = evaluate("Unseeded", "--episodes", 2)["notes"]
    assert "self.np_random" in note


@release_only
@long
def test_shared_state_is_kept_apart_with_the_same_bytes_for_any_workers():
    apart = result("train", "odd_tasks:SharedWeather-v0", *SHORT, "--workers", 2, "-o", "apart")
    result("train", "odd_tasks:Heater-v0", *SHORT, "--workers", 1, "-o", "plain")
    assert apart["return_mean"] > 3.5
    assert read_json("apart/model.json")["policy"] == read_json("plain/model.json")["policy"]


def test_a_simulator_that_starts_once_gets_few_processes_which_end_with_the_run():
    assert evaluate("Licensed", "--episodes", 100)["return_mean"] == 5
    pids = [int(path.stem) for path in Path().glob("*.pid")]
    assert len(pids) == 2 + 8  # the server, its check, and the slots
    wait_until(lambda: not any(map(is_alive, pids)))


@release_only
@pytest.mark.parametrize("has_teacher", [False, True])
def test_a_class_of_this_program_that_starts_once_reaches_the_servers_unstarted(has_teacher):
    class Once(odd.Heater):
        has_run = False

        def __init__(self):
            super().__init__()
            assert not Once.has_run
            Once.has_run = True

    if has_teacher:
        found = glasstree.evaluate(Once, lambda observation: int(observation[0] < 0), **FEW)
    else:
        found = glasstree.load("heat.py").evaluate(Once, **FEW)
    assert found["return_mean"] == 5


@release_only
def test_a_shared_server_isolates_too_and_survives_a_failure(serve):
    _, address = serve("--allow", "odd_tasks,fatal=")
    fail = partial(
        evaluate, "SharedFault", "--connect", address, command=partial(refusal, status=1)
    )
    assert "ZeroDivisionError" in fail()
    assert "a process that ran" in fail("--env-arg", "fatal=True")
    assert evaluate("SharedWeather", "--connect", address)["return_mean"] == 5


@release_only
def test_an_endless_task_gets_a_limit_that_its_id_states():
    found = evaluate("Heater", "--env-arg", "length=None", "--episodes", 1)
    assert found["env"].endswith("?length=None&max_episode_steps=1000")
    assert found["return_mean"] == 1000
    assert "truncated at 1000 steps" in found["notes"][0]


@release_only
def test_a_small_grid_gets_a_shorter_limit():
    assert time_limits.default_limit(gym.make("CliffWalking-v1")) == 200
    assert time_limits.default_limit(gym.make(TAXI)) == 1000


@release_only
def test_a_long_task_that_ends_by_itself_is_left_alone(check):
    found = check(partial(odd.Heater, length=12000))
    assert (found.notes, found.max_episode_steps) == ({}, 0)
    assert found.safety_limit > 12000


@long
@release_only
def test_a_policy_that_never_fails_is_stopped_with_a_note():
    found = evaluate("Tireless", "--episodes", 1)
    assert found["return_mean"] == 10000
    assert "after 10000 steps" in found["notes"][0]


@release_only
def test_steps_decide_whether_a_task_is_taken_for_endless(check, monkeypatch):
    monkeypatch.setattr(time_limits, "PATIENCE_STEPS", 1200)
    assert check(partial(odd.Heater, length=1200)).max_episode_steps == 0
    found = check(partial(odd.Heater, length=1201))
    assert found.max_episode_steps == 1000
    assert "after 1200 steps, so it is assumed" in found.notes["limit"]


@release_only
def test_an_object_that_is_too_slow_to_compare_is_refused_as_such(monkeypatch):
    monkeypatch.setattr(env_objects, "SECONDS_TO_COMPARE", 1)
    env = odd.Heater()
    env.pay = lambda action: time.sleep(5)
    with pytest.raises(glasstree.InputError, match="did not end in 1 s"):
        env_objects.factory_of(env)


@long
@release_only
def test_the_checks_of_a_slow_task_may_outlast_the_timeout():
    flags = ["--env-arg", "length=64", "--episodes", 1, "--timeout", 1]
    assert evaluate("Slow", *flags)["return_mean"] == 64


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(-0.1, 0.3, (2,), np.float64),
        spaces.Box(0.1, 0.1, (1,), np.float64),
        spaces.Box(-0.1, 0.3, (), np.float16),
        spaces.Box(-np.inf, np.inf, (1, 2), np.float16),
    ],
    ids=str,
)
@release_only
def test_a_continuous_action_lies_in_its_space(space):
    decoder, described = ActionDecoder(space), describe_actions(space)
    for value in (-1e30, -0.1, 0.3, 1e30):
        (action,) = decoder.decode(np.full(decoder.width, value, np.float32))
        assert isinstance(action, np.ndarray) and action in space and np.isfinite(action).all()
    if (space.low < space.high).all():
        assert (np.frombuffer(described["low"], "<f4") >= space.low.ravel()).all()
        assert (np.frombuffer(described["high"], "<f4") <= space.high.ravel()).all()


@pytest.mark.parametrize(
    "space",
    [spaces.Box(2**40, 2**40 + 2, (), np.int64), spaces.Box(0, 1, (2, 1), np.uint8)],
    ids=str,
)
@release_only
def test_an_integer_action_lies_in_its_space(space):
    decoder = ActionDecoder(space)
    actions = decoder.decode(np.arange(decoder.count, dtype=np.float32))
    assert all(isinstance(action, np.ndarray) and action in space for action in actions)
    assert len({action.tobytes() for action in actions}) == decoder.count


@release_only
def test_a_reward_may_be_an_array_of_one_number(vector):
    def first_reward(reward):
        paying = vector(partial(odd.Paying, reward))
        paying.reset([0])
        return np.frombuffer(paying.step(np.zeros(1), [1])["rewards"]).item()

    assert first_reward([[2.5]]) == 2.5
    with pytest.raises(glasstree.RunError, match="not one number"):
        first_reward([1, 2])


@pytest.mark.parametrize(
    ("space", "mask", "expected"),
    [
        (spaces.Discrete(3, start=7), [True, False, True], [1, 0, 1]),
        (spaces.MultiDiscrete([2, 3], start=[5, 1]), [0, 1, 1, 0, 1], [0, 0, 0, 1, 0, 1]),
        (spaces.MultiDiscrete([2, 3]), ([0, 1], [1, 0, 1]), [0, 0, 0, 1, 0, 1]),
        (spaces.MultiBinary(2), [1, 1, 0, 1], [0, 1, 0, 1]),
        (spaces.MultiBinary(2), np.int8([2, 1]), [0, 1, 0, 1]),
    ],
)
@release_only
def test_each_form_of_mask_gives_one_value_an_action(space, mask, expected):
    assert list(masks.MaskReader("Task", space).read(mask)) == expected


@pytest.mark.parametrize(
    ("mask", "words"), [([1, 0], "of 2 values"), ([0, 2, 1], "give 1 or True")]
)
@release_only
def test_a_malformed_mask_is_reported(mask, words):
    with pytest.raises(glasstree.RunError, match=words):
        masks.MaskReader("Task", spaces.Discrete(3)).read(mask)


@release_only
def test_action_masks_is_found_below_wrappers_and_wins_over_info(vector):
    class Strict(odd.Valves):
        def action_masks(self):
            return [False, False, True]

    masked = vector(lambda: wrappers.TimeLimit(Strict(), 3), masked=True)
    assert list(masked.reset([0])["action_masks"]) == [0, 0, 1]


@release_only
def test_a_mask_for_the_actions_below_a_wrapper_is_ignored_with_a_note(check):
    found = check(lambda: wrappers.TransformAction(odd.Valves(), lambda _: 4, spaces.Discrete(2)))
    assert "is ignored" in found.notes["masks"]


@pytest.mark.parametrize(
    ("key", "action", "words"),
    [
        ("action_mask", 0, "the action 0, which its action mask forbids"),
        ("action_mask", 1, "^Task raised"),
        ("action_masks", 0, r'info\["action_masks"\] is not read as an action mask'),
        ("other", 0, "^Task raised"),
    ],
)
@release_only
def test_an_error_in_a_step_names_the_mask_that_may_explain_it(vector, key, action, words):
    env = odd.Heater()
    env.info, env.pay = lambda: {key: [0, 1]}, lambda action: 1 / 0
    failing = vector(lambda: env, masked=key == "action_mask")
    failing.reset([0])
    with pytest.raises(glasstree.RunError, match=words):
        failing.step(np.float32([action]), [1])


@release_only
def test_a_simulator_that_allows_one_instance_a_machine_is_told_what_to_change(vector):
    def make():
        with Path("lock").open("w") as second:
            fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)

    with Path("lock").open("w") as first:
        fcntl.flock(first, fcntl.LOCK_EX)
        with pytest.raises(glasstree.RunError, match="give each its own.*BlockingIOError"):
            vector(make)


@long_under_asan
def test_masks_hold_across_automatic_resets_and_workers():
    found = result("train", "odd_tasks:Valves-v0", *SHORT, "--workers", 2, "-o", "run")
    assert found["return_mean"] > 2


@release_only
def test_an_object_keeps_its_changes_and_is_left_as_it_was():
    Path("fall.py").write_text("def policy(a, b, c, d, e, f, g, h):\n    return 0\n")
    lander = gym.make("LunarLander-v3", enable_wind=True, render_mode="rgb_array")
    lander.unwrapped.gravity = -2
    lander.reset(seed=5)
    body = lander.unwrapped.lander
    found = glasstree.load("fall.py").evaluate(lander, **FEW | {"episodes": 1})
    assert lander.unwrapped.lander is body
    assert found["env"] == "LunarLander-v3?enable_wind=True"

    lander.reset(seed=0)
    total, terminated = 0, False
    while not terminated:
        _, reward, terminated, *_ = lander.step(0)
        total += reward
    assert found["return_mean"] == pytest.approx(total)


@release_only
def test_a_change_that_no_copy_would_have_is_refused():
    env = odd.Rebuilt()
    env.length = 3
    copied = env_objects.factory_of(env)()
    assert copied.length == 3 and copied.handle != env.handle
    env.engine[0] = 2
    with pytest.raises(glasstree.InputError, match="give a factory"):
        env_objects.factory_of(env)

    patched = odd.Heater()
    step = patched.step
    patched.step = lambda action: step(1 - action)
    with pytest.raises(glasstree.InputError, match="give a factory"):
        env_objects.factory_of(patched)


def test_the_continuous_lander_by_argument_has_its_names_and_heuristic():
    flags = ["--env-arg", "continuous=True", "--teacher", "heuristic", "--episodes", 1]
    run("record", "LunarLander-v3", *flags, "--workers", 1, "-o", "steps.csv")
    assert "x_velocity" in Path("steps.csv").read_text()


@release_only
def test_an_id_registered_here_with_gymnasiums_entry_point_is_found():
    gym.register("ShortPole-v2", gym.spec("CartPole-v1").entry_point, max_episode_steps=4)
    Path("pole.py").write_text("# env: ShortPole-v2\ndef policy(a, b, c, d):\n    return 0\n")
    assert glasstree.load("pole.py").evaluate(**FEW)["return_mean"] == 4
    assert glasstree.load("pole.py").evaluate("ShortPole", **FEW)["return_mean"] == 4


@long
@release_only
def test_dict_observations_are_matched_by_key_whatever_their_names_and_order():
    brief = {"steps": 1000, "min_updates": 300, "restarts": 1, "policy": "sdt:1", "dagger": 0}
    brief |= {"refit_starts": 1, "refit_updates": 300, "search_steps": 0, "generations": 1}
    policy = glasstree.distill(
        odd.Rooms,
        lambda seen: int(seen["inside"][1] < 0),
        feature_names=["c", "b", "a"],
        out="run",
        **brief | FEW,
    )
    paths = read_json("run/model.json")["observations"]["key_paths"]
    assert paths == ["outside~1air", "inside/0", "inside/1"]
    seen = {"inside": [[0.5, -0.5], [-0.5, 0.5]], "outside/air": [[0.5], [-0.5]]}
    for model in (policy, policy.soft, glasstree.load("run/rules.py")):
        assert model.predict(seen)[0].tolist() == [1, 0]
    assert policy.predict({"a": -0.5, "b": 0.5, "c": 0.5})[0] == 1
    with pytest.raises(glasstree.InputError, match='lacks "inside/0"'):
        policy.predict({"outside/air": [0.5], "within": [0.5, 0.5]})

    swapped = ["--env-arg", "keys=('inside', 'outside/air')"]
    for model in ("run/soft.json", "run/rules.py"):
        assert evaluate("Rooms", *swapped, rules=model)["return_mean"] > 4.5
    renamed = ["--env-arg", "keys=('garden', 'inside')"]
    assert 'gives "garden"' in evaluate("Rooms", *renamed, rules="run", command=refusal)
