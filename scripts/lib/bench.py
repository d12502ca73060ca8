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

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import torch_cdt
import torch_rdt
from harness import GLASSTREE, ROOT, Result, glasstree, print_table

PAIRS = 5
CORES = os.sched_getaffinity(0)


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


def imitation() -> None:
    tool = ROOT / "build" / "bench" / "tests" / "tool_imitation_speed"

    def ours() -> float:
        return float(subprocess.check_output([tool, "cdt:3+3", "8", "4", "1280", "10000"]))

    title = "Imitation samples a second, cdt:3+3 at batch 1280 with Adam"
    compare(title, "PyTorch", ours, lambda: torch_cdt.samples_a_second(1280, 500))


def scale() -> None:
    """A table as wide as LunarLander's, with the epochs alone setting the updates."""
    with tempfile.TemporaryDirectory() as folder:
        steps = np.random.default_rng(0).normal(size=(250, 8))
        episode = "".join(
            f"#,{','.join(f'{x:.6f}' for x in step)},{step[:4].argmax()}\n" for step in steps
        )

        def row(count: int) -> list[object]:
            with Path(folder, "demos.csv").open("w") as file:
                file.write("episode,a,b,c,d,e,f,g,h,action\n")
                file.writelines(episode.replace("#", str(number)) for number in range(count // 250))
            flags = ["--policy", "cdt:3+3", "--harden", "none", "--min-updates", 0, "--restarts", 1]
            _, seconds, peak = measure("distill", "--demos", file.name, *flags)
            return [f"{count:,}", f"{seconds:.1f}", f"{peak:.0f}"]

        print_table("distill --demos", ["Steps", "Seconds", "MiB"], map(row, (10**6, 10**7)))


def recurrent() -> None:
    """On the eICU table, or on the simulated cohort where that is absent."""
    tool = ROOT / "build" / "bench" / "tests" / "tool_epoch_speed"
    table = ROOT.parent / "shared" / "data" / "eicu_demo_vasopressor.csv"
    with tempfile.TemporaryDirectory() as folder:
        if not table.exists():
            table = Path(folder, "cohort.csv")
            glasstree("synth", "-o", table)

        def ours() -> float:
            return float(subprocess.check_output([tool, table, "1000", torch_rdt.OPTIONS]))

        title = f"Visits a second in an epoch of rdt:{torch_rdt.DEPTH} on {table.name}"
        compare(title, "PyTorch", ours, lambda: torch_rdt.visits_a_second(table, 10))


def visits() -> None:
    """The whole default fit, on the simulated cohort."""
    with tempfile.TemporaryDirectory() as folder:

        def row(count: int) -> list[object]:
            table = Path(folder, f"{count}.csv")
            glasstree("synth", "--patients", count // 10, "--visits", 10, "-o", table)
            _, seconds, peak = measure("fit", table)
            return [f"{count:,}", f"{seconds:.1f}", f"{peak:.0f}"]

        print_table("fit", ["Visits", "Seconds", "MiB"], map(row, (10**5, 10**6)))


def study() -> None:
    """The one benchmark on two cores."""
    pinned = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(CORES)[:2])

    def seconds(threads: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--harden", "none", "--seeds", "0-99", "--threads", threads, "-o", folder]
            began = time.perf_counter()
            glasstree("study", "train", "CartPole-v1", *flags)
            return time.perf_counter() - began

    one, two = seconds(1), seconds(2)
    row = [f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"]
    print_table("Seconds for 100 seeds of CartPole-v1", ["One core", "Two", "Ratio"], [row])
    os.sched_setaffinity(0, pinned)


BENCHMARKS = {own.__name__: own for own in (ppo, imitation, scale, recurrent, visits, study)}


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
