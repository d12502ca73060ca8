"""The scores in docs/results.md. Every return is measured in the real Gymnasium."""

import argparse
import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

from harness import ROOT, Result, glasstree, print_table

EPISODES = 500
FIRST_EPISODE = 1_000_000
TARGETS = {"CartPole-v1": 495, "Acrobot-v1": -90, "MountainCar-v0": -110, "LunarLander-v3": 230}


def run_one(words: Sequence[str], seed: int) -> Result:
    """Runs a command on one core, or finishes it, and adds its return as "score"."""
    name = "_".join(word.strip("-") for word in words).replace("/", "-")
    folder = ROOT / "runs" / "reproduce" / name / str(seed)
    one_core = ["--threads", 1, "--workers", 1]
    result = glasstree(*words, "--seed", seed, *one_core, "-o", folder, "--resume")
    kept = folder / "score.json"
    if not kept.exists():
        episodes = ["--episodes", EPISODES, "--seed", FIRST_EPISODE]
        kept.write_text(
            json.dumps(glasstree("eval", folder, "--backend", "gym", *episodes, *one_core))
        )
    return {**result, "score": json.loads(kept.read_text())["return_mean"]}


def run_seeds(words: Sequence[str], seeds: int) -> list[Result]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(lambda seed: run_one(words, seed), range(seeds)))


def ppo_rows(seeds: int | None) -> Iterator[list[object]]:
    for task, target in TARGETS.items():
        variants = [["--policy", family] for family in ("cdt", "sdt", "mlp")]
        if task == "CartPole-v1":
            variants.insert(1, ["--backend", "gym"])
        for flags in variants:
            count = seeds or (5 if task == "LunarLander-v3" else 10)
            runs = run_seeds(["train", task, *flags, "--harden", "none"], count)
            scores = [run["score"] for run in runs]
            yield [
                f"{task}, {runs[0]['backend']}",
                f"`{runs[0]['policy']}`",
                f"{mean(scores):.1f}",
                f"{min(scores):.1f}",
                f"{sum(score >= target for score in scores)} of {count} reach {target}",
                f"{max(run['steps'] for run in runs) / 1e6:.2f}",
                f"{mean(run['seconds'] for run in runs):.1f}",
            ]


def ppo(seeds: int | None) -> None:
    header = ["Trained on", "Policy", "Return", "Worst seed", "Seeds", "Million steps", "Seconds"]
    print_table("Soft policies by PPO", header, ppo_rows(seeds))


TABLES: dict[str, Callable[[int | None], None]] = {"ppo": ppo}


def main() -> None:
    parser = argparse.ArgumentParser("scripts/reproduce", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--seeds", type=int, help="in place of each table's own number")
    options = parser.parse_args()
    if unknown := set(options.names) - set(TABLES):
        parser.error(f"no table is named {unknown.pop()}")
    for name in options.names or TABLES:
        TABLES[name](options.seeds)


if __name__ == "__main__":
    main()
