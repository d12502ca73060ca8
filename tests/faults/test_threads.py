"""Everything that runs side by side. `scripts/test thread` runs this file under TSan."""

from pathlib import Path

import pytest

from helpers import long_under_asan, result, run

HARDEN = "--refit-starts 4 --refit-updates 60 --generations 1 --search-steps 40000 --episodes 4"
PPO = "--steps 6000 --round-steps 2000 --validation-episodes 4"
JOBS = [
    f"train CartPole-v1 {PPO} --restarts 2 {HARDEN}",
    f"train Pendulum-v1 {PPO} --restarts 1 --policy mlp:8x8 --episodes 4",
    f"train toys:Sign-v0 {PPO} --harden none --episodes 4",
    f"distill CartPole-v1 --teacher heuristic --steps 3000 --min-updates 60 --dagger 1 {HARDEN}",
    "distill CartPole-v1 --teacher heuristic --steps 3000 --min-updates 50 --episodes 4",
    "fit cohort.csv --folds 2 --updates 20 --splits 1 --generations 1 --baselines off",
    "fit cohort.csv --policy lstm:4 --restarts 2 --updates 20 --baselines off",
    f"study train CartPole-v1 {PPO} --harden none --seeds 0-3 --episodes 4",
]


@long_under_asan
@pytest.mark.parametrize("job", JOBS, ids=lambda job: "-".join(job.split()[:2]))
def test_four_threads_give_the_bytes_of_one(job):
    run("synth", "--patients", 40, "--visits", 4, "-o", "cohort.csv")
    models = []
    for threads in (1, 4):
        result(*job.split(), "--threads", threads, "-o", threads)
        models.append(
            [path.read_bytes() for path in sorted(Path(str(threads)).rglob("model.json"))]
        )
    assert models[0] and models[0] == models[1]
