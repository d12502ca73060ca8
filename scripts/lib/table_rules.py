"""The returns of printed rules, run as Python in plain Gymnasium, and a comparison with CART."""

import json
import runpy
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from sklearn.tree import DecisionTreeClassifier

from harness import Result, glasstree, print_table
from runs import CACHE, FIRST_EPISODE, cached, learn, reported_seeds, study

EPISODES = 500
CART_STEPS = 100_000
LANDER = ["distill", "LunarLander-v3", "--teacher", "heuristic"]
COMMANDS = [
    ["train", "CartPole-v1"],
    ["train", "MountainCar-v0"],
    ["train", "Acrobot-v1"],
    ["train", "Pendulum-v1"],
    ["train", "LunarLander-v3"],
    ["train", "LunarLanderContinuous-v3"],
    LANDER,
    [*LANDER, "--goal", "return"],
]
# The number of evaluation episodes for each. Noisy returns need more.
OTHER_ENVS = {
    "MountainCarContinuous-v0": EPISODES,
    "FrozenLake-v1": 1000,
    "FrozenLake8x8-v1": 1000,
    "CliffWalking-v1": 1,
    "Taxi-v4": 1000,
    "InvertedPendulum-v5": EPISODES,
    "Blackjack-v1": 100_000,
}
CONTINUOUS = ("Pendulum-v1", "LunarLanderContinuous-v3")
WALKERS = ("Swimmer-v5", "Hopper-v5", "BipedalWalker-v3")


def run_episodes(
    env_id: str, policy: Callable[..., Any], episodes: int, start: object = None
) -> Result:
    """`start` is the first state of a policy with memory."""
    env, total = gym.make(env_id), 0.0
    if env.spec and not env.spec.max_episode_steps:
        env = gym.wrappers.TimeLimit(env, 1000)  # Rules that go round in circles would never end.
    for episode in range(episodes):
        observation, info = env.reset(seed=FIRST_EPISODE + episode)
        state, done = start, False
        while not done:
            values = np.ravel(observation).tolist()
            act = partial(policy, allowed=info["action_mask"]) if "action_mask" in info else policy
            action, state = (act(*values), None) if start is None else act(state, *values)
            observation, reward, terminated, truncated, info = env.step(
                np.array(action, np.float32) if env.action_space.shape else action
            )
            total, done = total + float(reward), terminated or truncated
    return {"score": total / episodes}


def score_in_gymnasium(env_id: str, episodes: int, folder: Path) -> Result:
    module = runpy.run_path(str(folder / "rules.py"))
    play = partial(run_episodes, env_id, module["policy"], episodes, module.get("START"))
    run: Result = json.loads((folder / "result.json").read_text())
    return run | cached(folder / "plain.json", play)


def span(runs: list[Result], key: str) -> str:
    lowest, highest = min(run[key] for run in runs), max(run[key] for run in runs)
    return f"{lowest}" if lowest == highest else f"{lowest} to {highest}"


def rule_row(words: list[str], seeds: int, episodes: int) -> list[object]:
    name = "_".join(word.strip("-") for word in words)
    (group,) = study(name, seeds, *words)
    folders = [next((CACHE / name).rglob(f"seed-{seed}")) for seed in reported_seeds(seeds)]
    with ProcessPoolExecutor() as pool:
        runs = list(pool.map(partial(score_in_gymnasium, words[1], episodes), folders))
    return [
        f"`{' '.join(words)}`",
        ", ".join(f"{run['score']:.4g}" for run in runs),
        span(runs, "numbers"),
        span(runs, "conditions"),
        f"{group['stability']['importance_agreement']:.2f}",
    ]


def print_rules(rows: Iterable[list[object]]) -> None:
    header = ["Command", "Return of each seed", "Numbers", "Conditions", "Importance agreement"]
    print_table("Rules with default settings", header, rows)


def rules(seeds: int | None, *, lander: bool = False) -> None:
    commands = [
        words for words in COMMANDS if words[0] == "train" and ("Lander" in words[1]) == lander
    ]
    print_rules(rule_row(words, seeds or 10, EPISODES) for words in commands)


def other_env(env_id: str, seeds: int | None) -> None:
    print_rules([rule_row(["train", env_id], seeds or 5, OTHER_ENVS[env_id])])


def walkers(seeds: int | None) -> None:
    """Runs one seed at a time on all cores, as a user does, so that its minutes are a user's."""
    rows = []
    for env_id in WALKERS:
        runs = [
            learn(f"walk_{env_id}", seed, ["train", env_id], alone=True)
            for seed in reported_seeds(seeds or 3)
        ]
        with ProcessPoolExecutor() as pool:
            folders = [Path(run["run"]) for run in runs]
            runs = list(pool.map(partial(score_in_gymnasium, env_id, EPISODES // 5), folders))
        columns = {"score": ".0f", "return_before": ".0f", "numbers": "d"}
        cells = [", ".join(format(run[key], form) for run in runs) for key, form in columns.items()]
        rows.append([env_id, *cells, ", ".join(f"{run['seconds'] / 60:.1f}" for run in runs)])
    header = ["Environment", "Return of each seed", "Of its soft tree", "Numbers", "Minutes"]
    print_table("Walkers", header, rows)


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
    words = [*words, "--policy", "sdt", "--harden", "axis", *short]
    folder = Path(learn("_".join(word.strip("-") for word in words), seed, words)["run"])
    run = score_in_gymnasium(words[1], EPISODES // 5, folder)
    return run | {"cart": cached(Path(run["run"], "cart.json"), lambda: fit_cart(run))["score"]}


def cart_rows(seeds: int) -> Iterator[list[object]]:
    commands = [words for words in COMMANDS if words[1] not in CONTINUOUS]
    with ProcessPoolExecutor() as pool:
        started = [
            pool.map(partial(against_cart, words), reported_seeds(seeds)) for words in commands
        ]
        for words, results in zip(commands, started, strict=True):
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
