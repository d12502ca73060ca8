"""`export --to onnx`: from the files that the library wrote to the ONNX file."""

import json
import sys
from pathlib import Path

from glasstree.parent import work_for_parent

DEEPEST_SYNTAX = 20000  # a long sum or a long chain of elif is a deep tree


def _convert(model_file: str, source: str, ties_file: str, out: str, mode: str, dtype: str) -> None:
    from glasstree.to_onnx import rules, soft  # they need the extra

    sys.setrecursionlimit(DEEPEST_SYNTAX)
    model = json.loads(Path(model_file).read_bytes())
    if model["policy"]["kind"] == "rules":
        ties = json.loads(Path(ties_file).read_bytes())
        graph = rules.translate(Path(source).read_text("utf-8"), model, dtype, ties)
    else:
        graph = soft.translate(model, mode, dtype)
    Path(out).write_bytes(graph.serialize())


def main(arguments: list[str]) -> int:
    return work_for_parent(lambda: _convert(*arguments), "onnx")
