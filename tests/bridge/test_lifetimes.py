"""No process outlives the client that started it, and none ends before."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import (
    ROOT,
    children_of,
    descendants_of,
    expect_to_end,
    long,
    release_only,
    wait_until,
)

pytestmark = release_only
OPEN_TASK = """
import os, signal, threading, time
from glasstree.api.library import ffi, invoke, lib, obtain

def open_task():
    global env, options
    options = obtain("gt_options", lib.gt_options_create, b"train")
    for name, value in dict(workers=1, steps=200, envs=1, rollout=50, episodes=2,
                            validation_episodes=2, harden="none", out="run").items():
        invoke(lib.gt_options_set, options, name.encode(), str(value).encode())
    env = obtain("gt_env", lib.gt_env_open, b"toys:Sign-v0", options)

def train():
    invoke(lib.gt_train, env, options, ffi.NULL, ffi.NULL)
"""


@pytest.fixture(autouse=True)
def stuck_tasks(sandbox):
    shutil.copy(ROOT / "tests/support/stuck_tasks.py", ".")


def wait_until_stuck():
    wait_until(lambda: list(Path().glob("stuck-*")))


def kill_and_expect_all_to_end(process):
    started = descendants_of(process.pid)
    process.kill()
    expect_to_end(started)


def test_a_server_that_is_stuck_in_c_ends_with_its_killed_client(spawn):
    client = spawn("train", "stuck_tasks:StuckServer-v0", "--workers", 1)
    wait_until_stuck()
    kill_and_expect_all_to_end(client)


@long
def test_a_server_that_is_stuck_in_an_import_leaves_no_socket(spawn, sandbox):
    Path("payload").write_bytes(b"cstuck_tasks\nhang\n(tR.")
    flags = ["--backend", "gym", "--workers", 1, "--pickled", "payload"]
    client = spawn("train", "CartPole-v1", *flags, env=os.environ | {"PYTHONPATH": "."})
    wait_until_stuck()
    kill_and_expect_all_to_end(client)
    assert not list(sandbox.iterdir())


@long
def test_a_helper_that_is_stuck_in_c_ends_with_its_killed_client(spawn):
    """Reports, proofs, exports and the reading of tables all run in this way."""
    Path("hidden").mkdir()
    Path("hidden/onnx.py").write_text("import stuck_tasks\nstuck_tasks.hang()")
    model = ROOT / "tests/fixtures/v1/models/pole.py"
    hidden = os.environ | {"PYTHONPATH": "hidden:.", "TMPDIR": "hidden"}
    client = spawn("export", model, "--to", "onnx", "-o", "policy.onnx", env=hidden)
    wait_until_stuck()
    kill_and_expect_all_to_end(client)


@long
def test_the_children_of_serve_end_when_it_is_killed(serve, spawn):
    server, address = serve("--allow", "stuck_tasks")
    spawn("train", "stuck_tasks:Stuck-v0", "--connect", address)
    wait_until_stuck()
    kill_and_expect_all_to_end(server)


@long
def test_a_server_ends_with_its_killed_client_while_a_fork_of_that_lives():
    script = f"""{OPEN_TASK}
open_task()
if os.fork() == 0:
    print(os.getpid(), flush=True)
time.sleep(300)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as client:
        fork = int(client.stdout.readline())
        started = set(descendants_of(client.pid)) - {fork}
        client.kill()
        try:
            expect_to_end(started)
        finally:
            os.kill(fork, signal.SIGKILL)
    assert started


@long
def test_a_server_outlives_the_thread_that_opened_it_and_a_fork_that_frees_it():
    script = f"""{OPEN_TASK}
thread = threading.Thread(target=open_task)
thread.start()
thread.join()
if os.fork() == 0:
    signal.alarm(10)
    try:
        train()
    except Exception as error:
        print(error, flush=True)
    lib.gt_env_close(env)
    os._exit(0)
assert os.wait()[1] == 0
time.sleep(2)
invoke(lib.gt_options_set, options, b"force", b"on")
train()
lib.gt_env_close(env)
"""
    assert "before a fork" in subprocess.check_output([sys.executable, "-c", script], text=True)


@long
def test_a_script_may_exit_with_its_task_open():
    """ZeroMQ's thread keeps trying to reach a dead server, during an exit that is slowed down."""
    script = """
import ctypes, os, sys
from glasstree.api.library import invoke, lib, obtain
options = obtain("gt_options", lib.gt_options_create, b"train")
invoke(lib.gt_options_set, options, b"workers", b"1")
obtain("gt_env", lib.gt_env_open, b"toys:Sign-v0", options)
libc = ctypes.CDLL(None)
libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(500_000), None)
print(flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as client:
        client.stdout.readline()
        (server,) = children_of(client.pid)
        os.kill(server, signal.SIGKILL)
    assert client.returncode == 0
