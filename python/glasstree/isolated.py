"""A vectorized environment with a process for each sub-environment, as in SB3's SubprocVecEnv."""

import pickle
from contextlib import closing
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from glasstree import processes
from glasstree.errors import RunError
from glasstree.messages import Message
from glasstree.vector import Vector, VectorSpec


def _host(connection: Connection, spec: VectorSpec) -> None:
    """Runs in the child. It resets or steps one environment, as it is told."""
    with closing(Vector(spec, 1)) as vector:
        connection.send(vector.action_width)
        while True:
            seed, numbers = pickle.loads(connection.recv_bytes())
            if numbers is None:
                reply = vector.reset([seed])
            else:
                reply = vector.step(np.array(numbers, np.float32), [seed])
            connection.send_bytes(pickle.dumps(reply))  # send() is slower


def _receive_all(env_id: str, children: list[processes.Child]) -> list[Any]:
    try:
        return [child.receive() for child in children]
    except EOFError:
        raise RunError(
            f"a process that ran {env_id} died; check that the environment runs in plain Python, "
            "and that memory is not short"
        ) from None


class Pool:
    """Keeps the processes of closed vectors for the next ones, since simulators start slowly."""

    def __init__(self, launcher: processes.Launcher) -> None:
        self.launcher = launcher
        self.idle: dict[VectorSpec, list[processes.Child]] = {}
        self.action_widths: dict[VectorSpec, int] = {}

    def take(self, spec: VectorSpec, count: int) -> list[processes.Child]:
        idle = self.idle.setdefault(spec, [])
        started: list[processes.Child] = []
        try:
            while len(idle) + len(started) < count:
                started.append(self.launcher.start(_host, spec))
            if started:
                self.action_widths[spec] = _receive_all(spec.env_id, started)[0]
        except BaseException:
            processes.stop(started)
            raise
        idle.extend(started)
        return [idle.pop() for _ in range(count)]

    def give_back(self, spec: VectorSpec, children: list[processes.Child]) -> None:
        self.idle.setdefault(spec, []).extend(children)

    def close(self) -> None:
        processes.stop([child for children in self.idle.values() for child in children])
        self.idle.clear()


class IsolatedVector:
    """It has the interface of Vector, and gives the same replies."""

    def __init__(self, spec: VectorSpec, slots: int, pool: Pool) -> None:
        self.spec, self.slots, self.pool = spec, slots, pool
        self.children = pool.take(spec, slots)
        self.action_width = pool.action_widths[spec]

    def _ask(self, seeds: Any, actions: list[Any]) -> Message:
        """Sends each child its seed and its action, and joins the fields of their replies."""
        if not self.children:
            raise RunError(f"{self.spec.env_id} has failed before; open it again")
        try:
            for child, seed, action in zip(self.children, seeds.tolist(), actions, strict=True):
                child.send((seed, action))
            replies = _receive_all(self.spec.env_id, self.children)
        except BaseException:
            processes.stop(self.children)  # some have ended, and others have yet to reply
            self.children = []
            raise
        return {key: b"".join(reply[key] for reply in replies) for key in replies[0]}

    def reset(self, seeds: Any) -> Message:
        return self._ask(seeds, [None] * self.slots)

    def step(self, numbers: Any, seeds: Any) -> Message:
        return self._ask(seeds, numbers.reshape(self.slots, -1).tolist())

    def close(self) -> None:
        self.pool.give_back(self.spec, self.children)
