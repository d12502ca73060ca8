"""A server run by hand, and servers that are not ours."""

import itertools
import os
import signal
import struct
import threading
import time
from pathlib import Path

import msgpack
import pytest
import zmq

from helpers import PATIENCE, long, long_under_asan, refusal, release_only, result

SHORT = ["--steps", 3000, "--envs", 5, "--rollout", 50, "--episodes", 7, "--harden", "none"]
SHORT += ["--validation-episodes", 5]


@long
def test_servers_by_hand_give_the_same_model_as_private_ones(serve, sandbox):
    _, first = serve()
    _, second = serve(bind=f"ipc://{sandbox}/socket")
    result("train", "CartPole-v1", *SHORT, "--backend", "gym", "-o", "private")
    for folder, addresses in {"one": first, "two": f"{first},{second}"}.items():
        found = result("train", "CartPole-v1", *SHORT, "--connect", addresses, "-o", folder)
        assert found["backend"] == "gym"
        assert Path(folder, "model.json").read_text() == Path("private/model.json").read_text()


@long_under_asan
def test_a_server_imports_only_what_it_was_started_with(serve):
    _, closed = serve()
    assert "--allow toys" in refusal("train", "toys:Sign-v0", "--connect", closed)
    _, opened = serve("--allow", "toys,fault=")
    words = ["train", "toys:Sign-v0", *SHORT, "--connect", opened]
    assert result(*words, "--env-arg", "fault=None", "--max-episode-steps", 5)["episodes"] == 7
    assert "--allow file=" in refusal(*words, "--env-arg", "file=toys.py")
    assert "--allow toys:chatter" in refusal(*words, "--wrapper", "toys:chatter")


@long_under_asan
def test_a_server_takes_nobodys_place(serve, sandbox):
    Path("notes").write_text("precious")
    assert "in use" in refusal("serve", "--bind", "ipc://notes")
    assert Path("notes").read_text() == "precious"
    for bind in ("tcp://127.0.0.1:*", f"ipc://{sandbox}/socket"):
        server, address = serve(bind=bind)
        assert "in use" in refusal("serve", "--bind", address)
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE) == 130
    assert not (sandbox / "socket").exists()


def test_a_server_refuses_to_listen_beyond_loopback():
    assert "--key and --clients" in refusal("serve", "--bind", "tcp://*:*")


@long_under_asan
def test_a_server_with_keys_admits_only_the_clients_that_it_knows(serve):
    for name in ("server", "friend", "stranger"):
        result("keygen", "-o", name)
    assert Path("server.key").stat().st_mode & 0o077 == 0
    assert "exists" in refusal("keygen", "-o", "server")
    assert "go together" in refusal("serve", "--bind", "tcp://127.0.0.1:*", "--key", "server.key")
    keys = ["--key", "server.pub", "--clients", "friend.pub"]
    assert "secret .key" in refusal("serve", "--bind", "tcp://127.0.0.1:*", *keys)
    for path in map(Path, ("friend.pub", "friend.key")):  # as a Windows editor saves them
        path.write_text(f"\ufeff{path.read_text().strip()} \r\n")
    server, address = serve("--key", "server.key", "--clients", "friend.pub")
    words = ["train", "CartPole-v1", *SHORT, "--connect", address]
    for keys in (["stranger", "server"], ["friend", "stranger"], []):
        flags = ["--key", f"{keys[0]}.key", "--server-key", f"{keys[1]}.pub"] if keys else []
        assert "turned this client away" in refusal(*words, *flags, status=1)
    assert "holds no key" in refusal(*words, "--key", "toys.py", "--server-key", "server.pub")
    assert result(*words, "--key", "friend.key", "--server-key", "server.pub")["episodes"] == 7
    server.send_signal(signal.SIGINT)
    assert server.wait(PATIENCE) == 130


@long
@release_only
def test_an_address_with_no_server_is_an_error_not_a_hang(sandbox):
    absent = f"ipc://{sandbox}/absent"
    assert "glasstree serve" in refusal("train", "CartPole-v1", "--connect", absent, status=1)
    assert "looks like" in refusal("train", "CartPole-v1", "--connect", "5555")


def test_malformed_requests_leave_it_serving(serve):
    _, address = serve()
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.rcvtimeo, socket.linger = 1000 * PATIENCE, 0
        socket.connect(address)

        def ask(*frames, **fields):
            socket.send_multipart(frames or [msgpack.packb({"protocol": 1, **fields})])
            return msgpack.unpackb(socket.recv())

        vector = ask(op="open", env="CartPole-v1", slots=1)["vector"]
        for reply in (
            ask(b"\xc1"),
            ask(b"\xdd\x7f\xff\xff\xff"),
            ask(b"\x80", b"\x80"),
            ask(b"\x81\x90\x01"),
            ask(op="eval"),
            ask(op="open", env="CartPole-v1", slots=10**9),
            ask(op="reset", vector=vector, seeds=b"short"),
            ask(op="reset", vector=vector + 1, seeds=bytes(8)),
            ask(op="step", vector=vector, seeds=bytes(8), actions=b"\xff" * 4),
            ask(op="describe", env="CartPole-v1?max_episode_steps=" + "(" * 3000),
            ask(op="teacher", env="CartPole-v1", observations=4, actions=2),
        ):
            assert reply["error"]
        assert "protocol 2" in ask(protocol=2, op="describe")["error"]
        assert len(ask(op="reset", vector=vector, seeds=bytes(8))["observations"]) == 16


def bandit(request):
    """A whole server, from docs/bridge.md alone. An episode is one step that pays its action."""
    if request["op"] == "describe":
        actions = {"kind": "discrete", "count": 2, "start": 3}
        shape = {"observations": {"count": 1}, "actions": actions}
        return {"protocol": 1, "env": request["env"], "versions": "by hand", **shape}
    if request["op"] in ("open", "close"):
        return {"vector": 0}
    count = len(request["seeds"]) // 8
    rewards = struct.unpack(f"<{count}f", request.get("actions", bytes(4 * count)))
    return {
        "observations": bytes(4 * count),
        "final_observations": bytes(4 * count),
        "rewards": struct.pack(f"<{count}d", *rewards),
        "ends": b"\1" * count,
    }


@pytest.fixture
def foreign():
    """Serves `answer` on a free loopback port."""
    context, threads = zmq.Context(), []

    def loop(socket, answer):
        with socket, pytest.raises(zmq.ContextTerminated):
            while True:
                reply = answer(msgpack.unpackb(socket.recv()))
                socket.send(reply if isinstance(reply, bytes) else msgpack.packb(reply))

    def foreign(answer):
        socket = context.socket(zmq.REP)
        socket.linger = 0
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        threads.append(threading.Thread(target=loop, args=(socket, answer)))
        threads[-1].start()
        return f"tcp://127.0.0.1:{port}"

    yield foreign
    context.term()
    for thread in threads:
        thread.join()


def test_a_server_written_from_the_docs_works(foreign):
    assert result("train", "Bandit", *SHORT, "--connect", foreign(bandit))["return_mean"] == 4


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda _: b"HTTP/1.1 200 OK", "not one MessagePack map"),
        (lambda request: {**bandit(request), "protocol": 2}, '"protocol"'),
        (lambda request: {**bandit(request), "rewards": b"x"}, '"rewards"'),
    ],
)
def test_garbage_from_a_server_is_reported(foreign, answer, words):
    assert words in refusal("train", "Bandit", *SHORT, "--connect", foreign(answer), status=1)


@pytest.mark.parametrize(("fault", "words"), [(b"\xc1", "MessagePack"), (None, "no answer in 1 s")])
def test_a_server_that_goes_wrong_midway_leaves_a_saved_run(foreign, fault, words):
    requests, ended = itertools.count(), threading.Event()

    def answer(request):
        if next(requests) < 400:
            return bandit(request)
        return fault or (ended.wait(PATIENCE) and b"")

    flags = [*SHORT, "--timeout", 1, "-o", "run"]
    message = refusal("train", "Bandit", *flags, "--connect", foreign(answer), status=1)
    ended.set()
    assert words in message and "best model so far is in run" in message
    assert (
        result("train", "Bandit", *flags, "--connect", foreign(bandit), "--resume")["return_mean"]
        == 4
    )


def test_a_signal_that_interrupts_no_wait_still_ends_a_server(serve):
    """As when it lands between two system calls. Another thread takes it every time."""
    for name in ("server", "friend"):
        result("keygen", "-o", name)
    server, _ = serve("--key", "server.key", "--clients", "friend.pub")
    time.sleep(0.3)
    hearing = []
    for thread in Path(f"/proc/{server.pid}/task").iterdir():
        blocked = int((thread / "status").read_text().split("SigBlk:")[1].split()[0], 16)
        hearing += [] if blocked >> (signal.SIGINT - 1) & 1 else [int(thread.name)]
    os.kill(max(set(hearing) - {server.pid}), signal.SIGINT)
    assert server.wait(PATIENCE) == 130
