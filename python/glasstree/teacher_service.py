"""The server's teacher: the operations "teacher" and "ask" of docs/bridge.md."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress

import gymnasium as gym
import numpy as np

from glasstree import spaces, tasks, teachers, user_modules
from glasstree.errors import InputError, RunError
from glasstree.messages import Message, field
from glasstree.teacher_interface import TaskInfo

# A part of the check asks the teacher no more than a full query does, so one timeout suits both.
QUESTIONS_PER_REPLY = 32
QUERY_ARRAYS = ("observations", "action_masks", "slots", "episode_steps")


def _flat_task(request: Message) -> TaskInfo:
    """Stands in for a task that this server cannot make, such as one in C or on another machine."""
    observations = gym.spaces.Box(-np.inf, np.inf, (field(request, "observations", int),))
    count = field(request, "actions", int)
    actions: spaces.Space = gym.spaces.Discrete(count, start=request.get("start", 0))
    if request.get("continuous"):
        actions = gym.spaces.Box(-np.inf, np.inf, (count,))
    return TaskInfo(observations, actions, bool(request.get("action_masks")), env=None)


class TeacherService:
    def __init__(self, name: str, vecnormalize: str, allowed: Collection[str]) -> None:
        self.name, self.vecnormalize, self.allowed = name, vecnormalize, allowed
        self.source: teachers.Source | None = None  # set if the Python API passed a teacher
        self.opening: Iterator[None] | None = None
        self.opened: teachers.OpenTeacher | None = None

    def _open_and_check(self, request: Message) -> Iterator[None]:
        task, env_id = _flat_task(request), field(request, "env", str)
        source = self.source
        if source is None:
            source = teachers.find(self.name, self.vecnormalize)
        with ExitStack() as stack:
            with suppress(InputError, RunError):
                env = tasks.make(env_id, self.allowed)
                stack.callback(env.close)
                if spaces.size(env.observation_space) == spaces.size(task.observation_space):
                    task = TaskInfo(env.observation_space, env.action_space, task.has_masks, env)
            opened = teachers.OpenTeacher(self.name, source, task)
            yield from opened.check(may_play=not request.get("remote"))
        self.opened = opened

    def open(self, request: Message) -> Message:
        """Does the next part of opening the teacher. The client repeats it until `ready` is 1."""
        if not self.name:
            raise InputError("this server was started without a teacher")
        self.opening = self.opening or self._open_and_check(request)
        # A client of the first release sends no "remote", and does not repeat its request.
        questions = QUESTIONS_PER_REPLY if "remote" in request else None
        list(itertools.islice(self.opening, questions))
        if not self.opened:
            return {"ready": 0}
        teacher = self.opened.teacher
        return {
            "ready": 1,
            "name": teacher.name,
            "sources": user_modules.loaded(),
            "scores": teacher.scores,
            "notes": teacher.note_lines(),
            "one_episode_at_a_time": int(teacher.plays_one_episode_at_a_time),
            "keeps_memory": int(teacher.is_known_to_keep_memory),
            "repeatable": int(teacher.is_repeatable),
            "training_episodes": len(teacher.training_returns),
            "training_returns": np.array(teacher.training_returns, "<f8").tobytes(),
        }

    def ask(self, request: Message) -> Message:
        if not self.opened:
            raise InputError('"ask" must follow "teacher"')
        arrays = dict.fromkeys(QUERY_ARRAYS[1:], b"") | request
        actions, scores = self.opened.ask(*(field(arrays, key, bytes) for key in QUERY_ARRAYS))
        return {
            "actions": actions.tobytes(),
            "scores": scores.tobytes(),
            "notes": self.opened.teacher.note_lines(),
        }
