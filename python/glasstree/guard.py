"""A guard is a small process that ends a process group or removes a folder when its owner goes.

The owner holds a POSIX record lock for as long as it wants the group. Such a lock belongs to the
process: a fork does not inherit it, as it would a pipe, and it outlives the thread that took it,
which PR_SET_PDEATHSIG does not. A guard needs no GIL of the processes that it watches.
"""

import contextlib
import fcntl
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NoReturn

GRACE_SECONDS = 1
REMOVAL_ATTEMPTS = 20
REMOVAL_PAUSE_SECONDS = 0.1


def take_lock() -> IO[bytes]:
    """Returns a locked file without a name. Closing it releases the lock."""
    lock = tempfile.TemporaryFile()  # noqa: SIM115
    fcntl.lockf(lock, fcntl.LOCK_EX)
    return lock


def wait_for_release(lock: int) -> None:
    fcntl.lockf(lock, fcntl.LOCK_SH)


def _close_all_but(*kept: int) -> None:
    """Others wait for the end of the pipes and sockets that a guard inherits."""
    for descriptor in {int(path.name) for path in Path("/proc/self/fd").iterdir()} - set(kept):
        with contextlib.suppress(OSError):  # One was the listing's own.
            os.close(descriptor)


def _remove(folder: str) -> None:
    """A process that is ending may still be writing there."""
    for _ in range(REMOVAL_ATTEMPTS):
        shutil.rmtree(folder, ignore_errors=True)
        if not Path(folder).exists():
            return
        time.sleep(REMOVAL_PAUSE_SECONDS)


def _run_guard(lock: int, all_ended: int, folder: str) -> NoReturn:
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        _close_all_but(lock, all_ended)
        wait_for_release(lock)
        ending = select.poll()
        ending.register(all_ended)
        ending.poll(1000 * GRACE_SECONDS)
        group = os.getpgrp()
        os.setpgid(0, 0)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
        if folder:
            _remove(folder)
    finally:
        os._exit(0)


def start_guard(lock: int, folder: str = "") -> None:
    """Forks a guard for this process's group, which must not be the owner's.

    Once the lock is released, this process and its later forks have a moment to end by themselves,
    unless they have called exec. Then the guard kills the group, and removes `folder`.
    """
    all_ended, _held_until_exit = os.pipe()
    if os.fork() == 0:
        _run_guard(lock, all_ended, folder)
    os.close(all_ended)


@contextlib.contextmanager
def guarded_folder() -> Iterator[Path]:
    """A temporary folder that goes even if this process is killed.

    The user's program may be large and have threads, so this guard is no fork of it.
    """
    with take_lock() as lock:
        folder = tempfile.mkdtemp(prefix="glasstree-")
        guard = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, str(lock.fileno()), folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
        try:
            yield Path(folder)
        finally:
            _remove(folder)
            guard.kill()
            guard.wait()


def _guard_folder(lock: int, folder: str) -> None:
    """The owner's children may make the folder again, until their own guards have ended them."""
    wait_for_release(lock)
    _remove(folder)
    time.sleep(2 * GRACE_SECONDS)
    _remove(folder)


if __name__ == "__main__":
    _guard_folder(int(sys.argv[1]), sys.argv[2])
