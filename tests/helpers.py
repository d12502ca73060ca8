"""What the Python tests share. They drive the command in the build that GLASSTREE_BUILD names."""

import ctypes
import io
import json
import os
import runpy
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("GLASSTREE_BUILD", ROOT / "build" / "check")).resolve()
SHARED = ROOT.parent / "shared"
PATIENCE = 240
PEERS = ROOT / "build" / "peers" / "bin" / "python"
SANITIZED = "GLASSTREE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
os.environ["GLASSTREE_LIBRARY"] = str(BUILD)
STRICT = ["cc", "-std=c99", "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-shared", "-fPIC"]

# pyproject.toml says what each marker means.
long = pytest.mark.long
long_under_asan = pytest.mark.long_under_asan
release_only = pytest.mark.release_only
needs_pytorch = pytest.mark.skipif(
    not PEERS.exists(), reason="needs PyTorch, which `scripts/setup --peers` installs"
)


def command(*words):
    return [str(BUILD / "glasstree"), *map(str, words)]


def run(*words, status=0, env=None):
    done = subprocess.run(
        command(*words),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        env={**os.environ, **(env or {})},
    )
    assert done.returncode == status, done.stderr
    return done


def result(*words, **options):
    return json.loads(run(*words, "--json", **options).stdout)


def refusal(*words, status=2, env=None):
    """The one message of a command that must fail."""
    done = run(*words, "--quiet", status=status, env=env)
    assert done.stdout == ""
    assert done.stderr.startswith("glasstree: "), done.stderr
    assert done.stderr.count("glasstree: ") == 1
    return done.stderr


def start(*words, **options):
    return subprocess.Popen(
        command(*words), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def children_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
        except OSError:
            continue
    return found


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def descendants_of(pid):
    return [found for child in children_of(pid) for found in (child, *descendants_of(child))]


def expect_to_end(pids, seconds=20):
    """Kills those that do not, so that a failure leaves none behind."""
    try:
        wait_until(lambda: not any(map(is_alive, pids)), seconds)
    finally:
        for pid in filter(is_alive, pids):
            os.kill(pid, signal.SIGKILL)


def read_json(path):
    return json.loads(Path(path).read_text())


def load_policy(path):
    return runpy.run_path(str(path))["policy"]


def run_onnx(model, inputs, *flags):
    """Each output of the exported model in ONNX Runtime, by name.

    A call takes over a second, most of it to import onnx, so the quick tests make few.
    """
    import onnxruntime

    run("export", model, "--to", "onnx", *flags, "-o", "policy.onnx")
    session = onnxruntime.InferenceSession("policy.onnx")
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def exported_tuples(model, states, width, *flags):
    """What the Python and C exports give for each state, where an action is several numbers."""
    for language, path in {"python": "policy.py", "c": "policy.c"}.items():
        run("export", model, "--to", language, *flags, "-o", path)
    library = Path(f"{len(list(Path().glob('*.so')))}.so").absolute()
    subprocess.run([*STRICT, "policy.c", "-o", library, "-lm"], check=True)
    policy, compiled = load_policy("policy.py"), ctypes.CDLL(str(library)).policy
    actions = np.zeros((len(states), width), np.float32)
    for state, action in zip(states, actions, strict=True):
        compiled(state.ctypes, action.ctypes)
    return [np.array([policy(*state) for state in states.tolist()], np.float32), actions]


def play(env, policy, seed):
    """The return of one episode in plain Gymnasium."""
    observation, _ = env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(policy(*observation))
        total, over = total + float(reward), terminated or truncated
    return total


def read_table(text):
    """The rows of CSV text, without its header."""
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)


def record(task, teacher, episodes, *flags, path="demos.csv", **options):
    """Records a table, and returns its observations and actions."""
    words = ["--teacher", teacher, "--episodes", episodes, "-o", path, "--force", *flags]
    run("record", task, *words, **options)
    rows = read_table(Path(path).read_text())
    return rows[:, 2:-1].astype(np.float32), rows[:, -1]
