"""Logs that read without an error, and yet would mislead."""

import numpy as np
import pandas as pd
import pytest

from helpers import result

ROWS = 200
SPEED, NOISE = np.random.default_rng(0).normal(size=(2, ROWS))
BRAKES = (SPEED > 0).astype(int)


def notes_on(**columns):
    log = {"episode": np.arange(ROWS) // 20, "speed": SPEED, "action": BRAKES, **columns}
    pd.DataFrame(log).to_csv("log.csv", index=False)
    flags = ["--harden", "none", "--restarts", 1, "--min-updates", 100, "--epochs", 1]
    return " ".join(result("distill", "--demos", "log.csv", *flags)["notes"])


@pytest.mark.parametrize(
    ("values", "is_lost"),
    [
        (1.7e9 + NOISE, True),
        (1.7e9 + 200 * NOISE, True),
        (1.7e9 + 1e7 * NOISE, False),
        (1e7 + np.round(NOISE), False),
        (np.full(ROWS, 1.7e9 + 0.1), False),
    ],
    ids=["gone", "blurred", "wide", "exact", "constant"],
)
def test_a_column_that_float32_blurs_is_named(values, is_lost):
    assert ('float32 loses column "clock"' in notes_on(clock=values)) == is_lost


def test_a_copy_of_the_action_is_named_but_its_cause_is_not():
    notes = notes_on(code=7 - 3 * BRAKES, constant=np.ones(ROWS))
    assert notes.count("gives the action away") == 1
    assert '"code" gives the action away' in notes
    assert '"sent" gives the action away' in notes_on(action=NOISE, sent=NOISE)


def test_many_whole_numbers_as_actions_get_a_note():
    assert "separate choices" in notes_on(action=np.round(20 * SPEED).astype(int))
    assert "separate choices" not in notes_on(action=np.round(SPEED).astype(int))
