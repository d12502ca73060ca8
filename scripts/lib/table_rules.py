"""The returns of printed rules, run as Python in plain Gymnasium, and a comparison with CART."""

import runpy
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import gymnasium as gym
import numpy as np
from sklearn.tree import DecisionTreeClassifier

from harness import Result, glasstree, print_table
from runs import FIRST_EPISODE, cached, evaluate, learn, parallel_map

EPISODES = 500
CART_STEPS = 100_000
LANDER = ["distill", "LunarLander-v3", "--teacher", "heuristic"]
COMMANDS = [
    ["train", "CartPole-v1"],
    ["train", "MountainCar-v0"],
    ["train", "Acrobot-v1"],
    LANDER,
    [*LANDER, "--goal", "return"],
    ["train", "LunarLander-v3"],
]
# The number of evaluation episodes for each. Noisy returns need more.
OTHER_ENVS = {
    "Pendulum-v1": EPISODES,
    "MountainCarContinuous-v0": EPISODES,
    "FrozenLake-v1": 1000,
    "LunarLanderContinuous-v3": EPISODES,
    "InvertedPendulum-v5": EPISODES,
    "Blackjack-v1": 100_000,
}
WALKERS = ("Hopper-v5", "BipedalWalker-v3")


def run_episodes(env_id: str, policy: Callable[..., Any], episodes: int) -> Result:
    env, total = gym.make(env_id), 0.0
    for episode in range(episodes):
        observation, _ = env.reset(seed=FIRST_EPISODE + episode)
        done = False
        while not done:
            action = policy(*np.ravel(observation).tolist())
            observation, reward, terminated, truncated, _ = env.step(
                np.array(action, np.float32) if env.action_space.shape else action
            )
            total, done = total + float(reward), terminated or truncated
    return {"score": total / episodes}


def harden(words: list[str], episodes: int, seed: int) -> Result:
    run = learn("_".join(word.strip("-") for word in words), seed, words)
    policy = runpy.run_path(str(Path(run["run"], "rules.py")))["policy"]
    return run | cached(
        Path(run["run"], "plain.json"), lambda: run_episodes(words[1], policy, episodes)
    )


def span(runs: list[Result], key: str) -> str:
    lowest, highest = min(run[key] for run in runs), max(run[key] for run in runs)
    return f"{lowest}" if lowest == highest else f"{lowest} to {highest}"


def rule_rows(seeds: int, *, lander: bool) -> Iterator[list[object]]:
    commands = [words for words in COMMANDS if ("LunarLander-v3" in words) == lander]
    with ProcessPoolExecutor() as pool:
        started = [pool.map(partial(harden, words, EPISODES), range(seeds)) for words in commands]
        for words, results in zip(commands, started, strict=True):
            runs = list(results)
            yield [
                f"`{' '.join(words)}`",
                ", ".join(f"{run['score']:.1f}" for run in runs),
                span(runs, "conditions"),
                span(runs, "parameters"),
                f"{100 * mean(run['accuracy'] for run in runs):.1f}%",
                f"{max(run['seconds'] for run in runs):.1f} s",
            ]


def rules(seeds: int | None, *, lander: bool = False) -> None:
    header = ["Command", "Return of each seed", "Conditions", "Numbers", "Agreement", "Time"]
    title = "Rules with default settings. The time is that of the slowest seed, on one core"
    print_table(title, header, rule_rows(seeds or 5, lander=lander))


def other_env(env_id: str, seeds: int | None) -> None:
    train = partial(harden, ["train", env_id], OTHER_ENVS[env_id])
    with ProcessPoolExecutor() as pool:
        runs = list(pool.map(train, range(seeds or 5)))
    returns = ", ".join(f"{run['score']:.4g}" for run in runs)
    row = [env_id, returns, span(runs, "conditions"), span(runs, "parameters")]
    header = ["Environment", "Return of each seed", "Conditions", "Numbers"]
    print_table("Rules with default settings", header, [row])


def default_run(env_id: str, policy: str, seed: int) -> Result:
    """Trains with default settings, and evaluates the result in Gymnasium."""
    run = learn(f"train_{env_id}_{policy}", seed, ["train", env_id, "--policy", policy])
    return run | {"score": evaluate(run, EPISODES // 5, run["mode"])}


def walkers(seeds: int | None) -> None:
    def row(job: tuple[str, int]) -> list[object]:
        env_id, seed = job
        tree = default_run(env_id, "cdt", seed)
        network = default_run(env_id, "mlp", seed)
        returns = tree["score"], tree["return_before"], network["score"]
        name = f"{env_id}, seed {seed}" if seed else env_id
        return [
            name,
            tree["conditions"],
            tree["parameters"],
            *(f"{value:.0f}" for value in returns),
        ]

    jobs = [(env_id, seed) for env_id in WALKERS for seed in range(seeds or 1)]
    header = ["Environment", "Conditions", "Numbers"]
    header += ["Return of the rules", "Of the soft tree", "Of `mlp:64x64`"]
    print_table("Returns without tuned defaults", header, parallel_map(row, jobs))


def fit_cart(run: Result) -> Result:
    """Fits and evaluates a CART with the same teacher and as many conditions as the run's rules."""
    teacher = run.get("teacher") or Path(run["run"], "soft.json")
    path = Path(run["run"], "cart.csv")
    episodes = CART_STEPS * run["held_out_episodes"] // run["held_out_steps"]
    flags = ["--teacher", teacher, "--episodes", episodes, "--workers", 1, "-o", path, "--force"]
    glasstree("record", run["env"], *flags)
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    path.unlink()
    model = DecisionTreeClassifier(max_leaf_nodes=max(2, run["conditions"] + 1), random_state=0)
    tree = model.fit(table[:, 2:-1], table[:, -1]).tree_
    nodes = list(
        zip(tree.feature, tree.threshold, tree.children_left, tree.children_right, strict=True)
    )
    actions = [int(model.classes_[value.argmax()]) for value in tree.value]

    def policy(*observation: float) -> int:
        node = 0
        while nodes[node][2] >= 0:
            feature, threshold, left, right = nodes[node]
            node = left if observation[feature] <= threshold else right
        return actions[node]

    return run_episodes(run["env"], policy, EPISODES // 5)


def against_cart(words: list[str], seed: int) -> Result:
    short = ["--search-steps", "500000"] if "LunarLander-v3" in words else []
    run = harden([*words, "--policy", "sdt", *short], EPISODES // 5, seed)
    return run | {"cart": cached(Path(run["run"], "cart.json"), lambda: fit_cart(run))["score"]}


def cart_rows(seeds: int) -> Iterator[list[object]]:
    with ProcessPoolExecutor() as pool:
        started = [pool.map(partial(against_cart, words), range(seeds)) for words in COMMANDS]
        for words, results in zip(COMMANDS, started, strict=True):
            runs = list(results)
            returns = [", ".join(f"{run[key]:.1f}" for run in runs) for key in ("score", "cart")]
            yield [f"`{' '.join(words)}`", span(runs, "conditions"), *returns]


def cart(seeds: int | None) -> None:
    header = [
        "Command, with `--policy sdt`",
        "Conditions",
        "Return of the SDT's rules",
        "Return of CART",
    ]
    print_table("Trees without learnt features", header, cart_rows(seeds or 1))
