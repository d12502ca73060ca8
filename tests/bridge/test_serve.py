"""A server run by hand, and servers that are not ours."""

import signal
import struct
import threading
from pathlib import Path

import msgpack
import pytest
import zmq

from helpers import PATIENCE, refusal, result

SHORT = ["--steps", 3000, "--envs", 5, "--rollout", 50, "--episodes", 7, "--harden", "none"]


def test_servers_by_hand_give_the_same_model_as_private_ones(serve, sandbox):
    _, first = serve()
    _, second = serve(bind=f"ipc://{sandbox}/socket")
    result("train", "CartPole-v1", *SHORT, "--backend", "gym", "-o", "private")
    for folder, addresses in {"one": first, "two": f"{first},{second}"}.items():
        found = result("train", "CartPole-v1", *SHORT, "--connect", addresses, "-o", folder)
        assert found["backend"] == "gym"
        assert Path(folder, "model.json").read_text() == Path("private/model.json").read_text()


def test_a_server_imports_only_what_it_was_started_with(serve):
    _, closed = serve()
    assert "--allow toys" in refusal("train", "toys:Sign-v0", "--connect", closed)
    _, opened = serve("--allow", "toys")
    assert result("train", "toys:Sign-v0", *SHORT, "--connect", opened)["episodes"] == 7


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
    assert "loopback" in refusal("serve", "--bind", "tcp://*:*")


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
