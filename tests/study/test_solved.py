"""A task's usual threshold of "solved" holds only for the usual task."""

from helpers import long_under_asan, result

BRIEF = ["--seeds=0", "--steps=256", "--episodes=1", "--validation-episodes=1", "--harden=none"]


def shares(task, *words):
    groups = result("study", "train", task, *BRIEF, *words, "-o", "s", "--force")["groups"]
    return [group["solved_share"] for group in groups]


@long_under_asan
def test_a_changed_task_has_no_threshold_unless_the_user_gives_one():
    assert shares("CartPole-v1", "--vary", "max-episode-steps=0,20") == [0, None]
    assert shares("CartPole-v1", "--env-arg", "sutton_barto_reward=True") == [None]
    assert shares("MountainCar-v0?max_episode_steps=50") == [None]
    assert shares("MountainCar-v0", "--max-episode-steps=50") == [None]
    assert shares("MountainCar-v0", "--max-episode-steps=50", "--solved=-60") == [1]
