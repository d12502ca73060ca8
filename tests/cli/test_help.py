import re
import shlex
import subprocess

import pytest

from helpers import refusal, run


def test_every_command_has_an_example():
    names = re.findall(r"^  ((?:study )?\w+)  ", run("--help").stdout, re.MULTILINE)
    assert {"train", "study fit", "completion"} <= set(names)
    for name in names:
        assert f"Example: glasstree {name}" in run(*name.split(), "--help").stdout


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("trian CartPole-v1", "train"),
        ("distil CartPole-v1", "distill"),
        ("study distil CartPole-v1", "study distill"),
        ("train CartPole-v1 --sead 1", "--seed"),
        ("train CartPole-v1 --conditions 1", "--max-conditions"),
        ("train CartPole-v1 --jsno", "--json"),
        ("train CartPoel-v1", "CartPole-v1"),
        ("train CartPoel-v1 --backend native", "CartPole-v1"),
    ],
)
def test_a_slip_gets_a_suggestion(line, meant):
    assert f"did you mean {meant}?" in refusal(*line.split())


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["di"], ["distill"]),
        (["study", "f"], ["fit"]),
        (["study", "train", "--va"], ["--vary", "--validation-share", "--value-loss"]),
        (["export", "run", "--to", ""], ["python", "c", "svg", "dot", "onnx"]),
        (["eval", "run", "--mode", "=", "l"], ["likeliest"]),
        (["eval", "ru"], []),
    ],
)
def test_bash_completes_commands_flags_and_choices(words, offered):
    script = run("completion").stdout + (
        f"COMP_WORDS=(glasstree {shlex.join(words)}); COMP_CWORD={len(words)}\n"
        '_glasstree; echo "${COMPREPLY[@]}"'
    )
    found = subprocess.check_output(["bash", "-c", script], text=True).split()
    assert [word for word in found if word != "--validation-episodes"] == offered
