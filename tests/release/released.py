"""Reads the released commit through git. A test that needs it is skipped where git cannot."""

import functools
import re
import subprocess

import pytest

from helpers import ROOT

COMMIT = "53240276be8df2269ec9618b47248f3fc5392158"


@functools.cache
def reason_to_skip():
    if not (ROOT / ".git").exists():
        return "this is not a git checkout, so the released commit cannot be read"
    try:
        found = subprocess.run(["git", "-C", ROOT, "cat-file", "-e", COMMIT], capture_output=True)
    except FileNotFoundError:
        return "git is not installed, so the released commit cannot be read"
    if found.returncode != 0:
        return f"git cannot read the released commit {COMMIT[:7]}; try `git fetch --unshallow`"
    return None


@functools.cache
def git(*words):
    if reason := reason_to_skip():
        pytest.skip(reason, allow_module_level=True)
    return subprocess.check_output(["git", "-C", ROOT, *words])


def read(path):
    return git("show", f"{COMMIT}:{path}").decode()


def files(folder):
    """The paths of all files below a folder, from the root of the repository."""
    paths = git("ls-tree", "-r", "--name-only", COMMIT, folder).decode().splitlines()
    assert paths, f"the release has no {folder}"
    return paths


def extract(destination, *folders):
    """Writes these folders of the release, or all of it, below `destination`."""
    archive = git("archive", COMMIT, *folders)
    subprocess.run(["tar", "-x", "-C", destination], input=archive, check=True)


def table_rows(markdown):
    """The cells of each table row whose first cell starts with a name in backticks."""
    rows = []
    for line in re.findall(r"^\| (`.*) \|$", markdown, re.MULTILINE):
        rows.append([cell.replace(r"\|", "|") for cell in line.split(" | ")])
    return rows
