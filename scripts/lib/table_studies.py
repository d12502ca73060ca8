"""The CDT paper's stability table and its PPO comparisons, each run as a study."""

from collections.abc import Iterator

from harness import Result, print_table
from runs import study

# The paper's distances between seeds, to random trees, and for LunarLander to the teacher.
STABILITY: dict[str, dict[str, list[float]]] = {
    "CartPole-v1": {"sdt:3": [0.21, 0.90], "cdt:1+2": [0.07, 1.05], "cdt:2+2": [0.19, 1.03]},
    "LunarLander-v3": {
        "sdt:4": [0.50, 0.92, 0.84],
        "cdt:2+2": [0.63, 1.01, 0.98],
        "cdt:3+3": [0.53, 0.83, 0.86],
    },
}
# A tenth of the paper's episodes and ten times its epochs, so that each seed can record new data.
AS_IN_THE_PAPER = ["--preset", "paper", "--demo-episodes", 1000, "--epochs", 800]
SHAPES = ["sdt:2", "sdt:3", "sdt:4", "cdt:1+2", "cdt:2+2", "cdt:3+3", "mlp:64x64"]
COMPARED = {
    "CartPole-v1": (SHAPES, 5),
    "MountainCar-v0": (SHAPES, 5),
    "LunarLander-v3": (["sdt:3", "sdt:4", "sdt:5", "cdt:2+2", "cdt:3+3", "mlp:64x64"], 20),
}


def stability_cells(group: Result, paper_distances: list[float]) -> list[str]:
    measures = group["stability"]
    distances = [f"{measures[f'{key}_distance']:.2f}" for key in ("imitator", "random", "teacher")]
    for index, distance in enumerate(paper_distances):
        distances[index] += f" ({distance:.2f})"
    return [
        *distances,
        f"{measures['importance_agreement']:.2f}",
        f"{group['return_mean']:.0f}",
        f"{group['conditions']:.3g}",
        f"{group['parameters']:.0f}",
    ]


def stability_rows(chosen_seeds: int | None) -> Iterator[list[object]]:
    for env_id, published in STABILITY.items():
        seeds = chosen_seeds or COMPARED[env_id][1]
        distill = ["distill", env_id, "--teacher", "heuristic"]
        shapes = ["--vary", "policy=" + ",".join(published), "--episodes", 20]
        groups = study(f"stability-{env_id}", seeds, *distill, *AS_IN_THE_PAPER, *shapes)
        for (policy, paper_distances), group in zip(published.items(), groups, strict=True):
            yield [env_id, f"`{policy}`", *stability_cells(group, paper_distances)]
        (group,) = study(f"recovered-{env_id}", seeds, *distill)
        yield [env_id, "Defaults", *stability_cells(group, [])]


def stability(seeds: int | None) -> None:
    header = ["Environment", "Student", "Between seeds", "To random trees", "To the teacher"]
    header += ["Importance agreement", "Return", "Conditions", "Parameters"]
    title = "Distances between trees, with the paper's in parentheses"
    print_table(title, header, stability_rows(seeds))


def comparison_rows(seeds: int | None) -> Iterator[list[object]]:
    for env_id, (shapes, default_seeds) in COMPARED.items():
        varied = ["--vary", "policy=" + ",".join(shapes), "--vary", "normalize=on,off"]
        groups = study(
            f"shapes-{env_id}", seeds or default_seeds, "train", env_id, "--harden", "none", *varied
        )
        for index, shape in enumerate(shapes):
            pair = groups[2 * index : 2 * index + 2]
            cells = [f"{group['mean']:.1f}, {group['solved_share']:.0%}" for group in pair]
            yield [env_id, f"`{shape}`", f"{pair[0]['parameters']:.0f}", pair[0]["runs"], *cells]


def shapes(seeds: int | None) -> None:
    header = ["Environment", "Policy", "Parameters", "Seeds", "Normalised", "Not normalised"]
    print_table(
        "Mean return, and the percentage of seeds that solve the environment",
        header,
        comparison_rows(seeds),
    )
