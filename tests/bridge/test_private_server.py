"""The servers that the command starts by itself."""

import os
import signal
import sys
import venv
from pathlib import Path

import pytest

from helpers import (
    PATIENCE,
    children_of,
    is_alive,
    long,
    long_under_asan,
    read_json,
    refusal,
    release_only,
    result,
    run,
    wait_until,
)

SHORT = ["--steps", 6000, "--envs", 6, "--rollout", 50, "--episodes", 9, "--harden", "none"]
SHORT += ["--validation-episodes", 6]
ENDLESS = ["CartPole-v1", "--backend", "gym", "--steps", 1e9, "--workers", 2, "--quiet"]


@pytest.mark.parametrize("counts", [(1, 2), pytest.param((1, 4), marks=long)], ids=str)
@release_only
def test_workers_and_threads_change_no_byte(counts):
    models = set()
    for count in counts:
        flags = ["--workers", count, "--threads", count, "--restarts", 2, "-o", count]
        assert (
            result("train", "LunarLander-v3", "--backend", "gym", *SHORT, *flags)["backend"]
            == "gym"
        )
        models.add(Path(f"{count}/model.json").read_bytes())
    assert len(models) == 1
    assert read_json("1/model.json")["actions"]["names"][2] == "fire main engine"


@long
def test_a_users_task_learns_with_its_own_shape_and_action_numbers():
    assert result("train", "toys:Sign-v0", *SHORT, "-o", "run")["return_mean"] > 9
    assert "add --env toys:Sign-v0" in refusal("eval", "run")
    assert result("eval", "run", "--env", "toys:Sign-v0")["return_mean"] > 9


@long_under_asan
def test_what_a_task_prints_stays_out_of_the_result():
    done = run("train", "toys:Prints-v0", *SHORT, "--json")
    assert "chatter" in done.stderr
    assert "chatter" not in done.stdout


@long
@release_only
def test_files_in_the_current_folder_do_not_replace_the_servers_imports():
    Path("msgpack.py").write_text("raise SystemExit('imported')")
    assert result("train", "CartPole", *SHORT)["env"] == "CartPole-v1"


@pytest.mark.parametrize(
    ("task", "status", "words"),
    [
        ("CartPol-v1", 2, ["did you mean CartPole-v1?"]),
        ("cartpole-v1", 2, ["did you mean CartPole-v1?"]),
        ("no such thing!", 2, ["no task"]),
        ("LunarLander-v2", 2, ["LunarLander-v3"]),
        ("absent:Env-v0", 2, ["no module absent"]),
        ("toys:Raises-v0", 1, ["ValueError: the reactor is too hot", "toys.py", "in explode"]),
        ("toys:Exits-v0", 1, ["exited with status 7"]),
        ("toys:Dies-v0", 1, ["signal 9"]),
        ("toys:Hangs-v0", 1, ["no answer in 3 s", "--timeout"]),
        ("toys:NaN-v0", 1, ["nan as the observation x0"]),
        ("toys:Shrinks-v0", 1, ["of 1 numbers", "has 4"]),
    ],
)
@long_under_asan
def test_a_fault_is_one_clear_message(task, status, words):
    message = refusal("train", task, *SHORT, "--timeout", 3, status=status)
    assert all(word in message for word in words), message
    assert status == 1 or not Path("runs").exists()


@release_only
def test_a_python_without_the_package_is_named():
    venv.create("bare")
    bare = {"GLASSTREE_PYTHON": str(Path("bare/bin/python").absolute())}
    message = refusal("train", "LunarLander-v3", "--backend", "gym", status=1, env=bare)
    assert "bare/bin/python" in message
    assert "No module named 'glasstree'" in message
    assert "GLASSTREE_PYTHON" in refusal("serve", status=1, env=bare)


@pytest.mark.parametrize(("module", "words"), [("Box2D", "gymnasium[box2d]"), ("zmq", "pyzmq")])
@release_only
def test_a_missing_package_is_named_with_its_remedy(module, words):
    Path("hidden").mkdir()
    Path(f"hidden/{module}.py").write_text(f"raise ModuleNotFoundError('No module {module}')")
    hidden = {"PYTHONPATH": "hidden"}
    assert words in refusal("train", "LunarLander-v3", "--backend", "gym", status=1, env=hidden)
    report = result("doctor", status=int(module == "zmq"), env=hidden)
    assert any(words in check["detail"] for check in report["checks"] if not check["ok"])


def test_native_tasks_need_no_python():
    nothing = {"GLASSTREE_PYTHON": "/no/python"}
    assert result("train", "Acrobot-v1", *SHORT, env=nothing)["backend"] == "native"
    assert "/no/python" in refusal(
        "train", "LunarLander-v3", "--backend", "gym", status=1, env=nothing
    )


def test_doctor_names_the_kernel_and_the_python():
    report = result("doctor", env={"GLASSTREE_KERNEL": "baseline"})
    (cores,) = (check["detail"] for check in report["checks"] if check["name"] == "cores")
    assert 1 <= int(cores) <= len(os.sched_getaffinity(0))
    assert report["ok"]
    assert report["kernel"] == "baseline"
    assert any(sys.executable in check["detail"] for check in report["checks"])


# One instance describes the task, the checks make up to two, the survey eight and training six.
@pytest.mark.parametrize(("task", "count"), [("Hangs", 1 + 1), ("HangsInRun", 1 + 2 + 8 + 6)])
@release_only
def test_environments_are_closed_even_in_the_middle_of_a_step(task, count):
    flags = ["--workers", 1, "--timeout", 2, "-o", "run"]
    refusal("train", f"toys:{task}-v0", *SHORT, *flags, status=1)
    assert Path("closed").read_text() == "x" * count


def training(spawn):
    client = spawn("train", *ENDLESS, "-o", "run", start_new_session=True)
    wait_until(Path("run/config.json").exists)
    servers = children_of(client.pid)
    assert len(servers) == 2
    return client, servers


def test_ctrl_c_saves_and_ends_the_servers(spawn):
    client, servers = training(spawn)
    os.killpg(client.pid, signal.SIGINT)
    _, errors = client.communicate(timeout=PATIENCE)
    assert client.returncode == 130
    assert "Traceback" not in errors
    assert not any(map(is_alive, servers))
    assert result("eval", "run")["episodes"] == 100


@pytest.mark.parametrize("early", [True, False])
def test_servers_do_not_outlive_a_killed_client(spawn, early):
    if early:
        client = spawn("train", *ENDLESS)
        wait_until(lambda: len(children_of(client.pid)) == 2)
        servers = children_of(client.pid)
    else:
        client, servers = training(spawn)
    client.kill()
    wait_until(lambda: not any(map(is_alive, servers)))


@pytest.mark.parametrize(
    ("number", "words"),
    [(signal.SIGKILL, "signal 9"), pytest.param(signal.SIGSTOP, "stopped for 10 s", marks=long)],
)
@release_only
def test_a_lost_server_ends_the_run_with_a_saved_model(spawn, number, words):
    client, servers = training(spawn)
    wait_until(Path("run/progress.csv").exists)
    os.kill(servers[1], number)
    _, errors = client.communicate(timeout=PATIENCE)
    assert client.returncode == 1
    assert words in errors
    assert not any(map(is_alive, servers))
    assert result("eval", "run")["return_mean"] > 20
