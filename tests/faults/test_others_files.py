"""A run removes what is its own, and neither removes nor obeys what is not."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from helpers import children_of, expect_to_end, long, refusal, release_only, run, wait_until

TRAIN = ["train", "CartPole-v1", "--steps", 600, "--harden", "none", "--episodes", 2]
TRAIN += ["--validation-episodes", 2, "-o", "run"]
GUARDED = """import os, time
from glasstree.guard import guarded_folder
with guarded_folder() as folder:
    if os.fork() == 0:
        print(os.getpid(), folder, flush=True)
    time.sleep(300)
"""


def write_pending(content):
    Path("run").mkdir(exist_ok=True)
    Path("run/pending.json").write_text(json.dumps(content))


def test_a_pending_file_of_the_users_is_kept():
    write_pending({"orders": 3})
    assert "--force" in refusal(*TRAIN)
    assert Path("run/pending.json").read_text() == '{"orders": 3}'
    run(*TRAIN, "--force")
    write_pending({"orders": 3})
    run(*TRAIN, "--resume")
    assert Path("run/pending.json").exists()


def test_a_pending_file_names_no_pickle_and_no_server():
    pending = {"format": "glasstree-pending", "version": 1, "command": "distill"}
    write_pending(pending | {"options": {"vecnormalize": "statistics.pkl"}})
    assert "name that again" in refusal("distill", "CartPole-v1", "-o", "run", "--resume")
    options = {"connect": "ipc://absent", "pickled": "absent", "timeout": "0.1"}
    options |= {"steps": "600", "harden": "none", "episodes": "2", "validation_episodes": "2"}
    write_pending(pending | {"command": "train", "options": options})
    run(*TRAIN, "--resume")


@long
@release_only
def test_a_guarded_folder_goes_though_a_fork_lives_and_a_child_makes_it_again():
    with subprocess.Popen([sys.executable, "-c", GUARDED], stdout=subprocess.PIPE) as owner:
        fork, folder = owner.stdout.readline().decode().split()
        guards = set(children_of(owner.pid)) - {int(fork)}
        owner.kill()
        try:
            wait_until(lambda: not Path(folder).exists(), 20)
            Path(folder, "runs").mkdir(parents=True)
            expect_to_end(guards)
        finally:
            os.kill(int(fork), signal.SIGKILL)
    assert not Path(folder).exists()
