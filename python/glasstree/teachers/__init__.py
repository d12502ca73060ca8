"""Teachers that run in Python: finding one, opening it for a task, and asking it."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glasstree import agents, spaces, tasks
from glasstree.errors import InputError, RunError
from glasstree.teacher_interface import Step, TaskInfo, Teacher
from glasstree.teachers import check, functions, networks

Source = agents.Network | networks.OnnxFile | Callable[..., Any]


def source_of(teacher: Any, vecnormalize: Any = None) -> Source:
    """Accepts an agent, a function, a class, a torch.nn.Module or an object with predict()."""
    if agent := agents.find_agent(teacher):
        return agents.network_of(agent, vecnormalize)
    if not callable(teacher) and not callable(getattr(teacher, "predict", None)):
        raise InputError(
            f"the teacher is {teacher!r}; give a name, a function, a class, a network or an agent"
        )
    function: Callable[..., Any] = teacher
    return function


def find(name: str, vecnormalize: str) -> Source:
    """Loads the teacher that `name` gives as sb3:ALGO:FILE, onnx:FILE or py:module:name."""
    if name.startswith("sb3:"):
        return agents.load_network(name, vecnormalize)
    if name.startswith("onnx:"):
        return networks.OnnxFile(name.removeprefix("onnx:"))
    module_name, _, path = name.removeprefix("py:").rpartition(":")
    if not module_name or not path:
        raise InputError(
            f'--teacher is "{name}", but must look like py:module:function or py:module:Class'
        )
    module = tasks.import_user_module(module_name)
    try:
        found = operator.attrgetter(path)(module)
    except AttributeError:
        found = None
    if not callable(found) and not hasattr(found, "predict"):
        raise InputError(f"{module.__file__} has no function {path}; check --teacher")
    return source_of(found)


class OpenTeacher:
    """A teacher on one task, which answers the library's queries of flat arrays."""

    def __init__(self, name: str, source: Source, task: TaskInfo) -> None:
        self.task = task
        self.inputs = spaces.size(task.observation_space)
        self.teacher: Teacher
        if isinstance(source, agents.Network):
            self.teacher = agents.Agent(source, task)
        elif isinstance(source, networks.OnnxFile):
            self.teacher = functions.Function(name, source.as_function(task), task)
        else:
            self.teacher = functions.Function(name, source, task)

    def check(self, *, may_play: bool) -> Iterator[None]:
        """Must run to its end before ask(). It yields after each question to the teacher."""
        teacher, task = self.teacher, self.task
        try:
            yield from check.run(teacher, task, may_play=may_play)
            return
        except RunError:
            if not isinstance(teacher, functions.Function) or not teacher.caller:
                raise
        # It may fail only because it is a copy, so the user's own object gets the last word.
        self.teacher = functions.Function(teacher.name, teacher.source, task, may_copy=False)
        yield from check.run(self.teacher, task, may_play=may_play)

    def ask(
        self, observations: bytes, masks: bytes, slots: bytes, episode_steps: bytes
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Takes the arrays of a gt_query, with no bytes for one that is NULL.

        Returns the actions, and the scores if the teacher has any.
        """
        teacher, space = self.teacher, self.task.observation_space
        rows = np.frombuffer(observations, "<f4").reshape(-1, self.inputs)
        count = len(rows)
        allowed: Any = np.frombuffer(masks, bool).reshape(count, -1) if masks else [None] * count
        if slots:
            slot_list = np.frombuffer(slots, "<i4").tolist()
            numbers = np.frombuffer(episode_steps, "<i4").tolist()
        else:
            slot_list, numbers = list(range(count)), [0] * count
            if teacher.keeps_memory:
                teacher.note(
                    "observations from no episode were each put to the teacher as the first of "
                    "one, so the result leaves out what its memory does"
                )
        restored = spaces.unflatten_rows(space, rows)
        actions, scores = teacher.act(list(map(Step, restored, allowed, slot_list, numbers)))
        return actions.astype("<f4"), np.array([] if teacher.scores == "none" else scores, "<f4")
