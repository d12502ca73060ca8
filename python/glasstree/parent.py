"""Being the child of a glasstree command, which listens on descriptor 3 and closes it to end us."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable

from glasstree.errors import InputError, RunError, describe, install_hint

PARENT_LINE = 3


def tell(line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(PARENT_LINE, f"{line}\n".encode(errors="replace"))


def _follow() -> None:
    os.read(PARENT_LINE, 1)
    os.killpg(0, signal.SIGTERM)


def work_for_parent(work: Callable[[], None], extra: str) -> int:
    """Reports a failure of `work`, which needs that extra of the package."""
    os.set_inheritable(PARENT_LINE, False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_follow, daemon=True).start()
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
