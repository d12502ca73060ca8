import re
import shlex
import subprocess

import pytest

from helpers import ROOT, long_under_asan, refusal, run

SMALL_COMMANDS = {
    "audit",
    "completion",
    "doctor",
    "keygen",
    "predict",
    "report",
    "serve",
    "show",
    "synth",
}


@pytest.fixture
def commands():
    names = re.findall(r"^  ((?:study )?\w+)  ", run("--help").stdout, re.MULTILINE)
    assert {"train", "study fit", *SMALL_COMMANDS} <= set(names)
    return names


def help_of(command, flag="--help"):
    return run(*command.split(), flag).stdout


def listed_flags(text):
    return set(re.findall(r"^  (?:-o, )?(--[\w-]+)", text, re.MULTILINE))


def test_help_fits_one_screen(commands):
    for command in commands:
        lines = help_of(command).splitlines()
        assert len(lines) <= 24, command
        assert max(map(len, lines)) <= 100, command


def test_help_has_an_example_and_explains_its_flags(commands):
    for command in commands:
        text = help_of(command)
        assert text.startswith(f"Usage: glasstree {command} ")
        example = re.search(f"^Example: glasstree {command}.*", text, re.MULTILINE)[0]
        assert set(re.findall(r"--[\w-]+", example)) <= listed_flags(text), command


@long_under_asan
def test_help_points_to_help_all_unless_it_lists_everything(commands):
    for command in commands:
        short, full = help_of(command), help_of(command, "--help-all")
        if command in SMALL_COMMANDS:
            assert listed_flags(short) == listed_flags(full), command
        else:
            assert listed_flags(short) < listed_flags(full), command
            assert f"`glasstree {command} --help-all`" in short.splitlines()[-1]


@long_under_asan
def test_help_all_lists_the_options_of_the_reference_page(commands):
    page = (ROOT / "docs/options.md").read_text()
    rows = re.findall(r"^\| `(--[\w-]+)[^`]*` \| ([^|]*) \|", page, re.MULTILINE)
    for command in commands:
        expected = {flag for flag, users in rows if set(command.split()) & set(users.split(", "))}
        if command.startswith("study"):
            expected.remove("--seed")
        assert listed_flags(help_of(command, "--help-all")) - {"--json", "--quiet"} == expected


def test_which_options_are_common_depends_on_the_command():
    assert "--backend" in listed_flags(help_of("eval")) - listed_flags(help_of("export"))
    assert "--threads" in listed_flags(help_of("study train")) - listed_flags(help_of("train"))


def test_help_all_works_wherever_help_does():
    assert help_of("", "--help-all") == help_of("")
    assert help_of("study", "--help-all") == help_of("study train", "--help-all")


def test_an_unknown_option_points_to_help_all():
    assert "--help-all lists them" in refusal("train", "CartPole-v1", "--no-such-flag", "1")


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("trian CartPole-v1", "train"),
        ("distil CartPole-v1", "distill"),
        ("study distil CartPole-v1", "study distill"),
        ("train CartPole-v1 --sead 1", "--seed"),
        ("train CartPole-v1 --conditions 1", "--max-conditions"),
        ("train CartPole-v1 --jsno", "--json"),
        ("train --helpall", "--help-all"),
        ("train CartPoel-v1", "CartPole-v1"),
        ("train CartPoel-v1 --backend native", "CartPole-v1"),
    ],
)
def test_a_typo_gets_a_suggestion(line, meant):
    assert f"did you mean {meant}?" in refusal(*line.split())


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["di"], ["distill"]),
        (["study", "f"], ["fit"]),
        (["train", "--he"], ["--help", "--help-all"]),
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
