"""The CDT paper's stability table and its comparisons by PPO, each as one study."""

from collections.abc import Iterator

from harness import Result, glasstree, print_table
from runs import KEPT

# The paper's distances between imitators, to random trees, and to the teacher.
STABILITY = {
    "CartPole-v1": {"sdt:3": "0.21, 0.90", "cdt:1+2": "0.07, 1.05", "cdt:2+2": "0.19, 1.03"},
    "LunarLander-v3": {
        "sdt:4": "0.50, 0.92, 0.84",
        "cdt:2+2": "0.63, 1.01, 0.98",
        "cdt:3+3": "0.53, 0.83, 0.86",
    },
}
# A tenth of the paper's episodes for ten times its epochs, so that each seed can draw its own.
AS_IN_THE_PAPER = ["--preset", "paper", "--demo-episodes", 1000, "--epochs", 800]
SHAPES = ["sdt:2", "sdt:3", "sdt:4", "cdt:1+2", "cdt:2+2", "cdt:3+3", "mlp:64x64"]
COMPARED = {
    "CartPole-v1": (SHAPES, 5),
    "MountainCar-v0": (SHAPES, 5),
    "LunarLander-v3": (["sdt:4", "cdt:3+3", "mlp:64x64"], 1),
}


def study(name: str, seeds: int, *words: object) -> list[Result]:
    flags = ["--seeds", f"0-{seeds - 1}", "-o", KEPT / name, "--resume"]
    groups: list[Result] = glasstree("study", *words, *flags)["groups"]
    return groups


def stability_cells(group: Result) -> list[str]:
    own = group["stability"]
    distances = (own[f"{key}_distance"] for key in ("imitator", "random", "teacher"))
    return [
        ", ".join(f"{distance:.2f}" for distance in distances),
        f"{own['importance_agreement']:.2f}",
        f"{group['return_mean']:.0f}",
        f"{group['conditions']:.3g}, {group['parameters']:.0f}",
    ]


def stability_rows(seeds: int) -> Iterator[list[object]]:
    for task, published in STABILITY.items():
        distill = ["distill", task, "--teacher", "heuristic"]
        shapes = ["--vary", "policy=" + ",".join(published), "--episodes", 20]
        groups = study(f"stability-{task}", seeds, *distill, *AS_IN_THE_PAPER, *shapes)
        for (policy, theirs), group in zip(published.items(), groups, strict=True):
            yield [task, f"`{policy}`", theirs, *stability_cells(group)]
        (group,) = study(f"stable-{task}", seeds, *distill, "--stable", "--backend", "gym")
        yield [task, "`--stable`", "", *stability_cells(group)]


def stability(seeds: int | None) -> None:
    header = ["Task", "Imitator", "The paper's distances", "Ours", "Importance agreement"]
    title = "Distances between seeds, to random trees and to the teacher"
    print_table(title, [*header, "Return", "Conditions, numbers"], stability_rows(seeds or 5))


def comparison_rows(seeds: int | None) -> Iterator[list[object]]:
    for task, (shapes, usual) in COMPARED.items():
        varied = ["--vary", "policy=" + ",".join(shapes), "--vary", "normalize=on,off"]
        groups = study(f"shapes-{task}", seeds or usual, "train", task, "--harden", "none", *varied)
        for index, shape in enumerate(shapes):
            pair = groups[2 * index : 2 * index + 2]
            cells = [f"{own['mean']:.1f}, {own['solved_share']:.0%}" for own in pair]
            yield [task, f"`{shape}`", f"{pair[0]['parameters']:.0f}", pair[0]["runs"], *cells]


def shapes(seeds: int | None) -> None:
    header = ["Task", "Policy", "Parameters", "Seeds", "Normalised", "Raw"]
    print_table("Mean return, and the seeds that solve the task", header, comparison_rows(seeds))
