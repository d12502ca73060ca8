"""`verify`: answers the question that the library puts in a file.

inputs.py reads the question's unknowns, and properties.py its tests. problem.py says what breaks
the property, both as a formula (encode.py, terms.py, trigonometry.py) and at one point
(evaluate.py). search.py looks for such a point, with solver.py and sampling.py. verdict.py decides,
and answer.py reports.
"""

import json
import os
import sys
import threading
from concurrent.futures import Future
from concurrent.futures import wait as wait_for
from pathlib import Path
from typing import Any

from glasstree.errors import InputError
from glasstree.parent import work_for_parent

DEEPEST_SYNTAX = 20000  # a long sum or a long chain of elif is a deep tree
STACK_BYTES = 256 << 20
GRACE_SECONDS = 1.0


def _answer(question: dict[str, Any]) -> dict[str, Any]:
    """Z3 can overrun its time limit, and hears no signal, so it works in a thread of its own."""
    from glasstree.proofs import answer, problem, verdict  # they need the extra

    asked = problem.Problem(question)
    decided: Future[verdict.Verdict] = Future()

    def decide() -> None:
        try:
            decided.set_result(verdict.decide(asked))
        except Exception as error:
            decided.set_exception(error)

    threading.Thread(target=decide, daemon=True).start()
    if wait_for([decided], asked.time_limit + GRACE_SECONDS).done:
        return answer.build(asked, decided.result())
    return answer.build(asked, verdict.out_of_time(asked))


def _answer_file(question_path: str, answer_path: str) -> None:
    sys.setrecursionlimit(DEEPEST_SYNTAX)
    threading.stack_size(STACK_BYTES)
    try:
        answer = _answer(json.loads(Path(question_path).read_bytes()))
    except InputError as error:
        answer = {"refusal": str(error)}
    Path(answer_path).write_text(json.dumps(answer, allow_nan=False))


def main(arguments: list[str]) -> int:
    # An ordinary exit would free Z3's memory under a thread that may still be using it.
    os._exit(work_for_parent(lambda: _answer_file(*arguments), "verify"))
