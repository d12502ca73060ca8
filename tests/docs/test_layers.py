"""Includes point the way that docs/architecture.md says."""

import re

from helpers import ROOT

ROWS = re.findall(r"^\| (`[^|]*`) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
RANKS = {name: rank for rank, row in enumerate(ROWS) for name in re.findall(r"`(.*?)`", row)}
ONLY = {"bridge": {"agent/base"}, "envs": {"agent/base"}, "cli": set()}


def test_each_folder_includes_only_earlier_ones():
    assert {f"agent/{path.name}" for path in (ROOT / "agent").iterdir()} <= RANKS.keys()
    for folder, rank in RANKS.items():
        allowed = ONLY.get(folder, {name for name in RANKS if RANKS[name] < rank}) | {folder}
        for path in (ROOT / folder).glob("*.[ch]"):
            for name in re.findall(r'#include "(\w+)/', path.read_text()):
                assert allowed & {name, f"agent/{name}"}, f"{path} includes {name}"
