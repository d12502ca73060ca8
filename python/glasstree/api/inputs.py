"""Opens the environment and the teacher of a call, given by name or as Python objects."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import gymnasium as gym

from glasstree import env_objects, parcel, tasks, user_modules
from glasstree.api import resuming, teaching
from glasstree.api.call import Call
from glasstree.api.fingerprint import fingerprint
from glasstree.api.library import encode, ffi, lib
from glasstree.errors import InputError

Task = str | Callable[[], tasks.Env] | tasks.Env
MADE_BY_GYMNASIUM = (
    gym.wrappers.TimeLimit,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
)


def _is_gymnasiums(spec: Any) -> bool:
    return str(spec.entry_point).startswith("gymnasium.")


def _arguments_of(spec: Any, registered: Any) -> dict[str, Any]:
    """Returns the arguments of gymnasium.make() that turned `registered` into `spec`."""
    defaults = registered.kwargs | {"max_episode_steps": registered.max_episode_steps}
    given = spec.kwargs | {"max_episode_steps": spec.max_episode_steps}
    return {
        name: value
        for name, value in given.items()
        if name != "render_mode" and (name not in defaults or repr(value) != repr(defaults[name]))
    }


def _identify(env: Any) -> str:
    """Returns the environment's full id if that is enough to recreate it, or else "<ClassName>"."""
    class_name = f"<{type(env.unwrapped).__name__}>"
    *wrappers, _ = tasks.layers(env)
    if not env.unwrapped.spec or not all(isinstance(w, MADE_BY_GYMNASIUM) for w in wrappers):
        return class_name
    limits = [layer._max_episode_steps for layer in tasks.time_limit_layers(env)]
    if limits and limits[0] > min(limits):  # The spec has the outer one, which is never reached.
        return class_name
    spec = env.spec
    registered = spec and gym.registry.get(spec.id)
    if not registered or not _is_gymnasiums(spec):
        return class_name
    arguments = _arguments_of(spec, registered)
    if not all(isinstance(value, bool | int | float | str) for value in arguments.values()):
        return class_name
    full_id = tasks.join_id(spec.id, arguments)
    return full_id if tasks.split_id(full_id)[1] == arguments else class_name


def _call_factory(factory: Any) -> tasks.Env:
    env = factory() if callable(factory) else factory
    if not isinstance(env, gym.Env):
        raise InputError(f"{env!r} is no gymnasium.Env; give an id, or a function that makes one")
    return env


def _registered_specs(full_id: str) -> dict[str, Any]:
    """Returns what this program has registered under an id, which may lack its version."""
    name = tasks.split_id(full_id)[0]
    specs: dict[str, Any] = {}
    for env_id, spec in gym.registry.items():
        if name in (env_id, env_id.rpartition("-v")[0]):
            specs[env_id] = copy.copy(spec)
            if str(spec.entry_point).startswith("__main__:"):  # which a server cannot import
                specs[env_id].entry_point = gym.envs.registration.load_env_creator(
                    str(spec.entry_point)
                )
    return specs


class Inputs:
    """The environment and the teacher of one call. Either may be None."""

    def __init__(
        self, call: Call, task: Task | None, teacher: Any, keywords: dict[str, Any]
    ) -> None:
        """Sets `keywords` as the call's options."""
        self.call = call
        self.id: str | None = None
        self.factory: Any = None
        self.server_factories: tasks.Factories = {}
        # The instance that showed the id. A Python teacher is checked on it too, since some
        # simulators can be built only once in a process.
        self.spare: tasks.Env | None = None
        call.stack.callback(self._close_spare)
        self.source = teaching.find_source(teacher, keywords)
        self.name = getattr(teacher, "__name__", type(teacher).__name__)
        keywords["teacher"] = None if self.source else teacher
        call.begin(task if isinstance(task, str) else None, keywords)
        if call.learns and call.get("out"):
            self._add_sources(task, teacher)
        if isinstance(task, str):
            self.id = task
        elif task is not None:
            self._take_env(task)
        if self.factory:
            stored = resuming.stored_options(keywords) or {}
            call.set(backend=call.get("backend") or stored.get("backend") or "gym")
        # A study runs its teachers in servers. Any other call queries the teacher in this process.
        server_teacher = self.source if call.command.startswith("study") else None
        if server_teacher:
            call.set(teacher=f"py:<{self.name}>")
        if server_teacher or self.source is None:
            self._close_spare()
        self._pack(server_teacher)

    def _add_sources(self, task: Task | None, teacher: Any) -> None:
        """Tells the library what this program's objects are made of, for `resume` to check."""
        made_of: Any = task
        if isinstance(task, str):
            specs = _registered_specs(task).values()
            made_of = (
                tuple(
                    (spec.entry_point, *spec.kwargs.items())
                    for spec in specs
                    if not _is_gymnasiums(spec)
                )
                or None
            )
        objects = {
            "the environment": made_of,
            "the teacher": None if self.source is None else teacher,
        }
        add = partial(self.call.run, lib.gt_options_add_source, self.call.options)
        for name, value in objects.items():
            if value is not None and (found := fingerprint(value)):
                add(encode(name), encode(found.digest))
                for path in user_modules.files_to_check(found.modules):
                    add(encode(path), ffi.NULL)

    def _take_env(self, task: Any) -> None:
        """Sets the id and the factory, from an environment or from a function that makes one."""
        factory = env_objects.factory_of(task) if isinstance(task, gym.Env) else task
        snapshot = parcel.Snapshot(factory)
        if not isinstance(task, gym.Env):
            task = self.spare = _call_factory(factory)
        self.id = _identify(task)
        name, arguments, _ = tasks.split_id(self.id)
        self.factory = partial(tasks.make_without, arguments, partial(self._spare_or_new, factory))
        self.server_factories = {name: partial(tasks.make_without, arguments, cast(Any, snapshot))}

    def _close_spare(self) -> None:
        env, self.spare = self.spare, None
        if env is not None:
            env.close()

    def _spare_or_new(self, factory: Callable[..., tasks.Env], /, **arguments: Any) -> tasks.Env:
        if arguments:  # The spare was made without any.
            self._close_spare()
        env, self.spare = self.spare, None
        return factory(**arguments) if env is None else env

    def _pack(self, teacher: Any) -> None:
        """Writes the file that tells servers how to make the environment, unless there is one."""
        if self.id is None or self.call.get("pickled"):
            return
        payload = self.call.memory_file("payload")
        parcel.pack(payload, self.server_factories or _registered_specs(self.id), teacher)
        self.call.set(pickled=payload)

    def open_env(self) -> Any:
        if self.id is None:
            return ffi.NULL
        self._pack(None)  # a model may have named its task since
        arguments = encode(self.id), self.call.options
        return self.call.obtain("gt_env", lib.gt_env_close, lib.gt_env_open, *arguments)

    def make_env(self, full_id: str) -> tasks.Env:
        """Returns an instance in this process, which the caller closes."""
        factories = {tasks.split_id(full_id)[0]: self.factory} if self.factory else {}
        return tasks.make(full_id, tasks.imports_of(full_id), factories)
