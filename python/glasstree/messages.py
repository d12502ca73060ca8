"""Reads the fields of a request to the server."""

from typing import Any, TypeVar

import numpy as np

from glasstree.errors import InputError

Message = dict[str, Any]
T = TypeVar("T")


def field(request: Message, key: str, kind: type[T]) -> T:
    value = request.get(key)
    if not isinstance(value, kind):
        raise InputError(f'the request lacks "{key}" as {kind.__name__}')
    return value


def count(request: Message, key: str) -> int:
    """Reads a field that is 0 if the client leaves it out, as an older one does."""
    return max(0, field(request, key, int)) if key in request else 0


def tensor(request: Message, key: str, dtype: str, length: int) -> Any:
    data = field(request, key, bytes)
    size = length * np.dtype(dtype).itemsize
    if len(data) != size:
        raise InputError(f'the request\'s "{key}" has {len(data)} bytes, and needs {size}')
    return np.frombuffer(data, dtype)
