"""The returns of soft policies trained with PPO."""

from collections.abc import Iterator
from functools import partial
from statistics import mean

from harness import Result, print_table
from runs import evaluate, learn, parallel_map, reported_seeds

ENV_IDS = ("CartPole-v1", "Acrobot-v1", "MountainCar-v0", "LunarLander-v3")
EPISODES = 500
SEEDS = 10


def soft_run(env_id: str, policy: str, backend: str, seed: int) -> Result:
    flags = ["--policy", policy, "--backend", backend, "--harden", "none"]
    run = learn(f"ppo-{env_id}-{policy}-{backend}", seed, ["train", env_id, *flags])
    return {**run, "score": evaluate(run, EPISODES)}


def rows(seeds: int | None) -> Iterator[list[object]]:
    for env_id in ENV_IDS:
        variants = [(policy, "auto") for policy in ("cdt", "sdt", "mlp")]
        if env_id == "CartPole-v1":
            variants.insert(1, ("cdt", "gym"))
        for policy, backend in variants:
            count = seeds or SEEDS
            runs = parallel_map(partial(soft_run, env_id, policy, backend), reported_seeds(count))
            returns = [run["score"] for run in runs]
            yield [
                env_id,
                runs[0]["trained_on"],
                f"`{runs[0]['policy']}`",
                f"{mean(returns):.1f}",
                f"{min(returns):.1f}",
                count,
                f"{max(run['steps'] for run in runs) / 1e6:.2f}",
            ]


def ppo(seeds: int | None) -> None:
    header = [
        "Environment",
        "Backend",
        "Policy",
        "Mean return",
        "Worst seed",
        "Seeds",
        "Million steps",
    ]
    print_table("Soft policies trained with PPO", header, rows(seeds))
