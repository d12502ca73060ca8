"""Asks the Python side of `verify` in this process, since starting Python is most of a call."""

import json
import re
from pathlib import Path

from helpers import read_json


def policy_of(text):
    namespace = {}
    exec(text, namespace)
    return namespace["policy"]


def _describe(text):
    import glasstree

    Path("asked.py").write_text(text)
    glasstree.load("asked.py").save("asked.json")
    model = read_json("asked.json")
    call_order = re.search(r"def policy\((.*)\)", text)[1].split(", ")
    return {"lines": model["policy"]["lines"], "model": model, "call_order": call_order}


def ask(text, then=None, *, given=None, same_as=None, bounds=None):
    """Returns the keys of --json. `bounds` has the largest magnitude of each observation."""
    from glasstree.proofs import answer, problem, verdict

    box = [{"low": -bound, "high": bound, "whole": False} for bound in bounds or []]
    asked = problem.Problem(
        {
            "rules": [_describe(each) for each in (text, same_as) if each],
            "task": {"id": "Box-v0", "bounds": box} if bounds else None,
            "given": given,
            "then": then,
            "time_limit": 60,
        }
    )
    return json.loads(json.dumps(answer.build(asked, verdict.decide(asked))))["values"]
