"""Every released command still takes its released flags, choices and ranges.

The command checks each flag as it reads it, and does no work once it reaches --help.
"""

from pathlib import Path

import pytest

from helpers import run
from release import released
from release.released_options import COMMANDS, options_of


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_its_released_flags(command):
    words = ["--quiet"]
    if COMMANDS[command]:
        words.append("--json")
    for option in options_of(command):
        if option.kind == "SWITCH":
            words += [option.flag, f"{option.flag}=off"]
        for value in option.values:
            words += [option.flag, value, f"{option.flag}={value}"]
        if option.flag == "--out":
            words += ["-o", "path"]
    assert run(*command.split(), *words, "--help").stdout


@pytest.mark.parametrize("words", ["--no-such-flag 1", "--gamma 2", "--backend no-such-choice"])
def test_flags_before_help_are_checked(words):
    """Otherwise the test above could not fail."""
    run("train", *words.split(), "--help", status=2)


@pytest.mark.parametrize(
    "line", ["--version", "--help", "-h", "help", "help train", "train -h", "study -h"]
)
def test_the_released_ways_to_ask_for_help_answer(line):
    assert "glasstree" in run(*line.split()).stdout


def test_two_dashes_end_the_flags():
    Path("--rules.py").write_text(released.read("tests/fixtures/v1/models/pole.py"))
    assert "def policy(" in run("show", "--", "--rules.py").stdout
