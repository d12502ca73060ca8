"""Soft policies by PPO."""

from collections.abc import Iterator
from functools import partial
from statistics import mean

from harness import Result, print_table
from runs import learn, score, side_by_side

TARGETS = {"CartPole-v1": 495, "Acrobot-v1": -90, "MountainCar-v0": -110, "LunarLander-v3": 230}


def soft_run(task: str, family: str, backend: str, seed: int) -> Result:
    flags = ["--policy", family, "--backend", backend, "--harden", "none"]
    run = learn(f"ppo-{task}-{family}-{backend}", seed, ["train", task, *flags])
    return {**run, "score": score(run, 500)}


def rows(seeds: int | None) -> Iterator[list[object]]:
    for task, target in TARGETS.items():
        variants = [(family, "auto") for family in ("cdt", "sdt", "mlp")]
        if task == "CartPole-v1":
            variants.insert(1, ("cdt", "gym"))
        for family, backend in variants:
            count = seeds or (10 if task != "LunarLander-v3" else 5 if family == "cdt" else 2)
            runs = side_by_side(partial(soft_run, task, family, backend), range(count))
            scores = [run["score"] for run in runs]
            yield [
                f"{task}, {runs[0]['backend']}",
                f"`{runs[0]['policy']}`",
                f"{mean(scores):.1f}",
                f"{min(scores):.1f}",
                f"{sum(value >= target for value in scores)} of {count} reach {target}",
                f"{max(run['steps'] for run in runs) / 1e6:.2f}",
                f"{mean(run['seconds'] for run in runs):.1f}",
            ]


def ppo(seeds: int | None) -> None:
    header = ["Trained on", "Policy", "Return", "Worst seed", "Seeds", "Million steps", "Seconds"]
    print_table("Soft policies by PPO", header, rows(seeds))
