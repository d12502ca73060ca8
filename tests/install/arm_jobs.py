"""The command for 64-bit Arm under qemu-user, beside this machine's. `scripts/test arm` runs it."""

import json
import subprocess
from pathlib import Path

from helpers import PATIENCE, ROOT, result

ARM = ["qemu-aarch64", "-L", ROOT / "build/arm-sysroot", ROOT / "build/arm/glasstree"]


def arm_result(*words):
    return json.loads(subprocess.check_output([*ARM, *map(str, words), "--json"], timeout=PATIENCE))


def test_rules_trained_on_arm_act_alike_here():
    arm_result("train", "CartPole-v1", "--seed", 100, "-o", "run", "--quiet")
    assert '"kernel": "baseline"' in Path("run/config.json").read_text()
    assert result("eval", "run", "--episodes", 20)["return_mean"] > 475

    words = ["record", "CartPole-v1", "--teacher", "run", "--episodes", 5, "--quiet", "-o"]
    arm_result(*words, "arm.csv")
    result(*words, "here.csv")
    assert Path("arm.csv").read_text() == Path("here.csv").read_text()
