"""Plays one environment as a user's own loop would, to see what it does."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from glasstree import masks, spaces
from glasstree.actions import ActionDecoder
from glasstree.tasks import Env

# The most steps of each episode in a trace. The short ones try more starts at little cost.
EPISODE_STEPS = (64, 8, 8, 8, 4, 4)
FIRST_SEED = 2**31 - 100  # far from those that runs are scored on


class Outcome(NamedTuple):
    """What one reset() or step() gave."""

    observation: Any  # flat, as float64
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    is_start: bool = False


class PlainLoop:
    """Plays the episodes of one environment, and keeps the mask of its present step."""

    def __init__(self, env: Env) -> None:
        self.env = env
        self.decoder = ActionDecoder(env.action_space)
        self.mask_method = masks.find_method(env)
        self.mask_reader: masks.MaskReader | None = None
        self.info: dict[str, Any] = {}

    def allowed(self) -> Any:
        """Returns a truth value for each action, or None if the task has no masks."""
        if not self.mask_reader:
            return None
        return np.frombuffer(self.mask_reader.look_up(self.mask_method, self.info), bool)

    def pick(self, shares: Any) -> Any:
        """Returns an allowed action. Each share, from 0 up to 1, picks along one dimension."""
        decoder = self.decoder
        if decoder.is_continuous:
            space = decoder.space
            is_bounded = (space.bounded_below & space.bounded_above).ravel()
            low = np.where(is_bounded, decoder.low, -1.0)
            high = np.where(is_bounded, decoder.high, 1.0)
            return decoder.decode(low * (1 - shares) + high * shares)[0]
        allowed = self.allowed()
        choices = range(decoder.count) if allowed is None else allowed.nonzero()[0]
        return decoder.decode(np.array([decoder.start + choices[int(shares[0] * len(choices))]]))[0]

    def _flat(self, observation: Any) -> Any:
        return spaces.flatten(self.env.observation_space, observation).astype(float)

    def episode(self, seed: int, choose_action: Callable[[], Any]) -> Iterator[Outcome]:
        """Each item takes one call of the environment. The first is the reset."""
        observation, self.info = self.env.reset(seed=seed)
        if masks.are_usable(self.env, self.info):
            self.mask_reader = masks.MaskReader("the task", self.env.action_space)
        yield Outcome(self._flat(observation), is_start=True)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, self.info = self.env.step(choose_action())
            reward = np.asarray(reward, float).item()
            yield Outcome(self._flat(observation), reward, bool(terminated), bool(truncated))

    def trace(self, first_seed: int = FIRST_SEED) -> Iterator[Outcome]:
        """Plays a few episodes with random actions, which depend on the seed alone."""
        generator = np.random.default_rng(first_seed)
        for seed, steps in enumerate(EPISODE_STEPS, first_seed):
            episode = self.episode(seed, lambda: self.pick(generator.random(self.decoder.width)))
            yield from itertools.islice(episode, 1 + steps)


def uses_box2d(env: Env) -> bool:
    """A Box2D world that outlives reset(), as BipedalWalker's does, remembers old contacts.

    Episodes with one seed then start alike and drift apart, which harms nothing.
    """
    return any(type(value).__name__ == "b2World" for value in vars(env.unwrapped).values())


def starts_of(trace: list[Outcome]) -> list[Outcome]:
    return [step for step in trace if step.is_start]


def difference(first: list[Outcome], second: list[Outcome]) -> str:
    """Names what differs between two traces, beyond rounding. It is empty if nothing does."""
    if [step[2:] for step in first] != [step[2:] for step in second]:
        return "episodes"
    for index, name in enumerate(("observations", "rewards") if first else ()):
        ours, theirs = (np.array([step[index] for step in trace]) for trace in (first, second))
        # The tolerance follows how much each number varies, since any scale and offset may occur.
        if (np.abs(ours - theirs) > 1e-6 * np.ptp(ours, axis=0) + 1e-14 * np.abs(ours)).any():
            return name
    return ""
