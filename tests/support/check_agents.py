"""Compares agents inside glasstree with their library's own predict() in a plain loop.

It runs in build/peers, and its argument names one of the functions below.
"""

import copy
import io
import json
import sys
import warnings
import zipfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import sb3_contrib as contrib
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from sb3_contrib.common.wrappers import TimeFeatureWrapper
from stable_baselines3.common.envs import BitFlippingEnv
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from teaching_tasks import LENGTH, Fingerprint, plain_loop

import glasstree

EPISODES = 12
torch.set_num_threads(1)
warnings.simplefilter("ignore")
continuous = partial(Fingerprint, action_space=Box(-2, 2, (2,)))


def expect(make_env, teacher, make_player, *, notes=(), env=None):
    found = glasstree.evaluate(make_env, teacher, episodes=EPISODES, workers=1, quiet=True)
    expected = plain_loop(env or make_env(), make_player, EPISODES)
    np.testing.assert_allclose(found["return_mean"], expected, rtol=1e-6, err_msg=str(teacher))
    for words, note in zip(notes, found["notes"], strict=True):
        assert words in note, note


def player_of(agent, prepare=lambda seen: seen):
    def make_player():
        state = None

        def play(seen, info):
            nonlocal state
            masks = {"action_masks": info["action_mask"]} if "action_mask" in info else {}
            action, state = agent.predict(prepare(seen), state, deterministic=True, **masks)
            return action

        return play

    return make_player


def saved(agent, path="agent.zip"):
    agent.save(path)
    return f"sb3:{type(agent).__name__}:{path}"


def algorithms():
    for agent, make_env in [
        (contrib.QRDQN("MlpPolicy", Fingerprint()), Fingerprint),
        (contrib.ARS("MlpPolicy", Fingerprint(), zero_policy=False), Fingerprint),
        (contrib.TRPO("MlpPolicy", continuous(), use_sde=True), continuous),
        (contrib.TQC("MlpPolicy", continuous()), continuous),
        (sb3.SAC("MlpPolicy", continuous(), use_sde=True), continuous),
        (sb3.DDPG("MlpPolicy", continuous()), continuous),
    ]:
        expect(make_env, saved(agent), player_of(agent))


def memory():
    for make_env in (Fingerprint, continuous):
        agent = contrib.RecurrentPPO("MlpLstmPolicy", make_env(), seed=0)
        for teacher in (agent, saved(agent)):
            expect(make_env, teacher, player_of(agent), notes=["keeps memory"])

    agent = sb3.PPO("MlpPolicy", VecFrameStack(DummyVecEnv([continuous]), 3))
    stacked = gym.wrappers.FrameStackObservation(continuous(), 3, padding_type="zero")
    expect(continuous, agent, player_of(agent, np.ravel), notes=["keeps memory"], env=stacked)

    timed = TimeFeatureWrapper(continuous(), max_steps=LENGTH)
    agent = sb3.TD3("MlpPolicy", timed)
    Path("args.yml").touch()
    Path("config.yml").write_text(f"env_wrapper: [zoo.TimeFeatureWrapper: {{max_steps: {LENGTH}}}]")
    expect(continuous, saved(agent), player_of(agent), notes=["keeps memory"], env=timed)


def spaces():
    picture = Box(0, 255, (4, 5, 3), np.uint8)
    pictures = partial(continuous, picture)
    agent = sb3.PPO("MlpPolicy", pictures())
    expect(pictures, saved(agent), player_of(agent))

    parts = [("b", Box(-1, 1, (2,))), ("a", Box(-1, 1, (2,))), ("gear", Discrete(3))]
    agent = sb3.A2C("MultiInputPolicy", continuous(Dict(parts)))
    expect(partial(continuous, Dict(parts[::-1])), saved(agent), player_of(agent))

    tuples = partial(Fingerprint, action_space=MultiDiscrete([3, 2]))
    agent = sb3.PPO("MlpPolicy", tuples())
    expect(tuples, agent.predict, player_of(agent))


def masks():
    for space in (Discrete(3), MultiDiscrete([3, 2])):
        masked = partial(Fingerprint, action_space=space, masked=True)
        agent = contrib.MaskablePPO("MlpPolicy", masked())
        expect(masked, saved(agent), player_of(agent))
        expect(masked, agent, player_of(agent))


def her():
    bits = partial(BitFlippingEnv, n_bits=3, max_steps=6)
    buffer = {"replay_buffer_class": sb3.HerReplayBuffer, "learning_starts": 50}
    agent = sb3.DQN("MultiInputPolicy", bits(), seed=0, **buffer).learn(100)
    agent.ep_info_buffer.clear()  # Exploration scores better than so young an agent.
    expect(bits, saved(agent), player_of(agent))


def statistics():
    far = partial(continuous, Box(400, 500, (3,)))
    agents = {}
    for name, seed in (("first", 0), ("second", 1)):
        env = VecNormalize(DummyVecEnv([far]))
        agents[name] = sb3.A2C("MlpPolicy", env, seed=seed).learn(50)
        agents[name].save(name)
    env.save("vecnormalize.pkl")
    expect(far, "sb3:A2C:second.zip", player_of(agents["second"], env.normalize_obs))
    try:
        glasstree.evaluate(far, "sb3:A2C:first.zip")
        raise AssertionError("it took another agent's statistics")
    except glasstree.InputError as error:
        assert "another agent's" in str(error)

    agent = sb3.SAC("MlpPolicy", VecNormalize(DummyVecEnv([continuous])), seed=0).learn(50)
    agent.get_env().save("agent_vecnormalize.pkl")
    expect(continuous, saved(agent), player_of(agent, agent.get_env().normalize_obs))
    agent = sb3.SAC("MlpPolicy", continuous(), seed=0).learn(50)
    agent.ep_info_buffer.clear()
    expect(continuous, saved(agent, "plain.zip"), player_of(agent))
    sb3.SAC("MlpPolicy", VecNormalize(DummyVecEnv([far])), seed=2).learn(50).save("alone/far")
    agent = sb3.SAC.load("alone/far")
    expect(far, agent, player_of(agent), notes=["seems to have been trained under VecNormalize"])


def old_layers():
    """Rewrites an agent as releases before 1.8 saved one whose first layer is shared."""
    agent = sb3.PPO("MlpPolicy", continuous(), policy_kwargs={"net_arch": [5, 4]})
    agent.save("new.zip")
    weights = {}
    for key, value in agent.policy.state_dict().items():
        if "value_net.0" not in key:
            weights[key.replace("policy_net.0", "shared_net.0").replace("net.2", "net.0")] = value
    content = io.BytesIO()
    torch.save(weights, content)
    data = json.loads(zipfile.ZipFile("new.zip").read("data"))
    data["policy_kwargs"] = {"net_arch": [5, {"pi": [4], "vf": [4]}], "sde_net_arch": None}
    data["lr_schedule"][":serialized:"] = "AAAA"
    with zipfile.ZipFile("old.zip", "w") as archive:
        archive.writestr("data", json.dumps(data))
        archive.writestr("policy.pth", content.getvalue())
    expect(continuous, "sb3:PPO:old.zip", player_of(agent))


def modules():
    nn = torch.nn
    network = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 3))
    frozen = copy.deepcopy(network).eval()
    expect(Fingerprint, network, lambda: lambda x, _: int(frozen(torch.tensor(x)[None]).argmax()))
    assert network.training

    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.cell, self.hidden = nn.GRUCell(3, 2), None

        def forward(self, seen):
            self.hidden = self.cell(seen, self.hidden)
            return self.hidden

    recurrent = Recurrent()

    def make_player():
        own = copy.deepcopy(recurrent)
        return lambda seen, _: own(torch.tensor(seen)).detach().numpy()

    expect(continuous, recurrent, make_player, notes=["keeps memory"])


globals()[sys.argv[1]]()
