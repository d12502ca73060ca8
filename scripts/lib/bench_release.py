"""Today's build against the first release, which scripts/bench builds from git."""

import itertools
from collections.abc import Callable, Iterator

from harness import GLASSTREE, ROOT
from timing import Row, compare, measure, on_cores

RELEASED = str(ROOT / "build" / "released" / "build" / "glasstree")
LANDER = "LunarLander-v3"
# Seeds that no default was tuned on.
FIRST_SEED = 1000

NETWORK_PPO = (
    "train Pendulum-v1 --policy mlp:64x64 --critic 64x64 --activation relu --harden none "
    "--steps 307200 --restarts 1 --envs 4 --rollout 1024 --minibatch 256 --epochs 2 "
    "--learning-rate 0.001 --critic-rate 0.001 --anneal off --gamma 0.9 --entropy 0 "
    "--exploration 2 --max-grad-norm 0 --reward-scale 1 --normalize off --validation-episodes 0 "
    "--round-steps 307200 --episodes 1 --threads 1"
)


def _runs_per_minute(program: str, command: str) -> Callable[[], float]:
    seeds = itertools.count(FIRST_SEED)
    return lambda: 60 / measure(*command.split(), "--seed", next(seeds), program=program)[1]


def _row(title: str, command: str, pairs: int) -> Row:
    ours, theirs = (_runs_per_minute(program, command) for program in (GLASSTREE, RELEASED))
    return compare(title, "The release", ours, theirs, pairs)


def classic() -> Iterator[Row]:
    with on_cores(2):
        for env_id in ("CartPole-v1", "MountainCar-v0", "Acrobot-v1", "Pendulum-v1"):
            yield _row(f"`train {env_id}`", f"train {env_id}", pairs=3)
    command = "train Acrobot-v1 --harden none"
    yield _row(f"`{command}`, on one core", command, pairs=5)
    yield _row("PPO of a 64x64 network on Pendulum-v1, on one core", NETWORK_PPO, pairs=3)


def landers() -> Iterator[Row]:
    """The release takes minutes for each, so each is timed once."""
    distill = f"distill {LANDER} --teacher heuristic"
    commands = [f"train {LANDER}", "train LunarLanderContinuous-v3", distill]
    with on_cores(2):
        for command in [*commands, f"{distill} --goal return"]:
            yield _row(f"`{command}`", command, pairs=1)


RELEASE_BENCHMARKS = (classic, landers)
