import json
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from helpers import load_policy, play, read_json, refusal, result, run


def train(policy, *flags):
    words = ["--policy", policy, "--steps", 40000, "--harden", "none", *flags]
    result("train", "CartPole-v1", *words, "-o", "run")


@pytest.mark.parametrize(
    "policy", ["sdt:3", "cdt:2+2", "cdt:1/1+1+2:k3", "linear", "mlp:8x8 --activation relu", "mlp:8"]
)
def test_exported_python_scores_exactly_as_the_library_does(policy):
    train(*policy.split(), "--temperature", 0.7)
    env = gym.make("CartPole-v1")
    for mode in ("soft", "likeliest", "hard"):
        run("export", "run", "--to", "python", "--mode", mode, "-o", "policy.py")
        returns = [play(env, load_policy("policy.py"), seed) for seed in range(20, 26)]
        scored = result("eval", "run", "--mode", mode, "--seed", 20, "--episodes", 6)
        assert scored["return_mean"] == pytest.approx(np.mean(returns))
        assert scored["return_std"] == pytest.approx(np.std(returns))


def test_names_stay_text_and_nothing_need_be_installed():
    train("sdt:1")
    model = read_json("run/model.json")
    model["env"] = "coding:nonsense\nraise SystemExit(1)"
    model["observations"]["names"] = ["class", "2 é): x", "_dot", "dot"]
    model["actions"]["names"] = ["a\rraise SystemExit(2)", '"""\\']
    Path("odd.json").write_text(json.dumps(model))
    code = run("export", "odd.json", "--to", "python").stdout
    Path("odd.py").write_text(code + "print(policy(0, 0, 0.1, 1), policy(0, 0, -0.1, -1))")
    assert subprocess.check_output([sys.executable, "-I", "-S", "odd.py"]) == b"1 0\n"


def test_export_needs_a_format_and_a_place():
    train("linear")
    assert "--to python" in refusal("export", "run")
    assert "cannot write" in refusal("export", "run", "--to", "python", "-o", "absent/policy.py")
