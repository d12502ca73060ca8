"""The code depends on itself only in the direction that docs/architecture.md gives."""

import graphlib
import re
import subprocess
from pathlib import Path

from helpers import BUILD, ROOT, release_only

TABLE = re.search(r"(^\|.*\n)+", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)[0]
ROWS = re.findall(r"^\| (`[^|]*`) \|", TABLE, re.MULTILINE)
# The first table lists the folders from the bottom up. A subfolder belongs to its folder.
RANKS = {
    name: rank
    for rank, row in enumerate(ROWS)
    for name in re.findall(r"`(.*?)`", row)
    if (ROOT / name).is_dir()
}
LOWEST = {"agent/base", "agent/config", "agent/env"}
MAY_ONLY_INCLUDE = {"bridge": LOWEST, "envs": LOWEST, "cli": set()}
LIBRARY_FOLDERS = ("agent", "bridge", "envs", "system")


def folder_of(include):
    top = Path(include).parts[0]
    return top if top in RANKS else f"agent/{top}"


def test_every_folder_is_in_the_table():
    assert {f"agent/{path.name}" for path in (ROOT / "agent").iterdir()} <= RANKS.keys()


def test_each_folder_includes_only_earlier_ones():
    faults = []
    for folder, rank in RANKS.items():
        earlier = {name for name in RANKS if RANKS[name] < rank}
        allowed = MAY_ONLY_INCLUDE.get(folder, earlier) | {folder}
        for path in (ROOT / folder).rglob("*.[ch]"):
            for include in re.findall(r'#include "(.*/.*)"', path.read_text()):
                if folder_of(include) not in allowed:
                    faults.append(f"{path.relative_to(ROOT)} includes {include}")
    assert faults == []


def calls_between_files():
    """For each source file, the files whose functions it refers to."""
    sources = [
        path.relative_to(ROOT)
        for folder in (*LIBRARY_FOLDERS, "cli")
        for path in (ROOT / folder).rglob("*.c")
    ]
    objects = {
        str(path): source
        for source in sources
        for target in ("objects", "kernel_baseline", "cli")
        if (path := BUILD / "CMakeFiles" / f"{target}.dir" / f"{source}.o").exists()
    }
    assert len(objects) == len(sources)
    listing = subprocess.check_output(
        ["nm", "--print-file-name", "--portability", *objects], text=True
    )
    defined_in, used_by = {}, {source: set() for source in objects.values()}
    for path, symbol, kind in re.findall(r"^(.*): (\S+) (\w)", listing, re.MULTILINE):
        if kind == "T":
            defined_in[symbol] = objects[path]
        elif kind == "U":
            used_by[objects[path]].add(symbol)
    return {
        source: {defined_in[symbol] for symbol in symbols if symbol in defined_in}
        for source, symbols in used_by.items()
    }


@release_only
def test_no_files_call_each_other_in_a_circle():
    calls = calls_between_files()
    assert Path("agent/rules/builder.c") in calls[Path("agent/rules/parser/parse.c")]
    graphlib.TopologicalSorter(calls).prepare()  # raises CycleError, which names the files


@release_only
def test_no_file_calls_into_a_later_folder():
    """The public headers declare functions of every folder, so includes alone do not show this."""

    def rank(source):
        return next(RANKS[str(folder)] for folder in source.parents if str(folder) in RANKS)

    calls = calls_between_files()
    assert [(a, b) for a in calls for b in calls[a] if rank(b) > rank(a)] == []
