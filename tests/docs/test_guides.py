"""Each guide's commands and code, in order, in one folder."""

import pytest

from guides import code_blocks, run_blocks
from helpers import ROOT, release_only

PAGES = [*sorted((ROOT / "docs/guides").glob("*.md")), ROOT / "docs/python.md"]


@release_only
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_guide_runs_as_printed(page, monkeypatch):
    blocks = code_blocks(page.read_text())
    assert blocks
    run_blocks(blocks, monkeypatch)
