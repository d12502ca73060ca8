"""The code in the released guides still runs, in order and in one folder."""

from pathlib import Path

import pytest

from guides import code_blocks, run_blocks
from helpers import ROOT, release_only
from release import released

PAGES = [*released.files("docs/guides"), "docs/python.md"]


@pytest.mark.long
@release_only
@pytest.mark.parametrize("page", PAGES, ids=lambda page: Path(page).stem)
def test_a_released_guide_runs_as_printed(page, monkeypatch):
    blocks = code_blocks(released.read(page))
    assert blocks
    if (ROOT / page).exists() and code_blocks((ROOT / page).read_text()) == blocks:
        pytest.skip("the guide still has its released code, which tests/docs/test_guides.py runs")

    run_blocks(blocks, monkeypatch)
