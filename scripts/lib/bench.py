"""glasstree beside its peers. The two take turns on one core, and each pair gives a ratio."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from harness import GLASSTREE, Result, glasstree, print_table

PAIRS = 5


def measure(*words: object) -> tuple[Result, float, float]:
    """A whole command's result, its seconds, and its peak memory in MiB."""
    with tempfile.TemporaryDirectory() as folder:
        # A child of this process would inherit PyTorch's peak, so a small one starts the command.
        timer = ["/usr/bin/time", "--format=%M", f"--output={folder}/peak"]
        flags = ["--threads", "1", "--json", "--quiet", "-o", f"{folder}/run"]
        began = time.perf_counter()
        output = subprocess.check_output([*timer, GLASSTREE, *map(str, words), *flags])
        seconds = time.perf_counter() - began
        return json.loads(output), seconds, int(Path(folder, "peak").read_text()) / 1024


def compare(title: str, peer: str, ours: Callable[[], float], theirs: Callable[[], float]) -> None:
    pairs = [(ours(), theirs()) for _ in range(PAIRS)]
    ratios = [a / b for a, b in pairs]
    rates = [f"{median(side):,.0f}" for side in zip(*pairs, strict=True)]
    spread = f"{median(ratios):.0f} ({min(ratios):.0f} to {max(ratios):.0f})"
    print_table(title, ["glasstree", peer, "Ratio"], [[*rates, spread]])


def ppo() -> None:
    """Ours is the whole default command. The peer's is learn() alone, at the RL Zoo's settings."""
    peaks = []

    def ours() -> float:
        result, seconds, peak = measure("train", "Acrobot-v1", "--harden", "none")
        peaks.append(peak)
        return float(result["ppo_steps"]) / seconds

    env = VecNormalize(make_vec_env("Acrobot-v1", n_envs=16))
    agent = PPO("MlpPolicy", env, n_steps=256, gae_lambda=0.94, n_epochs=4, device="cpu")
    agent.learn(4096)

    def theirs() -> float:
        began = time.perf_counter()
        agent.learn(4 * 4096)
        return 4 * 4096 / (time.perf_counter() - began)

    compare("PPO steps a second on Acrobot-v1", "Stable-Baselines3", ours, theirs)
    print(f"\nglasstree's peak memory: {max(peaks):.0f} MiB")


BENCHMARKS: dict[str, Callable[[], None]] = {"ppo": ppo}


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {unknown.pop()}")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    print(f"Kernel {glasstree('doctor')['kernel']}, PyTorch {torch.__version__}")
    for name in options.names or BENCHMARKS:
        BENCHMARKS[name]()


if __name__ == "__main__":
    main()
