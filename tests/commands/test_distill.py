import signal
from pathlib import Path

import numpy as np
import pytest

from helpers import (
    PATIENCE,
    SANITIZED,
    long,
    long_under_asan,
    read_json,
    read_table,
    record,
    refusal,
    result,
    run,
    wait_until,
)

BRIEF = ["--min-updates", 600, "--restarts", 2, "--harden", "none"]
POLE = ["distill", "CartPole-v1", "--steps", 20000, "--episodes", 10, *BRIEF]


@long_under_asan
def test_a_cdt_copies_the_cartpole_heuristic():
    found = result(*POLE, "--teacher", "heuristic", "--policy", "cdt:1+2", "--min-updates", 3000)
    assert found["accuracy"] >= 0.98
    assert found["return_mean"] == found["teacher_return_mean"] == 500
    confusion = np.array(found["confusion"])
    assert confusion.sum() == found["held_out_steps"] == 500 * found["held_out_episodes"]
    assert confusion.trace() / confusion.sum() == pytest.approx(found["accuracy"])


@long_under_asan
def test_dagger_and_viper_learn_from_a_model_on_any_number_of_threads():
    result("train", "CartPole-v1", "--harden", "none", "-o", "teacher")
    flags = ["--teacher", "teacher", "--dagger", 2, "--weighting", "viper"]
    found = [result(*POLE, *flags, "--threads", n, "-o", n) for n in (1, 3)]
    assert found[0]["return_mean"] > 475
    assert found[0]["steps"] > 40000
    for name in ("model.json", "progress.csv"):
        assert Path("1", name).read_text() == Path("3", name).read_text()
    assert set(read_table(Path("1/progress.csv").read_text())[:, 1]) == {0, 1, 2}


@long
def test_an_interrupted_run_keeps_a_model_and_can_be_finished(spawn):
    words = [*POLE, "--teacher", "heuristic", "--dagger", 3 if SANITIZED else 12]
    process = spawn(*words, "-o", "broken")
    wait_until(Path("broken/model.json").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    assert result("eval", "broken")["return_mean"] > 100
    result(*words, "-o", "broken", "--resume")
    result(*words, "-o", "whole")
    assert Path("broken/model.json").read_text() == Path("whole/model.json").read_text()


@long_under_asan
def test_a_recorded_table_is_enough_and_predict_follows_its_rows():
    observations, actions = record("Acrobot-v1", "heuristic", 60)
    assert (actions == 2 * (observations[:, 5] > 0)).all()
    rows = read_table(Path("demos.csv").read_text())
    assert (np.diff(rows[:, 0]) == (rows[1:, 1] == 0)).all()
    assert "--force" in refusal("record", "Acrobot-v1", "--teacher", "heuristic", "-o", "demos.csv")

    found = result("distill", "--demos", "demos.csv", *BRIEF, "-o", "run")
    assert found["accuracy"] > 0.98
    assert found["return_mean"] is found["teacher_return_mean"] is None
    assert result("eval", "run", "--env", "Acrobot-v1")["return_mean"] > -110
    assert result("distill", "Acrobot-v1", "--demos", "demos.csv", *BRIEF)["return_mean"] > -110

    printed = run("predict", "run", "demos.csv").stdout
    assert printed.startswith("action,p_0,p_1,p_2\n")
    predicted = read_table(printed)
    assert np.mean(predicted[:, 0] == actions) > 0.98
    assert (predicted[:, 1:].argmax(axis=1) == predicted[:, 0]).all()
    np.testing.assert_allclose(predicted[:, 1:].sum(axis=1), 1)


def log():
    """A user's own log, as columns."""
    speed, gap = np.random.default_rng(0).normal(size=(2, 600)).round(4)
    return {
        "episode": [f"drive {row // 20}" for row in range(600)],
        "speed (m/s)": speed,
        "gap": gap,
        "action": np.where(speed > gap, "=brake", "coast"),
        "reward": speed > gap,
        "remark": ["fine"] * 600,
    }


def save(path, columns, separator=",", top="", **options):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    Path(path).write_text(top + (text.replace(".", ",") if separator == ";" else text), **options)


def test_a_log_gives_one_result_however_it_was_saved():
    columns = log()
    save("clean.csv", columns)
    turned = {"": range(600), **{f" {name.upper()}": columns[name] for name in reversed(columns)}}
    save("messy.csv", turned, ";", "Drives in May\n\n", encoding="utf-16", newline="\r\n")
    clean, messy = (
        result("distill", "--demos", f"{name}.csv", *BRIEF, "-o", name)
        for name in ("clean", "messy")
    )
    assert clean["accuracy"] > 0.95
    assert clean["confusion"] == messy["confusion"]
    assert 'did not learn from "reward", "remark"' in clean["notes"][0]
    assert read_json("clean/model.json")["observations"]["names"] == ["speed (m/s)", "gap"]
    assert read_json("messy/model.json")["observations"]["names"] == ["GAP", "SPEED (M/S)"]

    printed = run("predict", "clean", "messy.csv").stdout
    assert printed == run("predict", "messy", "clean.csv").stdout
    assert printed.startswith("action,p_=brake,p_coast\n")
    assert "\n'=brake," in printed


def test_a_log_hardens_into_rules_that_read_it():
    save("log.csv", log())
    found = result(
        "distill",
        "--demos",
        "log.csv",
        *BRIEF,
        "--harden",
        "axis",
        "--refit-updates",
        600,
        "--refit-starts",
        3,
    )
    assert found["accuracy"] > 0.95
    rules = Path(found["run"], "rules.py")
    header = "# actions: =brake, coast\n# column of speed_m_s: speed (m/s)\n"
    assert rules.read_text().startswith(header + "def policy(speed_m_s, gap):")
    assert run("predict", rules, "log.csv").stdout == run("predict", found["run"], "log.csv").stdout


@pytest.mark.parametrize(
    ("column", "row", "cell", "message"),
    [
        ("gap", 40, "7o", 'log.csv:42: column "gap" holds "7o", which is not a number'),
        ("gap", 0, "", 'log.csv:2: column "gap" holds no number, but it does on line 3'),
        ("action", 5, "2", "use numbers or words, not both"),
        ("action", 5, "", "missing value"),
        ("episode", 5, "NA", "names no episode"),
    ],
)
def test_a_bad_cell_is_named_and_leaves_nothing(column, row, cell, message):
    columns = log()
    columns[column] = [cell if at == row else value for at, value in enumerate(columns[column])]
    save("log.csv", columns)
    assert message in refusal("distill", "--demos", "log.csv")
    assert not Path("runs").exists()


def test_predict_prints_nothing_for_a_table_that_it_cannot_read():
    columns = log()
    save("log.csv", columns)
    result("distill", "--demos", "log.csv", *BRIEF, "-o", "run")
    save("late.csv", {**columns, "gap": [*columns["gap"][:-1], "?"]})
    assert "late.csv:601" in refusal("predict", "run", "late.csv")
    save("short.csv", {"gap": columns["gap"], "other": columns["gap"]})
    assert 'no column "speed (m/s)"' in refusal("predict", "run", "short.csv")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["CartPole-v1"], "--teacher"),
        (["--teacher", "heuristic"], "needs a task"),
        (["--demos", "x.csv", "--dagger", 1], "--dagger needs a task and a --teacher"),
        (["--demos", "x.csv", "--weighting", "viper"], "Q-values or probabilities"),
        (["--demos", "x.csv", "--episodes", 5], "--episodes needs a task"),
        (["CartPole-v1", "--teacher", "heuristic", "--weighting", "viper"], "Q-values"),
        (["CartPole-v1", "--teacher", "heuristik"], "py:module:function"),
        (["toys:Sign-v0", "--teacher", "heuristic"], "no built-in heuristic"),
    ],
)
def test_an_option_says_what_it_needs(words, message):
    assert message in refusal("distill", *words)


def test_each_continuous_action_gets_a_feature_of_its_own():
    flags = ["--teacher", "heuristic", "--backend", "native", "--harden", "none", "--dagger", 0]
    brief = ["--demo-episodes", 5, "--min-updates", 1, "--epochs", 1, "--restarts", 1]
    summary = result("distill", "LunarLanderContinuous-v3", *flags, *brief, "--episodes", 1)
    assert summary["policy"] == "cdt:2+2:k3"
