"""Compares a task with the one that an agent was trained on, apart from their observations."""

from typing import Any

import numpy as np

from glasstree import spaces, tasks
from glasstree.agents import observations, zoo
from glasstree.agents.files import Saved
from glasstree.errors import InputError
from glasstree.teacher_interface import TaskInfo

RECENT_EPISODES = 20
MADE_BY_GYMNASIUM = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker"}
# The Observer does what these did, or the agent acts the same without them.
SETTLED_WRAPPERS = {
    observations.TIME_FEATURE,
    "ActionNoiseWrapper",
    "DelayedRewardWrapper",
    "DoneOnSuccessWrapper",
    "FlattenObservation",
    "MaskVelocityWrapper",
    "Monitor",
    "RecordEpisodeStatistics",
    "TruncatedOnSuccessWrapper",
    "VecCheckNan",
    "VecMonitor",
    *MADE_BY_GYMNASIUM,
}


def check_actions(name: str, own: Any, task: TaskInfo) -> None:
    space: Any = task.action_space
    own_actions, actions = spaces.describe_actions(own), spaces.describe_actions(space)
    is_same = all(own_actions[key] == actions[key] for key in ("kind", "count"))
    if is_same and spaces.tuples(own) and spaces.tuples(space):
        own_tuples, tuples = np.array(spaces.tuples(own)), np.array(spaces.tuples(space))
        is_same = np.array_equal(own_tuples - own_tuples[0], tuples - tuples[0])
    if not is_same:
        raise InputError(
            f"{name} acts in {own}, but the task takes {space}; use the task that it was trained on"
        )
    if actions["kind"] == "continuous" and task.env is not None:
        own_bounds, bounds = (np.array([box.low, box.high]).ravel() for box in (own, space))
        if not np.allclose(own_bounds, bounds):
            raise InputError(
                f"{name} was trained with the action bounds {own.low} to {own.high}, but the "
                f"task's are {space.low} to {space.high}; use the task that it was trained on, or "
                "add a wrapper such as RescaleAction with --wrapper"
            )


def check_wrappers(name: str, settings: zoo.Settings, task: TaskInfo) -> list[str]:
    """Returns notes. The user's own wrappers may stand in for the Zoo's, under other names."""
    wrappers = [] if task.env is None else list(tasks.layers(task.env))[:-1]
    present = {type(wrapper).__name__ for wrapper in wrappers}
    missing = ", ".join(sorted(settings.wrappers.keys() - SETTLED_WRAPPERS - present))
    if not missing:
        return []
    cause = f"{name} was trained under {missing}, as {settings.folder}/config.yml says"
    if task.env is not None and present <= MADE_BY_GYMNASIUM:
        raise InputError(f"{cause}, and the task has no such wrapper; add it with --wrapper")
    return [f"{cause}; check that the task's wrappers do the same"]


def compare_specs(settings: zoo.Settings, task: TaskInfo) -> list[str]:
    """Returns notes on the task's id and arguments."""
    spec = None if task.env is None else task.env.unwrapped.spec
    if spec is None:
        return []
    notes = []
    # One name may extend the other, as in LunarLanderContinuous and CartPoleNoVel.
    shorter, longer = sorted(map(observations.task_name, (settings.env_id, spec.id)), key=len)
    if not longer.startswith(shorter):
        notes.append(f"the agent was trained on {settings.env_id}, and not on {spec.id}")
    differing = [
        f"{key}={value}"
        for key, value in settings.env_arguments.items()
        if key != "render_mode" and key not in spec.kwargs
    ]
    if differing:
        notes.append(f"the agent was trained with {', '.join(differing)}; pass that as --env-arg")
    return notes


def recent_returns(saved: Saved, task: TaskInfo) -> list[float]:
    """Returns none if the task's time limit differs from that of training."""
    episodes = list(saved.get("ep_info_buffer") or [])[-RECENT_EPISODES:]
    lengths = [int(episode["l"]) for episode in episodes]
    limit = observations.time_limit(task)
    if lengths and limit and (limit < max(lengths) or min(lengths) == max(lengths) < limit):
        return []
    return [float(episode["r"]) for episode in episodes]
