"""Opening the task and the teacher of a call, by name or as Python objects."""

import copy
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium as gym

from glasstree import parcel, spaces, tasks, teachers
from glasstree.api import teaching
from glasstree.api.call import Call
from glasstree.api.library import decode, encode, ffi, lib
from glasstree.errors import InputError

Task = str | Callable[[], tasks.Env] | tasks.Env
MADE_BY_GYMNASIUM = (
    gym.wrappers.TimeLimit,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
)


def _is_gymnasiums(spec: Any) -> bool:
    return str(spec.entry_point).startswith("gymnasium.")


def _identify(env: Any) -> str:
    """Its id, if that alone makes the same environment anywhere."""
    spec, layer = env.unwrapped.spec and env.spec, env
    while isinstance(layer, MADE_BY_GYMNASIUM):
        layer = layer.env
    known = gym.registry.get(spec.id) if spec and layer is env.unwrapped else None
    same = known and (known.kwargs, known.max_episode_steps) == (
        spec.kwargs,
        spec.max_episode_steps,
    )
    return str(spec.id) if same and _is_gymnasiums(spec) else f"<{type(env.unwrapped).__name__}>"


class Inputs:
    """The task and the teacher of one call. Both may be None."""

    def __init__(
        self, call: Call, task: Task | None, teacher: Any, keywords: dict[str, Any]
    ) -> None:
        """Sets `keywords` as the call's options."""
        self.call, self.id = call, task if isinstance(task, str) else None
        self.factory: Any = partial(copy.deepcopy, task) if isinstance(task, gym.Env) else None
        self.factory = self.factory or (None if isinstance(task, str) else task)
        self.source = teaching.find_source(teacher, keywords)
        self.name = getattr(teacher, "__name__", type(teacher).__name__)
        keywords["teacher"] = None if self.source else teacher
        call.set(**keywords)
        known = self._know_task()
        # A study opens a teacher for each run, in a server. Any other call asks it in this process.
        in_server = self.source if call.command.startswith("study") else None
        if in_server:
            call.set(teacher=f"py:<{self.name}>")
        if self.id and not call.get("pickled"):
            parcel.pack(call.scratch / "parcel", known, in_server)
            call.set(pickled=call.scratch / "parcel")

    def _know_task(self) -> dict[str, Any]:
        """What a server lacks to make the task."""
        if self.factory is None:
            spec = gym.registry.get(self.id or "")
            return {spec.id: spec} if spec and not _is_gymnasiums(spec) else {}
        env = self.factory() if callable(self.factory) else self.factory
        if not isinstance(env, gym.Env):
            raise InputError(
                f"{env!r} is no gymnasium.Env; give an id, or a function that makes one"
            )
        with closing(env):
            self.id = _identify(env)
        self.call.set(backend=self.call.get("backend") or "gym")
        return {self.id: self.factory}

    def open_env(self) -> Any:
        if self.id is None:
            return ffi.NULL
        arguments = encode(self.id), self.call.options
        return self.call.obtain("gt_env", lib.gt_env_close, lib.gt_env_open, *arguments)

    def open_teacher(self, env: Any) -> Any:
        name = self.call.get("teacher")
        if not (name or self.source):
            return ffi.NULL
        if not env:
            raise InputError("a teacher needs a task to act in; name one, or leave it out")
        obtain = partial(self.call.obtain, "gt_teacher", lib.gt_teacher_close)
        if not self.source:
            return obtain(lib.gt_teacher_open, encode(name), env, self.call.options)
        with closing(self._make(decode(lib.gt_env_id(env)))) as sample:
            space, actions = sample.observation_space, sample.action_space
        teacher = teachers.employ(self.name, self.source, space, actions)
        return obtain(
            lib.gt_teacher_create, teaching.define(self.call, teacher, spaces.size(space))
        )

    def _make(self, full_id: str) -> tasks.Env:
        factories = {tasks.split_id(full_id)[0]: self.factory} if self.factory else {}
        return tasks.make(full_id, tasks.imports_of(full_id), factories)
