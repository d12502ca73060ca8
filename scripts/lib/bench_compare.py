"""A sweep against the same evaluations, each run by itself."""

import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import GLASSTREE
from timing import Row, child_cpu_seconds, compare, seconds_of

EPISODES = 1000
PENDULUM = """# env: Pendulum-v1
def policy(cos_angle, sin_angle, angular_velocity):
    if cos_angle > {}:
        return (min(max(-10 * sin_angle - 2 * angular_velocity, -2), 2),)
    elif angular_velocity > 0:
        return (2,)
    return (-2,)
"""
CARTPOLE = """# env: CartPole-v1
def policy(cart_position, cart_velocity, pole_angle, pole_angular_velocity):
    if {} * pole_angle + pole_angular_velocity > 0:
        return 1
    return 0
"""
# The task, the swept name and its values, the rules, and the number that each policy has in them.
SWEEPS: list[tuple[str, str, list[float], str, tuple[float, float]]] = [
    ("Pendulum-v1", "g", [7.5 + 0.5 * step for step in range(10)], PENDULUM, (0.7, 0.85)),
    ("CartPole-v1", "max_episode_steps", list(range(100, 1001, 100)), CARTPOLE, (3, 6)),
]


def _cpu_seconds_of(work: Callable[[], object]) -> float:
    before = child_cpu_seconds()
    work()
    return child_cpu_seconds() - before


def _run(*words: str, episodes: int = EPISODES) -> None:
    flags = ["--episodes", str(episodes), "--seed", "1000", "--json", "--quiet"]
    subprocess.run([GLASSTREE, *words, *flags], check=True, stdout=subprocess.DEVNULL)


def _rows(title: str, policies: list[str], name: str, values: list[float]) -> Iterator[Row]:
    def together() -> None:
        _run("compare", *policies, "--sweep", f"{name}={','.join(map(str, values))}")

    def one_by_one() -> None:
        for value in values:
            for policy in policies:
                _run("eval", policy, "--env-arg", f"{name}={value}")

    def at_once() -> None:
        """As many steps, without the cost of starting the program for each setting."""
        for policy in policies:
            middle = f"{name}={statistics.mean(values)}"
            _run("eval", policy, "--env-arg", middle, episodes=EPISODES * len(values))

    for clock, measure, baseline, work in (
        ("wall time", seconds_of, "An `eval` for each", one_by_one),
        ("CPU time", _cpu_seconds_of, "An `eval` for each", one_by_one),
        ("CPU time", _cpu_seconds_of, "10,000 episodes in one `eval`", at_once),
    ):
        ours, theirs = (partial(measure, side) for side in (together, work))
        yield compare(f"{title}, {clock}", baseline, ours, theirs, pairs=7)


def sweep() -> Iterator[Row]:
    """Ten settings of 1,000 episodes. The figures are seconds, so a lower ratio is better."""
    with tempfile.TemporaryDirectory() as folder:
        for env_id, name, values, rules, numbers in SWEEPS:
            paths = [f"{folder}/{index}.py" for index in range(len(numbers))]
            for path, number in zip(paths, numbers, strict=True):
                Path(path).write_text(rules.format(number))
            yield from _rows(f"{env_id}, one policy", paths[:1], name, values)
            yield from _rows(f"{env_id}, two policies", paths, name, values)
