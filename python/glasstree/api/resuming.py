"""Keeps the options that the Python API works out from clashing with those of a resumed run."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

# The files that record a run's options, each with its key. The first that exists counts.
RECORDS = {"pending.json": "options", "config.json": "settings", "study.json": "options"}
# What the API reads or sets in order to write a table of visits.
TABLE_OPTIONS = ("id", "time", "action", "actions", "action_type", "categories", "previous_action")


def stored_options(keywords: Mapping[str, Any]) -> dict[str, Any] | None:
    """Returns the options of the run or study that a call resumes, or None if there is none."""
    if keywords.get("resume") in (True, "on") and keywords.get("out"):
        for name, key in RECORDS.items():
            # The library reports a file that is damaged.
            with suppress(OSError, ValueError, LookupError, TypeError):
                return dict(json.loads(Path(keywords["out"], name).expanduser().read_bytes())[key])
    return None


@contextmanager
def stored_table_options(keywords: dict[str, Any]) -> Iterator[None]:
    """Within this, the table's options that the caller left out are those of the resumed run.

    Afterwards they are left out again, whatever was worked out, and the library restores them.
    """
    stored = stored_options(keywords)
    left_out = {}
    if stored is not None:
        left_out = {name: stored.get(name) for name in TABLE_OPTIONS if keywords.get(name) is None}
    keywords.update(left_out)
    yield
    keywords.update(dict.fromkeys(left_out))
