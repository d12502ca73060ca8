"""Runs the main job with an installed glasstree. scripts/package calls it in an empty folder.

Usage: installed_jobs.py PREFIX [--bundled]

With --bundled, it also checks that the install uses none of the system's copies of its libraries.
"""

import importlib.metadata
import json
import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import zmq

import glasstree

PREFIX = Path(sys.argv[1]).resolve()
COMMAND = Path("linked-glasstree").absolute()
BUNDLED = {"libjansson", "libmsgpackc", "libsodium", "libutf8proc", "libzmq"}
ON_EVERY_LINUX = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so")


def result(*words):
    return json.loads(subprocess.check_output([COMMAND, *words, "--json"], timeout=240))


def library_name(path):
    return re.split(r"[-.]", path.name)[0]


def check_main_job():
    version = importlib.metadata.version("glasstree")
    assert subprocess.check_output([COMMAND, "--version"], text=True) == f"glasstree {version}\n"
    assert COMMAND.read_bytes().startswith(b"\x7fELF"), "the command is not a native program"
    result("train", "CartPole-v1", "-o", "run", "--quiet")
    flags = ["--backend", "gym", "--episodes", "5", "--workers", "1"]
    assert result("eval", "run", *flags)["return_mean"] == 500

    assert Path(glasstree.__file__).resolve().is_relative_to(PREFIX)
    policy = glasstree.train("CartPole-v1", quiet=True)
    assert policy.rules() == glasstree.load("run").rules()
    score = policy.evaluate(lambda: gym.make("CartPole-v1"), episodes=5, workers=1)
    assert score["return_mean"] == 500


def check_encryption_beside_pyzmq():
    for name in ("server", "client"):
        result("keygen", "-o", name)
    serve = [COMMAND, "serve", "--bind", "tcp://127.0.0.1:*"]
    serve += ["--key", "server.key", "--clients", "client.pub"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server, zmq.Context() as own:
        try:
            address = server.stdout.readline().split()[-1]
            with own.socket(zmq.PAIR) as sender, own.socket(zmq.PAIR) as receiver:
                receiver.bind("inproc://pair")
                sender.connect("inproc://pair")
                keys = {"key": "client.key", "server_key": "server.pub"}
                score = glasstree.load("run").evaluate(episodes=2, connect=address, **keys)
                assert score["return_mean"] == 500
                sender.send(b"still works")
                assert receiver.recv() == b"still works"
        finally:
            server.terminate()


def check_libraries_and_licences():
    folder = PREFIX / "lib/glasstree"
    needed = re.findall(r"=> (\S+)", subprocess.check_output(["ldd", COMMAND.resolve()], text=True))
    special = [Path(path).resolve() for path in needed if not ON_EVERY_LINUX.match(Path(path).name)]
    assert {path.parent for path in special} == {folder}, special
    assert {library_name(path) for path in special} == BUNDLED | {"libglasstree"}, special

    mapped = set(map(Path, re.findall(r"/\S+\.so\S*", Path("/proc/self/maps").read_text())))
    in_use = [path for path in mapped if library_name(path) in BUNDLED]
    assert all(path.is_relative_to(PREFIX) for path in in_use), in_use
    assert {library_name(path) for path in in_use} == BUNDLED, in_use

    files = importlib.metadata.files("glasstree")
    assert {file.parent.name for file in files if file.parent.parent.name == "licenses"} == BUNDLED


if __name__ == "__main__":
    COMMAND.symlink_to(PREFIX / "bin/glasstree")
    check_main_job()
    if "--bundled" in sys.argv:
        check_encryption_beside_pyzmq()
        check_libraries_and_licences()
