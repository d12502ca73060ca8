"""The server's teacher: the operations "teacher" and "ask" of docs/bridge.md."""

from collections.abc import Collection
from contextlib import closing, suppress
from typing import Any

import gymnasium as gym
import numpy as np

from glasstree import spaces, tasks, teachers
from glasstree.errors import InputError, RunError
from glasstree.messages import Message, field


class TeacherService:
    def __init__(self, name: str, vecnormalize: str, allowed: Collection[str]) -> None:
        self.name, self.vecnormalize, self.allowed = name, vecnormalize, allowed
        self.source: teachers.Source | None = None  # set if the Python API passed a teacher
        self.teacher: teachers.Teacher | None = None
        self.inputs = 0

    def open(self, request: Message) -> Message:
        if not self.name:
            raise InputError("this server was started without a teacher")
        self.inputs = field(request, "observations", int)
        # These flat spaces are the fallback for an environment that this server cannot make, such
        # as one written in C or running on another machine.
        space: gym.Space[Any] = gym.spaces.Box(-np.inf, np.inf, (self.inputs,))
        count = field(request, "actions", int)
        actions: gym.Space[Any] = (
            gym.spaces.Box(-1, 1, (count,))
            if request.get("continuous")
            else gym.spaces.Discrete(count)
        )
        env_id = field(request, "env", str)
        with suppress(InputError, RunError), closing(tasks.make(env_id, self.allowed)) as env:
            if spaces.size(env.observation_space) == self.inputs:
                space, actions = env.observation_space, env.action_space
        source = self.source or teachers.find(self.name, self.vecnormalize)
        self.teacher = teachers.employ(self.name, source, space, actions)
        return {"name": self.teacher.name, "scores": self.teacher.scores}

    def ask(self, request: Message) -> Message:
        if not self.teacher:
            raise InputError('"ask" must follow "teacher"')
        observations = np.frombuffer(field(request, "observations", bytes), "<f4")
        actions, scores = self.teacher.ask(observations.reshape(-1, self.inputs))
        return {
            "actions": np.array(actions, "<f4").tobytes(),
            "scores": np.array(scores, "<f4").tobytes(),
        }
