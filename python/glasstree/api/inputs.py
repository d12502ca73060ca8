"""Opens the environment and the teacher of a call, given by name or as Python objects."""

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


def _is_built_in(spec: Any) -> bool:
    return str(spec.entry_point).startswith("gymnasium.")


def _identify(env: Any) -> str:
    """Returns the environment's id if that is enough to recreate it, or else "<ClassName>"."""
    class_name = f"<{type(env.unwrapped).__name__}>"
    spec = env.unwrapped.spec and env.spec
    layer = env
    while isinstance(layer, MADE_BY_GYMNASIUM):
        layer = layer.env
    has_user_wrappers = layer is not env.unwrapped
    if not spec or has_user_wrappers:
        return class_name
    registered = gym.registry.get(spec.id)
    has_default_arguments = (
        registered is not None
        and registered.kwargs == spec.kwargs
        and registered.max_episode_steps == spec.max_episode_steps
    )
    return str(spec.id) if has_default_arguments and _is_built_in(spec) else class_name


class Inputs:
    """The environment and the teacher of one call. Either may be None."""

    def __init__(
        self, call: Call, task: Task | None, teacher: Any, keywords: dict[str, Any]
    ) -> None:
        """Sets `keywords` as the call's options."""
        self.call = call
        self.id: str | None = None
        self.factory: Any = None
        if isinstance(task, str):
            self.id = task
        elif isinstance(task, gym.Env):
            self.factory = partial(copy.deepcopy, task)
        else:
            self.factory = task
        self.source = teaching.find_source(teacher, keywords)
        self.name = getattr(teacher, "__name__", type(teacher).__name__)
        keywords["teacher"] = None if self.source else teacher
        call.set(**keywords)
        definitions = self._env_definitions()
        # A study runs its teachers in servers. Any other call queries the teacher in this process.
        server_teacher = self.source if call.command.startswith("study") else None
        if server_teacher:
            call.set(teacher=f"py:<{self.name}>")
        if self.id and not call.get("pickled"):
            payload = call.scratch / "payload"
            parcel.pack(payload, definitions, server_teacher)
            call.set(pickled=payload)

    def _env_definitions(self) -> dict[str, Any]:
        """Returns the factory or spec that a server needs to make the environment, by id."""
        if self.factory is None:
            spec = gym.registry.get(self.id or "")
            return {spec.id: spec} if spec and not _is_built_in(spec) else {}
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
