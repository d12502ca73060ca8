from pathlib import Path

import pytest

from helpers import BUILD, read_json, release_only
from release.pinned_jobs import digest_jobs, toolchain


@release_only
def test_every_learner_makes_the_recorded_bytes(tmp_path):
    recorded = read_json(Path(__file__).with_name("digests.json"))
    if toolchain() != recorded["toolchain"]:
        pytest.skip(f"the digests were recorded with {recorded['toolchain']}")
    assert digest_jobs(BUILD / "glasstree", tmp_path) == recorded["digests"]
