"""Converts keywords to the C library's options. The library supplies defaults and checks."""

import ast
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from glasstree.api.library import decode, encode, ffi, invoke, lib, obtain, option_rows
from glasstree.errors import InputError


def _format_scalar(value: object) -> str:
    if type(value).__name__.startswith("bool"):  # Python's or NumPy's
        return "on" if value else "off"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _format_list(value: object) -> str:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return _format_scalar(value)
    words = [_format_scalar(item) for item in value]
    return ",".join('"' + word.replace('"', '""') + '"' if "," in word else word for word in words)


def _literal(option: str, name: str, value: object) -> str:
    text = repr(value.tolist() if hasattr(value, "tolist") else value)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError) as error:
        raise InputError(f"{option} {name} is no Python literal; use a factory for it") from error
    return text


def _format_swept(name: str, values: object) -> str:
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    return _format_list([_literal("sweep", name, value) for value in values])


def _values(name: str, value: Any) -> list[str]:
    """Formats a value as on the command line, with one string for each use of the flag."""
    if isinstance(value, Mapping):
        if name == "env_arg":
            return [f"{key}={_literal(name, key, item)}" for key, item in value.items()]
        if name == "sweep":
            return [f"{key}={_format_swept(key, items)}" for key, items in value.items()]
        return [f"{key}={_format_list(item)}" for key, item in value.items()]
    if name == "harden" and isinstance(value, bool):
        return ["axis" if value else "none"]
    if name in ("out", "data", "demos", "init", "same_as"):
        return [str(Path(value).expanduser())]
    repeated = name in (
        "env_arg",
        "wrapper",
        "vary",
        "define",
        "sweep",
        "given",
        "then",
    ) and isinstance(value, list | tuple)
    items = value if repeated else [value]
    if any(map(callable, items)):
        raise InputError(f"{name} takes no function; for a wrapper, apply it in a factory")
    return [_format_list(item) for item in items]


def assign(options: Any, keywords: Mapping[str, Any], own_texts: list[str]) -> None:
    """Sets the options, and adds their values to `own_texts`."""
    for name, value in keywords.items():
        if value is None:
            continue
        for text in _values(name, value):
            own_texts.append(text)
            invoke(lib.gt_options_set, options, encode(name), encode(text))


def create(command: str, keywords: Mapping[str, Any]) -> Any:
    pointer = obtain("gt_options", lib.gt_options_create, encode(command))
    options = ffi.gc(pointer, lib.gt_options_free)
    assign(options, keywords, [])
    return options


def names(command: str) -> list[str]:
    return [decode(row.name) for row in option_rows(command)]
