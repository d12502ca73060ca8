"""Helpers for a child process of the glasstree command.

The parent reads our messages from file descriptor 3. It holds a lock on the descriptor that
GLASSTREE_PARENT_LOCK names until we are to exit. The first release closes descriptor 3 instead.
"""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial

from glasstree.errors import InputError, RunError, describe, install_hint
from glasstree.guard import start_guard, wait_for_release

PARENT_LINE = 3


def tell(line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(PARENT_LINE, f"{line}\n".encode(errors="replace"))


def flush_output() -> None:
    """os._exit() would drop what an environment has printed."""
    with contextlib.suppress(OSError):
        sys.stdout.flush()


def _wait_for_line_to_close() -> None:
    with contextlib.suppress(OSError):
        os.read(PARENT_LINE, 1)


def follow_parent(folder: str = "") -> Callable[[], None]:
    """Ensures that this process and its children end soon after the parent, and `folder` with them.

    Call it before starting a thread. It returns a function that waits until it is time to exit.
    """
    os.set_inheritable(PARENT_LINE, False)
    if "GLASSTREE_PARENT_LOCK" not in os.environ:
        return _wait_for_line_to_close
    lock = int(os.environ.pop("GLASSTREE_PARENT_LOCK"))
    os.set_inheritable(lock, False)
    start_guard(lock, folder)
    return partial(wait_for_release, lock)


def _exit_with_parent(wait_for_parent: Callable[[], None]) -> None:
    wait_for_parent()
    os.killpg(0, signal.SIGTERM)


def work_for_parent(work: Callable[[], None], extra: str) -> int:
    """Runs `work`, reports any failure to the parent, and returns the exit status.

    `extra` is the pip extra to suggest if an import fails.
    """
    wait_for_parent = follow_parent()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_exit_with_parent, args=(wait_for_parent,), daemon=True).start()
    try:
        work()
    except KeyboardInterrupt:
        return 130
    except ImportError as error:
        tell(f"{error}; {install_hint(f'glasstree[{extra}]')}")
    except (InputError, RunError, OSError) as error:
        tell(str(error))
    except Exception as error:
        tell(describe(error))
    else:
        return 0
    return 1
