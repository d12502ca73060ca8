"""Errors as the client shows them: one message with a cause and a remedy."""

import errno
import re
import sys
import traceback
from pathlib import Path
from typing import Any

MAX_FRAMES = 6
LIBRARY_FRAMES = re.compile(r"gymnasium/(wrappers/|core.py|envs/registration.py)|importlib/")
BUSY_ERRORS = (errno.EAGAIN, errno.EADDRINUSE, errno.EBUSY)
BUSY_HINT = (
    "a lock, a port or a device that it needs seems to be taken. glasstree runs several instances "
    "at once, even with --envs 1 and --workers 1, so give each its own, as with tempfile.mkdtemp() "
    "or port 0"
)


class Error(Exception):
    """The base of glasstree's exceptions. The message says what failed and how to fix it."""


class InputError(Error, ValueError):
    """An argument, an option, a file or a request is wrong."""


class RunError(Error, RuntimeError):
    """The work failed, as when the user's code raised, a server died or the disk is full."""


class Stopped(Error):
    """The callback asked to stop. `model` is the best so far, if there was one."""

    model: Any = None


def install_hint(requirement: str) -> str:
    return f'install it with: {sys.executable} -m pip install "{requirement}"'


BOX2D_HINT = (
    f"{install_hint('gymnasium[box2d]')}. Where pip finds no Box2D wheel for this Python, "
    "it builds one, which needs swig and a C++ compiler"
)


def is_busy(error: BaseException) -> bool:
    """Whether it, or the error that led to it, says that another holds what was asked for."""
    errors = error, error.__cause__ or error.__context__
    return any(isinstance(each, OSError) and each.errno in BUSY_ERRORS for each in errors)


def describe(error: BaseException) -> str:
    """Formats an exception, leaving out the traceback frames of glasstree and of Gymnasium."""
    package = str(Path(__file__).parent)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((package, "<frozen"))
        and not LIBRARY_FRAMES.search(frame.filename)
    ]
    lines = [f"{type(error).__name__}: {error}\n", *traceback.format_list(frames[-MAX_FRAMES:])]
    return "".join(lines).rstrip()
