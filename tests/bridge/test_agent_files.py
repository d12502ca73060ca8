"""What is read from an agent's files, and what the agent is shown. Stand-ins replace PyTorch."""

import base64
import json
import pickle
import zipfile
from collections import OrderedDict, deque
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete

import glasstree
from glasstree.agents import Agent, Network, files, statistics, zoo
from glasstree.errors import InputError, RunError
from glasstree.teacher_interface import Step, TaskInfo
from helpers import release_only

pytestmark = release_only
RAW = np.array([[110.0, 90.0]])


class Normalizer:
    """What glasstree uses of a VecNormalize."""

    norm_obs, clip_obs = True, 10

    def __init__(self, mean, std=10, old_obs=None):
        self.mean, self.std, self.old_obs = np.array(mean, float), std, old_obs

    @property
    def obs_rms(self):
        return self

    def normalize_obs(self, observations):
        return np.clip((observations - self.mean) / self.std, -10, 10)


class Policy:
    """Keeps what it was shown, and always takes one action."""

    def __init__(self, observation_space, action_space=None, action=1):
        self.observation_space, self.action_space = observation_space, action_space or Discrete(3)
        self.action, self.policy = action, self

    def obs_to_tensor(self):
        pass

    def predict(self, batch, deterministic):
        self.shown = batch
        count = len(next(iter(batch.values())) if isinstance(batch, dict) else batch)
        return np.full(count, self.action), None


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def write_statistics(path, *arguments, **keywords):
    write(path, pickle.dumps(Normalizer(*arguments, **keywords)))


def write_agent(path, **saved):
    data = {
        key: {":serialized:": base64.b64encode(pickle.dumps(value)).decode()}
        if isinstance(value, np.ndarray)
        else value
        for key, value in saved.items()
    }
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data", json.dumps(data))


def choose(path):
    saved = files.read_attributes(Path(path), files.TRAINING_KEYS)
    choice = statistics.find(Path(path), saved, zoo.read_settings(Path(path)))
    return choice.path and str(choice.path), choice.note


def ordered(**settings):
    pairs = "".join(f"  - - {key}\n    - {value}\n" for key, value in settings.items())
    return "!!python/object/apply:collections.OrderedDict\n-\n" + pairs


def agent_for(own, task, *, actions=None, settings=None, normalizer=None, **more):
    policy = Policy(own, **more)
    network = Network("it", policy, normalizer, {}, settings or zoo.Settings())
    env = task if isinstance(task, gym.Env) else gym.Env()
    space = getattr(task, "observation_space", task)
    return Agent(network, TaskInfo(space, actions or Discrete(3), False, env))


def shown(agent, observation, slot=0, number=0):
    agent.act([Step(observation, None, slot, number)])
    return agent.policy.shown


def test_the_old_gyms_spaces_load_with_their_keys_in_order():
    space = Dict([("z", Box(-1, 2, (2,), seed=0)), ("a", Discrete(4, seed=0))])
    old = pickle.dumps(space, protocol=2).replace(b"gymnasium.spaces", b"gym.spaces")
    old = old.replace(b"__generator_ctor", b"__removed_ctor")
    loaded = files.unpickle(old)
    assert loaded == space and list(loaded) == ["z", "a"]


def test_of_two_agents_in_a_folder_only_the_owner_gets_the_statistics():
    write_statistics("vecnormalize.pkl", [100, 100], old_obs=RAW)
    write_agent("owner.zip", _last_obs=np.array([[1.0, -1]]), _last_original_obs=RAW, start_time=1)
    write_agent("early.zip", _last_obs=np.array([[0.0, 2]]), _last_original_obs=RAW, start_time=1)
    write_agent("other.zip", _last_obs=np.array([[0.0, 2]]), _last_original_obs=RAW, start_time=2)
    write_agent("plain.zip", _last_obs=RAW, _last_original_obs=None)
    write_agent("dqn.zip", _last_obs=RAW + 1, _last_original_obs=RAW, buffer_size=1)
    assert choose("owner.zip") == choose("early.zip") == ("vecnormalize.pkl", "")
    assert choose("plain.zip") == choose("dqn.zip") == (None, "")
    with pytest.raises(InputError, match="vecnormalize.pkl holds another agent's"):
        choose("other.zip")
    Path("owner.zip").unlink()
    assert "may be another agent's" in choose("other.zip")[1]


def test_an_archive_beside_the_agent_runs_no_code():
    class Marker:
        def __reduce__(self):
            return open, ("ran", "w")

    write_statistics("vecnormalize.pkl", [100, 100], old_obs=RAW)
    write_agent("agent.zip", _last_obs=np.array([[0.0, 2]]), _last_original_obs=RAW)
    write_agent("stranger.zip", _last_obs=np.array([Marker()]))
    assert "may be another agent's" in choose("agent.zip")[1]
    assert not Path("ran").exists()


@pytest.mark.parametrize("protocol", [4, 5])
def test_what_an_agent_keeps_of_its_training_needs_no_trust(protocol):
    kept = OrderedDict(position=RAW), deque([{"r": np.float32(2)}])
    assert repr(files.unpickle(pickle.dumps(kept, protocol), is_trusted=False)) == repr(kept)


def test_statistics_that_the_last_observation_confirms_come_before_better_names():
    write_agent("a.zip", _last_obs=np.array([[1.0, -1]]), _last_original_obs=RAW, buffer_size=1)
    write_statistics("a_vecnormalize.pkl", [101, 100])
    write_statistics("vec_normalize.pkl", [100, 100])
    write("a.pkl", b"no pickle")
    assert choose("a.zip") == ("vec_normalize.pkl", "")


@pytest.mark.parametrize("name", ["Oven-v0", "best_model", "rl_model_500_steps"])
def test_the_zoos_folder_serves_each_agent_of_its_run(name):
    path = f"run/{name}.zip"
    write_agent(path, _last_obs=np.array([[0.0, 2]]), _last_original_obs=RAW, buffer_size=1)
    write("run/Oven-v0/config.yml", ordered(normalize="true"))
    with pytest.raises(InputError, match="vecnormalize"):
        choose(path)
    write_statistics("run/Oven-v0/vecnormalize.pkl", [100, 100])
    assert choose(path) == ("run/Oven-v0/vecnormalize.pkl", "")
    for setting in ("dict(norm_obs=False)", "\"{'norm_obs': False}\"", "{norm_obs: false}"):
        write("run/Oven-v0/config.yml", ordered(normalize=setting))
        assert choose(path) == (None, "")


def test_the_zoos_settings_are_read_without_running_them():
    wrappers = "[a.b.FrameSkip: {skip: 2}, c.TimeFeatureWrapper]"
    attack = '!!python/object/apply:os.mkdir ["ran"]'
    write("A-v1/config.yml", ordered(env_wrapper=wrappers, frame_stack=4, callback=attack))
    write("A-v1/args.yml", ordered(env="B-v2", env_kwargs="{size: 3}", hyperparams="null"))
    settings = zoo.read_settings(Path("A-v1.zip"))
    assert settings.wrappers == {"FrameSkip": {"skip": "2"}, "TimeFeatureWrapper": {}}
    assert (settings.frame_stack, settings.env_id) == (4, "B-v2")
    assert not Path("ran").exists()
    with pytest.raises(InputError, match="trained under FrameSkip"):
        agent_for(Box(0, 1, (4,)), Box(0, 1, (1,)), settings=settings)

    settings.wrappers = {}
    pole = gym.make("CartPole-v1")
    notes = agent_for(pole.observation_space, pole, settings=settings).notes
    assert "on B-v2, and not on CartPole-v1" in notes[0] and "size=3" in notes[1]
    write("A-v1/config.yml", "a: [")
    assert "cannot be read" in zoo.read_settings(Path("A-v1.zip")).notes[0]


def test_an_observation_in_other_units_shows_that_statistics_are_missing():
    seen = np.random.default_rng(0).uniform(90, 110, (100, 2))
    assert statistics.seems_normalized({"_last_obs": RAW / 100, "_last_original_obs": RAW}, seen)
    assert not statistics.seems_normalized({"_last_obs": seen[:1], "_last_original_obs": RAW}, seen)


def test_an_agent_sees_its_own_keys_channel_order_and_start():
    picture = np.arange(40, dtype=np.uint8).reshape(4, 5, 2)
    own = Dict([("view", Box(0, 255, (2, 4, 5), np.uint8)), ("gear", Discrete(3))])
    task = Dict(
        extra=Discrete(2), gear=Discrete(3, start=-1), view=Box(0, 255, (4, 5, 2), np.uint8)
    )
    batch = shown(agent_for(own, task), {"extra": 0, "gear": -1, "view": picture})
    assert list(batch) == ["view", "gear"] and batch["gear"] == [0]
    assert batch["view"][0, 1, 2, 3] == picture[2, 3, 1]


@pytest.mark.parametrize(
    ("own", "task", "message"),
    [
        (Dict(a=Discrete(2)), Dict(b=Discrete(2)), "observes a, but .* Dict of b"),
        (Dict(a=Box(0, 1, (2,))), Dict(a=Box(0, 1, (5,))), 'under the key "a"'),
        (Dict(a=Discrete(2), b=Discrete(2)), Box(0, 1, (2,)), "a Dict of a, b"),
        (Box(0, 1, (2, 3)), Box(0, 1, (3, 2)), r"\(2, 3\), but .* \(3, 2\)"),
        (Box(0, 1, (12,)), Box(0, 1, (3,)), "a stack of 4 frames"),
        (Discrete(5), Discrete(6), r"Discrete\(5\), but .* Discrete\(6\)"),
    ],
)
def test_observations_that_differ_are_refused_by_name(own, task, message):
    with pytest.raises(InputError, match=message):
        agent_for(own, task)


def test_actions_reach_the_task_as_they_did_in_training():
    def action(own, task, chosen):
        agent = agent_for(Discrete(2), Discrete(2), actions=task, action_space=own, action=chosen)
        return agent.act([Step(0, None, 0, 0)]).actions.item()

    from_one = Discrete(3, start=1)
    assert action(Discrete(3), from_one, 2) == 3
    assert action(from_one, from_one, 2) == 2
    with pytest.raises(RunError, match="ignores the start"):
        action(from_one, from_one, 0)
    with pytest.raises(InputError, match=r"action bounds \[-1.\] to \[1.\], but .* \[-2.\]"):
        action(Box(-1, 1, (1,)), Box(-2, 2, (1,)), 0)
    with pytest.raises(InputError, match=r"acts in Discrete\(4\)"):
        action(Discrete(4), Discrete(3), 0)


def test_the_zoos_time_feature_and_frame_stack_are_rebuilt_for_each_episode():
    task = gym.make("MountainCar-v0", max_episode_steps=10)
    settings = zoo.Settings(
        env_id="MountainCarNoVel-v0", wrappers={"TimeFeatureWrapper": {}}, frame_stack=2
    )
    agent = agent_for(
        Box(-9, 9, (6,)), task, settings=settings, normalizer=Normalizer([1, 0, 0], 1)
    )
    shown(agent, np.array([3.0, 7]))
    np.testing.assert_allclose(shown(agent, np.array([9.0, 7]), slot=1), [[0, 0, 0, 8, 0, 1]])
    np.testing.assert_allclose(shown(agent, np.array([4.0, 7]), number=1), [[2, 0, 1, 3, 0, 0.9]])
    assert agent.keeps_memory and agent.notes == []


def test_a_score_far_below_that_of_training_gets_a_note():
    def notes(training_return, **options):
        policy = Policy(Box(-9, 9, (4,)), Discrete(2))
        policy.ep_info_buffer = [{"r": training_return + k, "l": 100 + k} for k in range(9)]
        return glasstree.evaluate("CartPole-v1", policy, episodes=5, quiet=True, **options)["notes"]

    assert "scored about 104 at the end of its training" in notes(100)[0]
    assert notes(8) == notes(100, max_episode_steps=50, workers=1) == []
