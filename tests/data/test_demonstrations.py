"""Logs as people keep them: what is learnt from, where episodes end, and in which files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glasstree
from glasstree import steps
from helpers import ROOT, SHARED, read_json, read_table, refusal, release_only, result, run

EPISODES, STEPS = 12, 25
# Enough to see what was read, and not to learn.
READ = ["--harden", "none", "--restarts", 1, "--min-updates", 10, "--epochs", 1]
LEARN = ["--restarts", 1, "--min-updates", 500, "--refit-updates", 500, "--refit-starts", 2]
LEARN += ["--generations", 0]


def drive(episodes=EPISODES):
    """A cart that is pushed towards 0. Returns states [episodes, STEPS + 1, 2] and actions."""
    random = np.random.default_rng(0)
    states = np.zeros((episodes, STEPS + 1, 2))
    actions = np.zeros((episodes, STEPS), int)
    states[:, 0] = random.normal(size=(episodes, 2))
    for step in range(STEPS):
        place, speed = states[:, step].T
        actions[:, step] = place + speed < 0
        push = 0.6 * actions[:, step] - 0.3 + random.normal(0, 0.03, episodes)
        states[:, step + 1] = np.c_[place + 0.2 * speed, speed + push]
    return states.round(5), actions


STATES, ACTIONS = drive()
NOW, THEN = STATES[:, :-1].reshape(-1, 2), STATES[:, 1:].reshape(-1, 2)
ACTION = ACTIONS.ravel()
EPISODE, STEP = np.divmod(np.arange(EPISODES * STEPS), STEPS)
LAST = STEP == STEPS - 1
NOISE = np.random.default_rng(1).normal(size=(8, len(STEP))).round(4)
CART = {"place": NOW[:, 0], "speed": NOW[:, 1], "action": ACTION}
LOG = {"episode": EPISODE, **CART}


def save(columns, path="log.csv"):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def read(path, *flags):
    """A brief run's result, with only its notes on the table, and the model's inputs."""
    found = result("distill", "--demos", path, *READ, *flags)
    found["notes"] = [note for note in found["notes"] if note.startswith(str(path))]
    return found, read_json(Path(found["run"], "model.json"))["observations"]["names"]


def assert_split_by_episode(path):
    found, inputs = read(path, "--test-share", 0.25)
    assert (found["held_out_episodes"], found["held_out_steps"]) == (3, 3 * STEPS)
    return inputs


@pytest.mark.parametrize(
    "names",
    [
        "next_obs_0 next_obs_1 rews returns advantages log_probs",
        "next_observations[0] next_observations[1] rewards infos/qpos_0 info.lives",
        "new_obs.0 new_obs.1 action_prob action_logp vf_preds unroll_id",
        "NextState0 s'_1 Reward episodeReturn return-to-go q_values_1",
        "next_place speed_next next_action",
    ],
)
def test_outcomes_are_known_by_name(names):
    outcomes = dict(zip(names.split(), NOISE, strict=False))
    found, inputs = read(save(LOG | outcomes))
    assert inputs == ["place", "speed"]
    assert re.findall(r'"(.*?)"', found["notes"][0]) == names.split()


def test_an_input_may_have_such_a_word_in_its_name():
    names = "return_air next_gate reward_zone_x terminal_velocity info_gain timeout next_speed t"
    found, inputs = read(save(LOG | dict(zip(names.split(), NOISE, strict=True))))
    assert inputs == ["place", "speed", *names.split()]
    assert found["notes"] == []


@pytest.mark.parametrize("interleaved", [False, True])
def test_the_future_is_known_by_its_values(interleaved):
    later = pd.Series(ACTION).groupby(EPISODE).shift(-1)
    table = pd.DataFrame(LOG | {"u": THEN[:, 0].round(4), "v": THEN[:, 1], "w": later})
    if interleaved:
        table = table.iloc[np.argsort(STEP, kind="stable")]
    found, inputs = read(save(table))
    assert inputs == ["place", "speed"]
    assert 'column "u" holds what "place" holds one step later' in found["notes"][0]
    assert read("log.csv", "--features", "place,v")[1] == ["place", "v"]
    assert read("log.csv", "MountainCar-v0", "--episodes", 1)[1] == ["position", "velocity"]


@pytest.mark.parametrize("names", ["x0 x1 x2 x3", "prev_place prev_speed place speed", "a b c d"])
def test_the_action_tells_a_past_frame_from_a_next_observation(names):
    names = names.split()
    pairs = dict(zip(names, np.c_[NOW, THEN].T, strict=True)) | {"episode": EPISODE}
    assert read(save(pairs | {"action": ACTION}))[1] == names[:2]
    found, inputs = read(save(pairs | {"action": (THEN.sum(axis=1) < 0).astype(int)}))
    assert inputs == names
    assert len(found["notes"]) == (names[0] == "a")  # Only those names leave a doubt.


@pytest.mark.parametrize(
    "marks",
    [
        {"terminated": LAST & (EPISODE % 2 == 0), "truncated": LAST & (EPISODE % 2 == 1)},
        {"terminals": 0.0 * LAST, "timeouts": 1.0 * LAST},
        {"Done": np.where(LAST, "T", "F")},
        {"dones": np.where(LAST, "[ True]", "[False]")},
        {"done": np.where(LAST, "yes", ""), "step": np.arange(len(STEP))},
        {"episode_starts": STEP == 0},
        {"timestep": STEP + 1},
        {"eps_id": 7919 * EPISODE},
    ],
    ids=lambda marks: "-".join(marks),
)
def test_episodes_are_found_without_the_column(marks):
    assert assert_split_by_episode(save(CART | marks)) == ["place", "speed"]


def test_the_flags_of_a_vectorized_environment_are_told_apart():
    table = pd.DataFrame(CART | {"env_id": EPISODE % 3, "done": LAST})
    assert_split_by_episode(save(table.iloc[np.lexsort((STEP, EPISODE // 3))]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (CART | {"t": NOISE[0]}, 'no column "episode"'),
        (CART | {"done": 0 * STEP}, "in 1 episode"),
        (CART | {"done": STEP}, 'log.csv:4: column "done" holds "2", which is neither true nor'),
        (LOG | {"action": [0.5, *ACTION[1:]]}, "a discrete action is a whole number"),
        ({"episode": EPISODE, "obs": list(NOW), "action": ACTION}, "a whole array in one cell"),
        (LOG | {"action": list(NOW)}, "a whole array in one cell"),
        (LOG | {"allowed_0": ACTION, "allowed_1": 1 - ACTION}, "but that action was taken"),
    ],
)
def test_a_refusal_names_its_cause(columns, message):
    assert message in refusal("distill", "--demos", save(columns))


@pytest.mark.parametrize("separator", [",", ";", " "])
@pytest.mark.parametrize("last", [ACTION, LAST, np.where(ACTION, "push", "pull")])
def test_a_missing_header_is_named(separator, last):
    pd.DataFrame(CART | {"action": last}).to_csv("log", sep=separator, header=False, index=False)
    assert "no row names the columns" in refusal("distill", "--demos", "log")


def test_continuous_actions_take_their_bounds_from_the_table():
    forces = {"fx": np.clip(NOW[:, 0], -0.7, 0.7), "fy": 10 + NOW[:, 1]}
    save({"episode": EPISODE, "place": NOW[:, 0], "speed": NOW[:, 1]} | forces)
    found = result("distill", "--demos", "log.csv", "--action", "fx,fy", *LEARN, "--harden", "none")
    low, high = map(float, re.search(r'"fy" from (\S+) to (\S+);', str(found["notes"])).groups())
    assert '"fx" from -0.7 to 0.7' in str(found["notes"])
    assert low <= forces["fy"].min() < low + 0.01
    assert high - 0.1 < forces["fy"].max() <= high
    predicted = read_table(run("predict", found["run"], "log.csv").stdout)
    assert np.abs(predicted - np.c_[forces["fx"], forces["fy"]]).mean() < 0.05


def test_several_columns_of_integers_are_one_discrete_action():
    columns = {"episode": EPISODE, "place": NOW[:, 0], "actions_0": ACTION, "actions_1": STEP % 2}
    assert read(save(columns))[0]["actions"] == ["(0, 0)", "(0, 1)", "(1, 0)", "(1, 1)"]


def test_a_table_keeps_its_masks():
    """The teacher takes the one allowed action, which the observation does not show."""
    action = (NOISE[0] > 0).astype(int)
    masks = {f"action_mask_{k}": action == k for k in range(3)}
    found, inputs = read(save({"episode": EPISODE, "obs_0": NOISE[1], "action": action} | masks))
    assert (inputs, found["actions"], found["accuracy"]) == (["obs_0"], ["0", "1", "2"], 1)
    assert result("eval", found["run"], "--data", "log.csv")["accuracy"] == 1


@release_only
def test_one_wild_cell_does_not_ruin_the_rules():
    states, actions = drive(60)
    place, speed = states[:, :-1].reshape(-1, 2).T
    clean = {"episode": np.arange(len(place)) // STEPS, "place": place, "speed": speed}
    clean["action"] = actions.ravel()
    wild = pd.DataFrame(clean)
    wild.loc[[40, 400], "speed"] = 1e9, -1e9
    found = result("distill", "--demos", save(wild), *LEARN)
    assert 'log.csv:42: column "speed" holds 1e+09, far from its' in str(found["notes"])
    assert result("eval", found["run"], "--data", save(clean))["accuracy"] > 0.97


def test_a_wild_action_sets_no_bound_but_a_rare_burst_does():
    calm = 0.001 * NOISE[0]
    notes = read(save(LOG | {"action": [1e9, *calm[1:]]}))[0]["notes"]
    assert "holds 1e+09" in notes[0]
    assert re.search(r"to 0\.00\d+;", notes[1])
    (note,) = read(save(LOG | {"action": np.where(STEP == 3, 1.0, calm)}))[0]["notes"]
    assert "to 1;" in note


def test_a_long_tail_or_a_rare_event_is_no_outlier():
    odd = {
        "tail": np.exp(1.5 * NOISE[0]),
        "event": np.where(STEP == 3, 9 + NOISE[1], 1e-4 * NOISE[2]),
    }
    assert read(save(LOG | odd | {"flag": 1 * (np.arange(len(STEP)) == 9)}))[0]["notes"] == []
    sparse = [1e9, *(1 * (STEP == 3))[1:]]
    assert "holds 1e+09" in read(save(LOG | {"sparse": sparse}))[0]["notes"][0]


def by_time(array):
    """[episodes, steps, ...] as the [steps, environments, ...] of three environments."""
    return array.reshape(3, -1, *array.shape[2:]).swapaxes(0, 1)


def padded(array):
    return np.concatenate([array, np.zeros_like(array[:, :5])], axis=1)


ENDS = LAST.reshape(EPISODES, STEPS)
LAYOUTS = {
    "d4rl": {"observations": NOW, "actions": ACTION, "next_observations": THEN, "timeouts": LAST},
    "imitation": {
        "obs": STATES.reshape(-1, 2),
        "acts": ACTION,
        "indices": STEPS * np.arange(1, EPISODES),
        "terminal": np.ones(EPISODES, bool),
        "infos": np.array([{}] * len(ACTION)),
    },
    "final": {"observations": STATES.reshape(-1, 2), "actions": ACTION, "truncations": LAST},
    "starts": {
        "obs": NOW,
        "actions": ACTION[:, None],
        "episode_starts": STEP == 0,
        "episode_returns": np.ones(EPISODES),
        "expert_scores": NOW,
    },
    "ends": {"state": NOW, "action": ACTION, "episode_ends": STEPS * np.arange(1, EPISODES + 1)},
    "stacked": {"states": STATES, "actions": ACTIONS},
    "padded": {"obs": padded(STATES[:, :-1]), "actions": padded(ACTIONS), "dones": padded(ENDS)},
    "buffer": {
        "observations": by_time(STATES[:, :-1]),
        "actions": by_time(ACTIONS[..., None]),
        "dones": by_time(ENDS),
    },
}


@release_only
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_archive_gives_the_model_that_the_table_gives(layout):
    np.savez("log.npz", **LAYOUTS[layout])
    save({"episode": EPISODE, "obs_0": NOW[:, 0], "obs_1": NOW[:, 1], "action": ACTION})
    first, second = (Path(read(path)[0]["run"], "model.json") for path in ("log.npz", "log.csv"))
    assert first.read_text() == second.read_text()


@pytest.mark.parametrize("environments", [1, 2, 40])
def test_a_buffer_is_split_along_time_however_wide_it_is(environments):
    states, actions = drive(environments)
    ends = np.random.default_rng(0).random(actions.shape) < 0.1
    table = steps.from_arrays(
        {"obs": states[:, :-1].swapaxes(0, 1), "acts": actions.T, "done": ends.T}
    )
    assert (table["action"] == actions.ravel()).all()
    ends[:, -1] = True
    assert (np.diff(table["episode"]) == ends.ravel()[:-1]).all()


@pytest.mark.parametrize(("role", "step"), [("END", 2), ("START", 3)])
def test_each_flag_that_the_library_knows_splits_a_batch(role, step):
    source = (ROOT / "agent" / "table" / "log_columns.c").read_text()
    names = re.findall(r"\w+", re.search(rf"{{GT_LOG_{role}, (.*?)}}", source, re.S)[1])
    batch = {"obs": np.arange(1.0, 13).reshape(6, 1, 2), "action": np.zeros((6, 1))}
    for name in (*names, *map(str.title, names)):
        table = steps.from_arrays(batch | {name: np.arange(6)[:, None] == step})
        assert table["episode"].tolist() == [0, 0, 0, 1, 1, 1], name


@release_only
def test_every_command_reads_an_archive_and_names_it():
    np.savez("log.npz", **LAYOUTS["d4rl"])
    found = result("distill", "--demos", "log.npz", *LEARN, "-o", "run")
    assert found["teacher"] == read_json("run/config.json")["settings"]["demos"] == "log.npz"
    assert 'log.npz: did not learn from "next_observations_0"' in str(found["notes"])
    predicted = read_table(run("predict", "run", "log.npz").stdout)[:, 0]
    accuracy = result("eval", "run", "--data", "log.npz")["accuracy"]
    assert accuracy == pytest.approx(np.mean(predicted == ACTION))
    assert accuracy > 0.9
    assert "obs_1" in run("explain", "run", "--data", "log.npz").stdout
    assert result("harden", "run", "--demos", "log.npz", *LEARN[4:])["teacher"] == "log.npz"
    study = result("study", "distill", "--demos", "log.npz", *READ, "--seeds", "0-1")
    assert "log.npz: did not learn from" in str(study["notes"])


@release_only
def test_the_python_api_takes_arrays_in_any_container():
    arrays = LAYOUTS["d4rl"]
    np.savez("log.npz", **arrays)
    frame = pd.DataFrame({"obs": list(NOW), "action": ACTION, "done": LAST})
    frame.to_json("log.jsonl", orient="records", lines=True)
    options = {"harden": "none", "restarts": 1, "min_updates": 10, "quiet": True}
    with np.load("log.npz") as archive:
        sources = ["log.npz", Path("log.jsonl"), archive, arrays, frame]
        policies = [glasstree.distill(demos=source, **options) for source in sources]
    for policy in policies:
        assert policy.feature_names == ["obs_0", "obs_1"]
        assert (policy.predict_proba(NOW) == policies[0].predict_proba(NOW)).all()


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@release_only
def test_a_bad_archive_is_refused_and_never_unpickled():
    rest = {"actions": ACTION, "dones": LAST}
    np.savez("pickled.npz", obs=np.array([Trap()]), **rest)
    np.savez("short.npz", obs=NOW[:-7], **rest)
    np.savez("holed.npz", obs=np.where(STEP[:, None] == 4, np.nan, NOW), **rest)
    Path("cut.npz").write_bytes(Path("short.npz").read_bytes()[:200])
    messages = {
        "pickled.npz": "pickled.npz: its observations or actions are pickled",
        "short.npz": "short.npz: there are 293 observations for 300 actions",
        "holed.npz": 'holed.npz:5: column "obs_0" holds "nan", which is a missing value',
        "cut.npz": "cannot read cut.npz",
    }
    for path, message in messages.items():
        assert message in refusal("distill", "--demos", path)
    assert not Path("unpickled").exists()


@release_only
def test_rollouts_of_the_imitation_library_teach():
    path = SHARED / "data/demos/imitation_cartpole_rollouts.npz"
    if not path.exists():
        pytest.skip("needs the rollouts in ../shared")
    found, _ = read(path, "CartPole-v1", "--min-updates", 1000, "--episodes", 10)
    assert found["return_mean"] > 300
