"""Child processes of a server, each of which starts with no environment made in it.

A server forks its launcher before it starts a thread or imports a user's module, and the launcher
forks the children. multiprocessing's "forkserver" works alike, but it first starts another Python,
which takes longer than all the checks that run in such a child.
"""

import contextlib
import os
import pickle
import signal
import socket
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import numpy as np

from glasstree.errors import Error, RunError, describe
from glasstree.guard import start_guard, take_lock
from glasstree.parent import PARENT_LINE, flush_output

SECONDS_TO_EXIT = 0.5


class Child:
    """The server's end of the connection to one child."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.pid: int = connection.recv()

    def send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # receive() reports a child that has died
            self.connection.send_bytes(pickle.dumps(message))

    def receive(self) -> Any:
        """Raises the error that the child reports, or EOFError if the child has ended."""
        try:
            message = self.connection.recv()
        except OSError as error:
            raise EOFError from error
        if isinstance(message, Error):
            raise message
        return message

    def _has_ended(self, seconds: float) -> bool:
        try:
            while self.connection.poll(seconds):
                self.connection.recv_bytes()
        except (EOFError, OSError):
            return True
        return False

    def _signal(self, number: int, after_seconds: float) -> None:
        if not self._has_ended(after_seconds):
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def ask_to_exit(self) -> None:
        self._signal(signal.SIGTERM, after_seconds=0)

    def wait_or_kill(self) -> None:
        self._signal(signal.SIGKILL, after_seconds=SECONDS_TO_EXIT)
        self.connection.close()


def stop(children: list[Child]) -> None:
    """Interrupts the children, so that they close their environments, and waits for them."""
    for child in children:
        child.ask_to_exit()
    for child in children:
        child.wait_or_kill()


def _run_child(connection: Connection, prepare: Callable[[], object]) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        np.random.seed()  # or else all children would draw the same numbers
        connection.send(os.getpid())
        work, arguments = connection.recv()
        prepare()
        work(connection, *arguments)
    except Error as error:
        connection.send(error)
    except Exception as error:
        connection.send(RunError(f"a child of the server raised {describe(error)}"))
    finally:
        flush_output()
        os._exit(0)


def _run_launcher(requests: socket.socket, prepare: Callable[[], object]) -> NoReturn:
    """Forks a child for each socket that arrives, until the server's end closes."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system reaps the children
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server stops them
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # they may print from the background
        while descriptors := socket.recv_fds(requests, 1, 1)[1]:
            os.set_inheritable(descriptors[0], False)
            with Connection(descriptors[0]) as connection:
                if os.fork() == 0:
                    requests.close()
                    _run_child(connection, prepare)
    finally:
        os._exit(0)


class Launcher:
    def __init__(self, prepare: Callable[[], object], *, private: bool) -> None:
        """Each child calls `prepare` first.

        A private server's guard ends its children too. Those of a shared server get their own.
        """
        self.requests, launcher_end = socket.socketpair()
        self.lock = None if private else take_lock()
        if os.fork() == 0:
            self.requests.close()
            if self.lock:
                os.setpgid(0, 0)
                start_guard(self.lock.fileno())
            else:
                os.close(PARENT_LINE)
            _run_launcher(launcher_end, prepare)
        launcher_end.close()

    def start(self, work: Callable[..., None], *arguments: Any) -> Child:
        """Calls work(connection, *arguments) in a new child."""
        server_end, child_end = socket.socketpair()
        try:
            with child_end:
                socket.send_fds(self.requests, [b"\0"], [child_end.fileno()])
            child = Child(Connection(server_end.detach()))
        except (OSError, EOFError) as error:
            raise RunError(
                "the server cannot start another process; lower --envs, or raise the system's limit"
            ) from error
        child.send((work, arguments))
        return child
