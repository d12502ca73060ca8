"""Teachers in Python that keep memory, act at random, or return scores."""

import runpy
import shutil
import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete

import glasstree
from helpers import ROOT, long, read_table, refusal, release_only, result, run

pytestmark = release_only
POLE = "CartPole-v1"
TAXI = max(name for name in gym.registry if name.startswith("Taxi-"))

# Each `act` balances the pole from the change in its angle, and drops it at step 30.
PRELUDE = """
import collections, functools, threading, types
def push(angle, before, steps):
    return int(angle + 20 * (angle - before) > 0) if steps < 30 else 0
"""
CLASS = """
class Pilot:
    def __init__(self):
        self.before, self.steps = 0.0, 0
    def __call__(self, seen):
        before, self.before, self.steps = self.before, float(seen[2]), self.steps + 1
        return push(self.before, before, self.steps)
"""
REMEMBERING = {
    "class": CLASS + "act = Pilot",
    "object": CLASS + "act = Pilot()",
    "method": CLASS + "act = Pilot().__call__",
    "object with a lock": CLASS + "act = Pilot()\nact.lock = threading.Lock()",
    "used object with reset": CLASS + "Pilot.reset = Pilot.__init__\nact = Pilot()\nact.steps = 99",
    "global object": CLASS + "pilot = Pilot()\nact = lambda seen: pilot(seen)",
    "partial": CLASS + "act = functools.partial(Pilot.__call__, Pilot())",
    "global in a helper": """
before, steps = 0.0, 0
def swap(angle):
    global before, steps
    old, before, steps = before, angle, steps + 1
    return old
def act(seen):
    return push(float(seen[2]), swap(float(seen[2])), steps)
""",
    "closure": """
def make():
    before, steps = 0.0, 0
    def act(seen):
        nonlocal before, steps
        old, before, steps = before, float(seen[2]), steps + 1
        return push(before, old, steps)
    return act
act = make()
""",
    "default argument": """
def act(seen, angles=[0.0]):
    angles.append(float(seen[2]))
    return push(angles[-1], angles[-2], len(angles) - 1)
""",
    "function attribute": """
def act(seen):
    before, act.before = getattr(act, "before", 0.0), float(seen[2])
    act.steps = getattr(act, "steps", 0) + 1
    return push(act.before, before, act.steps)
""",
    "class attribute": """
class State:
    before, steps = 0.0, 0
def act(seen):
    before, State.before, State.steps = State.before, float(seen[2]), State.steps + 1
    return push(State.before, before, State.steps)
""",
    "predict with a state": """
def predict(seen, state=None, episode_start=None, deterministic=False):
    assert deterministic and episode_start[0] == (state is None)
    before, steps = state or (0.0, 0)
    return push(float(seen[2]), before, steps + 1), (float(seen[2]), steps + 1)
act = types.SimpleNamespace(predict=predict)
""",
}


@pytest.fixture
def toys():
    shutil.copy(ROOT / "tests" / "support" / "teaching_tasks.py", ".")
    names = runpy.run_path("teaching_tasks.py")
    del names["__builtins__"]  # Older ONNX Runtimes put there what cannot be pickled.
    return type("Toys", (), names)


def define(source):
    scope = {"__name__": "pilots"}
    exec(PRELUDE + source, scope)
    return scope


def plain_return(toys, make_teacher, episodes):
    def make_player():
        teacher = make_teacher()
        return lambda seen, _: teacher(seen)

    return toys.plain_loop(gym.make(POLE), make_player, episodes)


def evaluate(env, teacher, **options):
    return glasstree.evaluate(env, teacher, quiet=True, workers=1, **options)


@pytest.mark.parametrize("kind", REMEMBERING)
def test_each_episode_has_its_own_memory(kind, toys):
    found = evaluate(POLE, define(REMEMBERING[kind])["act"], episodes=70)
    assert found["return_mean"] == pytest.approx(plain_return(toys, define(CLASS)["Pilot"], 70))
    assert ["with memory=True would help" in note for note in found["notes"]] == [True]


def test_the_users_own_variables_are_left_as_they_were():
    scope = define(REMEMBERING["global in a helper"])
    evaluate(POLE, scope["act"], episodes=3)
    assert (scope["before"], scope["steps"]) == (0, 0)


@long
def test_the_command_keeps_memory_in_another_module_apart_for_any_worker_count(toys):
    Path("inner.py").write_text(PRELUDE + CLASS + "pilot = Pilot()")
    Path("outer.py").write_text("import inner\nact = lambda seen: inner.pilot(seen)")
    words = ["record", POLE, "--backend", "gym", "--episodes", 5]
    first = run(*words, "--teacher", "py:outer:act", "--workers", 1, "-o", "1.csv", "--quiet")
    run(*words, "--teacher", "py:inner:Pilot", "--workers", 2, "-o", "2.csv")
    assert Path("1.csv").read_bytes() == Path("2.csv").read_bytes()
    assert "rules without memory may not match" in first.stderr


def test_memory_that_a_repeated_question_does_not_show_is_found(toys):
    class Relay:
        side = 0

        def __call__(self, seen):
            if abs(seen[3]) > 0.4:
                self.side = int(seen[3] > 0)
            return self.side

    found = evaluate(POLE, Relay(), episodes=8)
    assert found["return_mean"] == pytest.approx(plain_return(toys, Relay, 8))
    assert "keeps memory" in found["notes"][0]


def test_memory_that_shows_only_after_the_check_is_found_during_the_run(toys):
    class Tiring:
        steps = 0

        def __call__(self, seen):
            self.steps += 1
            return int(3 * seen[2] + seen[3] > 0) if self.steps < 300 else 0

    found = evaluate(POLE, Tiring(), episodes=2)
    assert found["return_mean"] == pytest.approx(plain_return(toys, Tiring, 2), abs=2)
    assert "showed only after" in found["notes"][0]


def test_memory_that_cannot_be_copied_plays_one_episode_at_a_time():
    def pilot():
        before, angle = 0.0, (yield)
        while True:
            before, angle = angle, (yield int(angle + 20 * (angle - before) > 0))

    running = pilot()
    next(running)
    found = evaluate(POLE, lambda seen: running.send(float(seen[2])), episodes=4)
    assert found["return_min"] > 150
    assert "one episode at a time" in found["notes"][0]


def test_a_function_without_memory_is_called_itself_once_for_each_step():
    log, lock = [], threading.Lock()

    def act(seen):
        with lock:
            log.append(seen)
        seen *= 2  # It may change what it is given.
        return int(seen[3] > 0)

    found = evaluate(POLE, act, episodes=3)
    assert found["notes"] == []
    assert len(log) == round(3 * found["return_mean"])


def test_a_model_that_a_function_loads_on_its_first_call_is_not_loaded_for_each_episode():
    scope = define("""
import numpy as np
weights = None
def act(seen):
    global weights
    if weights is None:
        print("loading", file=log)
        weights = np.ones(50_000)
    return int(seen[2] > 0)
""")
    with Path("log").open("w") as scope["log"]:
        assert evaluate(POLE, scope["act"], episodes=200)["notes"] == []
    assert Path("log").read_text().count("loading") == 2  # by the first copy, and by the original


def test_an_object_whose_copy_fails_teaches_as_itself():
    class Registered:
        def __call__(self, seen):
            return registry[id(self)] * int(3 * seen[2] + seen[3] > 0)

    teacher = Registered()
    registry = {id(teacher): 1}
    found = evaluate(POLE, teacher, episodes=2)
    assert (found["return_mean"], found["notes"]) == (500, [])


def test_an_action_with_a_second_value_is_not_taken_for_scores():
    with pytest.raises(glasstree.RunError, match=r"returned \(1, -0.5\)"):
        evaluate(POLE, lambda _: (1, -0.5), episodes=1)


@pytest.mark.parametrize("source", ["np.random.randint(2)", "own.integers(2)", "space.sample()"])
def test_a_random_teacher_is_not_taken_for_one_with_memory(source):
    scope = {"np": np, "own": np.random.default_rng(0), "space": Discrete(2)}
    (note,) = evaluate(POLE, eval(f"lambda seen: {source}", scope), episodes=3)["notes"]
    assert "acts at random" in note and "memory" not in note


def test_a_teacher_that_float32_changes_gets_a_note(toys):
    def timestamps():
        return toys.Fingerprint(Box(2e9, 2e9 + 40, (2,), np.float64))

    notes = evaluate(timestamps, lambda seen: int(seen[0] > seen[1]), episodes=2)["notes"]
    assert any("float32, which changes" in note for note in notes)
    fine = evaluate(lambda: toys.Fingerprint(Box(0, 1, (2,), np.float64)), np.argmax, episodes=2)
    assert fine["notes"] == []


def test_probabilities_teach_as_a_soft_teacher_does():
    def lean(seen):
        right = 1 / (1 + np.exp(-30 * seen[2] - 10 * seen[3]))
        return [1 - right, right]

    brief = {"steps": 3000, "min_updates": 600, "restarts": 1, "episodes": 3, "harden": "none"}
    found = glasstree.distill(POLE, lean, weighting="viper", quiet=True, **brief).result
    assert found["teacher_return_mean"] == 500 and found["accuracy"] > 0.85


@long
def test_scores_keep_to_the_mask_and_a_function_may_take_it(toys):
    def masked():
        return toys.Fingerprint(masked=True)

    def best(seen, action_masks=None):
        return np.where(action_masks, seen, -np.inf).argmax()

    def softmax(seen):
        return np.exp(seen) / np.exp(seen).sum()

    expected = toys.plain_loop(masked(), lambda: lambda x, info: best(x, info["action_mask"]), 4)
    for teacher in (best, softmax, lambda seen: seen):
        found = evaluate(masked, teacher, episodes=4)
        assert (found["return_mean"], found["notes"]) == (pytest.approx(expected), [])


def test_record_writes_the_masks():
    Path("mine.py").write_text("act = lambda seen, mask: mask.argmax()")
    run("record", TAXI, "--teacher", "py:mine:act", "--episodes", 1, "-o", "t.csv", "--workers", 1)
    rows = read_table(Path("t.csv").read_text())
    assert (rows[:, -6:].argmax(axis=1) == rows[:, -7]).all() and not rows[:, -6:].all()


def test_the_mask_of_a_tuple_action_has_the_layout_of_sb3_contrib(toys):
    def act(_, mask):
        assert mask.shape == (5,) and mask[3:].all()
        return [mask.argmax(), 1]

    def masked():
        return toys.Fingerprint(action_space=MultiDiscrete([3, 2]), masked=True)

    expected = toys.plain_loop(masked(), lambda: lambda x, info: act(x, info["action_mask"]), 3)
    assert evaluate(masked, act, episodes=3)["return_mean"] == pytest.approx(expected)


def test_a_forbidden_action_that_the_task_accepts_gets_a_note():
    found = evaluate(TAXI, lambda _: 5, episodes=1)
    assert "mask forbids on 200 steps" in found["notes"][-1]


@long
def test_a_forbidden_action_is_recorded_as_forbidden_and_counts_as_no_agreement():
    Path("mine.py").write_text("act = lambda seen: 5")  # it drops off a passenger that it never has
    flags = [TAXI, "--teacher", "py:mine:act", "--episodes", 1, "--workers", 1]
    run("record", *flags, "-o", "t.csv")
    assert not read_table(Path("t.csv").read_text())[:, -1].any()
    brief = ["--steps", 600, "--min-updates", 50, "--restarts", 1, "--harden", "none"]
    assert result("distill", *flags, *brief, "--policy", "sdt:1")["accuracy"] == 0


def write_onnx(path, weights, shape):
    from onnx import TensorProto, helper, numpy_helper, save

    nodes = [
        helper.make_node("Flatten", ["x"], ["flat"], axis=int(len(shape) > 1)),
        helper.make_node("MatMul", ["flat", "w"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.float32(weights), "w")],
    )
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path)


@long
def test_an_onnx_file_gives_scores_or_a_continuous_action(toys):
    write_onnx("pole.onnx", [[0, 0], [0, 0], [0, 3], [0, 1]], ["batch", 4])
    assert result("eval", "--teacher", "onnx:pole.onnx", "--env", POLE, "--episodes", 3)[
        "return_mean"
    ] == pytest.approx(500)
    message = refusal("eval", "--teacher", "onnx:pole.onnx", "--env", "Acrobot-v1")
    assert "['batch', 4], but the task's observation has the shape (6,)" in message

    def pictures():
        return toys.Fingerprint(Box(0, 255, (4, 5, 2), np.uint8), Box(0, 255, (1,)))

    write_onnx("picture.onnx", np.eye(40)[:, [20 + 5 + 3]], [1, 2, 4, 5])
    expected = toys.plain_loop(pictures(), lambda: lambda seen, _: seen[1, 3, 1], 2)
    found = evaluate(pictures, "onnx:picture.onnx", episodes=2)
    assert found["return_mean"] == pytest.approx(expected)


def test_eval_scores_a_teacher_on_the_episodes_of_a_model():
    Path("r.py").write_text(
        "def policy(a, b, c, d):\n    if d > 0:\n        return 1\n    return 0\n"
    )
    flags = ["--env", POLE, "--episodes", 7, "--seed", 5]
    found = result("eval", "--teacher", "r.py", *flags)
    assert found["teacher"] == "r.py"
    assert found["return_mean"] == result("eval", "r.py", *flags)["return_mean"]
    assert "or else --teacher" in refusal("eval")
    assert "or else --teacher" in refusal("eval", "r.py", "--teacher", "heuristic", *flags)
    assert "--env" in refusal("eval", "--teacher", "heuristic")
    assert "--mode" in refusal("eval", "--teacher", "heuristic", "--mode", "soft", *flags)
