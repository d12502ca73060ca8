"""What the benchmarks and the reproductions share."""

import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
GLASSTREE = os.environ.get("GLASSTREE", str(ROOT / ".venv" / "bin" / "glasstree"))

Result = dict[str, Any]


def glasstree(*words: object) -> Result:
    output = subprocess.check_output([GLASSTREE, *map(str, words), "--json", "--quiet"])
    result: Result = json.loads(output)
    return result


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, each row as soon as it is known."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
