"""Each guide's commands and code, in order, in one folder."""

import pytest

from guides import code_blocks, run_blocks
from helpers import ROOT, long, release_only

SLOW = {"clinical", "distil", "study"}
PAGES = [
    pytest.param(page, id=page.stem, marks=[long] if page.stem in SLOW else [])
    for page in [*sorted((ROOT / "docs/guides").glob("*.md")), ROOT / "docs/python.md"]
]


@release_only
@pytest.mark.parametrize("page", PAGES)
def test_a_guide_runs_as_printed(page, monkeypatch):
    blocks = code_blocks(page.read_text())
    assert blocks
    run_blocks(blocks, monkeypatch)
