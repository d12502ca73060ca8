"""A digest of a function, a class or an object, which is the same in every process.

It covers the user's own code, the values that this code reads, and a network's weights. It leaves
out what the code itself may change, since an object that has played must still match.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from glasstree import user_modules

SCALARS = (type(None), bool, int, float, complex, bytes, np.generic)
MUTATING_OPERATIONS = {"STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR"}
MUTATING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "popitem", "clear", "update", "setdefault"),
    *("sort", "reverse", "fill", "shuffle"),
}


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    modules: set[str]  # that it was found to use


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _operands(function: FunctionType, *operations: str) -> set[str]:
    instructions = (
        instruction
        for code in _with_nested(function.__code__)
        for instruction in dis.get_instructions(code)
    )
    return {str(each.argval) for each in instructions if each.opname in operations}


def _functions_of(member: object) -> list[FunctionType]:
    """The functions behind an entry of a class."""
    found = [member]
    if isinstance(member, property):
        found = [member.fget, member.fset]
    elif isinstance(member, staticmethod | classmethod):
        found = [member.__func__]
    return [each for each in found if isinstance(each, FunctionType)]


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and name != "__call__"


def _attributes(value: object) -> dict[str, Any]:
    try:
        return dict(vars(value))
    except TypeError:
        return {}


class _Digester:
    def __init__(self) -> None:
        self.hash = hashlib.blake2b(digest_size=8)
        self.modules: set[str] = set()
        self.seen: dict[int, object] = {}
        # What the code so far does with names: of attributes, of keys and of variables.
        self.read: set[str] = set()
        self.assigned: set[str] = set()
        self.changes_containers = False
        self.containers: list[Any] = []  # They wait until all of the code is known.

    def _add_text(self, text: str) -> None:
        self.hash.update(text.encode(errors="replace") + b"\0")

    def add(self, value: Any) -> None:
        if isinstance(value, str):
            if not value.startswith("/"):  # A temporary folder differs each time.
                self._add_text(value)
        elif isinstance(value, SCALARS):
            self._add_text(repr(value))
        elif isinstance(value, frozenset):
            items = (repr(item) for item in value if isinstance(item, (str, *SCALARS)))
            self.add(tuple(sorted(items)))
        elif isinstance(value, tuple):
            for item in value:
                self.add(item)
        elif id(value) not in self.seen:
            self.seen[id(value)] = value
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        if isinstance(value, list | dict | np.ndarray):
            self.containers.append(value)
        elif isinstance(value, CodeType):
            self.add((value.co_code, value.co_names, value.co_consts))
        elif isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, partial):
            self.add((value.func, value.args, *value.keywords.items()))
        elif isinstance(value, MethodType):
            self.add((value.__func__, value.__self__))
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        else:
            self._add_instance(value)

    def _study(self, function: FunctionType) -> None:
        """Notes what one of the user's functions reads and changes."""
        codes = list(_with_nested(function.__code__))
        names = {name for code in codes for name in code.co_names}
        if not _is_special(function.__name__):
            self.read |= names
            self.read |= {
                text for code in codes for text in code.co_consts if isinstance(text, str)
            }
            self.assigned |= _operands(function, "STORE_ATTR")
        self.assigned |= _operands(function, "STORE_GLOBAL")
        self.assigned |= _operands(function, "STORE_DEREF") & set(function.__code__.co_freevars)
        if names & MUTATING_METHODS or _operands(function, *MUTATING_OPERATIONS):
            self.changes_containers = True

    def _add_function(self, function: FunctionType) -> None:
        self._add_text(function.__name__)
        self.add(vars(function).get("__wrapped__"))
        module = function.__globals__.get("__name__")
        if not user_modules.is_own(module):
            return
        self.modules.add(module or "")
        self._study(function)
        self.add(
            (function.__code__, function.__defaults__, *(function.__kwdefaults__ or {}).items())
        )
        variables = {
            name: function.__globals__.get(name) for name in _operands(function, "LOAD_GLOBAL")
        }
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # an empty cell
                variables[name] = cell.cell_contents
        # Functions come first, since they may assign the others.
        for name in sorted(variables, key=lambda name: (not callable(variables[name]), name)):
            if name not in self.assigned:
                self.add(variables[name])

    def _add_class(self, kind: type) -> None:
        self._add_text(kind.__name__)
        own = [base for base in kind.__mro__ if user_modules.is_own(base.__module__)]
        if not own and not issubclass(kind, gym.Env):
            return
        self.modules |= {base.__module__ for base in own}
        ever_assigned = set()
        for base in kind.__mro__:
            for name, member in vars(base).items():
                for function in _functions_of(member):
                    stored = _operands(function, "STORE_ATTR")
                    ever_assigned |= stored
                    if name != "__init__":
                        self.assigned |= stored
                    if base in own:
                        self._study(function)
        for name, member in (item for base in own for item in vars(base).items()):
            functions = _functions_of(member)
            if functions:
                self.add(tuple(functions))
            elif name in self.read - ever_assigned - self.assigned and not _is_special(name):
                self.add(member)

    def _add_instance(self, value: Any) -> None:
        self.add(type(value))
        attributes = _attributes(value)
        self.add(attributes.get("__wrapped__"))
        torch = sys.modules.get("torch")
        network = attributes.get("policy", value)  # where Stable-Baselines3 has it
        if torch and isinstance(network, torch.nn.Module):
            for weights in network.parameters():
                self.hash.update(weights.detach().cpu().double().numpy().tobytes())
        is_own = user_modules.is_own(type(value).__module__)
        for name, attribute in sorted(attributes.items()):
            if is_own:
                counts = name in self.read or isinstance(attribute, gym.Env)
            elif isinstance(value, gym.Wrapper):  # Its numbers may be times.
                counts = isinstance(attribute, gym.Env | FunctionType)
            else:
                counts = isinstance(value, gym.Env) and isinstance(attribute, int | float)
            if counts and name not in self.assigned:
                self.add((name, attribute))

    def add_containers(self) -> None:
        while self.containers and not self.changes_containers:
            container = self.containers.pop()
            if isinstance(container, dict):
                # Of a program's settings, only those count that this code names.
                keys = [key for key in container if key in self.read] or list(container)
                self.add(tuple((key, container[key]) for key in sorted(keys, key=str)))
            elif isinstance(container, list):
                self.add(tuple(container))
            elif not container.dtype.hasobject:
                self.hash.update(container.tobytes())


def fingerprint(value: object) -> Fingerprint | None:
    """Returns None for an object that resists being looked into. It can still be learnt from."""
    digester = _Digester()
    try:
        digester.add(value)
        digester.add_containers()
    except Exception:
        return None
    return Fingerprint(digester.hash.hexdigest(), digester.modules)
