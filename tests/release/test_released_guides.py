"""The code in the released guides still runs, in order and in one folder."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from helpers import BUILD, ROOT, release_only
from release import released

PAGES = [*released.files("docs/guides"), "docs/python.md"]


@pytest.mark.long
@release_only
@pytest.mark.parametrize("page", PAGES, ids=lambda page: Path(page).stem)
def test_a_released_guide_runs_as_printed(page, monkeypatch):
    blocks = released.code_blocks(released.read(page))
    assert blocks
    if (ROOT / page).exists() and released.code_blocks((ROOT / page).read_text()) == blocks:
        pytest.skip("the guide still has its released code, which tests/docs/test_guides.py runs")

    monkeypatch.setenv("PATH", f"{BUILD}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, text in blocks:
        if language == "sh":
            subprocess.run(["bash", "-ec", text], check=True)
        elif language == "c":
            Path(re.match(r"/\* (\S+) \*/", text)[1]).write_text(text)
        else:
            exec(text, names)
