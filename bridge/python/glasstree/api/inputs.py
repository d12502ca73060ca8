"""Opening what a call was given: tasks, teachers and tables, by name or as Python objects."""

import copy
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from glasstree import agents, parcel, spaces, tasks, teachers
from glasstree.api import tables
from glasstree.api.call import Call
from glasstree.api.library import decode, encode, ffi, lib
from glasstree.errors import InputError

Task = str | Callable[[], tasks.Env] | tasks.Env
MADE_BY_GYMNASIUM = (
    gym.wrappers.TimeLimit,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
)
SCORES = {
    "none": lib.GT_NO_SCORES,
    "probabilities": lib.GT_PROBABILITIES,
    "q-values": lib.GT_Q_VALUES,
}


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
        """Sets the call's options, with files in place of the objects among `keywords`."""
        self.call, self.id = call, task if isinstance(task, str) else None
        self.factory: Any = partial(copy.deepcopy, task) if isinstance(task, gym.Env) else None
        self.factory = self.factory or (None if isinstance(task, str) else task)
        self.source = self._find_source(teacher, keywords)
        self.name = getattr(teacher, "__name__", type(teacher).__name__)
        keywords["teacher"] = None if self.source else teacher
        call.set(**{name: self._as_file(name, value) for name, value in keywords.items()})
        known = self._know_task()
        # A study opens a teacher for each run, in a server. Any other call asks it in this process.
        in_server = self.source if call.command.startswith("study") else None
        if in_server:
            call.set(teacher=f"py:<{self.name}>")
        if self.id and not call.get("pickled"):
            parcel.pack(call.scratch / "parcel", known, in_server)
            call.set(pickled=call.scratch / "parcel")

    @staticmethod
    def _find_source(teacher: Any, keywords: dict[str, Any]) -> teachers.Source | None:
        if teacher is None or tables.is_path(teacher) or hasattr(teacher, "as_model_file"):
            return None
        if hasattr(teacher, "get_vec_normalize_env"):
            return agents.network_of(teacher, keywords.pop("vecnormalize", None))
        function: Callable[[Any], Any] = getattr(teacher, "predict", teacher)
        if not callable(function):
            raise InputError(f"the teacher is {teacher!r}; give a name, a function or an agent")
        return function

    def _as_file(self, name: str, value: Any) -> Any:
        if hasattr(value, "as_model_file"):
            return value.as_model_file(self.call.scratch / f"{name}.json")
        if name not in ("demos", "data", "folds") or value is None or tables.is_path(value):
            return value
        if isinstance(value, int | np.integer):
            return value
        return tables.write(self.call.scratch / f"{name}.csv", tables.demonstrations(value))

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
        return obtain(lib.gt_teacher_create, self._define(teacher, spaces.size(space)))

    def _make(self, full_id: str) -> tasks.Env:
        plain, _, wrappers = tasks.split_id(full_id)
        factories = {plain: self.factory} if self.factory else {}
        return tasks.make(full_id, [plain.rpartition(":")[0], *wrappers], factories)

    def _define(self, teacher: teachers.Teacher, inputs: int) -> Any:
        def ask(_context: Any, observed: Any, count: int, actions: Any, scores: Any, _: Any) -> int:
            rows = np.frombuffer(ffi.buffer(observed, 4 * count * inputs), np.float32)
            answers = teacher.ask(rows.reshape(count, inputs).copy())
            for place, answer in zip((actions, scores), answers, strict=True):
                content = np.asarray(answer, np.float32).tobytes()
                ffi.memmove(place, content, len(content))
            return int(lib.GT_OK)

        made = ffi.new("gt_teacher_def *", {"size": ffi.sizeof("gt_teacher_def")})
        name = ffi.new("char[]", encode(teacher.name))
        callback = self.call.for_library(ffi.typeof(made.ask), ask, failed=lib.GT_FAILED)
        self.call.stack.callback(lambda: (name, callback))  # the library holds both until then
        made.name, made.scores, made.ask = name, SCORES[teacher.scores], callback
        return made
