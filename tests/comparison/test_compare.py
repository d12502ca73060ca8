"""`compare`: paired differences, sweeps, noise, where actions differ, and the files."""

import csv
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, long, read_json, refusal, release_only, result, run

MODELS = ROOT / "tests/fixtures/v1/models"
SWING = MODELS / "swing.py"
NO_PYTHON = {"GLASSTREE_PYTHON": "/no/such/python"}
POLE = "cart_position, cart_velocity, pole_angle, pole_angular_velocity"
LEAN = "3 * pole_angle + pole_angular_velocity"
RELAY = f"""# env: CartPole-v1
START = 0
def policy(state, {POLE}):
    if {LEAN} > 0.3:
        return 1, 1
    if {LEAN} < -0.3:
        return 0, 0
    if state > 0.5:
        return 1, 1
    return 0, 0
"""


def pole_rules(path, test):
    body = f"    if {test}:\n        return 1\n    return 0\n"
    Path(path).write_text(f"# env: CartPole-v1\ndef policy({POLE}):\n{body}")
    return path


def rows_of(*words):
    """No native comparison may need Python."""
    found = result("compare", *words, env=NO_PYTHON)
    assert found["notes"] == []
    return found["rows"]


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture
def drifting():
    return pole_rules("drifting.py", f"{LEAN} > 0")


@pytest.fixture
def centred():
    return pole_rules("centred.py", f"0.1 * cart_position + 0.3 * cart_velocity + {LEAN} > 0")


def test_each_row_of_a_grid_is_what_eval_gives():
    flags = ["--seed", 5, "--episodes", 70]
    sweeps = ["--sweep", "g=12,8.5,10", "--sweep", "max-episode-steps=30,20"]
    rows = rows_of(SWING, *sweeps, "--env-arg", "g=3", "--max-episode-steps", 9, *flags)
    expected = [{"g": g, "max_episode_steps": steps} for g in (12, 8.5, 10) for steps in (30, 20)]
    assert [row["setting"] for row in rows] == expected
    assert len({row["return_mean"] for row in rows}) == 6
    for row in rows:
        g, steps = row["setting"].values()
        alone = result("eval", SWING, "--env-arg", f"g={g}", "--max-episode-steps", steps, *flags)
        assert all(row[key] == alone[key] for key in alone.keys() - {"mode", "steps", "notes"})
        assert (row["backend"], row["length_mean"], row["difference"]) == ("native", steps, 0)


def test_long_episodes_show_a_drift_and_the_difference_is_paired(drifting, centred):
    words = [drifting, centred, "--sweep", "max_episode_steps=100,3000", "--episodes", 101]
    found = result("compare", *words, "-o", "out", env=NO_PYTHON)
    _, short, first, second = found["rows"]
    assert (short["difference"], short["difference_is_clear"]) == (0, False)
    assert first["terminated_share"] > 0.2 > second["terminated_share"]

    episodes = read_rows("out/episodes.csv")
    returns = np.array([float(row["return"]) for row in episodes]).reshape(4, 101)
    differences = returns[3] - returns[2]
    radius = 1.98397 * differences.std(ddof=1) / np.sqrt(101)
    interval = [second[f"difference{end}"] for end in ("_low", "", "_high")]
    assert interval == pytest.approx(differences.mean() + np.array([-radius, 0, radius]), rel=1e-4)
    sentence = "centred.py scores clearly higher than drifting.py at max_episode_steps=3000.\n"
    assert sentence in run("compare", *words).stdout

    assert found["notes"][0].startswith("the chart was not drawn: ")
    assert read_json("out/comparison.json") == found
    table = read_rows("out/rows.csv")
    assert [float(row["difference"]) for row in table] == [r["difference"] for r in found["rows"]]
    assert [row["setting_max_episode_steps"] for row in table] == ["100", "100", "3000", "3000"]
    assert "--force" in refusal("compare", *words, "-o", "out")


def test_pairing_removes_the_luck_of_the_start():
    for name, torque in (("a.py", 0), ("b.py", 0.01)):
        header = "# env: Pendulum-v1\ndef policy(cos_angle, sin_angle, angular_velocity):\n"
        Path(name).write_text(f"{header}    return ({torque},)\n")
    row = rows_of("a.py", "b.py")[1]
    own_width = row["return_high"] - row["return_low"]
    assert 0 < row["difference_high"] - row["difference_low"] < 0.2 * own_width
    assert row["actions"]["mean_absolute_difference"] == pytest.approx(0.01)


def test_few_episodes_show_no_clear_difference(drifting):
    falling = pole_rules("falling.py", "pole_angle > 9")
    one = rows_of(drifting, falling, "--episodes", 1)[1]
    assert one["difference"] < -400
    assert (one["difference_low"], one["difference_is_clear"]) == (None, False)
    equal = [drifting, falling, "--env-arg", "sutton_barto_reward=True", "--episodes"]
    assert "do not tell" in run("compare", *equal, 5).stdout
    assert "falling.py scores clearly lower than drifting.py.\n" in run("compare", *equal, 6).stdout


def test_it_finds_where_the_actions_differ(drifting):
    edited = pole_rules("edited.py", f"{LEAN} > 0 or cart_position > 0.3")
    actions = rows_of(drifting, edited)[1]["actions"]
    assert actions["commonest_swap"] == {
        "first_action": "push left",
        "action": "push right",
        "difference_share": 1,
    }
    conditions = {each["input"]: each for each in actions["region"]["conditions"]}
    assert conditions["cart_position"]["comparison"] == ">"
    assert conditions["cart_position"]["threshold"] == pytest.approx(0.3, abs=0.06)
    assert actions["region"]["difference_share"] > 0.8


def test_the_share_of_different_actions_is_that_of_the_first_episodes():
    """Every episode lasts 30 steps, so the 134 first ones are the fewest with 4,000 steps."""
    header = "# env: MountainCar-v0\ndef policy(position, velocity):\n"
    Path("idle.py").write_text(f"{header}    return 1\n")
    Path("other.py").write_text(f"{header}    if velocity == 0:\n        return 2\n    return 1\n")
    words = ["idle.py", "other.py", "--max-episode-steps", 30, "--episodes"]
    actions = rows_of(*words, 500)[1]["actions"]
    assert (actions["episodes"], actions["steps"]) == (134, 4020)
    assert actions["different_share"] == pytest.approx(1 / 30)
    assert rows_of(*words, 134)[1]["actions"] == actions


def test_memory_follows_each_episode(drifting):
    Path("relay.py").write_text(RELAY)
    # With this much noise the episodes end at different steps.
    _, same, other = rows_of("relay.py", "relay.py", drifting, "--observation-noise", 3)
    assert same["terminated_share"] > 0.1
    assert (same["actions"]["different_share"], same["difference"]) == (0, 0)
    assert other["actions"]["different_share"] > 0


def test_noise_is_shared_repeatable_and_leaves_the_task_alone(drifting):
    rows = rows_of(drifting, "heuristic", "--observation-noise", "0,2", "--episodes", 80)
    assert [row["setting"]["observation_noise"] for row in rows] == [0, 0, 2, 2]
    assert rows[0]["return_mean"] == result("eval", drifting, "--episodes", 80)["return_mean"]
    assert rows[2]["return_mean"] < rows[0]["return_mean"] - 50
    assert rows[3]["worst_episodes"] == rows[2]["worst_episodes"]
    assert (rows[3]["difference_low"], rows[3]["difference_high"]) == (0, 0)
    replay = ["--seed", rows[2]["worst_seed"], "--episodes", 1]
    alone = rows_of(drifting, "--observation-noise", 2, *replay)[0]
    assert alone["worst_episodes"] == rows[2]["worst_episodes"][:1]

    blind = pole_rules("blind.py", "pole_angle > 1e9")
    quiet, noisy = rows_of(blind, "--observation-noise", "0,100")
    assert quiet["worst_episodes"] == noisy["worst_episodes"]


def test_the_contacts_of_a_lander_get_no_noise():
    flags = ["--env", "LunarLander-v3", "--backend", "native", "--episodes", 1]
    found = result("compare", "heuristic", *flags, "--observation-noise", 0.1)
    assert [std > 0 for std in found["input_stds"]] == [True] * 6 + [False] * 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent"], '"absent" is no file or folder'),
        ([MODELS / "pole.py"], "is for CartPole-v1; compare models of one task"),
        ([MODELS / "pole.py", "--env", "Pendulum-v1"], "pole.py has discrete actions"),
        ([MODELS / "machine.json"], "patients' visits"),
        (["--sweep", "g"], "NAME=X,Y,Z"),
        (["--sweep", "g=1,,2"], "no empty one"),
        (["--sweep", "hard=false,False"], "different values"),
        (["--sweep", "g=1,2,1.0"], "different values"),
        (["--observation-noise", "0.1,0.10"], "different numbers"),
        (["--sweep", "g=1", "--sweep", "g=2"], "g twice"),
        (
            ["--sweep", "gg=1,2", "--backend", "native"],
            "--sweep gg=1: the native Pendulum-v1 has no",
        ),
        (["--sweep", "g=1,heavy", "--backend", "native"], "cannot take g=heavy"),
        (["--sweep", "max_episode_steps=5,0"], "from 1 to 100000"),
        (["--sweep", "observation-noise=1"], "write --observation-noise 1"),
        (["--observation-noise", "0,-1"], "numbers from 0"),
        (["--vecnormalize", "none"], "needs an sb3: teacher"),
        (["-o", "chart.svg"], "must name a folder"),
    ],
)
def test_bad_input_is_refused_before_a_long_play(words, message):
    assert message in refusal("compare", SWING, "--episodes", 10**7, "-o", "out", *words)
    assert not Path("out").exists()


def test_an_argument_without_effect_gets_a_note():
    falling = pole_rules("falling.py", "pole_angle > 9")
    sweeps = ["--sweep", "max_episode_steps=50,60,70", "--sweep", "sutton_barto_reward=False,True"]
    for words in (sweeps, sweeps[2:] + sweeps[:2]):
        (note,) = result("compare", falling, *words, "--episodes", 3)["notes"]
        assert "at every value of max_episode_steps;" in note


def test_an_exception_names_the_episode_that_replays_it(drifting):
    root = pole_rules("root.py", f"{LEAN} + 0 * sqrt(1 - cart_position) > 0")
    Path(root).write_text(Path(root).read_text().replace("def", "from math import sqrt\ndef"))
    for words in (["eval", root], ["compare", drifting, root]):
        message = refusal(*words, "--max-episode-steps", 5000, "--seed", 100)
        seed, position = re.search(r"seed (\d+), where cart_position = ([\d.]+)", message).groups()
        assert float(position) > 1
        replay = ["--seed", seed, "--episodes", 1]
        assert refusal(*words, "--max-episode-steps", 5000, *replay) == message


def test_an_exception_on_the_first_policys_observations_names_its_episode(drifting):
    edge = pole_rules("edge.py", "1 / max(0.3 - abs(cart_position), 0) < 0")
    message = refusal("compare", drifting, edge, "--seed", 100)
    assert "observations of the first policy" in message
    seed = re.search(r"seed (\d+)", message)[1]
    assert refusal("compare", drifting, edge, "--seed", seed, "--episodes", 1) == message


def test_inputs_have_the_first_policys_names(drifting):
    edited = pole_rules("edited.py", f"{LEAN} > 0 or cart_position > 0.3")
    Path(drifting).write_text(Path(drifting).read_text().replace("cart_position", "n"))
    found = result("compare", drifting, edited)
    conditions = found["rows"][1]["actions"]["region"]["conditions"]
    assert found["inputs"][0] == "n" and "n" in [each["input"] for each in conditions]


def test_summaries_have_no_exponent_and_no_plural_of_one(drifting):
    assert "e+" not in run("eval", drifting, "--max-episode-steps", 20000, "--episodes", 9).stdout
    assert "Return 500 in 1 episode of" in run("eval", drifting, "--episodes", 1).stdout
    assert "episodes" not in run("compare", drifting, drifting, "--episodes", 1).stdout


def test_teachers_alone_need_a_task():
    assert "--env" in refusal("compare", "heuristic")


@long
def test_gymnasium_refuses_a_bad_value_before_a_long_play():
    message = refusal("compare", SWING, "--episodes", 10**7, "--sweep", "g=10,heavy")
    assert "--sweep g=heavy: " in message


@long
def test_a_sweep_in_gymnasium_keeps_the_wrapper_and_takes_words():
    task = ["--env", "own_tasks:Dials-v0", "--wrapper", "own_tasks:doubled", "--env-arg", "pay=0.5"]
    words = ["py:own_tasks:expert", *task, "--sweep", "label=a,b&b,ccc,d,ee", "--episodes", 3]
    found = result("compare", *words, "--observation-noise", "0,3", "--workers", 2)
    assert [row["return_mean"] for row in found["rows"][::2]] == [16, 32, 32, 16, 24]
    assert found["rows"][2]["setting"] == {"label": "b&b", "observation_noise": 0}
    assert found["rows"][1]["return_mean"] < 16
    assert [std > 0 for std in found["input_stds"]] == [True, False, False, False]


@long
def test_masks_are_obeyed_and_discrete_inputs_get_no_noise():
    Path("taxi.py").write_text(
        "def last(observation, action_masks):\n    return action_masks.nonzero()[0][-1]\n"
    )
    run("train", "Taxi-v4", "--steps", 20000, "--harden", "none", "-o", "run")
    found = result(
        "compare", "run", "run", "py:taxi:last", "--observation-noise", 1, "--episodes", 5
    )
    assert found["rows"][1]["actions"]["different_share"] == 0
    assert len(found["notes"]) == 1
    assert "nothing to disturb" in found["notes"][0]


@long
def test_the_command_draws_the_chart(drifting):
    found = result("compare", drifting, "--sweep", "sutton_barto_reward=False,True", "-o", "out")
    assert found["notes"] == []
    assert Path("out/return.svg").read_text().startswith("<?xml")
    assert Path("out/return.png").read_bytes().startswith(b"\x89PNG")

    Path("matplotlib.py").write_text("raise ImportError('no matplotlib')")
    hidden = {"PYTHONPATH": f"{Path.cwd()}:{':'.join(sys.path)}"}
    found = result("compare", drifting, "-o", "out", "--force", env=hidden)
    assert 'pip install "glasstree[report]"' in found["notes"][0]
    assert not Path("out/return.svg").exists()


@release_only
def test_the_chart_has_a_line_for_each_policy_and_keeps_names(drifting):
    from glasstree.report.sweep import draw

    odd = pole_rules("_$a$.py", "pole_angle > 0")
    sweeps = ["--sweep", "sutton_barto_reward=False,True", "--sweep", "max_episode_steps=90,20,50"]
    found = result("compare", drifting, odd, *sweeps)
    figure = draw(found)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [drifting, odd]
    titles = [axes.get_title() for axes in figure.axes]
    assert titles == ["sutton_barto_reward = False", "sutton_barto_reward = True"]
    means = [row["return_mean"] for row in found["rows"]]
    expected = [[20, means[3]], [50, means[5]], [90, means[1]]]
    assert figure.axes[0].lines[1].get_xydata().tolist() == expected


class Relay:
    push = 0

    def __call__(self, observation):
        lean = 3 * float(observation[2]) + float(observation[3])
        if abs(lean) > 0.3:
            self.push = int(lean > 0)
        return self.push


@release_only
def test_python_takes_models_paths_names_and_classes(drifting):
    import glasstree

    Path("relay.py").write_text(RELAY)
    relay = glasstree.load("relay.py")
    sweep = {"sutton_barto_reward": [False, True], "max_episode_steps": np.array([40])}
    options = {"sweep": sweep, "observation_noise": [0, 0.5], "episodes": 3, "quiet": True}
    found = glasstree.compare(relay, Relay, Path(drifting), "heuristic", **options)
    assert found["policies"] == ["policy 1", "Relay", drifting, "heuristic"]
    assert {row["backend"] for row in found["rows"]} == {"native"}
    last = {"sutton_barto_reward": True, "max_episode_steps": 40, "observation_noise": 0.5}
    assert found["rows"][-1]["setting"] == last
    assert [row["actions"]["different_share"] for row in found["rows"][1::4]] == [0] * 4
    assert found["rows"][2]["actions"]["different_share"] > 0

    named = glasstree.compare({"mine": relay}, episodes=2, quiet=True)
    evaluated = relay.evaluate(episodes=2, quiet=True)
    assert named["rows"][0]["policy"] == "mine"
    assert evaluated.episode_rows == named["rows"][0]["worst_episodes"]
    assert "Saved" not in repr(evaluated)
    with pytest.raises(glasstree.InputError, match="env="):
        glasstree.compare("heuristic")


@long
@release_only
def test_python_sweeps_the_keyword_of_a_factory():
    import gymnasium as gym

    import glasstree

    def make(g=10):
        return gym.make("Pendulum-v1", g=g)

    options = {"sweep": {"g": [8, 12]}, "episodes": 2, "quiet": True}
    native = glasstree.compare(SWING, **options)["rows"]
    rows = glasstree.compare(SWING, lambda _: [0], env=make, **options)["rows"]
    with pytest.raises(glasstree.InputError, match="its g cannot be swept"):
        glasstree.compare(SWING, env=make(), **options)
    assert rows[0]["backend"] == "gym"
    expected = [row["return_mean"] for row in native]
    assert [row["return_mean"] for row in rows[::2]] == pytest.approx(expected, rel=1e-4)


@long
@release_only
def test_longer_episodes_replace_the_registered_limit_or_get_a_note(centred):
    import gymnasium as gym

    import glasstree

    options = {"sweep": {"max_episode_steps": [100, 600]}, "episodes": 2, "quiet": True}
    made = gym.make("CartPole-v1")
    for env in (made, lambda **keywords: gym.make("CartPole-v1", **keywords)):
        found = glasstree.compare(centred, env=env, **options)
        assert ([row["length_mean"] for row in found["rows"]], found["notes"]) == ([100, 600], [])
    assert made.get_wrapper_attr("_max_episode_steps") == 500

    capped = gym.wrappers.TimeLimit(gym.wrappers.RecordEpisodeStatistics(made), 200)
    note = glasstree.compare(centred, env=capped, **options)["notes"][-1]
    assert "is 600, but episodes were truncated as early as step 200" in note
    scored = glasstree.load(centred).evaluate(capped, max_episode_steps=600, episodes=2, quiet=True)
    assert scored["notes"] == [note]
