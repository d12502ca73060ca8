"""Wraps a Python teacher in this process as the C library's gt_teacher_def."""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

from glasstree import agents, masks, spaces, teachers
from glasstree.api import tables
from glasstree.api.call import Call
from glasstree.api.library import decode, encode, ffi, lib
from glasstree.errors import InputError
from glasstree.tasks import Env
from glasstree.teacher_interface import TaskInfo

SCORES = {
    "none": lib.GT_NO_SCORES,
    "probabilities": lib.GT_PROBABILITIES,
    "q-values": lib.GT_Q_VALUES,
}


def find_source(teacher: Any, keywords: dict[str, Any]) -> teachers.Source | None:
    """Returns None for a teacher that the library opens by its name."""
    if teacher is None or tables.is_path(teacher) or hasattr(teacher, "as_model_file"):
        return None
    vecnormalize = keywords.pop("vecnormalize", None) if agents.find_agent(teacher) else None
    return teachers.source_of(teacher, vecnormalize)


def _bytes_at(array: Any, count: int) -> bytes:
    size = count * ffi.sizeof(ffi.typeof(array).item)
    return bytes(ffi.buffer(array, size)) if array else b""


def _define(call: Call, opened: teachers.OpenTeacher) -> Any:
    teacher, action_count = (
        opened.teacher,
        spaces.describe_actions(opened.task.action_space)["count"],
    )
    # The library keeps pointers to these, so they must live until the call ends.
    kept = {
        "name": ffi.new("char[]", encode(teacher.name)),
        "training_returns": ffi.new("double[]", teacher.training_returns),
    }
    call.stack.callback(kept.clear)

    def answer(_context: Any, query: Any, actions: Any, scores: Any, _error: Any) -> int:
        answers = opened.ask(
            _bytes_at(query.observations, query.count * opened.inputs),
            _bytes_at(query.allowed, query.count * action_count),
            _bytes_at(query.slots, query.count),
            _bytes_at(query.episode_steps, query.count),
        )
        for buffer, array in zip((actions, scores), answers, strict=True):
            ffi.memmove(buffer, array.tobytes(), array.nbytes)
        return int(lib.GT_OK)

    def notes(_context: Any) -> Any:
        kept["note_lines"] = ffi.new("char[]", encode(teacher.note_lines()))
        return kept["note_lines"]

    definition = ffi.new("gt_teacher_def *", {"size": ffi.sizeof("gt_teacher_def")})
    kept["answer"] = call.for_library(ffi.typeof(definition.answer), answer, failed=lib.GT_FAILED)
    kept["notes"] = call.for_library(ffi.typeof(definition.notes), notes, failed=ffi.NULL)
    definition.name, definition.scores = kept["name"], SCORES[teacher.scores]
    definition.answer, definition.notes = kept["answer"], kept["notes"]
    definition.plays_one_episode_at_a_time = teacher.plays_one_episode_at_a_time
    definition.keeps_memory = teacher.is_known_to_keep_memory
    definition.is_repeatable = teacher.is_repeatable
    definition.training_returns = kept["training_returns"]
    definition.training_episodes = len(teacher.training_returns)
    return definition


def _has_masks(env: Env, *, may_play: bool) -> bool:
    """It decides as the server does when it describes the task."""
    if spaces.describe_actions(env.action_space)["kind"] == "discrete":
        with suppress(Exception):  # The run itself reports what fails here.
            if may_play:
                return masks.are_usable(env, env.reset(seed=0)[1])
            return masks.find_method(env) is not None
    return False


def open_teacher(
    call: Call, name: str, source: teachers.Source | None, env: Any, make: Callable[[str], Env]
) -> Any:
    """Returns the gt_teacher of `source`, or else of the option "teacher", or else NULL.

    `env` is the gt_env, and `make` makes an instance of it in this process from its full id.
    """
    if source is None and not call.get("teacher"):
        return ffi.NULL
    if not env:
        raise InputError("a teacher needs a task to act in; name one, or leave it out")
    obtain = partial(call.obtain, "gt_teacher", lib.gt_teacher_close)
    if source is None:
        return obtain(lib.gt_teacher_open, encode(call.get("teacher")), env, call.options)
    may_play = not call.get("connect")
    with closing(make(decode(lib.gt_env_id(env)))) as sample:
        has_masks = _has_masks(sample, may_play=may_play)
        task = TaskInfo(sample.observation_space, sample.action_space, has_masks, sample)
        opened = teachers.OpenTeacher(name, source, task)
        list(opened.check(may_play=may_play))
    return obtain(lib.gt_teacher_create, _define(call, opened))
