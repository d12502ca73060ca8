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
from glasstree.parent import PARENT_LINE, tell
from glasstree.protocol import Service

SECONDS_TO_CLOSE = 0.8
MILLISECONDS_DEAF = 200
SECONDS_AWAKE, SECONDS_BUSY = 0.001, 0.05


def _follow_parent(folder: str, closed: threading.Event) -> None:
    """Ends this process and those that it started when the parent closes the line or dies."""
    with contextlib.suppress(OSError):
        os.read(PARENT_LINE, 1)
    shutil.rmtree(folder, ignore_errors=True)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
    closed.wait(SECONDS_TO_CLOSE)
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _stay_awake(listener: "zmq.Socket[bytes]") -> bool:
    """Waits a moment without sleeping, since an idle core is slow to wake.

    Returns False if other work took the core meanwhile. Then only sleeping gets it back soon.
    """
    began = time.perf_counter()
    while not listener.getsockopt(zmq.EVENTS) and time.perf_counter() - began < SECONDS_AWAKE:
        os.sched_yield()
    return time.perf_counter() - began < 1.5 * SECONDS_AWAKE


def _serve(listener: "zmq.Socket[bytes]", service: Service) -> None:
    """Answers until it is interrupted, then closes every environment."""
    has_company = len(os.sched_getaffinity(0)) > 1  # a lone core has the client to run
    busy_until = 0.0 if has_company else math.inf
    # A signal that lands between two system calls, or in another thread, interrupts no wait.
    listener.rcvtimeo = MILLISECONDS_DEAF
    with contextlib.closing(service):
        while True:
            try:
                request = listener.recv_multipart()
            except zmq.Again:
                continue
            listener.send(service.answer(request))
            if time.monotonic() > busy_until and not _stay_awake(listener):
                busy_until = time.monotonic() + SECONDS_BUSY


def _serve_parent(folder: str, pickled: str, service: Service) -> int:
    os.set_inheritable(PARENT_LINE, False)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may print from the background
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    closed = threading.Event()
    follower = threading.Thread(target=_follow_parent, args=(folder, closed), daemon=True)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            listener = listen(f"ipc://{folder}/socket")
            follower.start()
            if pickled:
                service.source = parcel.unpack(Path(pickled), bool(service.teacher_name))
            _serve(listener, service)
    except Error as error:
        tell(str(error))
    closed.set()
    if follower.ident:
        follower.join(SECONDS_TO_CLOSE)
    return 1


def _serve_anyone(address: str, key: str, clients: str, service: Service) -> int:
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
    service = Service(
        allowed,
        private=bool(options.private),
        teacher=options.teacher,
        vecnormalize=options.vecnormalize,
    )
    if options.private:
        return _serve_parent(options.private, options.pickled, service)
    return _serve_anyone(options.bind, options.key, options.clients, service)
