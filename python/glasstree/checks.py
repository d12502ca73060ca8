"""Finds out, before a job starts, whether an environment will behave in it as in a plain loop.

The checks run in a child process, since a second instance of a simulator may crash the first.
"""

import contextlib
import itertools
import math
import random
import signal
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from glasstree import masks, plain_loop, spaces, tasks, time_limits
from glasstree.messages import Message
from glasstree.plain_loop import FIRST_SEED, Outcome, PlainLoop, difference, starts_of, uses_box2d

REPORT_SECONDS = 0.05  # between signs of life, each of which restarts the client's --timeout
BLOCKED_SECONDS = 10  # that a second instance may wait for the first, beyond ten times its own time
MAX_NAMES = 4
MAX_ERROR_SHARE = 0.04  # of the range of an observation
MIN_TICK = 0.001  # a smaller change may be a quantity that settles


@dataclass
class Findings:
    isolate: bool = False
    max_episode_steps: int = 0
    safety_limit: int = 0
    notes: dict[str, str] = field(default_factory=dict)  # by topic

    def as_reply(self) -> Message:
        return {
            "isolate": int(self.isolate),
            "max_episode_steps": self.max_episode_steps,
            "safety_limit": self.safety_limit,
            "notes": "".join(" ".join(note.split()) + "\n" for note in self.notes.values()),
        }


def _lost_in_float32(values: Any) -> Any:
    """Which columns of [steps][observations] vary by little more than float32 rounds them."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32)
    # An error that is the same at every step hides nothing.
    errors = np.ptp(values - rounded, axis=0)
    noise = 1e-13 * np.abs(values).max(axis=0)  # what float64's own rounding may add up to

    def hides(error: Any, variation: Any, floor: Any) -> Any:
        return (variation > floor) & (error > MAX_ERROR_SHARE * variation)

    is_lost = hides(errors, np.ptp(values, axis=0), noise)
    # Two columns may vary widely, and still lose the small difference between them.
    for column in errors.nonzero()[0]:
        gaps = np.ptp(values - values[:, [column]], axis=0)
        is_lost[column] |= hides(errors[column], gaps, noise + noise[column]).any()
    # A clock may vary widely between episodes, and still lose most of its ticks.
    lost_ticks = (np.abs(np.diff(values, axis=0)) > MIN_TICK) & (rounded[1:] == rounded[:-1])
    return is_lost | (lost_ticks.mean(axis=0) > 0.5)


class Checker:
    def __init__(self, connection: Connection, env_id: str, allowed: Collection[str]) -> None:
        self.connection, self.env_id, self.allowed = connection, env_id, allowed
        self.name = env_id.partition("?")[0]
        self.findings = Findings()
        self.reported_at = time.monotonic()
        self.seconds_to_make = 0.0

    def report(self) -> None:
        """The server keeps the last findings that it got, also if this process then dies."""
        self.connection.send(self.findings.as_reply())
        self.reported_at = time.monotonic()

    def _watch(self, steps: Iterator[Outcome]) -> Iterator[Outcome]:
        for step in steps:
            if time.monotonic() - self.reported_at > REPORT_SECONDS:
                self.report()
            yield step

    def _play(
        self, env: tasks.Env, *, beside: tasks.Env | None = None, seed_globals: bool = False
    ) -> list[Outcome]:
        """Returns a trace. `beside` plays other episodes between the steps, as in a vector."""
        others: Iterator[Outcome] = iter(())
        if beside is not None:
            others = PlainLoop(beside).trace(FIRST_SEED + len(plain_loop.EPISODE_STEPS))
        steps: list[Outcome] = []
        trace = self._watch(PlainLoop(env).trace())
        while True:
            if seed_globals:
                random.seed(len(steps))
                np.random.seed(len(steps))
            step = next(trace, None)
            if step is None:
                return steps
            steps.append(step)
            next(others, None)

    def _make_another(self) -> tasks.Env:
        """An instance that waits for the first to close is ended by the alarm."""
        signal.alarm(int(BLOCKED_SECONDS + 10 * self.seconds_to_make))
        try:
            return tasks.make(self.env_id, self.allowed)
        finally:
            signal.alarm(0)

    def _play_another(self, **how: Any) -> list[Outcome]:
        with contextlib.closing(self._make_another()) as env:
            return self._play(env, **how)

    def _check_precision(self, env: tasks.Env, trace: list[Outcome]) -> None:
        is_lost = _lost_in_float32(np.array([step.observation for step in trace]))
        names = list(itertools.compress(spaces.names(env.observation_space), is_lost))
        if names:
            listed = ", ".join(names[:MAX_NAMES]) + " and others" * (len(names) > MAX_NAMES)
            self.findings.notes["precision"] = (
                f"glasstree reads observations as float32, which loses differences in {listed} of "
                f"{self.name}; wrap the task so that it subtracts their offset, or rescales them"
            )

    def _check_masks(self, env: tasks.Env) -> None:
        if note := masks.explain_unused(self.name, env, FIRST_SEED):
            self.findings.notes["masks"] = note

    def _check_time_limit(self, env: tasks.Env) -> None:
        longest = time_limits.longest_episode(env, self._watch)
        if longest == math.inf:
            self.findings.max_episode_steps = limit = time_limits.default_limit(env)
            self.findings.notes["limit"] = (
                f"{self.name} has no time limit, and an episode had not ended after "
                f"{time_limits.PATIENCE_STEPS} steps, so it is assumed to go on for ever and each "
                f"is truncated at {limit} steps; choose another limit with --max-episode-steps"
            )
        elif longest is not None:
            self.findings.safety_limit = time_limits.safety_limit(int(longest))

    def _note_unseeded(self) -> None:
        self.findings.notes["seeds"] = (
            f"{self.name} gives different episodes for the same seed and actions, so results "
            "cannot be repeated; draw its random numbers from self.np_random, after "
            "super().reset(seed=seed)"
        )

    def _note_history(self, what: str) -> None:
        cause_and_remedy = {
            "observations": "as under NormalizeObservation, so the policy reads them in units that "
            "change and that no file holds; leave such a wrapper out, since glasstree normalizes "
            "by itself, or make reset() start afresh",
            "rewards": "as under NormalizeReward, so returns are in units that change; leave such "
            "a wrapper out, since glasstree scales rewards by itself, or make reset() start "
            "afresh",
            "episodes": "so a score is not that of a plain loop on the same seeds; make reset() "
            "start afresh from its seed",
        }[what]
        self.findings.notes["seeds"] = (
            f"the {what} of {self.name} depend on earlier episodes and not on the seed alone, "
            f"{cause_and_remedy}"
        )

    def _shares_state(self, env: tasks.Env, first: list[Outcome], again: list[Outcome]) -> bool:
        """`first` is the trace of `env` when it was new, and `again` is its next."""
        changed = difference(first, again)
        if changed and not difference(first, self._play_another()):
            del self.findings.notes["seeds"]
            if not uses_box2d(env) or difference(starts_of(first), starts_of(again)):
                self._note_history(changed)
        elif changed:
            # Seeding the global generators before every call may make the traces comparable.
            first = self._play_another(seed_globals=True)
            if difference(first, self._play_another(seed_globals=True)):
                return False
            return bool(difference(first, self._play_another(beside=env, seed_globals=True)))
        return bool(difference(first, self._play_another(beside=env)))

    def _check_instances(self, env: tasks.Env, first: list[Outcome], again: list[Outcome]) -> None:
        # Until it is known to be harmless, a second instance is taken to have ended this process.
        self.findings.isolate = True
        self.findings.notes["instances"] = (
            f"two instances of {self.name} cannot run in one process, or share their state there, "
            "so each runs in a process of its own, which is slower; --envs sets how many train"
        )
        self.report()
        if not self._shares_state(env, first, again):
            # Closing one instance must leave the others working.
            next(PlainLoop(env).trace())
            self.findings.isolate = False
            del self.findings.notes["instances"]

    def run(self) -> None:
        began = time.monotonic()
        with contextlib.closing(tasks.make(self.env_id, self.allowed)) as env:
            self.seconds_to_make = time.monotonic() - began
            first, again = self._play(env), self._play(env)
            if difference(first, again):
                self._note_unseeded()
            self._check_precision(env, first)
            self._check_masks(env)
            with contextlib.suppress(Exception):
                self._check_time_limit(env)
            self._check_instances(env, first, again)
            self.report()


def run(connection: Connection, env_id: str, allowed: Collection[str]) -> None:
    """Sends the findings so far, again and again. An exception of the environment ends the checks.

    It is not reported here: the job that follows meets it too, if it matters.
    """
    checker = Checker(connection, env_id, allowed)
    with contextlib.suppress(Exception):
        checker.run()
    checker.report()
