"""Helpers for a child process of the glasstree command.

The parent reads our messages from file descriptor 3, and closes its end to make us exit.
"""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable

from glasstree.errors import InputError, RunError, describe, install_hint

PARENT_LINE = 3


def tell(line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(PARENT_LINE, f"{line}\n".encode(errors="replace"))


def flush_output() -> None:
    """os._exit() would drop what an environment has printed."""
    with contextlib.suppress(OSError):
        sys.stdout.flush()


def _exit_with_parent() -> None:
    os.read(PARENT_LINE, 1)
    os.killpg(0, signal.SIGTERM)


def work_for_parent(work: Callable[[], None], extra: str) -> int:
    """Runs `work`, reports any failure to the parent, and returns the exit status.

    `extra` is the pip extra to suggest if an import fails.
    """
    os.set_inheritable(PARENT_LINE, False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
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
