"""Options that would have no effect together are refused, and a resumed run is the same run."""

from pathlib import Path

from helpers import read_json, refusal, result, run

BRIEF = ["--steps", 2000, "--episodes", 2, "--search-steps", 3000]
BRIEF += ["--refit-starts", 1, "--refit-updates", 50]
FIT = ["fit", "cohort.csv", "--restarts", 1, "--updates", 20, "--baselines", "off"]


def test_a_soft_model_to_go_on_from_keeps_its_inputs_and_actions():
    result("synth", "--patients", 40, "-o", "cohort.csv")
    result(*FIT, "-o", "first")
    for flag in ("--ignore=test", "--units=2", "--actions=no,yes"):
        name = flag.partition("=")[0]
        assert f"{name} needs" in refusal(*FIT, "--init", "first/soft.json", flag)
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
        "--l1": ["distill", "--demos", "steps.csv", "--stable", "--l1", 1],
        "--teacher": ["study", "distill", "--demos", "steps.csv", "--teacher", "heuristic"],
    }.items():
        assert name in refusal(*words)
    assert result("eval", "pole/rules.py", "--mode", "soft", "--episodes", 1)["mode"] == "hard"
    recording = ["record", "CartPole-v1", "--teacher", "pole", "--force"]
    assert "another input" in refusal(*recording, "-o", "pole/rules.py")


def test_hardening_is_not_resumed_on_another_model():
    for seed in (0, 1):
        result("train", "CartPole-v1", "--steps", 2000, "--harden=none", "--seed", seed, "-o", seed)
    first = result("harden", 0, *BRIEF, "-o", "rules")
    assert result("harden", 0, "-o", "rules", "--resume") == first
    assert "has changed" in refusal("harden", 1, "-o", "rules", "--resume")


def test_a_resumed_run_keeps_its_feature_names():
    result("train", "CartPole-v1", *BRIEF, "--feature-names", "a,b,c,d", "-o", "pole")
    Path("pole/result.json").unlink()
    run("train", "CartPole-v1", "-o", "pole", "--resume")
    assert read_json("pole/model.json")["observations"]["names"] == list("abcd")
