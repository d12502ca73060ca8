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
from pathlib import Path

import zmq

from glasstree import parcel
from glasstree.errors import Error, InputError
from glasstree.listener import listen
from glasstree.parent import PARENT_LINE, flush_output, tell
from glasstree.processes import Launcher
from glasstree.protocol import Service

SECONDS_TO_CLOSE = 0.8
RECEIVE_TIMEOUT_MS = 200
SPIN_SECONDS = 0.001
SPIN_BACKOFF_SECONDS = 0.05  # how long not to busy-wait after finding the core contended


def _exit_with_parent(folder: str, closed: threading.Event) -> None:
    """Ends this process and its children when the parent closes its socket or dies."""
    with contextlib.suppress(OSError):
        os.read(PARENT_LINE, 1)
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
    while not listener.getsockopt(zmq.EVENTS) and time.perf_counter() - began < SPIN_SECONDS:
        os.sched_yield()
    return time.perf_counter() - began < 1.5 * SPIN_SECONDS


def _serve(listener: "zmq.Socket[bytes]", service: Service) -> None:
    """Serves requests until it is interrupted, and then closes every environment."""
    # On a single core, busy-waiting would only delay the client.
    has_several_cores = len(os.sched_getaffinity(0)) > 1
    no_spin_until = 0.0 if has_several_cores else math.inf
    # A signal that arrives between two system calls, or in another thread, does not interrupt
    # recv. The timeout bounds how long such a signal goes unnoticed.
    listener.rcvtimeo = RECEIVE_TIMEOUT_MS
    with contextlib.closing(service):
        while True:
            try:
                request = listener.recv_multipart()
            except zmq.Again:
                continue
            listener.send(service.answer(request))
            if time.monotonic() > no_spin_until and not _spin(listener):
                no_spin_until = time.monotonic() + SPIN_BACKOFF_SECONDS


def _serve_private(folder: str, pickled: str, service: Service) -> int:
    os.set_inheritable(PARENT_LINE, False)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may print from the background
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    closed = threading.Event()
    watcher = threading.Thread(target=_exit_with_parent, args=(folder, closed), daemon=True)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            listener = listen(f"ipc://{folder}/socket")
            watcher.start()
            if pickled:
                teaching = service.teaching
                teaching.source = parcel.unpack(Path(pickled), bool(teaching.name))
            _serve(listener, service)
    except Error as error:
        tell(str(error))
    closed.set()
    if watcher.ident:
        watcher.join(SECONDS_TO_CLOSE)
    return 1


def _serve_shared(address: str, key: str, clients: str, service: Service) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):  # a background job starts with SIGINT ignored
        signal.signal(number, signal.default_int_handler)
    try:
        listener = listen(address.replace("tcp://localhost:", "tcp://127.0.0.1:"), key, clients)
    except InputError as error:
        print(f"glasstree: {error}", file=sys.stderr)
        return 2
    endpoint = listener.getsockopt_string(zmq.LAST_ENDPOINT)
    with contextlib.suppress(KeyboardInterrupt):
        print(f"Serving Gymnasium on {endpoint}", flush=True)
        _serve(listener, service)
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

    service = Service(
        allowed,
        Launcher(register_tasks, close=[PARENT_LINE] if options.private else []),
        private=bool(options.private),
        teacher=options.teacher,
        vecnormalize=options.vecnormalize,
    )
    if options.private:
        return _serve_private(options.private, options.pickled, service)
    return _serve_shared(options.bind, options.key, options.clients, service)
