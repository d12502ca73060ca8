"""Very short runs of every command that prints JSON, in each form that has keys of its own."""

import json
import subprocess

from helpers import PATIENCE
from release import released

HARDEN = "--refit-starts 1 --refit-updates 50 --generations 1 --search-steps 2000 --episodes 2"
TRAIN = f"CartPole-v1 --steps 2048 --validation-episodes 2 {HARDEN}"
DISTILL = f"CartPole-v1 --teacher pole.py --steps 2000 --restarts 1 --min-updates 50 {HARDEN}"
FIT = "--updates 5 --restarts 1 --splits 1 --refit-starts 1 --generations 1"

# A job may read what an earlier one wrote. A run folder has the name of its job.
JOBS = {
    "synth": "synth --patients 24 --visits 5 -o cohort.csv",
    "record": "record CartPole-v1 --teacher pole.py --episodes 2 -o demos.csv",
    "train": f"train {TRAIN} -o train",
    "distill": f"distill {DISTILL} -o distill",
    "harden": f"harden distill --teacher pole.py --steps 2000 {HARDEN} -o harden",
    "fit": f"fit cohort.csv {FIT} --folds 2 -o fit",
    "eval": "eval pole.py --episodes 2",
    "eval --data": "eval fit/soft.json --data cohort.csv",
    "audit": "audit fit cohort.csv --by test --what-if test=1",
    "explain": "explain distill/soft.json --episodes 2",
    "explain --at": "explain pole.py --episodes 2 --at 0.1,0,0.02,-0.3",
    "study": f"study distill {DISTILL} --seeds 0-1 -o study",
    "keygen": "keygen -o server",
    "doctor": "doctor",
}


def run_jobs(program, jobs, folder, env=None):
    """Runs the jobs in an empty folder, and returns what each printed with --json."""
    for path in ("v1/models/pole.py", "v1/models/swing.py", "visits.csv"):
        (folder / path.split("/")[-1]).write_text(released.read(f"tests/fixtures/{path}"))
    printed = {}
    for name, line in jobs.items():
        command = [program, *line.split(), "--json", "--quiet"]
        done = subprocess.run(
            command, cwd=folder, env=env, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        printed[name] = json.loads(done.stdout)
    return printed


def kind_of(value):
    """JSON has one kind of number, so 1 and 1.5 are alike."""
    kinds = {bool: "boolean", int: "number", float: "number", str: "text", list: "list"}
    return "null" if value is None else kinds.get(type(value), "object")


def kinds_by_path(value, path=""):
    """A pair such as ("/groups[]/runs", "number") for each value inside a JSON value."""
    pairs = {(path, kind_of(value))}
    if isinstance(value, dict):
        for key, item in value.items():
            pairs |= kinds_by_path(item, f"{path}/{key}")
    elif isinstance(value, list):
        for item in value:
            pairs |= kinds_by_path(item, f"{path}[]")
    return pairs


def lost_keys(old, new):
    """The keys of `old` that `new` lacks, or holds with another kind of value.

    Null stands for a figure that could not be measured, so any kind may replace it. The length of
    a list depends on the model, so nothing is asked of the items of a list that is now empty.
    """
    kinds = kinds_by_path(new)
    paths = {path for path, _ in kinds}
    empty_lists = tuple(
        f"{path}[]" for path, kind in kinds if kind == "list" and f"{path}[]" not in paths
    )
    lost = []
    for path, kind in sorted(kinds_by_path(old)):
        is_kept = path in paths if kind == "null" else (path, kind) in kinds
        if not is_kept and not path.startswith(empty_lists):
            lost.append(f"{path} ({kind})")
    return lost
