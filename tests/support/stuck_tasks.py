"""Environments that hang in C, where no other thread and no signal handler of Python can run."""

import ctypes
import os
from pathlib import Path

import gymnasium as gym
from toys import Sign


def hang(_observation=None):
    """Leaves a file stuck-PID, in STUCK_FOLDER if that is set. PyDLL keeps the GIL."""
    Path(os.environ.get("STUCK_FOLDER", ""), f"stuck-{os.getpid()}").touch()
    ctypes.PyDLL(None).system(b"exec sleep 300")


def hang_in_server(observation):
    """A private server leads its process group, and its checks run in a child."""
    return hang() if os.getpid() == os.getpgrp() else observation


gym.register("Stuck-v0", Sign, max_episode_steps=10, kwargs={"fault": hang})
gym.register("StuckServer-v0", Sign, max_episode_steps=10, kwargs={"fault": hang_in_server})
