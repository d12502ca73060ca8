"""Copies an environment object, with the changes that its owner has made to it.

Gymnasium's Box2D and MuJoCo environments are EzPickle: a copy is built anew from the constructor's
arguments. So the attributes that have changed since are set again on each copy, and one copy is
played beside the original to see that nothing is missing.
"""

import contextlib
import copy
import json
import os
import signal
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle

from glasstree import tasks
from glasstree.errors import InputError
from glasstree.plain_loop import Outcome, PlainLoop, difference, starts_of, uses_box2d
from glasstree.tasks import Env

COPY_HOOKS = ("__setstate__", "__reduce__", "__reduce_ex__", "__getstate__", "__deepcopy__")
SECONDS_TO_COMPARE = 60


def _may_lose_changes(layer: Env) -> bool:
    """Whether its class has its own way of being copied, or its owner has replaced a method."""
    kind = type(layer)
    return any(
        getattr(kind, hook, None) is not getattr(object, hook, None) for hook in COPY_HOOKS
    ) or any(callable(getattr(kind, name, None)) for name in vars(layer))


def _copy(env: Env, changes: dict[str, Any]) -> Env:
    env, changes = copy.deepcopy((env, changes))
    vars(env.unwrapped).update(changes)
    return env


def _changes(env: Env, names: list[str]) -> dict[str, Any]:
    return {name: vars(env.unwrapped)[name] for name in names}


def _pickled_attributes(env: Env) -> dict[str, bytes]:
    """Leaves out those that cannot be pickled, such as a Box2D world."""
    pickled = {}
    for name, value in vars(env.unwrapped).items():
        with contextlib.suppress(Exception):
            pickled[name] = cloudpickle.dumps(value)
    return pickled


def _trace(env: Env) -> list[Outcome]:
    """Returns no steps if the environment raises."""
    vars(env.unwrapped)["render_mode"] = None  # no window may open
    try:
        return list(PlainLoop(env).trace())
    except Exception:
        return []


def _changed_settings(env: Env) -> list[str]:
    """Names the attributes that a copy does not have as `env` has them.

    Those that differ between any two copies are handles, and those that change in play are the
    state of an episode. Neither may be copied.
    """
    rebuilt = copy.deepcopy(env)
    ours, new = _pickled_attributes(env), _pickled_attributes(rebuilt)
    played = copy.deepcopy(env)
    _trace(played)
    used = _pickled_attributes(played)
    return [name for name, value in ours.items() if value != new.get(name) == used.get(name)]


def _acts_alike(env: Env, copied: Env) -> bool:
    """True also if there is no telling, because `env` does not repeat its own episodes."""
    theirs, theirs_again = _trace(copied), _trace(copied)
    ours, ours_again = _trace(env), _trace(env)
    if uses_box2d(env) and difference(theirs, theirs_again):
        ours, ours_again, theirs = map(starts_of, (ours, ours_again, theirs))
    return not ours or not difference(ours, theirs) or bool(difference(ours, ours_again))


def _find_changes(env: Env) -> list[str] | None:
    """Returns None if a copy acts otherwise even with these attributes. It resets `env`."""
    names = _changed_settings(env)
    return names if _acts_alike(env, _copy(env, _changes(env, names))) else None


def _in_child_process(work: Callable[[], Any]) -> Any:
    """Returns what `work` does, or None if it fails. This process's objects stay as they are.

    Raises TimeoutError if the alarm has ended it.
    """
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of fork() beside threads; the alarm ends a deadlock
        pid = os.fork()
    if pid == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(SECONDS_TO_COMPARE)
            os.write(writing, json.dumps(work()).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    if os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGALRM:
        raise TimeoutError
    return json.loads(answer or "null")


def factory_of(env: Env) -> Callable[[], Env]:
    """Returns a function that makes copies of `env`. Raises InputError if they would differ."""
    kind = type(env.unwrapped).__name__
    remedy = "give a factory instead: a function that makes, changes and returns the environment"
    names: list[str] | None = []
    if any(map(_may_lose_changes, tasks.layers(env))):
        try:
            names = _in_child_process(partial(_find_changes, env))
        except TimeoutError:
            raise InputError(
                f"comparing this {kind} with a copy of it did not end in {SECONDS_TO_COMPARE} s, "
                f"since it is slow or hangs in a forked process; {remedy}"
            ) from None
    if names is None:
        raise InputError(f"this {kind} cannot be copied as it is now; {remedy}")
    return partial(_copy, env, _changes(env, names))
