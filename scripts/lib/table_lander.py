"""The native lander's error: the same policies and seeds, natively and in Gymnasium."""

import subprocess
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from harness import ROOT, print_table
from runs import CACHE, FIRST_EPISODE, FIRST_SEED, learn

EPISODES = 2000
CRASH_REWARD = -100
LANDER, CONTINUOUS, WIND = "LunarLander-v3", "LunarLanderContinuous-v3", "?enable_wind=True"
TOOL = ROOT / "build" / "check" / "tests" / "tool_episodes"


def play(env_id: str, backend: str, policy: str) -> tuple[NDArray[np.float64], float]:
    """Returns each episode's return in the order of the seeds, and the share of crashes."""
    words = [TOOL, env_id, backend, policy, FIRST_EPISODE, EPISODES]
    rows = np.loadtxt(subprocess.check_output(list(map(str, words)), text=True).splitlines())
    seeds, returns, _, last_rewards = rows.T
    return returns[seeds.argsort()], float(np.mean(last_rewards == CRASH_REWARD))


def trained(name: str, *words: object) -> str:
    command = ["train", *words, "--backend", "native"]
    return str(learn(f"fidelity-{name}", FIRST_SEED, command)["run"])


def policies() -> Iterator[tuple[str, str, str]]:
    yield LANDER, "Random actions", "random"
    early = trained("early", LANDER, "--harden", "none", "--steps", 100_000)
    yield LANDER, "A soft tree after 100,000 steps of PPO", early
    yield LANDER, "The heuristic", "heuristic"
    yield LANDER, "Searched rules", trained("searched", LANDER)
    yield LANDER + WIND, "The heuristic", "heuristic"
    yield CONTINUOUS, "The heuristic", "heuristic"
    yield CONTINUOUS, "Searched rules", trained("continuous", CONTINUOUS)
    windy = trained("windy", CONTINUOUS, "--env-arg", "enable_wind=True")
    yield CONTINUOUS + WIND, "Searched rules", windy


def rows() -> Iterator[list[object]]:
    CACHE.mkdir(parents=True, exist_ok=True)
    for env_id, title, policy in policies():
        real, real_crashes = play(env_id, "gym", policy)
        native, native_crashes = play(env_id, "native", policy)
        differences = native - real
        yield [
            env_id.replace(WIND, ", with wind"),
            title,
            f"{real.mean():.1f}",
            f"{differences.mean():+.1f} ± {differences.std() / EPISODES**0.5:.1f}",
            f"{real_crashes:.1%}",
            f"{native_crashes:.1%}",
        ]


def fidelity(_seeds: int | None) -> None:
    header = ["Environment", "Policy", "Return in Gymnasium", "Native, less that"]
    header += ["Crashes in Gymnasium", "Native crashes"]
    print_table("The native lander against Gymnasium", header, rows())
