"""Turns a task's observations into what an agent saw in training, or says why that cannot be."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from glasstree import spaces
from glasstree.agents import zoo
from glasstree.errors import InputError
from glasstree.spaces import Space
from glasstree.teacher_interface import Step, TaskInfo

Convert = Callable[[Any], Any]

TIME_FEATURE = "TimeFeatureWrapper"
DEFAULT_TIME_LIMIT = 1000  # of that wrapper
# The inputs that the Zoo's tasks such as CartPoleNoVel-v1 set to zero.
VELOCITIES = {
    "CartPole": [1, 3],
    "LunarLander": [2, 3, 5],
    "LunarLanderContinuous": [2, 3, 5],
    "MountainCar": [1],
    "MountainCarContinuous": [1],
    "Pendulum": [2],
}


def task_name(env_id: str) -> str:
    """Leaves out the module, the namespace and the version."""
    return re.sub(r"^.*[:/]|-v\d+$", "", env_id)


def time_limit(task: TaskInfo) -> int | None:
    if task.env is None:
        return None
    try:
        return int(task.env.get_wrapper_attr("_max_episode_steps"))
    except (AttributeError, TypeError):
        return None


def _is_picture(space: Space) -> bool:
    return isinstance(space, gym.spaces.Box) and space.dtype == np.uint8 and len(space.shape) == 3


def _has_channels_last(space: Any) -> bool:
    """Stable-Baselines3 takes the smallest axis of a picture for its channels."""
    return _is_picture(space) and np.argmin(space.shape) != 0


def _stack_axis(space: Space) -> int:
    """The axis of a batch along which VecFrameStack joins frames."""
    return 1 if _is_picture(space) and not _has_channels_last(space) else -1


def _one_frame(space: Any, frames: int) -> Any:
    if isinstance(space, gym.spaces.Dict):
        return gym.spaces.Dict([(key, _one_frame(part, frames)) for key, part in space.items()])
    if frames == 1 or not isinstance(space, gym.spaces.Box):
        return space
    axis = 0 if _stack_axis(space) == 1 else -1
    shape = list(space.shape)
    shape[axis] //= frames
    return gym.spaces.Box(0, 255, shape, space.dtype)


def _with_time_feature(space: Any) -> Any:
    if isinstance(space, gym.spaces.Dict) and "observation" in space.spaces:
        longer = _with_time_feature(space["observation"])
        return gym.spaces.Dict(list((dict(space.items()) | {"observation": longer}).items()))
    return gym.spaces.Box(-np.inf, np.inf, (spaces.size(space) + 1,), np.float64)


def _append(observation: Any, value: float) -> Any:
    if isinstance(observation, dict):
        return observation | {"observation": np.append(observation["observation"], value)}
    return np.append(observation, value)


def _describe(space: Any) -> str:
    if isinstance(space, gym.spaces.Dict):
        return f"a Dict of {', '.join(map(str, space.keys()))}"
    return f"a Box of the shape {space.shape}" if isinstance(space, gym.spaces.Box) else str(space)


def _match_arrays(own: Any, task: Any) -> Convert | None:
    """Returns None if the spaces differ in a way that has more than one reading."""
    if isinstance(own, gym.spaces.Discrete | gym.spaces.MultiDiscrete) and type(task) is type(own):
        count = "n" if isinstance(own, gym.spaces.Discrete) else "nvec"
        if not np.array_equal(getattr(own, count), getattr(task, count)):
            return None
        shift = own.start - task.start
        return lambda value: value + shift
    if _has_channels_last(task) and own.shape == (task.shape[2], *task.shape[:2]):
        return lambda picture: picture.transpose(2, 0, 1)
    if own.shape == task.shape:
        return lambda value: value
    is_flat = isinstance(own, gym.spaces.Box) and len(own.shape) == 1
    if is_flat and own.shape[0] == gym.spaces.flatdim(task):
        return lambda value: gym.spaces.flatten(task, value)  # as FlattenObservation does
    own_axes, task_axes = ([size for size in s.shape or () if size > 1] for s in (own, task))
    has_one_order = own_axes == task_axes or len(own_axes) <= 1 or len(task_axes) <= 1
    if has_one_order and spaces.size(own) == spaces.size(task):
        return lambda value: spaces.unflatten(own, spaces.flatten(task, value))
    return None


def _match(own: Any, task: Any, name: str, *, is_guess: bool, key: str = "") -> Convert:
    """Returns the conversion of one observation from the space `task` to the space `own`."""
    if isinstance(own, gym.spaces.Dict) and isinstance(task, gym.spaces.Dict):
        if missing := [str(key) for key in own.spaces if key not in task.spaces]:
            raise InputError(
                f"{name} observes {', '.join(missing)}, but the task's observation is "
                f"{_describe(task)}; use the task and the wrappers that it was trained on"
            )
        parts = {
            key: _match(part, task[key], name, is_guess=False, key=key) for key, part in own.items()
        }
        return lambda value: {key: convert(value[key]) for key, convert in parts.items()}
    convert = None
    if not isinstance(own, gym.spaces.Dict):
        convert = _match_arrays(own, task)
    elif spaces.size(own) == spaces.size(task) and (is_guess or len(own.spaces) == 1):
        return lambda value: spaces.unflatten(own, spaces.flatten(task, value))
    if convert is None:
        where = f' under the key "{key}"' if key else ""
        raise InputError(
            f"{name} observes {_describe(own)}{where}, but the task gives {_describe(task)}"
            f"{_likely_cause(own, task)}; use the task that it was trained on, and add its "
            "wrappers with --wrapper"
        )
    return convert


def _likely_cause(own: Space, task: Space) -> str:
    if len(own.shape or ()) != len(task.shape or ()):
        return ""
    frames, rest = divmod(spaces.size(own), spaces.size(task))
    if frames > 1 and rest == 0:
        return f", so it may have been trained on a stack of {frames} frames"
    if spaces.size(own) == spaces.size(task) + 1:
        return f", so it may have been trained under a {TIME_FEATURE}"
    return ""


def _map(function: Callable[..., Any], *values: Any) -> Any:
    """Applies a function to arrays, or key by key to dicts of arrays."""
    if hasattr(values[0], "keys"):
        return {key: function(*(value[key] for value in values)) for key in values[0].keys()}  # noqa: SIM118
    return function(*values)


class Observer:
    """Does what the wrappers of the agent's training did, unless the task has them already."""

    def __init__(
        self, name: str, own: Space, task: TaskInfo, settings: zoo.Settings, statistics: Any
    ) -> None:
        self.own, self.statistics = own, statistics
        space = task.observation_space
        is_wrapped_already = spaces.size(own) == spaces.size(space)
        self.frames = 1 if is_wrapped_already else settings.frame_stack
        frame = _one_frame(own, self.frames)

        self.time_limit = 0.0
        if TIME_FEATURE in settings.wrappers and spaces.size(frame) != spaces.size(space):
            arguments = settings.wrappers[TIME_FEATURE]
            limit = time_limit(task) or arguments.get("max_steps", DEFAULT_TIME_LIMIT)
            is_constant = str(arguments.get("test_mode")).lower() == "true"
            self.time_limit = np.inf if is_constant else float(limit)
            space = _with_time_feature(space)

        trained_on = task_name(settings.env_id)
        self.hidden: list[int] = []
        if trained_on.endswith("NoVel") or "MaskVelocityWrapper" in settings.wrappers:
            self.hidden = VELOCITIES.get(trained_on.removesuffix("NoVel"), [])

        self.convert = _match(frame, space, name, is_guess=task.env is None)
        self.normalizes_frames = self._check_statistics(name, frame)
        self.stacks: dict[int, list[Any]] = {}  # the last frames, by slot

    @property
    def keeps_memory(self) -> bool:
        return self.frames > 1 or 0 < self.time_limit < np.inf

    def _check_statistics(self, name: str, frame: Any) -> bool:
        """Returns whether the statistics are those of one frame, and not of the whole stack."""
        if not (self.statistics and self.statistics.norm_obs):
            return False
        moments = self.statistics.obs_rms
        for space in (frame, self.own):
            if isinstance(moments, dict) and isinstance(space, gym.spaces.Dict):
                shapes = {key: part.shape for key, part in space.items()}
                if all(shapes.get(key) == part.mean.shape for key, part in moments.items()):
                    return space is frame
            elif not isinstance(moments, dict) and moments.mean.shape == space.shape:
                return space is frame
        raise InputError(
            f"the VecNormalize statistics of {name} do not fit its observation, which is "
            f"{_describe(self.own)}; check --vecnormalize"
        )

    def _frame(self, step: Step) -> Any:
        observation = step.observation
        if self.hidden:
            observation = observation.copy()
            observation[self.hidden] = 0
        if self.time_limit:
            observation = _append(observation, 1 - step.number / self.time_limit)
        return self.convert(observation)

    def raw_frames(self, steps: Sequence[Step]) -> Any:
        """Returns a batch that is neither normalised nor stacked."""
        return _map(lambda *parts: np.array(parts), *map(self._frame, steps))

    def _stack(self, step: Step, frame: Any) -> Any:
        """`frame` and the result are batches of one. An episode starts with frames of zeros."""
        if step.number == 0:
            self.stacks[step.slot] = [_map(np.zeros_like, frame)] * self.frames
        stack = self.stacks[step.slot] = [*self.stacks[step.slot][1:], frame]
        return _map(lambda own, *parts: np.concatenate(parts, _stack_axis(own)), self.own, *stack)

    def observe(self, steps: Sequence[Step]) -> Any:
        batch = self.raw_frames(steps)
        if self.normalizes_frames:
            batch = self.statistics.normalize_obs(batch)
        if self.frames > 1:
            stacks = [
                self._stack(step, _map(lambda part, row=row: part[row : row + 1], batch))
                for row, step in enumerate(steps)
            ]
            batch = _map(lambda *parts: np.concatenate(parts), *stacks)
        if self.statistics and not self.normalizes_frames:
            batch = self.statistics.normalize_obs(batch)
        return batch
