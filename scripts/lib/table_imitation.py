"""glasstree's results beside tables 1 and 2 of the CDT paper (Ding et al. 2020)."""

from collections.abc import Iterator
from functools import partial
from statistics import mean

from harness import Result, print_table
from runs import demonstrations, evaluate, learn, parallel_map, reported_seeds

# The paper's accuracy and return: as trained, then discretised. A CDT has three discretised pairs:
# its feature tree, its decision tree, and both.
PAPER = {
    "CartPole-v1": {
        "sdt:2": [(94.1, 500), (49.7, 40)],
        "sdt:3": [(94.5, 500), (50.0, 43)],
        "sdt:4": [(94.3, 500), (50.1, 40)],
        "cdt:1+2": [(95.4, 500), (94.4, 500), (84.1, 500), (83.8, 498)],
        "cdt:2+1": [(95.6, 500), (92.7, 500), (88.4, 500), (89.0, 500)],
        "cdt:2+2": [(96.6, 500), (91.6, 500), (82.9, 495), (81.9, 489)],
    },
    "LunarLander-v3": {
        "sdt:4": [(85.4, 58), (54.8, -237)],
        "sdt:5": [(87.6, 191), (51.6, -94)],
        "sdt:6": [(88.7, 193), (60.2, -172)],
        "sdt:7": [(88.9, 194), (62.7, -233)],
        "cdt:2+2": [(88.2, 107), (78.0, -127), (68.3, -302), (64.4, -230)],
        "cdt:2+3": [(88.3, 169), (70.2, -10), (40.7, -106), (35.9, -130)],
        "cdt:3+2": [(90.4, 200), (72.2, -14), (78.1, 151), (64.6, 7)],
        "cdt:3+3": [(90.4, 173), (72.0, -55), (58.7, -92), (46.8, -211)],
    },
}
# As in the paper, its 10,000 episodes are recorded once, and every run learns from them.
PAPER_EPISODES = 10_000
SEEDS = 5
LEVELS = {"sdt": ["axis"], "cdt": ["features", "decisions", "axis"]}


def student(env_id: str, policy: str, preset: str, seed: int) -> Result:
    paper = preset == "paper"
    source = (
        ["--demos", demonstrations(env_id, PAPER_EPISODES, 0)]
        if paper
        else ["--teacher", "heuristic"]
    )
    flags = ["--policy", policy, "--preset", preset, "--harden", "none", "--episodes", 1]
    return learn(f"distill-{env_id}-{policy}-{preset}", seed, ["distill", env_id, *source, *flags])


def discretise(env_id: str, policy: str, level: str, seed: int) -> tuple[float, float]:
    model = student(env_id, policy, "paper", seed)["run"]
    flags = ["--method", "naive", "--harden", level, "--max-numbers", 100000, "--episodes", 1]
    table = ["--demos", demonstrations(env_id, 200, 1), "--test-share", 0.5]
    run = learn(f"naive-{env_id}-{policy}-{level}", seed, ["harden", model, *flags, *table])
    return 100 * run["accuracy"], evaluate(run, 20, "hard")


def measure(env_id: str, policy: str, job: tuple[str, int]) -> tuple[float, float]:
    run = student(env_id, policy, *job)
    return 100 * run["accuracy_by_mode"]["likeliest"], evaluate(run, 100, "likeliest")


def cell(pairs: list[tuple[float, float]]) -> str:
    return f"{mean(pair[0] for pair in pairs):.1f}%, {mean(pair[1] for pair in pairs):.0f}"


def rows(seeds: int) -> Iterator[list[object]]:
    for env_id, policies in PAPER.items():
        demonstrations(env_id, PAPER_EPISODES, 0)
        for policy, published in policies.items():
            jobs = [
                (preset, seed) for preset in ("paper", "default") for seed in reported_seeds(seeds)
            ]
            pairs = parallel_map(partial(measure, env_id, policy), jobs)
            ours = [cell(pairs[:seeds]), cell(pairs[seeds:])]
            yield [env_id, f"`{policy}`", "{}%, {}".format(*published[0]), *ours]


def imitation(seeds: int | None) -> None:
    header = ["Environment", "Policy", "The paper", "`--preset paper`", "Defaults"]
    print_table("Accuracy and return in the likeliest inference mode", header, rows(seeds or SEEDS))


def naive_rows(seeds: int) -> Iterator[list[object]]:
    for env_id, policies in PAPER.items():
        demonstrations(env_id, 200, 1)
        for policy, published in policies.items():
            cells = []
            for level, paper_figures in zip(LEVELS[policy[:3]], published[1:], strict=True):
                ours = cell(
                    parallel_map(partial(discretise, env_id, policy, level), reported_seeds(seeds))
                )
                cells.append("{} ({}%, {})".format(ours, *paper_figures))
            yield [env_id, f"`{policy}`", *[""] * (3 - len(cells)), *cells]


def naive(seeds: int | None) -> None:
    header = ["Environment", "Policy", "`features`", "`decisions`", "`axis`"]
    title = "Accuracy and return after --method naive, with the paper's in parentheses"
    print_table(title, header, naive_rows(seeds or SEEDS))
