"""What is left to do after a kill at three quarters of a run."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness import GLASSTREE, glasstree
from timing import Row, seconds_of

RESUME_HEADER = ["Job", "Seconds unbroken", "Seconds to resume", "Ratio", "Same bytes"]
KILLED_AT = 0.75


def contents(folder: Path) -> dict[str, object]:
    """Each file of a run, without its times and the name of its folder."""
    files: dict[str, object] = {}
    for path in folder.iterdir():
        if path.name in ("result.json", "checkpoint.json"):
            files[path.name] = json.loads(path.read_text()) | {"seconds": None, "run": None}
        elif path.name != "config.json":
            files[path.name] = path.read_bytes()
    return files


def kill_and_resume(*words: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        whole, broken = Path(folder, "whole"), Path(folder, "broken")
        unbroken = seconds_of(lambda: glasstree(*words, "-o", whole))
        command = [GLASSTREE, *words, "--quiet", "-o", str(broken)]
        with suppress(subprocess.TimeoutExpired):  # The timeout sends SIGKILL.
            subprocess.run(command, stdout=subprocess.DEVNULL, timeout=KILLED_AT * unbroken)
        if (broken / "result.json").exists():
            return [f"{unbroken:.1f}", "It finished before the kill", "", ""]
        resumed = seconds_of(lambda: glasstree(*words, "-o", broken, "--resume"))
        same = "yes" if contents(broken) == contents(whole) else "NO"
        return [f"{unbroken:.1f}", f"{resumed:.1f}", f"{resumed / unbroken:.2f}", same]


def resume() -> Iterator[Row]:
    for job in ("train LunarLander-v3", "distill LunarLander-v3 --teacher heuristic"):
        yield [f"`{job}`", *kill_and_resume(*job.split())]
    with tempfile.TemporaryDirectory() as folder:
        table = f"{folder}/cohort.csv"
        subprocess.run([GLASSTREE, "synth", "-o", table], check=True, capture_output=True)
        flags = "--id id --time time --action action --folds 5"
        yield ["`fit cohort.csv --folds 5`", *kill_and_resume("fit", table, *flags.split())]
