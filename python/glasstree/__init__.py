"""Policies that people can read: soft and cascading decision trees, hardened into a few rules.

>>> policy = glasstree.train("CartPole-v1")
>>> print(policy.rules())
"""

import importlib
from typing import TYPE_CHECKING, Any

from glasstree.errors import Error, InputError, RunError, Stopped

if TYPE_CHECKING:
    from glasstree.api import (
        ClinicalModel,
        Policy,
        Progress,
        Result,
        __version__,
        compare,
        distill,
        evaluate,
        fit,
        harden,
        load,
        study,
        train,
        verify,
    )

__all__ = [
    "ClinicalModel",
    "Error",
    "InputError",
    "Policy",
    "Progress",
    "Result",
    "RunError",
    "Stopped",
    "__version__",
    "compare",
    "distill",
    "evaluate",
    "fit",
    "harden",
    "load",
    "study",
    "train",
    "verify",
]


def __getattr__(name: str) -> Any:
    """Imports the API lazily, because the servers and the doctor must not load the C library."""
    if name not in __all__:
        raise AttributeError(f"module 'glasstree' has no attribute {name!r}")
    return getattr(importlib.import_module("glasstree.api"), name)


def __dir__() -> list[str]:
    return __all__
