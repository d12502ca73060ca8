"""Gives each episode its own copy of what a function or an object remembers.

A function can remember in a global, a closure, a default argument, or an attribute of itself, of a
class or of a module. copy.deepcopy() copies none of these variables. So they are found by following
the user's code, and each copy puts its own values into them for the length of a call.
"""

import collections
import copy
import dis
import enum
import functools
import gc
import logging
import pickle
import random
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from glasstree import masks

MISSING = object()  # the value of a variable that is not set
ATOMS = (type(None), bool, int, float, complex, str, bytes, np.generic, types.CodeType, enum.Enum)
CONTAINERS = (list, tuple, set, frozenset, dict, collections.deque)
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


# A container or an array that is larger than this is taken for a table or for weights, and is not
# copied. If it is memory after all, the check finds that the copies disturb each other.
MAX_ITEMS = 1000
MAX_ARRAY_SIZE = 10_000


class _Namespace:
    """Lets getattr() and setattr() reach a function's globals."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.__dict__ = variables


class _Variable(NamedTuple):
    holder: Any
    attribute: str
    name: str  # as the code spells it

    def get(self) -> Any:
        try:
            return getattr(self.holder, self.attribute)
        except (AttributeError, ValueError):  # an empty cell raises ValueError
            return MISSING

    def exchange(self, value: Any) -> Any:
        """Sets the variable, and returns the value that it had."""
        previous = self.get()
        if value is not previous:
            if value is MISSING:
                delattr(self.holder, self.attribute)
            else:
                setattr(self.holder, self.attribute, value)
        return previous


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _is_never_copied(value: Any) -> bool:
    if isinstance(value, CONTAINERS):
        return len(value) > MAX_ITEMS
    if isinstance(value, np.ndarray):
        return value.size > MAX_ARRAY_SIZE
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        return isinstance(value, torch.nn.Parameter) or value.numel() > MAX_ARRAY_SIZE
    # The finaliser of a copy could close what the original still uses.
    has_finaliser = hasattr(type(value), "__del__")
    is_agent = hasattr(type(value), "get_vec_normalize_env")
    return has_finaliser or is_agent or isinstance(value, logging.Logger | types.ModuleType)


class _Explorer:
    """Finds the variables that a teacher can reach, and the values that all copies must share."""

    def __init__(self, package: str) -> None:
        self.package = package  # the teacher's own, which counts as the user's even if installed
        self.visited: dict[int, Any] = {}
        self.shared: dict[int, Any] = {id(MISSING): MISSING}  # a memo for copy.deepcopy()
        self.generators: list[Any] = []
        self.variables: dict[tuple[int, str], _Variable] = {}
        self.owners: list[Any] = []  # the user's modules and classes
        self.attribute_names: set[str] = set()
        self.assigned_names: set[str] = set()

    def explore(self, root: Any) -> None:
        self._visit(root)
        # An attribute may lead to more code, which may name more attributes.
        known = -1
        while known != len(self.visited):
            known = len(self.visited)
            for owner in list(self.owners):
                names = vars(owner).keys() & self.attribute_names
                for name in sorted(names):
                    is_descriptor = hasattr(type(vars(owner)[name]), "__get__")
                    if not is_descriptor and not name.startswith("__"):
                        self._add(id(vars(owner)) if _is_module(owner) else id(owner), owner, name)
                    self._visit(vars(owner)[name])

    def holds_weights(self, value: Any) -> bool:
        """Explores a new value, and returns whether some of it is too large or unfit to copy."""
        is_generator = isinstance(value, types.GeneratorType)  # It remembers, and is made anew.
        count = len(self.shared) - len(self.generators)
        self._visit(value)
        return len(self.shared) - len(self.generators) > count and not is_generator

    def env_attributes_read(self, env: gym.Env[Any, Any]) -> list[str]:
        """Names what the code may read from an instance of the class of `env` that it holds.

        Code that steps such an instance, or sets an attribute, uses it as a model of the task.
        """
        # Pickling may have made two classes of one.
        held = (value for value in self.visited.values() if isinstance(value, gym.Env))
        kinds = {type(value.unwrapped).__qualname__ for value in held}
        if type(env.unwrapped).__qualname__ not in kinds or "step" in self.attribute_names:
            return []
        names = set(vars(env.unwrapped))
        if masks.find_method(env):
            names.add("action_masks")
        return sorted(names & self.attribute_names - self.assigned_names)

    def _is_users(self, module_name: object) -> bool:
        top = str(module_name).partition(".")[0]
        if top in sys.stdlib_module_names or top == "glasstree":
            return False
        file = getattr(sys.modules.get(str(module_name)), "__file__", None) or ""
        is_installed = "-packages/" in file
        return top == self.package or not is_installed

    def _add(self, identity: int, holder: Any, attribute: str, name: str = "") -> None:
        variable = _Variable(holder, attribute, name or attribute)
        self.variables[identity, attribute] = variable
        self._visit(variable.get())

    def _visit(self, value: Any, *, in_library: bool = False) -> None:
        if isinstance(value, ATOMS) or value is MISSING or id(value) in self.visited:
            return
        self.visited[id(value)] = value
        if isinstance(value, types.FunctionType):
            self._visit_function(value)
        elif isinstance(value, type):
            self._visit_class(value)
        elif isinstance(value, (*GENERATORS, gym.Space, gym.Env)):
            self._visit_random(value)
        elif _is_never_copied(value):
            self.shared[id(value)] = value
            if _is_module(value) and self._is_users(value.__name__):
                self.owners.append(value)
        else:
            self._visit_parts(value, in_library=in_library)

    def _visit_function(self, function: types.FunctionType) -> None:
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self._add(id(cell), cell, "cell_contents", name)
        if not self._is_users(function.__globals__.get("__name__")):
            return
        for attribute in ("__defaults__", "__kwdefaults__", "__dict__"):
            self._add(id(function), function, attribute)
        namespace = _Namespace(function.__globals__)
        for instruction in _instructions(code):
            operation, name = instruction.opname, instruction.argval
            if operation in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"):
                self.assigned_names.add(name)
            if operation.endswith(("_ATTR", "_METHOD")):
                self.attribute_names.add(name)
            if operation.endswith("_GLOBAL"):
                self._add(id(function.__globals__), namespace, name)

    def _visit_class(self, kind: type) -> None:
        for base in kind.__mro__:
            if self._is_users(base.__module__) and not issubclass(base, enum.Enum):
                self.owners.append(base)
                for member in vars(base).values():
                    if isinstance(member, types.FunctionType | classmethod | staticmethod):
                        self._visit(getattr(member, "__func__", member))
                    elif isinstance(member, property):
                        self._visit(member.fget)
                        self._visit(member.fset)

    def _visit_random(self, value: Any) -> None:
        """Copies of a generator would give every episode the same random numbers."""
        self.shared[id(value)] = value
        if isinstance(value, gym.Env):
            self._visit(getattr(value, "action_space", None))
        elif isinstance(value, gym.Space):
            self._visit(value.np_random)
        elif not isinstance(value, random.SystemRandom):
            self.generators.append(value)

    def _visit_parts(self, value: Any, *, in_library: bool) -> None:
        """A library's object is copied whole or not at all: half of a queue would never deliver."""
        module_name = str(type(value).__module__)
        is_opened = (
            isinstance(value, (*CONTAINERS, types.MethodType, functools.partial))
            or module_name.startswith("glasstree.teachers")
            or self._is_users(module_name)
        )
        for part in gc.get_referents(value):
            self._visit(part, in_library=in_library or not is_opened)
        if not is_opened and not in_library:
            try:
                copy.deepcopy(value, dict(self.shared))
            except Exception:
                self.shared[id(value)] = value


def _is_module(value: Any) -> bool:
    return isinstance(value, types.ModuleType)


class Memory:
    """What `teacher` remembers at this moment. Making a copy leaves the original as it is."""

    def __init__(self, teacher: Any, package: str, *, may_copy: bool) -> None:
        self.explorer = _Explorer(package)
        self.generators = self.explorer.generators
        self.teacher = teacher
        self.variables: list[_Variable] = []
        self.values: list[Any] = []  # of those variables, when an episode starts
        self.has_been_called = False
        with suppress(Exception):
            self.explorer.explore(teacher)
            if may_copy:
                self._take_snapshot()
        if self.teacher is teacher:
            # All copies are the teacher itself. If that matters, the check finds out.
            self.explorer.shared[id(teacher)] = teacher

    def _copy(self, value: Any) -> Any:
        return copy.deepcopy(value, dict(self.explorer.shared))

    def _take_snapshot(self) -> None:
        found = list(self.explorer.variables.values())
        self.teacher, values = self._copy((self.teacher, [variable.get() for variable in found]))
        for variable, value in zip(found, values, strict=True):
            # A constant is its own copy, and needs no exchanging.
            if value is not variable.get() or variable.name in self.explorer.assigned_names:
                self.variables.append(variable)
                self.values.append(value)

    def _keep_loaded_models(self, values: list[Any]) -> None:
        """A function may load its model on its first call. Later copies start with that model."""
        for index, value in enumerate(values):
            if self.values[index] is None or self.values[index] is MISSING:
                with suppress(Exception):
                    if self.explorer.holds_weights(value):
                        self.values[index] = self._copy(value)

    def new_copy(self) -> Callable[..., Any]:
        teacher, values = self._copy((self.teacher, self.values))

        def exchange() -> None:
            values[:] = map(_Variable.exchange, self.variables, values)

        def call(*arguments: Any) -> Any:
            exchange()
            try:
                answer = teacher(*arguments)
            finally:
                exchange()
            if not self.has_been_called:
                self.has_been_called = True
                self._keep_loaded_models(values)
            return answer

        return call


class RandomState:
    """The present state of the global random generators, and of some more."""

    def __init__(self, generators: list[Any]) -> None:
        self.generators = generators
        self.saved: list[tuple[Callable[[Any], Any], Any]] = []  # a setter, and the state for it
        for generator in (random, np.random, *generators):
            if isinstance(generator, np.random.Generator):
                bits = generator.bit_generator
                self.saved.append((functools.partial(setattr, bits, "state"), bits.state))
            elif hasattr(generator, "get_state"):
                self.saved.append((generator.set_state, generator.get_state()))
            else:
                self.saved.append((generator.setstate, generator.getstate()))
        if torch := sys.modules.get("torch"):
            self.saved.append((torch.set_rng_state, torch.get_rng_state()))

    def _as_bytes(self) -> bytes:
        states = (state for _, state in self.saved)
        return pickle.dumps([each.tolist() if hasattr(each, "tolist") else each for each in states])

    def has_moved(self) -> bool:
        """Whether a number has been drawn since."""
        return self._as_bytes() != RandomState(self.generators)._as_bytes()

    def restore(self) -> None:
        for set_state, state in self.saved:
            set_state(state)
