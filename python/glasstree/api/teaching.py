"""Wraps a Python teacher in this process as the C library's gt_teacher_def."""

from collections.abc import Callable
from typing import Any

import numpy as np

from glasstree import agents, teachers
from glasstree.api import tables
from glasstree.api.call import Call
from glasstree.api.library import encode, ffi, lib
from glasstree.errors import InputError

SCORES = {
    "none": lib.GT_NO_SCORES,
    "probabilities": lib.GT_PROBABILITIES,
    "q-values": lib.GT_Q_VALUES,
}


def find_source(teacher: Any, keywords: dict[str, Any]) -> teachers.Source | None:
    if teacher is None or tables.is_path(teacher) or hasattr(teacher, "as_model_file"):
        return None
    if hasattr(teacher, "get_vec_normalize_env"):
        return agents.network_of(teacher, keywords.pop("vecnormalize", None))
    function: Callable[[Any], Any] = getattr(teacher, "predict", teacher)
    if not callable(function):
        raise InputError(f"the teacher is {teacher!r}; give a name, a function or an agent")
    return function


def define(call: Call, teacher: teachers.Teacher, inputs: int) -> Any:
    def ask(_context: Any, batch: Any, count: int, actions: Any, scores: Any, _: Any) -> int:
        rows = np.frombuffer(ffi.buffer(batch, 4 * count * inputs), np.float32)
        answers = teacher.ask(rows.reshape(count, inputs).copy())
        for buffer, answer in zip((actions, scores), answers, strict=True):
            content = np.asarray(answer, np.float32).tobytes()
            ffi.memmove(buffer, content, len(content))
        return int(lib.GT_OK)

    definition = ffi.new("gt_teacher_def *", {"size": ffi.sizeof("gt_teacher_def")})
    name = ffi.new("char[]", encode(teacher.name))
    callback = call.for_library(ffi.typeof(definition.ask), ask, failed=lib.GT_FAILED)
    # The library keeps pointers to both, so this closure keeps them alive until the call ends.
    call.stack.callback(lambda: (name, callback))
    definition.name, definition.scores, definition.ask = name, SCORES[teacher.scores], callback
    return definition
