"""Each guide's commands and code, in order, in one folder."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from helpers import BUILD, ROOT, release_only

PAGES = [*sorted((ROOT / "docs/guides").glob("*.md")), ROOT / "docs/python.md"]


@release_only
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_guide_runs_as_printed(page, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}{os.pathsep}{os.environ['PATH']}")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)
    assert blocks
    names = {}
    for language, text in blocks:
        if language == "sh":
            subprocess.run(["bash", "-ec", text], check=True)
        elif language == "c":
            Path(re.match(r"/\* (\S+) \*/", text)[1]).write_text(text)
        else:
            exec(text, names)
