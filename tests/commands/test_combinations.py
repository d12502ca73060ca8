"""Options that would have no effect do not pass in silence, and a resumed run is the same run."""

import json
from pathlib import Path

from helpers import long_under_asan, read_json, refusal, result, run

BRIEF = ["--steps", 2000, "--episodes", 2, "--search-steps", 3000]
BRIEF += ["--refit-starts", 1, "--refit-updates", 50]
FIT = ["fit", "cohort.csv", "--restarts", 1, "--updates", 20, "--baselines", "off"]


@long_under_asan
def test_a_soft_model_to_go_on_from_keeps_its_inputs_and_actions():
    result("synth", "--patients", 40, "-o", "cohort.csv")
    result(*FIT, "-o", "first")
    again = [*FIT, "--init", "first/soft.json"]
    assert not any("no effect" in note for note in result(*again, "-o", "plain")["notes"])
    flags = ["--ignore=test", "--units=2", "--actions=no,yes", "--previous-action=off"]
    notes = "\n".join(result(*again, *flags, "-o", "asked")["notes"])
    assert all(f"{flag.partition('=')[0]} has no effect" in notes for flag in flags)
    assert read_json("asked/model.json") == read_json("plain/model.json")
    assert "--patient" in refusal("export", "first", "--to=python", "--thresholds=history")
    assert "--patient" in refusal("show", "first", "--data", "cohort.csv")


def test_options_for_another_kind_of_model_or_input_are_refused():
    result("train", "CartPole-v1", *BRIEF, "-o", "pole")
    result("record", "CartPole-v1", "--teacher", "pole", "--episodes", 3, "-o", "steps.csv")
    for name, words in {
        "--thresholds": ["eval", "pole", "--thresholds", "history"],
        "recurrent tree": ["predict", "pole", "steps.csv", "--thresholds", "history"],
        "--wrapper": ["eval", "pole", "--data", "steps.csv", "--wrapper", "toys:chatter"],
        "--data": ["harden", "pole", "--data", "steps.csv"],
        "--feature-names": ["distill", "--demos", "steps.csv", "--feature-names", "a,b,c,d"],
        "--teacher": ["study", "distill", "--demos", "steps.csv", "--teacher", "heuristic"],
    }.items():
        assert name in refusal(*words)
    assert "--feature-names" in refusal("export", "pole", "--to=c", "--feature-names=a,b,c,d")
    assert result("eval", "pole/rules.py", "--mode", "soft", "--episodes", 1)["mode"] == "hard"


def test_no_output_replaces_the_teacher():
    result("train", "CartPole-v1", *BRIEF, "-o", "pole")
    Path("mine.py").write_text("def act(observation):\n    return 0\n")
    for command, teacher, out in [
        ("record", "pole", "pole/rules.py"),
        ("record", "py:mine:act", "mine.py"),
        ("distill", "pole", "pole"),
        ("distill", "pole/model.json", "pole"),
    ]:
        words = [command, "CartPole-v1", "--teacher", teacher, "-o", out, "--force"]
        assert "holds the teacher" in refusal(*words)


def test_force_removes_no_folder_that_has_the_name_of_a_runs_file():
    Path("pole/rules.py").mkdir(parents=True)
    Path("pole/rules.py/mine").touch()
    assert "rules.py" in refusal("train", "CartPole-v1", *BRIEF, "-o", "pole", "--force")
    assert Path("pole/rules.py/mine").exists()


@long_under_asan
def test_a_word_is_not_taken_for_the_folder_of_that_name():
    result("synth", "--patients", 40, "-o", "cohort.csv")
    taught = ["distill", "CartPole-v1", "--teacher", "heuristic", "--harden=none", "--steps", 2000]
    taught += ["--min-updates", 100, "--restarts", 1, "--episodes", 2]
    for words in ([*taught, "-o", "heuristic"], [*FIT, "--folds", 2, "-o", 2]):
        assert result(*words) == result(*words, "--resume")


@long_under_asan
def test_hardening_is_not_resumed_on_another_model():
    for seed in (0, 1):
        result("train", "CartPole-v1", "--steps", 2000, "--harden=none", "--seed", seed, "-o", seed)
    first = result("harden", 0, *BRIEF, "-o", "rules")
    assert result("harden", 0, "-o", "rules", "--resume") == first
    model = read_json("0/model.json")
    model["observations"]["mean"][2] += 1
    Path("moved.json").write_text(json.dumps(model))
    for other in (1, "moved.json"):
        assert "has changed" in refusal("harden", other, "-o", "rules", "--resume")


def test_a_resumed_run_keeps_its_feature_names():
    result("train", "CartPole-v1", *BRIEF, "--feature-names", "a,b,c,d", "-o", "pole")
    Path("pole/result.json").unlink()
    run("train", "CartPole-v1", "-o", "pole", "--resume")
    assert read_json("pole/model.json")["observations"]["names"] == list("abcd")
