"""Tables of visits as people have them, and rules as people write them."""

import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from clinic import NO_BASELINES, ROLES, fit, predict, read, ward, write
from helpers import refusal, result, run

GUIDELINE = """# actions: wait, treat, refer
# column of lactate: Lactate (mmol/l)
# fill: lactate = 1.5
# code: unit 0 = general
# code: unit 1 = icu
# code: unit 2 = day case
def policy(state, lactate, smoker, unit):
    if lactate > 2.15:
        if state == 1:
            return (0, 1, 0), 1
        if smoker == 1 and unit == 1:
            return (0, 0, 1), 1
        return (1, 0, 0), 1
    elif smoker == 1 and unit == 1:
        return (0, 0, 1), 0
    return (1, 0, 0), 0
"""


def test_each_kind_of_input_is_what_the_manual_says():
    Path("t.csv").write_text("id,time,x,action\na,3,,0\na,1,,1\nb,1,7,1\na,2,5,\na,10,1,1\n")
    expected = {
        "x": [5, 2, 7, 5, 1],
        "x_missing": [1, 1, 0, 0, 0],
        "x_sum": [5, 0, 0, 0, 5],
        "previous_action": [1, 0, 0, 1, 0],
        "action_sum": [1, 0, 0, 1, 1],
    }
    for name, values in expected.items():
        tests = "".join(f"    if {name} == {value}: return {value}, 0\n" for value in range(8))
        Path("r.py").write_text(f"# fill: x = 2\ndef policy(s, {name}):\n{tests}    return -1, 0\n")
        assert run("predict", "r.py", "t.csv").stdout.split() == ["action", *map(str, values)]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("a,1,2,0\nb,1,2,1\na,1.0,3,1", ['t.csv:4: patient "a"', "duplicate", "line 2"]),
        ("a,01/02/2024,2,0\na,02/01/2024,2,1", ['t.csv:2: column "time"', "01/02/2024", "--dates"]),
        ("a,13/02/2024,2,0\na,02/13/2024,2,1", ["13/02/2024", "02/13/2024", "one order"]),
        ("a,2024-02-30,2,0\na,2024-03-01,2,1", ["t.csv:2", "neither a number nor a date"]),
        ("a,1,2,0\na,2024-03-01,2,1", ["t.csv:3", "numbers and dates"]),
        ("a,1,2,0\n,2,2,1", ["t.csv:3", "needs its patient"]),
        ("a,1,70,0\nb,1,7o,1\nc,1,71,1", ['t.csv:3: column "x" holds "7o"', "--categories"]),
        ("a,1,2,0\nb,1,3,0", ["one action only"]),
        ("a,1,2,0\na,2,3,1", ["one patient"]),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_remedy(rows, words):
    Path("t.csv").write_text(f"id,time,x,action\n{rows}\n")
    message = refusal("fit", "t.csv")
    assert all(word in message for word in words), message
    assert not Path("runs").exists()


def test_the_order_of_dates_is_named_or_remembered():
    Path("t.csv").write_text("id,time,action\na,01/02/2024,0\na,02/01/2024,1\n")
    rules = "def policy(state):\n    if state == 0: return (1, 0), 1\n    return (0, 1), 1\n"
    Path("r.py").write_text(f"# dates: dmy\n{rules}")
    assert result("eval", "r.py", "--data", "t.csv")["accuracy"] == 0
    assert result("eval", "r.py", "--data", "t.csv", "--dates", "mdy")["accuracy"] == 1


def test_notes_name_a_leak_a_rare_action_and_free_text():
    rows = ward(100)
    for number, row in enumerate(rows):
        row |= {"order": row["decision"].upper(), "remark": f"seen by {number}"}
    rows[5]["decision"], rows[9]["decision"] = "operate", ""
    notes = "\n".join(fit(rows, *NO_BASELINES)["notes"])
    for words in (
        '"order" gives the action away',
        'left out column "remark"',
        '"operate" is rare',
        "not scored: 1",
    ):
        assert words in notes
    assert "gives" not in "".join(fit(rows, *NO_BASELINES, "--ignore", "order")["notes"])


@pytest.mark.parametrize("name", ["state", "pulse_missing", "previous action", "if", '<script>"\n'])
def test_any_name_stays_text(name):
    actions = {"wait": "=1+1", "treat": 'a, "b"', "refer": "<b>"}
    rows = [
        {
            name: row.pop("unit").replace("icu", "<i>, \n#"),
            **row,
            "decision": actions[row["decision"]],
        }
        for row in ward(150)
    ]
    fit(rows, *NO_BASELINES)
    assert "# code: " in Path("run/rules.py").read_text()
    assert (predict("run/rules.py", rows) == predict("run", rows)).all()
    assert {row["action"] for row in read(run("predict", "run", "run.csv").stdout)} == {
        "'=1+1",
        'a, "b"',
        "<b>",
    }
    for model in ("run", "run/soft.json"):
        drawing = ET.fromstring(run("export", model, "--to", "svg", "--data", "run.csv").stdout)
        assert not {"script", "b", "i"} & {part.tag.split("}")[1] for part in drawing.iter()}


def test_a_guideline_is_scored_and_starts_a_fit():
    Path("guideline.py").write_text(GUIDELINE)
    rows = ward()
    assert result("eval", "guideline.py", "--data", write("t.csv", rows), *ROLES)["accuracy"] == 1
    start = ["--init", "guideline.py", "--growth", "off", "--harden", "none"]
    untrained = fit(rows, *NO_BASELINES, *start, "--updates", 0, "--mode", "hard")
    assert untrained["accuracy"] == 1 and untrained["conditions"] == 6
    warm, cold = (
        fit(rows, *NO_BASELINES, *start, "--updates", 10),
        fit(rows, *NO_BASELINES, *start[2:], "--updates", 10),
    )
    assert warm["brier"] < cold["brier"] / 2


def test_a_plain_guideline_serves_too():
    Path("plain.py").write_text(
        "def policy(pulse):\n    if pulse == 80:\n        return 1\n    return 0\n"
    )
    rows = [row | {"decision": int(row["pulse"] == 80)} for row in ward()]
    found = fit(
        rows,
        *NO_BASELINES,
        "--init",
        "plain.py",
        "--updates",
        0,
        "--growth",
        "off",
        "--mode",
        "hard",
        "--harden",
        "none",
    )
    assert found["conditions"] == 2 and found["auroc"] > 0.9
    assert result("eval", "plain.py", "--data", "run.csv", *ROLES)["accuracy"] == 1


def test_a_guideline_with_or_and_kinks_starts_a_tree_that_acts_alike():
    test = "max(abs(pulse - 80), 2) > 9.5 or not (pulse == 78 or pulse < 83.5)"
    Path("r.py").write_text(f"def policy(pulse):\n    if {test}: return 1\n    return 0\n")
    rows = [row | {"decision": int(not 70.5 < row["pulse"] < 83.5)} for row in ward()]
    start = ["--init", "r.py", "--updates", 0, "--growth", "off", "--harden", "none"]
    assert fit(rows, *NO_BASELINES, *start, "--mode", "hard")["accuracy"] == 1
    Path("r.py").write_text("def policy(pulse):\n    if pulse ** 2 > 9: return 1\n    return 0\n")
    assert "r.py:2: this line has a product" in refusal("fit", "run.csv", *ROLES, *start)


def test_the_comment_on_a_state_keeps_an_or_apart_from_the_tests_around_it():
    Path("r.py").write_text(
        "def policy(state, a):\n    if state == 0:\n"
        "        if abs(a) > 1 or a != 0: return (0, 1), 1\n"
        "        else: return (1, 0), 0\n    return (1, 0), 0\n"
    )
    assert "follows state == 0 and (abs(a) > 1 or a != 0)\n" in run("show", "r.py").stdout


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("(0, 1, 0), 1", "(0, 1, 1), 1", "r.py:10:20: probabilities"),
        ("(1, 0, 0), 0", "(1, 0), 0", "r.py:16:12: this return is unlike"),
        ("(1, 0, 0), 0", "(1, 0, 0)", "the next state"),
        ("wait, treat, refer", "wait, treat", "3 probabilities"),
        ("# fill: lactate = 1.5\n", "", "# fill:"),
        ("smoker", "smokes", 'no column "smokes"'),
        ("smoker", "decision", "own action"),
    ],
)
def test_faulty_rules_are_refused(old, new, words):
    Path("r.py").write_text(GUIDELINE.replace(old, new))
    assert words in refusal("eval", "r.py", "--data", write("t.csv", ward(50)), *ROLES)


def test_a_guideline_that_cannot_be_softened_names_its_line():
    Path("r.py").write_text(
        GUIDELINE.replace("    if lactate >", "    y = 2 * lactate\n    if y >")
    )
    assert "r.py:8: " in refusal("fit", write("t.csv", ward(50)), *ROLES, "--init", "r.py")


def test_an_edited_fill_is_not_passed_over():
    fit(ward(100), *NO_BASELINES)
    rules = Path("run/rules.py")
    rules.write_text(
        rules.read_text().replace("# fill: Lactate_mmol_l = ", "# fill: Lactate_mmol_l = 9")
    )
    assert "was edited" in refusal("predict", "run", "run.csv")


def test_two_digit_years_are_noted_and_may_come_first():
    Path("t.csv").write_text("id,time,action\na,23/12/30,0\na,24/01/02,1\n")
    Path("r.py").write_text(
        "def policy(s):\n    if s == 0: return (1, 0), 1\n    return (0, 1), 1\n"
    )
    assert "--dates ymd" in result("eval", "r.py", "--data", "t.csv")["notes"][0]
    assert result("eval", "r.py", "--data", "t.csv", "--dates", "ymd")["accuracy"] == 1


def test_a_stray_value_is_noted_and_does_not_ruin_the_scale():
    rows = ward()
    for row in rows[::200]:
        row["Lactate (mmol/l)"] = 9999
    found = fit(rows, *NO_BASELINES, "--harden", "none")
    assert found["auroc"] > 0.95 and "holds 9999" in "".join(found["notes"])


def test_a_guideline_must_name_actions_that_the_table_names():
    Path("r.py").write_text("def policy(pulse):\n    return 1\n")
    assert "# actions:" in refusal("fit", write("t.csv", ward(50)), *ROLES, "--init", "r.py")
    assert "# actions:" in refusal("eval", "r.py", "--data", "t.csv", *ROLES)


def test_codes_may_have_gaps():
    Path("r.py").write_text(
        "# code: unit 5 = icu\ndef policy(unit):\n    if unit == 5: return 1\n    return 0\n"
    )
    Path("t.csv").write_text("id,time,unit,action\na,1,ICU,1\na,2,,1\na,3,general,0\n")
    assert result("eval", "r.py", "--data", "t.csv")["accuracy"] == 1
