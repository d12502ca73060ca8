"""What `serve` does about clients that vanish, pause, or send no request at all."""

import ctypes
import random
import signal
import socket
import struct
import sys
import threading
import time
from pathlib import Path
from subprocess import PIPE, Popen

import msgpack
import pytest
import zmq

from helpers import descendants_of, expect_to_end, long, release_only, wait_until

pytestmark = release_only
SO_ATTACH_FILTER = 26
# It opens three environments, and resets them when it is given a line.
CLIENT = """
import sys, msgpack, zmq
client = zmq.Context().socket(zmq.REQ)
client.connect(sys.argv[1])
def ask(**fields):
    client.send(msgpack.packb({"protocol": 1, **fields}))
    return msgpack.unpackb(client.recv())
vector = ask(op="open", env="toys:Sign-v0", slots=3)["vector"]
print("open", flush=True)
input()
print(*ask(op="reset", vector=vector, seeds=bytes(24)), flush=True)
"""


@pytest.fixture
def connect():
    context = zmq.Context()

    def connect(address, kind=zmq.REQ):
        clients.append(context.socket(kind))
        clients[-1].rcvtimeo = 10_000
        clients[-1].connect(address)
        return clients[-1]

    clients = []
    yield connect
    context.destroy(linger=0)


def ask(client, **fields):
    client.send(msgpack.packb({"protocol": 1, **fields}))
    return msgpack.unpackb(client.recv())


def closed_count():
    return len(Path("closed").read_text()) if Path("closed").exists() else 0


def plain_connection(address):
    return socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))


def test_a_message_that_is_no_request_costs_nobody_a_reply(serve, connect):
    """ZeroMQ reads these bytes as ZMTP 1.0: a name, a message with no envelope, and an error."""
    generator = random.Random(1)
    noise = [generator.randbytes(200) for _ in range(14)][-1]
    _, address = serve()
    client = connect(address)
    for _ in range(20):
        with plain_connection(address) as stranger:
            stranger.sendall(noise)
        time.sleep(0.01)
        assert "must be one of" in ask(client, op="none")["error"]


@pytest.mark.parametrize("scheme", ["tcp", pytest.param("ipc", marks=long)])
def test_the_environments_of_a_client_go_with_it(serve, connect, sandbox, scheme):
    bind = {"tcp": "tcp://127.0.0.1:*", "ipc": f"ipc://{sandbox}/socket"}[scheme]
    server, address = serve("--allow", "toys", bind=bind)
    stays = connect(address)
    kept = ask(stays, op="open", env="toys:Sign-v0", slots=1)["vector"]
    before = set(descendants_of(server.pid))
    leaves = connect(address)
    ask(leaves, op="open", env="toys:Sign-v0", slots=2)
    ask(leaves, op="open", env="toys:Sign-v0", slots=1, isolate=1)
    isolated = set(descendants_of(server.pid)) - before
    leaves.close()
    wait_until(lambda: closed_count() == 3, seconds=10)
    expect_to_end(isolated)

    # Each of these is likely to get the descriptor of the one before.
    for _ in range(20):
        with connect(address) as client:
            vector = ask(client, op="open", env="toys:Sign-v0", slots=1)["vector"]
            assert "observations" in ask(client, op="reset", vector=vector, seeds=bytes(8))
    wait_until(lambda: closed_count() == 23, seconds=10)
    assert "observations" in ask(stays, op="reset", vector=kept, seeds=bytes(8))


@long
def test_the_check_of_a_client_goes_with_it(serve, connect):
    server, address = serve("--allow", "toys")
    with connect(address) as client:
        ask(client, op="none")
        before = set(descendants_of(server.pid))
        ask(client, op="describe", env="toys:Hangs-v0", check=1)
        (check,) = set(descendants_of(server.pid)) - before
    expect_to_end([check])


class Cable:
    """Relays one connection to a server, until it is cut."""

    def __init__(self, address):
        self.to_server = plain_connection(address)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"

    def plug_in(self):
        with self.listener:
            self.to_client = self.listener.accept()[0]
        for ends in ((self.to_client, self.to_server), (self.to_server, self.to_client)):
            threading.Thread(target=self.relay, args=ends, daemon=True).start()

    def relay(self, source, target):
        while data := source.recv(1 << 16):
            target.sendall(data)

    def cut(self):
        """A filter makes this socket drop all that arrives, so that not even its kernel answers."""
        drop_all = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))
        program = struct.pack("HP", 1, ctypes.addressof(drop_all))
        self.to_server.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)


@pytest.fixture
def impatient_server():
    """The address of a server for which three seconds are a silence."""
    script = (
        "from glasstree import clients, server\n"
        "clients.PROBE_SECONDS, clients.SILENT_SECONDS = 1, 3\n"
        "server.main(['--bind=tcp://127.0.0.1:*', '--allow=toys'])"
    )
    with Popen([sys.executable, "-c", script], stdout=PIPE, text=True) as server:
        yield server.stdout.readline().split()[-1]
        server.kill()


@long
def test_silence_frees_environments_and_suspension_does_not(impatient_server, connect):
    address = impatient_server
    with Popen([sys.executable, "-c", CLIENT, address], stdin=PIPE, stdout=PIPE) as suspended:
        try:
            suspended.stdout.readline()
            suspended.send_signal(signal.SIGSTOP)
            cables = Cable(address), Cable(address)
            for cable in cables:
                client = connect(cable.address)
                cable.plug_in()
                ask(client, op="open", env="toys:Sign-v0", slots=1)
                time.sleep(0.5)  # for the reply to be acknowledged
                cable.cut()
            # The first is cut while it is idle, and the second while a reply is on its way.
            client.send(b"")
            wait_until(lambda: closed_count() >= 2, seconds=30)
            time.sleep(3)
            assert closed_count() == 2
        finally:
            suspended.send_signal(signal.SIGCONT)
            answer = suspended.communicate(b"\n")[0]
    assert b"observations" in answer
