"""What is too large is refused, within 1 GiB of memory."""

import resource
import subprocess
from pathlib import Path

import pytest

from helpers import PATIENCE, ROOT, command, release_only

pytestmark = release_only  # ASan reserves more than the cap
MODEL = (ROOT / "tests/fixtures/v1/models/mlp.json").read_text()
HEAD = "def policy(a):\n"
FILES = {
    "lists": ("eval", lambda: "[" + "[]," * 20_000_000 + "[]]", "limit of"),
    "numbers": ("eval", lambda: "[" + "0," * 9_000_000 + "0]", "limit of"),
    "nested json": ("eval", lambda: "[" * 100_000, "depth"),
    "names": ("eval", lambda: MODEL.replace('"names": [', '"names": [' + '"a",' * 2000), "1024"),
    "long rules": ("eval", lambda: HEAD + "#" * 5_000_000, "4 MiB"),
    "long sum": ("eval", lambda: HEAD + " f=a" + "+a" * 2_000_000 + "\n return 0", "words"),
    "brackets": ("eval", lambda: HEAD + " if " + "(" * 100_000, "f:2:"),
    "nested rules": (
        "eval",
        lambda: HEAD + "".join(" " * depth + "if a > 0:\n" for depth in range(1, 200)),
        "nest 90",
    ),
    "conditions": ("eval", lambda: HEAD + " if a > 0: return 1\n" * 5000, "4096 conditions"),
    "columns": ("fit", lambda: "id,time,action" + ",x" * 20_000 + "\n1,1,1", "16384 columns"),
    "row": ("fit", lambda: "id,time,action\n1,1," + "x" * 5_000_000, "4 MiB"),
}


def refusal_under_cap(*words):
    done = subprocess.run(
        command(*words, "--quiet"),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    assert done.returncode == 2, done.stderr
    return done.stderr


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit(name):
    subcommand, content, words = FILES[name]
    Path("f").write_text(content())
    assert words in refusal_under_cap(subcommand, "f")
    Path("f").unlink()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("eval f", "128 MiB"),
        ("harden f", "128 MiB"),
        ("train CartPole-v1 --init f", "128 MiB"),
        ("distill CartPole-v1 --teacher f", "128 MiB"),
        ("distill CartPole-v1 --demos f", "not text"),
        ("fit f", "not text"),
        ("study fit f --seeds 0-1", "not text"),
        ("study distill --demos f --seeds 0-1", "not text"),
        ("study distill CartPole-v1 --teacher f --seeds 0-1", "128 MiB"),
        ("study train CartPole-v1 --init f --seeds 0-1", "128 MiB"),
    ],
)
def test_a_file_too_long_to_read_through(words, message):
    with Path("f").open("w") as file:
        file.write("{" * 8)
        file.truncate(1 << 40)
    try:
        assert message in refusal_under_cap(*words.split())
    finally:
        Path("f").unlink()


def test_an_endless_file():
    assert "device" in refusal_under_cap("fit", "/dev/zero")


@pytest.mark.parametrize(
    "flags",
    [
        "--policy sdt:40",
        "--policy cdt:9+9",
        "--policy cdt:2+2:k1000",
        "--policy mlp:100000",
        "--policy mlp:1024x1024x1024x1024x1024x1024",
        "--critic 1024x1024x1024x1024x1024x1024",
        "--envs 4096 --rollout 1000000 --steps 1e12",
    ],
)
def test_a_shape_past_a_limit(flags):
    assert flags.split()[0] in refusal_under_cap("train", "CartPole-v1", *flags.split())
