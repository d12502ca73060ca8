"""Printed rules, scored as Python in plain Gymnasium, and scikit-learn's CART beside the SDT's."""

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
from runs import FIRST_EPISODE, learn, remember, score, side_by_side

EPISODES = 500
CART_STEPS = 100_000
LANDER = ["distill", "LunarLander-v3", "--teacher", "heuristic"]
# Each command with the return, the conditions and the agreement that it aims at.
COMMANDS = [
    (["train", "CartPole-v1"], 499.5, 2, 0),
    (["train", "MountainCar-v0"], -101, 6, 0),
    (["train", "Acrobot-v1"], -79, 6, 0),
    (LANDER, 220, 16, 0.88),
    ([*LANDER, "--goal", "return"], 265, 12, 0),
    (["train", "LunarLander-v3"], 250, 12, 0),
]
# Each task with the return and the conditions that it aims at, and the episodes that judge it.
OTHER_TASKS = {
    "Pendulum-v1": (-185, 12, EPISODES),
    "MountainCarContinuous-v0": (93, 4, EPISODES),
    "FrozenLake-v1": (0.68, 12, 1000),
    "LunarLanderContinuous-v3": (270, 8, EPISODES),
    "InvertedPendulum-v5": (950, 4, EPISODES),
    "Blackjack-v1": (-0.06, 8, 100_000),
}


WALKERS = ("Hopper-v5", "BipedalWalker-v3")


def play(task: str, policy: Callable[..., Any], episodes: int) -> Result:
    env, total = gym.make(task), 0.0
    for episode in range(episodes):
        observation, _ = env.reset(seed=FIRST_EPISODE + episode)
        over = False
        while not over:
            action = policy(*np.ravel(observation).tolist())
            observation, reward, terminated, truncated, _ = env.step(
                np.array(action, np.float32) if env.action_space.shape else action
            )
            total, over = total + float(reward), terminated or truncated
    return {"score": total / episodes}


def harden(words: list[str], episodes: int, seed: int) -> Result:
    run = learn("_".join(word.strip("-") for word in words), seed, words)
    policy = runpy.run_path(str(Path(run["run"], "rules.py")))["policy"]
    return run | remember(Path(run["run"], "plain.json"), lambda: play(words[1], policy, episodes))


def span(runs: list[Result], key: str) -> str:
    least, greatest = min(run[key] for run in runs), max(run[key] for run in runs)
    return f"{least}" if least == greatest else f"{least} to {greatest}"


def rule_rows(seeds: int, *, lander: bool) -> Iterator[list[object]]:
    commands = [row for row in COMMANDS if ("LunarLander-v3" in row[0]) == lander]
    with ProcessPoolExecutor() as pool:
        started = [
            pool.map(partial(harden, words, EPISODES), range(seeds)) for words, *_ in commands
        ]
        for (words, target, most, faithful), results in zip(commands, started, strict=True):
            runs = list(results)
            met = sum(
                run["score"] >= target and run["conditions"] <= most and run["accuracy"] >= faithful
                for run in runs
            )
            yield [
                f"`{' '.join(words)}`",
                ", ".join(f"{run['score']:.1f}" for run in runs),
                span(runs, "conditions"),
                span(runs, "parameters"),
                f"{100 * mean(run['accuracy'] for run in runs):.1f}%",
                f"{met} of {seeds}",
                f"{max(run['seconds'] for run in runs):.1f}",
            ]


def rules(seeds: int | None, *, lander: bool = False) -> None:
    header = [
        "Command",
        "Return of each seed",
        "Conditions",
        "Numbers",
        "Agreement",
        "On target",
        "Seconds",
    ]
    print_table("Rules with default settings", header, rule_rows(seeds or 5, lander=lander))


def other_task(task: str, seeds: int | None) -> None:
    target, most, episodes = OTHER_TASKS[task]
    with ProcessPoolExecutor() as pool:
        runs = list(pool.map(partial(harden, ["train", task], episodes), range(seeds or 5)))
    met = sum(run["score"] >= target and run["conditions"] <= most for run in runs)
    scores = ", ".join(f"{run['score']:.4g}" for run in runs)
    row: list[object] = [
        task,
        scores,
        span(runs, "conditions"),
        span(runs, "parameters"),
        f"{met} of {len(runs)}",
    ]
    print_table(
        "Rules with default settings",
        ["Task", "Return of each seed", "Conditions", "Numbers", "On target"],
        [row],
    )


def beside_network(task: str, policy: str, seed: int) -> Result:
    """A run with default settings, scored in Gymnasium."""
    run = learn(f"train_{task}_{policy}", seed, ["train", task, "--policy", policy])
    return run | {"score": score(run, EPISODES // 5, run["mode"])}


def walkers(seeds: int | None) -> None:
    def row(job: tuple[str, int]) -> list[object]:
        rules, network = (beside_network(job[0], kind, job[1]) for kind in ("cdt", "mlp"))
        sizes = f"{rules['conditions']}, {rules['parameters']}"
        returns = rules["score"], rules["return_before"], network["score"]
        return [*job, sizes, *(f"{own:.0f}" for own in returns)]

    jobs = [(task, seed) for task in WALKERS for seed in range(seeds or 1)]
    header = ["Task", "Seed", "Conditions, numbers", "Rules", "Their soft tree", "`mlp:64x64`"]
    print_table("Returns with the general defaults", header, side_by_side(row, jobs))


def fit_cart(run: Result) -> Result:
    """A CART with as many conditions as the run's rules, from the same teacher."""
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

    return play(run["env"], policy, EPISODES // 5)


def against_cart(words: list[str], seed: int) -> Result:
    short = ["--search-steps", "500000"] if "LunarLander-v3" in words else []
    run = harden([*words, "--policy", "sdt", *short], EPISODES // 5, seed)
    return run | {"cart": remember(Path(run["run"], "cart.json"), lambda: fit_cart(run))["score"]}


def cart_rows(seeds: int) -> Iterator[list[object]]:
    with ProcessPoolExecutor() as pool:
        started = [pool.map(partial(against_cart, words), range(seeds)) for words, *_ in COMMANDS]
        for (words, *_), results in zip(COMMANDS, started, strict=True):
            runs = list(results)
            returns = [", ".join(f"{run[key]:.1f}" for run in runs) for key in ("score", "cart")]
            yield [f"`{' '.join(words)}`", span(runs, "conditions"), *returns]


def cart(seeds: int | None) -> None:
    header = ["Command, with `--policy sdt`", "Conditions", "SDT's rules", "CART"]
    print_table("Returns of trees on raw observations", header, cart_rows(seeds or 1))
