"""What glasstree knows of Gymnasium's own tasks, and what it says of a slow one."""

from pathlib import Path

import gymnasium as gym
import pytest

from helpers import long, long_under_asan, read_json, result, start

BRIEF = ["--steps", 256, "--envs", 2, "--restarts", 1, "--validation-episodes", 0]
BRIEF += ["--episodes", 1, "--harden", "none", "--workers", 1, "--max-episode-steps", 20]


@pytest.mark.parametrize(
    ("env_id", "observation", "action"),
    [
        ("BipedalWalker-v3", "hull_angle", "hip1_motor"),
        pytest.param("CliffWalking-v1", "cell", "up", marks=long),
        pytest.param("Taxi-v4", "situation", "south", marks=long),
    ],
)
@long_under_asan
def test_a_known_task_has_its_real_names(env_id, observation, action):
    result("train", env_id, *BRIEF, "-o", "run")
    model = read_json("run/model.json")
    assert (model["observations"]["names"][0], model["actions"]["names"][0]) == (
        observation,
        action,
    )


@long
def test_a_table_with_the_names_of_the_first_release_is_still_read():
    env = gym.make("BipedalWalker-v3")
    header = ["episode", *(f"x{i}" for i in range(24)), *(f"action_{k}" for k in range(4))]
    lines = [",".join(header)]
    for step in range(200):
        row = [step // 20, *env.observation_space.sample(), *env.action_space.sample()]
        lines.append(",".join(map(str, row)))
    Path("old.csv").write_text("\n".join(lines))
    flags = ["--min-updates", 10, "--restarts", 1, "--harden", "none", "--episodes", 1]
    result("distill", "BipedalWalker-v3", "--demos", "old.csv", *flags, "-o", "run")
    assert read_json("run/model.json")["observations"]["names"][0] == "hull_angle"


@long
def test_a_slow_run_says_how_long_it_will_take():
    process = start("train", "toys:Sign-v0", "--steps", 10**9, "-o", "run")
    try:
        line = next(line for line in process.stderr if "minutes" in line)
    finally:
        process.terminate()
        process.communicate()
    assert "A lower --steps shortens it" in line
