"""Named history inputs, the support of leaves, and rules in words."""

import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from clinic import NO_BASELINES, fit, predict, ward, write
from helpers import load_policy, long_under_asan, refusal, result, run

HEADER = "# id: patient\n# time: date\n# action: decision\n"
START = datetime(2024, 1, 1)
HISTORY = [  # days, x, dose
    (0, "", 0),
    (2, 3.5, 4),
    (2.5, 3.8, ""),
    (10, "", 4),
    (11, 1, 0),
    (15, 2, 9),
]


def history_rows():
    return [
        {"patient": patient, "date": START + timedelta(days=day), "x": x, "decision": dose}
        for patient in "ab"
        for day, x, dose in HISTORY
    ]


def rising(patients=150):
    """Treats a rise of 0.3 or more, and any visit after a gap of over 30 days."""
    random, rows = np.random.default_rng(0), []
    for patient in range(patients):
        tenths, day = random.integers(20, 90), START
        for visit in range(6):
            rise, gap = (random.integers(-4, 5), random.integers(1, 40)) if visit else (0, 0)
            tenths, day = tenths + rise, day + timedelta(days=int(gap))
            decision = "treat" if rise >= 3 or gap > 30 else "wait"
            rows.append({"patient": patient, "date": day, "x": tenths / 10, "decision": decision})
    return rows


@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("x_change", [0, 0, 0.3, 0, -2.8, 1]),
        ("x_previous", [7, 3.5, 3.5, 3.8, 3.8, 1]),
        ("x_highest", [7, 3.5, 3.8, 3.8, 3.8, 3.8]),
        ("x_lowest", [7, 3.5, 3.5, 3.5, 1, 1]),
        ("visit_number", [1, 2, 3, 4, 5, 6]),
        ("time_since_last_visit", [0, 2, 0.5, 7.5, 1, 4]),
        ("time_since_first_visit", [0, 2, 2.5, 10, 11, 15]),
        ("visits_since_action_changed", [0, 1, 1, 2, 3, 1]),
        ("time_since_action_changed", [0, 2, 0.5, 8, 9, 4]),
        ("share_of_visits_treated", [0, 0, 1 / 2, 1 / 2, 2 / 3, 1 / 2]),
        ("recent_share_treated", [1 / 2, 1 / 3, 5 / 9, 5 / 9, 19 / 27, 38 / 81]),
    ],
)
def test_each_trend_is_what_the_manual_says(name, expected, is_declared):
    values = sorted(set(expected))
    lines = [f"    if {name} < {value + 1e-6}:\n        return ({value},), 0\n" for value in values]
    lines = [f"    if {name} < {values[0] - 1e-6}:\n        return (99,), 0\n", *lines]
    comment = f"# trend: {name} = as named\n" if is_declared else ""
    body = "".join(lines) + "    return (99,), 0\n"
    Path("r.py").write_text(
        f"{HEADER}# fill: x = 7\n{comment}def policy(state, x, {name}):\n{body}"
    )
    assert predict("r.py", history_rows())[:, 0] == pytest.approx(2 * expected, abs=1e-5)


def test_a_column_named_as_a_trend_stays_a_column_unless_the_trend_is_declared():
    body = "def policy(state, x_change):\n    if x_change >= 0.3:\n        return (1,), 0\n"
    body += "    return (0,), 0\n"
    rows = [row | {"x_change": 5} for row in history_rows()[:3]]
    Path("column.py").write_text(HEADER + body)
    Path("trend.py").write_text(f"{HEADER}# trend: x_change = its change\n{body}")
    assert list(predict("column.py", rows)[:, 0]) == [1, 1, 1]
    assert list(predict("trend.py", rows)[:, 0]) == [0, 0, 1]


@long_under_asan
def test_fit_finds_a_rise_and_a_gap_by_name():
    rows = rising()
    found = fit(rows, *NO_BASELINES, "--trends")
    assert (found["auroc"], found["conditions"]) == (1, 2)
    rules = Path("run/rules.py").read_text()
    assert "def policy(state, time_since_last_visit, x_change)" in rules
    assert "# time unit: days" in rules
    assert (predict("run/rules.py", rows) == predict("run", rows)).all()
    assert "the time since the last visit in days is" in run("show", "run", "--words").stdout

    # Neither a visit's own action nor a later visit changes its prediction.
    flipped = [
        *rows[:3],
        rows[3] | {"decision": "treat" if rows[3]["decision"] == "wait" else "wait"},
    ]
    assert (predict("run/soft.json", flipped) == predict("run/soft.json", rows)[:4]).all()

    numbered = write("numbered.csv", [row | {"date": i} for i, row in enumerate(rows)])
    assert "counts time in days" in run("predict", "run", numbered).stderr

    # A guideline that reads trends brings them along.
    again = fit(rows, *NO_BASELINES, "--init", "run/rules.py", out="again")
    assert again["auroc"] == 1


def test_fit_says_when_trends_would_help_and_only_then():
    def hints(rows):
        return [note for note in fit(rows, *NO_BASELINES)["notes"] if "--trends" in note]

    rows = rising()
    assert re.search("x_change|time_since_last_visit", hints(rows)[0])
    assert "trend" not in Path("run/rules.py").read_text()
    assert not hints([row | {"decision": "treat" if row["x"] > 6 else "wait"} for row in rows])


def test_leaves_count_visits_and_patients_and_categories_read_as_words():
    rows = [row | {"decision": "refer" if row["unit"] == "icu" else "wait"} for row in ward(80)]
    fit(rows, *NO_BASELINES, "--test-share", 0)
    on_icu = [row["patient"] for row in rows if row["unit"] == "icu"]
    counts = f"{len(on_icu)} visits of {len(set(on_icu))} patients"
    rules, words = run("show", "run").stdout, run("show", "run", "--words").stdout
    assert rules == Path("run/rules.py").read_text()
    assert re.search(
        rf"unit == \d:  # unit is icu\n.*# {counts}; {len(on_icu)} took action refer", rules
    )
    assert re.search(rf'If unit is icu, the chance of "refer" is .*{counts}\.', words)
    assert "If unit is not icu" in words
    assert "unit is icu" in Path("run/rules.svg").read_text()
    assert load_policy("run/rules.py")(0, int(re.search(r"unit (\d) = icu", rules)[1]))[0][1] > 0.5


def test_an_interval_is_as_wide_as_its_patients_allow():
    """Each patient repeats one action 10 times, which says no more than doing it once."""
    rows = [
        {"patient": patient, "date": visit, "x": visit % 2, "decision": patient % 2}
        for patient in range(100)
        for visit in range(10)
    ]
    fit(rows, *NO_BASELINES, "--test-share", 0, "--max-conditions", 0)
    assert "500 took action 1; 95% interval 0.4 to 0.6" in Path("run/rules.py").read_text()
    assert result("eval", "run", "--data", "run.csv")["auroc"] == 0.5


def test_the_interval_of_a_dose_is_students():
    """Three patients give two degrees of freedom, whose quantile is 4.3027."""
    rows = [
        {"patient": patient, "date": visit, "x": visit % 2, "decision": dose}
        for patient, dose in enumerate([9.5, 10.5, 11.5])
        for visit in range(10)
    ]
    fit(rows, *NO_BASELINES, "--action-type=continuous", "--test-share", 0, "--max-conditions", 0)
    assert "interval 8.016 to 12.98" in Path("run/rules.py").read_text()


def test_the_interval_is_of_the_records_even_if_the_probability_is_outside_it():
    rows = [row | {"decision": int(row["unit"] == "icu")} for row in ward(60)]
    fit(rows, *NO_BASELINES, "--updates", 1, "--blend", 0, "--test-share", 0)
    pattern = r"is ([\d.]+)% \(recorded at (\d+) of \2, 95% interval ([\d.]+)% to 100%"
    chance, _, low = re.search(pattern, run("show", "run", "--words").stdout).groups()
    assert float(chance) < float(low)


@pytest.mark.parametrize("layout", ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"])
def test_dates_without_separators_count_in_days(layout):
    rows = rising(30)
    compact = [row | {"date": row["date"].strftime(layout)} for row in rows]
    fit(rows, *NO_BASELINES, "--trends")
    assert "for dates" in str(fit(compact, *NO_BASELINES, "--trends", out="compact")["notes"])
    assert np.array_equal(predict("run/soft.json", rows), predict("compact/soft.json", compact))
    compact[0]["date"] = "20241301"
    assert "for dates" not in str(fit(compact, *NO_BASELINES)["notes"])


def test_the_tree_of_a_visit_varies_a_measurement_that_drifts():
    random, rows = np.random.default_rng(0), []
    for patient in range(100):
        x = random.normal()
        for visit in range(6):
            change = 0.05 * x + random.normal(0, 0.5) if visit else 0
            x += change
            rows.append({"patient": patient, "date": visit, "x": x, "decision": int(change < -0.4)})
    fit(rows, *NO_BASELINES, "--trends", "--harden", "none")
    scores = result("eval", "run", "--data", "run.csv", "--thresholds", "expected")
    assert scores["auroc"] > 0.95


def test_no_leaf_rests_on_unscored_visits_alone():
    rows = [
        row | {"decision": "high" if row["x"] > 7 else "low" if row["x"] < 3 else ""}
        for row in rising()
    ]
    assert 'write "none"' in " ".join(fit(rows, *NO_BASELINES, "--trends")["notes"])
    assert "# 0 visits" not in Path("run/rules.py").read_text()


@pytest.mark.parametrize(
    ("common", "rare", "first"),
    [
        ("Antibiotics", "No antibiotics", "No antibiotics"),
        ("Given", "not_given", "not_given"),
        ("Ventilated", "Unventilated", "Unventilated"),
        ("Air", "Non-invasive", "Air"),
        ("Fluids", "Noradrenaline", "Fluids"),
    ],
)
def test_an_action_that_negates_comes_first(common, rare, first):
    fit([row | {"decision": rare if row["x"] > 7 else common} for row in rising(20)], *NO_BASELINES)
    assert f"# actions: {first}, " in Path("run/rules.py").read_text()


def test_messages_name_what_a_column_explains_and_what_may_be_changed():
    rows = [row | {"decision": row["pulse"] if row["unit"] == "icu" else 0} for row in ward(60)]
    notes = fit(rows, *NO_BASELINES, "--trends")["notes"]
    assert "100% of the variance in whether it is 0" in " ".join(notes)
    assert '"day case"' in refusal("audit", "run", "run.csv", "--what-if", "unit=moon")
    assert "derives" in refusal("audit", "run", "run.csv", "--what-if", "visit_number=2")


def test_words_follow_the_rules_of_a_task():
    Path("r.py").write_text(
        "# env: MountainCar-v0\n# actions: left, rest, right\n"
        "def policy(position, velocity):\n"
        "    push = velocity + 0.1 * position\n"
        "    if -1 < position < 0:\n"
        "        if push >= 0:\n"
        "            return 2\n"
        "    elif velocity == 0:\n"
        "        return 1\n"
        "    return 0\n"
    )
    assert run("show", "r.py", "--words").stdout.splitlines() == [
        "Let push be velocity + 0.1 * position.",
        "If -1 is below position and position is below 0:",
        '  If push is at least 0, choose "right".',
        'Otherwise, if velocity is 0, choose "rest".',
        'Failing that, choose "left".',
    ]
