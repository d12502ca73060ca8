"""An option that has no effect gets a note, and leaves the model as it would be without it."""

import re
from pathlib import Path

import pytest

from helpers import ROOT, long, long_under_asan, read_json, result, run

POLE = "CartPole-v1 --steps 1024 --episodes 2"
SOFT = f"train {POLE} --harden none"
COPY = f"distill {POLE} --teacher heuristic --min-updates 20 --restarts 1"
REFIT = "--refit-starts 1 --refit-updates 20"
FIT = "fit cohort.csv --updates 3 --restarts 1 --baselines off"
LAKE = "train FrozenLake-v1 --env-arg is_slippery=False --tabular on --steps 8000 --episodes 2"
LAKE += " --workers 1 --search-steps 1000"
RULES = str(ROOT / "tests/fixtures/v1/models/pole.py")


def unused(notes):
    return set(re.findall(r"(--[\w-]+) has no effect, since ", str(notes)))


def flags(words):
    return set(re.findall(r"--[\w-]+", words))


def slow(*case):
    return pytest.param(*case, marks=long)


@long_under_asan
@pytest.mark.parametrize(
    ("command", "idle"),
    [
        (SOFT, "--goal fidelity --finalists 2 --noise 0.5 --exploration 2 --workers 2 --timeout 5"),
        (f"{SOFT} --policy mlp:4", "--temperature 2 --split-penalty 1"),
        (f"train {POLE} --method naive", f"{REFIT} --tolerance 9"),
        (f"train {POLE} {REFIT} --search-steps 2000", "--generations 2"),
        (f"{COPY} --harden none", "--stable --activation relu --search-steps 9"),
        (f"{COPY} --harden none --demo-episodes 2", "--noise 0.9"),
        (f"{FIT} --harden none --growth off", "--blend 0.1 --splits 1 --max-depth 2"),
        (f"{FIT} --policy linear", "--units 2 --gates and --evolution 1 --tolerance 5"),
        (f"{FIT} --policy sdt:2 --harden none", "--history rdt+dt --units 2"),
        (f"{FIT} --splits 0 --harden none --action-loss leaves", "--leaf-loss 1"),
        slow(COPY, f"{REFIT} --generations 1 --finalists 1 --search-radius 1"),
        slow(f"{SOFT} --policy rdt:1", "--temperature 2"),
        slow(f"distill {POLE} --teacher heuristic --restarts 1 --harden none", "--epochs 50"),
        slow(LAKE, f"--gamma 0.5 --policy sdt {REFIT}"),
    ],
)
def test_a_run_names_the_options_that_changed_nothing(command, idle):
    if "cohort.csv" in command:
        run("synth", "--patients", 20, "-o", "cohort.csv")
    plain = unused(result(*command.split(), "-o", "plain")["notes"])
    assert plain == ({"--steps"} if "--demo-episodes" in command else set())
    done = run(*command.split(), *idle.split(), "-o", "asked", "--quiet")
    assert unused(done.stderr) == plain | flags(idle)
    assert unused(read_json("asked/result.json")["notes"]) == plain | flags(idle)
    assert read_json("asked/model.json") == read_json("plain/model.json")


def test_a_resumed_run_has_the_notes_of_an_unbroken_one():
    unbroken = result(*SOFT.split(), "--finalists", 2, "-o", "run")["notes"]
    Path("run/result.json").unlink()
    resumed = result("train", "CartPole-v1", "-o", "run", "--resume", "--workers", 2)["notes"]
    assert resumed == unbroken and unused(resumed) == {"--finalists"}


def test_a_study_passes_on_the_notes_of_the_users_options_alone():
    found = result("study", *SOFT.split(), "--seeds=0", "--threads=2", "--tolerance=2", "-o", "s")
    assert unused(found["notes"]) == {"--tolerance"}


@long_under_asan
def test_commands_that_use_a_model_name_them_too():
    run("record", "CartPole-v1", "--teacher", RULES, "--episodes", 2, "-o", "steps.csv")
    for words, idle in [
        (["eval", RULES, "--episodes=1"], "--id=a --force --threads=2 --workers=2 --mode=soft"),
        (["eval", RULES, "--data=steps.csv"], "--backend=gym --timeout=5"),
        (["predict", RULES, "steps.csv"], "--missing=ND --dates=dmy"),
        (["explain", RULES, "--data=steps.csv"], "--episodes=3 --duplicates=last"),
        (["compare", RULES, "heuristic", "--episodes=1"], "--force --timeout=5"),
        (["export", RULES, "--to=c"], "--episodes=3 --data=steps.csv --prune=0.1 --env=Nowhere-v0"),
        (["export", RULES, "--to=dot", "--data=steps.csv"], "--episodes=3"),
        (["show", RULES], "--prune=0.1 --id=a"),
    ]:
        assert unused(run(*words).stderr) == set()
        assert unused(run(*words, *idle.split(), "--quiet").stderr) == flags(idle)


@long_under_asan
def test_hardening_on_visits_names_the_options_of_tasks():
    run("synth", "--patients", 20, "-o", "cohort.csv")
    run(*FIT.split(), "--harden=none", "--growth=off", "-o", "soft")
    words = ["harden", "soft", "--data=cohort.csv", "--refit-starts=1", "--generations=1"]
    idle = "--finalists=2 --search-steps=9 --episodes=3 --refit-updates=10"
    assert unused(result(*words, *idle.split())["notes"]) == flags(idle)
