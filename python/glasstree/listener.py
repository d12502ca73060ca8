"""The server's socket, and who may reach it."""

import atexit
import codecs
import contextlib
import ipaddress
import socket
from pathlib import Path

import zmq
from zmq.utils import z85

from glasstree.errors import InputError
from glasstree.protocol import MAX_MESSAGE_BYTES

KEY_LENGTH = 40
POLLIN = int(zmq.POLLIN)  # Arithmetic on an enum is slow.


def _check_socket_file(path: Path) -> None:
    """Binding replaces any file at `path`, so allow that only for a socket with no listener."""
    if not path.exists():
        return
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) != 0:
                return
    raise InputError(f"{path} is in use; choose another path")


def _check_address(address: str, has_keys: bool) -> None:
    scheme, _, location = address.partition("://")
    if scheme == "ipc":
        return _check_socket_file(Path(location))
    with contextlib.suppress(ValueError):
        host = location.rpartition(":")[0].strip("[]")
        if scheme == "tcp" and (has_keys or ipaddress.ip_address(host).is_loopback):
            return None
    raise InputError(
        f'--bind is "{address}", but must be ipc://PATH or loopback, such as tcp://127.0.0.1:5555; '
        "for another tcp:// address, add --key and --clients from `glasstree keygen`"
    )


def _read_keys(path: str) -> list[bytes]:
    try:
        keys = Path(path).read_bytes().removeprefix(codecs.BOM_UTF8).split()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    if not keys or any(len(key) != KEY_LENGTH or set(key) - set(z85.Z85CHARS) for key in keys):
        raise InputError(f"{path} holds no key; make one with `glasstree keygen`")
    return keys


class _ClientKeys:
    """The allowed public keys, with the callback that pyzmq's authenticator expects."""

    def __init__(self, paths: str) -> None:
        self.keys = {key for path in paths.split(",") for key in _read_keys(path)}

    def callback(self, _domain: str, key: bytes) -> bool:
        return key in self.keys


def _require_keys(listener: "zmq.Socket[bytes]", key: str, clients: str) -> None:
    from zmq.auth.thread import ThreadAuthenticator  # it is slow to import

    if not key or not clients:
        raise InputError("--key and --clients go together; add the other")
    if key.endswith(".pub"):
        raise InputError(f"--key is {key}, which others have; name the secret .key file")
    listener.curve_secretkey, client_keys = _read_keys(key)[0], _ClientKeys(clients)
    listener.curve_server, listener.zap_domain = True, b"glasstree"
    authenticator = ThreadAuthenticator(listener.context)
    authenticator.start()
    authenticator.configure_curve_callback("glasstree", client_keys)
    # This also keeps the authenticator alive. Without one, ZeroMQ would accept any client key.
    atexit.register(authenticator.stop)


def has_message(receiver: "zmq.Socket[bytes]") -> bool:
    return bool(int(receiver.getsockopt(zmq.EVENTS)) & POLLIN)


def listen(listener: "zmq.Socket[bytes]", address: str, key: str = "", clients: str = "") -> None:
    _check_address(address, bool(key or clients))
    listener.linger = 0
    listener.maxmsgsize = MAX_MESSAGE_BYTES
    listener.ipv6 = "[" in address
    if key or clients:
        _require_keys(listener, key, clients)
    try:
        listener.bind(address)
    except zmq.ZMQError as error:
        raise InputError(f"cannot listen on {address}: {error}; choose another address") from error
