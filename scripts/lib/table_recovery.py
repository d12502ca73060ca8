"""How closely `distill` copies hand-written controllers and neural agents."""

import json
import os
from collections.abc import Iterator
from unittest.mock import patch

from harness import ROOT, Result, print_table
from runs import CACHE, study
from table_rules import span

CASES, ZOO = ROOT.parent / "shared" / "cases", ROOT.parent / "shared" / "data" / "zoo"
PEERS = ROOT / "build" / "peers" / "bin" / "python"
BUILT_IN = [
    ("LunarLander-v3", "The heuristic", "heuristic"),
    ("LunarLanderContinuous-v3", "The heuristic", "heuristic"),
]
OUTSIDE = [
    ("CartPole-v1", "Nested PD loops, with a clip and a dead band", "py:controllers:pole_pd"),
    ("MountainCar-v0", "A parabola", "py:controllers:car_curve"),
    ("Pendulum-v1", "Energy pumping, then PD on the angle", "py:controllers:swing_up"),
    ("Swimmer-v5", "The Zoo's ARS", f"sb3:ARS:{ZOO}/ars/Swimmer-v3_1/Swimmer-v3.zip"),
    ("LunarLander-v3", "The Zoo's PPO", f"sb3:PPO:{ZOO}/ppo/LunarLander-v2_1/LunarLander-v2.zip"),
    ("MountainCar-v0", "The Zoo's DQN", f"sb3:DQN:{ZOO}/dqn/MountainCar-v0_1/MountainCar-v0.zip"),
]


def fidelity(run: Result) -> str:
    return f"{run['r2']:.4f}" if run.get("r2") is not None else f"{run['accuracy']:.1%}"


def row(env_id: str, title: str, teacher: str, seeds: int) -> list[object]:
    name = f"recovery-{env_id}-{teacher.split('/')[0].replace(':', '-')}"
    (group,) = study(name, seeds, "distill", env_id, "--teacher", teacher)
    paths = sorted((CACHE / name).glob("runs/all/*/result.json"))
    runs = [json.loads(path.read_text()) for path in paths]
    distance = group["stability"]["imitator_distance"]
    return [
        env_id,
        title,
        f"{sum(run['recovered'] for run in runs)} of {len(runs)}",
        ", ".join(map(fidelity, runs)),
        span(runs, "numbers"),
        ", ".join(f"{run['return_mean'] - run['teacher_return_mean']:+.1f}" for run in runs),
        "No gates" if distance is None else f"{distance:.2f}",
    ]


def rows(seeds: int) -> Iterator[list[object]]:
    yield from (row(*case, seeds) for case in BUILT_IN)
    if not (ZOO.exists() and PEERS.exists()):
        print(f"\nThe other teachers need {ZOO}, and `scripts/setup --peers`.")
        return
    paths = {"GLASSTREE_PYTHON": str(PEERS), "PYTHONPATH": f"{ROOT / 'python'}:{CASES}"}
    with patch.dict(os.environ, paths):
        yield from (row(*case, seeds) for case in OUTSIDE)


def recovery(seeds: int | None) -> None:
    header = ["Environment", "Teacher", "Recovered", "Agreement or R2", "Numbers"]
    header += ["Return, less the teacher's", "Distance between seeds"]
    print_table("Distilling with default settings", header, rows(seeds or 5))
