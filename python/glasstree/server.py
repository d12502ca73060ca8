"""The server's process: its lifetime and its loop."""

import argparse
import contextlib
import math
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import zmq

from glasstree import parcel
from glasstree.clients import Clients
from glasstree.errors import Error, InputError
from glasstree.listener import has_message, listen
from glasstree.parent import flush_output, follow_parent, tell
from glasstree.processes import Launcher
from glasstree.protocol import Service

SECONDS_TO_CLOSE = 0.8
RECEIVE_TIMEOUT_MS = 200
SPIN_SECONDS = 0.001
SPIN_BACKOFF_SECONDS = 0.05  # how long not to busy-wait after finding the core contended


def _exit_with_parent(
    wait_for_parent: Callable[[], None], folder: str, closed: threading.Event
) -> None:
    """Has the environments closed, and ends this process and its children."""
    wait_for_parent()
    shutil.rmtree(folder, ignore_errors=True)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
    closed.wait(SECONDS_TO_CLOSE)
    flush_output()
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _spin(listener: "zmq.Socket[bytes]") -> bool:
    """Busy-waits briefly for the next request, because an idle core is slow to wake up.

    Returns False if another process took the core meanwhile. On a contended core, a blocking wait
    is scheduled again sooner than a busy one.
    """
    began = time.perf_counter()
    while not has_message(listener) and time.perf_counter() - began < SPIN_SECONDS:
        os.sched_yield()
    return time.perf_counter() - began < 1.5 * SPIN_SECONDS


def _serve(
    listener: "zmq.Socket[bytes]", service: Service, answer_next: Callable[[], None]
) -> None:
    """Serves requests until it is interrupted, and then closes every environment."""
    # On a single core, busy-waiting would only delay the client.
    has_several_cores = os.environ.get("GLASSTREE_CORES", "1") != "1"
    no_spin_until = 0.0 if has_several_cores else math.inf
    # A signal that arrives between two system calls, or in another thread, does not interrupt
    # recv. The timeout bounds how long such a signal goes unnoticed.
    listener.rcvtimeo = RECEIVE_TIMEOUT_MS
    with contextlib.closing(service):
        while True:
            try:
                answer_next()
            except zmq.Again:
                continue
            if time.monotonic() > no_spin_until and not _spin(listener):
                no_spin_until = time.monotonic() + SPIN_BACKOFF_SECONDS


def _serve_private(
    folder: str, pickled: str, service: Service, wait_for_parent: Callable[[], None]
) -> int:
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may print from the background
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    closed = threading.Event()
    watcher = threading.Thread(
        target=_exit_with_parent, args=(wait_for_parent, folder, closed), daemon=True
    )
    listener: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REP)

    def answer_next() -> None:
        listener.send(service.answer(listener.recv_multipart()))

    try:
        with contextlib.suppress(KeyboardInterrupt):
            listen(listener, f"ipc://{folder}/socket")
            watcher.start()
            if pickled:
                teaching = service.teaching
                teaching.source = parcel.unpack(Path(pickled), bool(teaching.name))
            _serve(listener, service, answer_next)
    except Error as error:
        tell(str(error))
    closed.set()
    if watcher.ident:
        watcher.join(SECONDS_TO_CLOSE)
    return 1


def _serve_shared(address: str, key: str, clients: str, service: Service) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):  # a background job starts with SIGINT ignored
        signal.signal(number, signal.default_int_handler)
    connections = Clients(service)
    listener = connections.listener
    try:
        listen(listener, address.replace("tcp://localhost:", "tcp://127.0.0.1:"), key, clients)
    except InputError as error:
        print(f"glasstree: {error}", file=sys.stderr)
        return 2
    endpoint = listener.getsockopt_string(zmq.LAST_ENDPOINT)
    with contextlib.suppress(KeyboardInterrupt):
        print(f"Serving Gymnasium on {endpoint}", flush=True)
        _serve(listener, service, connections.answer_next)
    if endpoint.startswith("ipc://"):
        Path(endpoint.removeprefix("ipc://")).unlink(missing_ok=True)
    return 130


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--private", metavar="FOLDER")
    parser.add_argument("--pickled")
    parser.add_argument("--bind")
    parser.add_argument("--key", default="")
    parser.add_argument("--clients", default="")
    parser.add_argument("--allow", default="")
    parser.add_argument("--teacher", default="")
    parser.add_argument("--vecnormalize", default="")
    options = parser.parse_args(arguments)
    allowed = {name.strip() for name in options.allow.split(",")} - {""}

    def register_tasks() -> None:
        if options.pickled:
            parcel.unpack(Path(options.pickled), wants_teacher=False)

    wait_for_parent = follow_parent(options.private) if options.private else None
    service = Service(
        allowed,
        Launcher(register_tasks, private=bool(options.private)),
        private=bool(options.private),
        teacher=options.teacher,
        vecnormalize=options.vecnormalize,
    )
    if wait_for_parent:
        return _serve_private(options.private, options.pickled, service, wait_for_parent)
    return _serve_shared(options.bind, options.key, options.clients, service)
