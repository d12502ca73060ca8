"""The step of scripts/wheel that adds licence texts, on a wheel and a Debian made up for it."""

import runpy
from pathlib import Path

import pytest

from helpers import ROOT, release_only

pytestmark = release_only
COPYRIGHT = "share/doc/libjansson4/copyright"
FULL_TEXT = "share/common-licenses/MIT-1.0"


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.fixture
def add_licences():
    for path in ("lib/libglasstree.so", "lib/libjansson-0a1b.so.4", "g.dist-info/RECORD"):
        write(f"wheel/{path}")
    write("pyzmq/pyzmq-1.dist-info/RECORD")
    write(COPYRIGHT, "See /usr/share/common-licenses/MIT-1.0.\n")
    write(FULL_TEXT, "Permission is hereby granted,\n free of charge")
    add = runpy.run_path(str(ROOT / "scripts/lib/wheel_licences.py"))["add_licences"]
    return lambda: add(Path("wheel"), Path("pyzmq"), Path("share"))


def test_a_text_that_debian_only_points_to_is_copied(add_licences):
    add_licences()
    folder = Path("wheel/g.dist-info/licenses")
    assert (folder / "libjansson/MIT-1.0").read_text() == Path(FULL_TEXT).read_text()
    assert "libjansson-0a1b.so.4" in (folder / "NOTICE").read_text()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda: Path(COPYRIGHT).unlink(), "copyright is missing"),
        (lambda: Path(FULL_TEXT).unlink(), "MIT-1.0 is missing"),
        (lambda: write(COPYRIGHT, "License: Expat"), "find its full text"),
        (lambda: write("wheel/lib/libkrb5-2c3d.so.3"), "libkrb5-2c3d.so.3, whose licence"),
        (lambda: write("wheel/lib/libzmq-2c3d.so.5"), "LICENSE.zeromq.txt is missing"),
    ],
)
def test_the_build_fails_without_a_full_text(add_licences, damage, words):
    damage()
    with pytest.raises(SystemExit, match=words):
        add_licences()
