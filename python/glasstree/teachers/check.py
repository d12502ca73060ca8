"""Checks that a teacher acts inside glasstree as it does in a plain Gymnasium loop.

The teacher plays a few short episodes alone, on the task's own observations. The same steps are
then put to it again, with one thing changed each time:

    in another order               shows whether it keeps memory
    in turn with another episode   shows whether the memories of episodes stay apart
    with other random numbers      shows whether it acts at random
    rounded to float32             shows whether it needs more precision than the library carries

The functions are generators that yield after each question, so that a server can reply meanwhile.
"""

import copy
import itertools
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from glasstree import spaces
from glasstree.actions import ActionDecoder
from glasstree.errors import RunError
from glasstree.plain_loop import PlainLoop
from glasstree.teacher_interface import Answers, Step, TaskInfo, Teacher, are_alike
from glasstree.teachers.memory import RandomState

STEPS = 256
MAX_EPISODE_STEPS = 128
# Rounding counts if it changes this share of the actions. A continuous action has changed if it
# moves by this share of its standard deviation.
ROUNDING_SHARE = 0.01


class _Played(NamedTuple):
    step: Step
    random_state: RandomState  # just before the teacher was asked
    answer: Answers


def _ask(teacher: Teacher, step: Step) -> _Played:
    return _Played(step, RandomState(teacher.random_generators()), teacher.act([step]))


def _env_action(decoder: ActionDecoder, played: _Played) -> Any:
    """Converts the answer as the library would. Raises ValueError if it is no action."""
    (action,), scores = played.answer
    if not np.isfinite(action).all():
        raise ValueError(action)
    if not decoder.is_continuous:
        index = range(decoder.count).index(action[0] - decoder.start)
        if played.step.allowed is not None and scores is not None:
            index = int(np.where(played.step.allowed, scores[0], -np.inf).argmax())
        action = np.array([decoder.start + index])
    return decoder.decode(action)[0]


def _env_steps(env: gym.Env[Any, Any], task: TaskInfo, played: list[_Played]) -> Iterator[Step]:
    """Plays episodes with the last action in `played`.

    They end early if the task or the action is at fault, which the run itself then reports.
    """
    with suppress(Exception, SystemExit):
        loop = PlainLoop(env)
        for seed in itertools.count():
            episode = loop.episode(seed, lambda: _env_action(loop.decoder, played[-1]))
            for number, outcome in enumerate(itertools.islice(episode, MAX_EPISODE_STEPS)):
                if outcome.terminated or outcome.truncated:
                    break
                if not np.isfinite(outcome.observation).all():
                    return
                observation = spaces.unflatten(task.observation_space, outcome.observation)
                yield Step(observation, loop.allowed() if task.has_masks else None, 0, number)


def _sampled_steps(task: TaskInfo) -> Iterator[Step]:
    space = copy.deepcopy(task.observation_space)
    space.seed(0)
    for number in itertools.cycle(range(MAX_EPISODE_STEPS)):
        flat = spaces.flatten(space, space.sample())
        yield Step(spaces.unflatten(space, flat), None, 0, number)


def _replay(
    teacher: Teacher,
    played: Sequence[_Played],
    steps: Sequence[Step],
    *,
    others: Sequence[Step] = (),
    same_random_numbers: bool = True,
) -> Generator[None, None, list[Answers] | None]:
    """Asks `steps` in place of those of `played`, each before the step of `others` at its index.

    Returns None if the teacher raised.
    """
    answers = []
    for index, (original, step) in enumerate(zip(played, steps, strict=True)):
        if same_random_numbers:
            original.random_state.restore()
        try:
            answers.append(teacher.act([step]))
        except RunError:
            return None
        if others:
            # It comes second, so that it overwrites what the first has just put in a common buffer.
            with suppress(RunError):
                teacher.act([others[index]])
        yield
    return answers


def _are_same(played: Sequence[_Played], answers: Sequence[Answers] | None) -> bool:
    def numbers(answer: Answers) -> Any:
        return answer.actions if answer.scores is None else answer.scores

    return answers is not None and all(
        are_alike(numbers(original.answer), numbers(answer))
        for original, answer in zip(played, answers, strict=True)
    )


def _check_memory(teacher: Teacher, played: Sequence[_Played]) -> Iterator[None]:
    # A switch with hysteresis repeats its answer to a repeated question, so the order changes too.
    order = np.random.default_rng(0).permutation(len(played))
    shuffled = [played[index] for index in order]
    one_episode = [entry.step._replace(number=number) for number, entry in enumerate(shuffled)]
    if teacher.keeps_memory is None:
        answers = yield from _replay(teacher, shuffled, one_episode)
        teacher.keeps_memory = not _are_same(shuffled, answers)
    if not teacher.keeps_memory:
        return

    steps = [entry.step for entry in played]
    others = [step._replace(slot=1) for step in one_episode]
    answers = yield from _replay(teacher, played, steps, others=others)
    if not _are_same(played, answers):
        teacher.plays_one_episode_at_a_time = True
        teacher.note(
            "the teacher's actions depend on more than its episode's observations: on chance, on "
            "memory that cannot be copied, or on an environment of its own. It played one "
            "episode at a time, and any memory carried over to the next; keep memory in the "
            "instance of a class, and distill it with --memory"
        )


def _check_randomness(teacher: Teacher, played: Sequence[_Played]) -> Iterator[None]:
    played[-1].random_state.restore()  # so that it draws other numbers than at first
    steps = [entry.step for entry in played]
    answers = yield from _replay(teacher, played, steps, same_random_numbers=False)
    if not _are_same(played, answers):
        teacher.acts_at_random = True
        teacher.note(
            "the teacher acts at random, so no rules can agree with it on every step; let it "
            "return its probabilities, or its most probable action"
        )


def _check_precision(teacher: Teacher, task: TaskInfo, played: Sequence[_Played]) -> Iterator[None]:
    space = task.observation_space
    exact = np.array([spaces.flatten(space, entry.step.observation) for entry in played], float)
    with np.errstate(over="ignore"):
        rounded = exact.astype(np.float32)
    if (rounded == exact).all():
        return
    steps = [
        entry.step._replace(observation=spaces.unflatten(space, row))
        for entry, row in zip(played, rounded, strict=True)
    ]
    answers = yield from _replay(teacher, played, steps)
    if answers is None:
        return  # The run itself reports what the teacher raises.
    expected = np.concatenate([entry.answer.actions for entry in played])
    actions = np.concatenate([answer.actions for answer in answers])
    is_close = np.isclose(actions, expected, atol=ROUNDING_SHARE * expected.std(axis=0))
    share = 1 - is_close.all(axis=1).mean()
    if share >= ROUNDING_SHARE:
        teacher.note(
            f"observations reach the teacher as float32, which changes {share:.0%} of its actions "
            "from those in a plain Gymnasium loop, so it is not the teacher that you wrote; wrap "
            "the task so that it gives small numbers, such as differences"
        )


def run(teacher: Teacher, task: TaskInfo, *, may_play: bool) -> Iterator[None]:
    """Sets what the teacher does not know of itself, and gives it notes."""
    random_state = RandomState(teacher.random_generators())
    is_users_code = teacher.keeps_memory is None
    played: list[_Played] = []
    if task.env is not None and may_play:
        for step in itertools.islice(_env_steps(task.env, task, played), STEPS):
            played.append(_ask(teacher, step))
            yield
    has_played = len(played) == STEPS
    if not has_played:
        # Random observations may lie outside what the teacher was written for.
        with suppress(RunError):
            for step in itertools.islice(_sampled_steps(task), STEPS - len(played)):
                played.append(_ask(teacher, step))
                yield

    if played:
        yield from _check_memory(teacher, played)
    if played and not teacher.plays_one_episode_at_a_time:
        if is_users_code:
            yield from _check_randomness(teacher, played)
        if has_played:
            yield from _check_precision(teacher, task, played)
    steps = [entry.step for entry in played] if has_played else []
    teacher.finish_check(steps, [entry.answer for entry in played])
    random_state.restore()
