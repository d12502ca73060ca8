"""Tables of visits for the tests, and a plain interpreter of recurrent rules."""

import csv
import inspect
import io
import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from helpers import load_policy, result, run

QUICK = ["--restarts", 1, "--updates", 150, "--splits", 1, "--refit-starts", 1, "--generations", 1]
NO_BASELINES = [*QUICK, "--baselines", "off"]
ROLES = ["--id", "patient", "--time", "date", "--action", "decision"]


def write(path, rows):
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read(text):
    return list(csv.DictReader(io.StringIO(text)))


def ward(patients=300, seed=0):
    """Treats a second high lactate in a row, and refers smokers on the icu who are not treated."""
    random, rows = np.random.default_rng(seed), []
    for patient in range(patients):
        smoker, lactate, high = random.choice(["yes", "no"]), 1.5, False
        for visit in range(1 + patient % 8):
            measured = random.random() < 0.85
            lactate = round(random.uniform(0.5, 3.5), 1) if measured else lactate
            unit = random.choice(["general", "icu", "day case"])
            decision = "refer" if smoker == "yes" and unit == "icu" else "wait"
            day = datetime(2024, 1, 1) + timedelta(days=patient + 11 * visit)
            rows.append(
                {
                    "patient": f"P-{patient}",
                    "date": day.strftime("%d/%m/%Y"),
                    "Lactate (mmol/l)": lactate if measured else random.choice(["", "NA", "N/A"]),
                    "smoker": smoker,
                    "unit": unit,
                    "pulse": round(random.normal(80, 10)),
                    "decision": "treat" if high and lactate > 2.1 else decision,
                }
            )
            high = lactate > 2.1
    return rows


def fit(rows, *flags, out="run"):
    return result("fit", write(f"{out}.csv", rows), *ROLES, *flags, "-o", out, "--force")


def predict(model, rows, *flags):
    """The probabilities, or the continuous actions."""
    lines = read(run("predict", model, write("asked.csv", rows), *flags).stdout)
    names = [name for name in lines[0] if name.startswith("p_")] or ["action"]
    return np.array([[float(line[name]) for name in names] for line in lines])


def follow_rules(path, rows):
    """What rules.py gives for rows in order, by its header comments alone."""
    text, policy = Path(path).read_text(), load_policy(path)
    actions = re.search(r"# actions: (.*)", text)[1].split(", ")
    columns = dict(re.findall(r"# column of (\w+): (.*)", text))
    fills = {name: float(value) for name, value in re.findall(r"# fill: (\w+) = (.*)", text)}
    codes = {(n, word): int(c) for n, c, word in re.findall(r"# code: (\w+) (\d+) = (.*)", text)}
    arguments, patient, results = list(inspect.signature(policy).parameters)[1:], None, []
    for row in rows:
        if row["patient"] != patient:
            patient, state, known = row["patient"], 0, {**fills, "previous_action": 0}
        for name in {argument.removesuffix("_missing") for argument in arguments}:
            cell = row.get(columns.get(name, name), "")
            known[f"{name}_missing"] = cell in ("", "NA", "N/A")
            if not known[f"{name}_missing"]:
                known[name] = codes.get((name, cell), {"yes": 1, "no": 0}.get(cell, cell))
        probabilities, state = policy(state, *(known[name] for name in arguments))
        known["previous_action"] = actions.index(row["decision"])
        results.append(probabilities)
    return np.array(results)
