"""Takes the forms in which the Python API accepts a table."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from glasstree import steps, table_files
from glasstree.columns import Columns, categorical_names, columns_of, flatten, name_of
from glasstree.errors import InputError


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def declare_categories(data: Any, keywords: dict[str, Any]) -> None:
    """Sets the options of `fit` so that a Categorical column of numbers stays a category."""
    roles = {role: name_of(keywords.get(role) or role) for role in ("id", "time", "action")}
    names = categorical_names(data)
    if roles["action"] in names and not keywords.get("action_type") and not keywords.get("init"):
        keywords["action_type"] = "named"
    names = [name for name in names if name not in roles.values()]
    if not names:
        return
    given = keywords.get("categories") or []
    keywords["categories"] = [*(given.split(",") if isinstance(given, str) else given), *names]


def _holds_observation_array(data: Mapping[str, Any]) -> bool:
    names = (*steps.OBSERVATIONS, *steps.STATES)
    return any(np.ndim(data[name]) > 1 for name in names if name in data)


def demonstrations(data: Any) -> Columns:
    """Returns the columns of a table, of named arrays, or of (observations, actions, episodes)."""
    if isinstance(data, np.lib.npyio.NpzFile):
        return table_files.archive_columns(data)
    if isinstance(data, Mapping) and _holds_observation_array(data):
        return steps.from_arrays(data)
    if not isinstance(data, tuple):
        return flatten(columns_of(data))
    if len(data) != 3:
        raise InputError(
            "demos must be (observations, actions, episodes), since whole episodes are held out; "
            "add the number of each step's episode"
        )
    observations, actions, episodes = data
    if not hasattr(observations, "keys"):
        observations = np.reshape(observations, (len(observations), -1))
    action_columns = np.reshape(actions, (len(actions), -1)).T
    names = ["action"]
    if len(action_columns) > 1:
        names = [f"action_{k}" for k in range(len(action_columns))]
    named_actions = dict(zip(names, action_columns, strict=True))
    return columns_of(observations) | named_actions | {"episode": episodes}
