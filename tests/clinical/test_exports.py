"""Exports from laboratories and statistics packages, and the tables that go back to analysts."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clinic import predict, read, write
from helpers import long, refusal, release_only, result, run

TINY = ["--restarts", 1, "--updates", 200, "--growth", "off", "--baselines", "off"]
# These rules predict the value that they read, if it is one of those below.
ECHO = "# fill: x = -5\ndef policy(state, x):\n{}    return (0,), 0\n".format(
    "".join(
        f"    if abs(x - {value}) < 0.001: return ({value},), 0\n"
        for value in (1, 1.5, 1.98, 2, 3, 7, 9, 10, 101)
    )
)


def visits(spell=str, actions=(0, 1)):
    """Treats a value above 2. `spell` writes a value's cell."""
    values = np.random.default_rng(0).uniform(0.5, 3.5, 120).round(1).tolist()
    return [
        {"id": index // 3, "time": index % 3, "x": spell(x), "action": actions[x > 2]}
        for index, x in enumerate(values)
    ]


def fit(rows, *flags, out="run"):
    found = result("fit", write("t.csv", rows), *TINY, *flags, "-o", out)
    return found, "\n".join(found["notes"])


def table_of(cells):
    rows = [{"id": "a", "time": k, "x": cell, "action": k % 2} for k, cell in enumerate(cells)]
    return write("t.csv", rows)


@pytest.mark.parametrize(
    ("spell", "flags", "note"),
    [
        (lambda x: "<1.9" if x < 1.9 else x, [], "read as their limit"),
        (lambda x: f"{x} mmol/L".replace(".", ","), [], 'in the unit "mmol/L"'),
        (lambda x: "." if x <= 2 else x, [], "read as missing"),
        (lambda x: "not done" if x <= 2 else x, ["--missing", "Not Done"], "read as missing"),
        (lambda x: -999.0 if x < 1 else x, [], '--missing "x=-999"'),
    ],
)
def test_numbers_with_text_stay_numbers(spell, flags, note):
    found, notes = fit(visits(spell), *flags)
    assert found["auroc"] == 1 and note in notes
    assert "# code:" not in Path("run/rules.py").read_text()


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["ND", "ND", "ND", "1.5", "2"], ['t.csv:2: column "x" holds "ND"', "--missing"]),
        (["1.5 mmol/L", "27 mg/dL"], ["t.csv:3", '"1.5 mmol/L"', "same unit"]),
        (["5.2 H", "6.1 H", "4"], ["t.csv:4", '"5.2 H"']),
        (["120/80", "95/60 mmHg"], ["two numbers", "a column of its own"]),
        (["500 mg", "1 g"], ["same unit"]),
        (["1.5 +/- 0.1", "2.5 +/- 0.2"], ["not a number"]),
        (["$1.50", "$2.25"], ["not a number"]),
        (["pH 7.35", "pH 7.4"], ["not a number"]),
        (["1.5", "N", "2"], ['t.csv:3: column "x" holds "N"', "--missing"]),
    ],
)
def test_numbers_that_cannot_be_read_are_refused(cells, words):
    message = refusal("fit", table_of(cells))
    assert all(word in message for word in words), message


def test_labels_with_digits_stay_categories():
    kinds = [["<18", "18-65", ">65"], ["4W", "5E", "6N"], ["E11.9", "I10", "J44.1"]]
    kinds += [["4 West", "5 East"], ["1 - mild", "2 - severe"], ["0.9% saline", "5% dextrose"]]
    kinds += [["70/30", "50/50", "none"], [f"{k} {side}" for k in "234" for side in "NESW"]]
    rows = visits()
    for index, row in enumerate(rows):
        row |= {f"c{k}": labels[index % len(labels)] for k, labels in enumerate(kinds)}
    fit(rows, "--harden", "none")
    columns = pd.read_json("run/model.json", typ="series")["table"]["columns"]
    assert [set(column["levels"]) for column in columns] == [set(), *map(set, kinds)]


def test_limits_and_missing_words_give_the_values_in_the_manual():
    Path("r.py").write_text(f"# missing: -9, x=0, time=7\n{ECHO}")
    cells = ["<2", "-9.0", ">= 3 g", ">100", "0", "7 G", "ND", "\u22641e1"]
    printed = run("predict", "r.py", table_of(cells), "--missing", "ND").stdout
    expected = [1.98, 1.98, 3, 101, 101, 7, 7, 10]
    assert [float(row["action"]) for row in read(printed)] == pytest.approx(expected)


def test_a_model_remembers_how_its_table_was_read():
    rows = visits(lambda x: "n, d" if x < 0.8 else f"{x} mM")
    fit([*rows, rows[0]], "--missing", '"n, d"', "--duplicates", "last")
    clean = visits(lambda x: "" if x < 0.8 else x)
    for model in ("run", "run/rules.py", "run/soft.json"):
        assert (predict(model, [*rows, rows[0]]) == predict(model, [*clean, clean[0]])).all()
        assert result("audit", model, "t.csv")["visits"] == len(rows)
        assert "reads it in mM" in refusal(
            "eval", model, "--data", write("u.csv", visits("{} g".format))
        )


@pytest.mark.parametrize(
    ("rule", "expected"), [("last", [3, 9, 3, 3]), ("mean", [2, 9, 2, 2]), ("keep", [1, 9, 3, 3])]
)
def test_each_row_of_a_repeated_visit_gets_its_prediction(rule, expected):
    Path("r.py").write_text(ECHO)
    Path("t.csv").write_text("id,time,x\na,1,1\nb,1,9\na,1,3\na,1,\n")
    rows = read(run("predict", "r.py", "t.csv", "--duplicates", rule, "--ids").stdout)
    assert [(row["id"], float(row["action"])) for row in rows] == list(
        zip("abaa", expected, strict=True)
    )


@pytest.mark.parametrize("header", ["what,amount,action", "test,value,drug"])
def test_one_measurement_a_row_is_recognised(header):
    rows = [f"{k},1,{name},{k},{k % 2}\n" for k in range(4) for name in ("pulse", "lactate")]
    Path("t.csv").write_text(f"id,time,{header}\n{''.join(rows)}")
    assert f'one measurement a row, named in column "{header[:4]}"' in refusal("fit", "t.csv")


def test_actions_that_look_alike_are_one_and_none_comes_first():
    rows = visits(actions=("None", "h\u00e9parine forte"))
    for row in rows[:60]:
        row["action"] = "he\u0301parine\u00a0forte"
    rows[-1]["action"] = "."
    found, notes = fit(rows)
    assert len(found["actions"]) == 2 and found["actions"][0] == "None"
    assert "not scored: 1" in notes
    rows = visits()
    rows[1]["action"] = "?"
    assert 't.csv:3: column "action" holds "?"' in refusal("fit", write("t.csv", rows))


def test_a_word_among_numbered_actions_is_an_action_unless_it_says_not_recorded():
    rows = visits(actions=("no", "yes"))
    rows[1]["action"] = "refer"
    found, notes = fit(rows)
    assert len(found["actions"]) == 3 and '"refer", which was read as an action' in notes
    rows[2]["action"] = "Unknown"
    rows[3]["action"] = "2"
    assert 'holds "Unknown"' in refusal("fit", write("t.csv", rows))


def test_a_comment_on_the_time_unit_matters_only_to_rules_that_read_a_time():
    Path("r.py").write_text(f"# time unit: hours\n{ECHO}")
    assert read(run("predict", "r.py", table_of([7])).stdout)[0]["action"] == "7"
    name = "time_since_last_visit"
    Path("r.py").write_text(
        f"# time unit: hours\n# trend: {name} = gap\ndef policy(s, {name}):\n    return (1,), 0\n"
    )
    assert "must be days" in refusal("predict", "r.py", "t.csv")


def test_an_empty_column_gets_a_warning():
    Path("r.py").write_text("# fill: x = 1\ndef policy(s, x, previous_action):\n    return 1, 0\n")
    Path("t.csv").write_text("id,time,x,action\na,1,,\na,2,,\n")
    printed = run("predict", "r.py", "t.csv").stderr
    assert '"x" is empty' in printed and '"action" is empty' in printed


def test_rules_keep_text_that_only_c_would_misread():
    rows = visits(lambda x: "??" if x > 2 else "*/", actions=("a/*", "b??"))
    fit(rows)
    assert result("eval", "run/rules.py", "--data", "t.csv")["accuracy"] == 1
    assert "??" not in run("export", "run", "--to", "c").stdout


def test_out_of_fold_predictions_give_each_folds_score_and_the_folds_are_read_back():
    rows = visits()[::-1]
    for index, row in enumerate(rows):
        row |= {"id": f"={row['id']}", "action": row["action"] ^ (index % 7 == 0)}
    found, _ = fit(rows, "--folds", 2)
    table = pd.read_csv("run/predictions.csv")
    assert table["id"].tolist() == [f"'{row['id']}" for row in rows]
    briers = ((table["p_1"] - table["action"]) ** 2).groupby(table["fold"]).mean()
    assert briers.tolist() == pytest.approx([fold["brier"] for fold in found["folds"]], abs=1e-5)
    fit(rows, "--folds", "run/folds.csv", out="again")
    assert Path("again/predictions.csv").read_text() == Path("run/predictions.csv").read_text()


@release_only
@long
def test_other_formats_read_as_the_csv_does():
    Path("r.py").write_text(ECHO)
    times = pd.to_datetime(["2024-02-01", "2024-01-02", "2024-03-01"])
    frame = pd.DataFrame({"id": "\u00e9", "time": times, "x": [None, 1.5, 2]})
    Path("t.csv.gz").write_bytes(gzip.compress(frame.to_csv(sep=";").encode("cp1252")))
    frame.to_parquet("t.parquet")
    frame.to_excel("t.xlsx", startrow=2)
    for name in ("t.csv.gz", "t.parquet", "t.xlsx"):
        rows = read(run("predict", "r.py", name, "--ids").stdout)
        assert [row["id"] + row["action"] for row in rows] == ["\u00e91.5", "\u00e91.5", "\u00e92"]


def test_a_stored_model_reads_yes_and_no_among_numbers():
    Path("r.py").write_text(ECHO)
    done = run("predict", "r.py", table_of(["yes", "no", 2]))
    assert [row["action"] for row in read(done.stdout)] == ["1", "0", "2"]
    assert "1 for yes and 0 for no" in done.stderr


def test_a_remark_that_starts_like_a_directive_stays_a_comment():
    remarks = "# duplicates: see the other file\n# missing: we lack a sensor, 7\n# unit: ward 3\n"
    Path("r.py").write_text(f'{remarks}# missing: "not done" , 9\n{ECHO}')
    printed = run("predict", "r.py", table_of([7, "not done", 9])).stdout
    assert [row["action"] for row in read(printed)] == ["7", "7", "7"]
    plain = "def policy(x, y):\n    return 1\n"
    Path("r.py").write_text(f"# trend: up = good\n# key of x: it is the position\n{plain}")
    Path("t.csv").write_text("x,y\n1,2\n")
    assert read(run("predict", "r.py", "t.csv").stdout)[0]["action"] == "1"


def test_a_negated_action_is_not_called_the_commonest():
    rows = visits(lambda x: "not done" if x > 3.3 else x, actions=("Treated", "Not treated"))
    _, notes = fit(rows, "--missing", "not done")
    assert 'took "Not treated" for doing nothing' in notes
    assert result("eval", "run/rules.py", "--data", "t.csv")["visits"] == len(rows)
