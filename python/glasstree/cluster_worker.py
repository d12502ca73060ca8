"""Executes one run of a study on a Dask worker, under a guard that ends it with the worker."""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO, Any

from glasstree.guard import start_guard, take_lock

Files = dict[str, bytes]
ERROR_FILE = "error.txt"
RUN_FOLDER = "run-folder"  # No module can have this name.
POLL_SECONDS = 0.2
MAX_OUTPUT_BYTES = 500


def _find_command(version: str) -> str:
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    found = os.environ.get("GLASSTREE_COMMAND") or shutil.which("glasstree", path=search_path)
    if not found or subprocess.check_output([found, "--version"], text=True).split()[1] != version:
        # The scheduler may lack glasstree's own exceptions.
        raise ImportError(f"{sys.executable} finds no command of that version")
    return found


def _is_wanted(worker: Any) -> bool:
    """Dask cannot stop a running task. It only marks one whose client has left."""
    task = worker.state.tasks.get(worker.get_current_task())
    is_closing = worker.status.name in ("closing", "closed", "failed")
    return task is not None and task.state != "cancelled" and not is_closing


def _execute(worker: Any, command: list[str], inputs: Files, folder: str) -> Files | None:
    """Returns None if the run is no longer wanted."""
    with take_lock() as lock, tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(lock.fileno())],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=output,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
        assert process.stdin
        with contextlib.suppress(BrokenPipeError), process.stdin:  # Its status will tell.
            pickle.dump((command, inputs), process.stdin)
        while process.returncode is None and _is_wanted(worker):
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
        if process.returncode is None:
            process.kill()
            process.wait()
            return None
        if process.returncode != 0:
            return {ERROR_FILE: _explain_failure(process.returncode, output)}
        return {path.name: path.read_bytes() for path in Path(folder, RUN_FOLDER).iterdir()}


def _explain_failure(status: int, output: IO[bytes]) -> bytes:
    """The command's message follows whatever the environments have printed."""
    output.seek(0)
    _, prefix, rest = output.read().rpartition(b"glasstree: ")
    if prefix:
        return rest.strip()
    return (f"it ended with status {status}\n".encode() + rest[-MAX_OUTPUT_BYTES:]).strip()


def run(version: str, words: list[str], inputs: Files) -> Files:
    """The Dask task. It returns the run's files."""
    from distributed import Reschedule, get_worker

    worker = get_worker()
    command = [_find_command(version), *words, f"--out={RUN_FOLDER}", "--quiet"]
    # If the guard is killed too, Dask clears this worker's folder when the next worker starts.
    with tempfile.TemporaryDirectory(
        dir=worker.local_directory, ignore_cleanup_errors=True
    ) as folder:
        files = _execute(worker, command, inputs, folder)
    if files is None:
        raise Reschedule
    return files


def _become_run(lock: int) -> None:
    """The user's files reach the disk only once there is a guard to remove them."""
    os.set_inheritable(lock, False)
    start_guard(lock, str(Path.cwd()))
    command, inputs = pickle.load(sys.stdin.buffer)
    for name, content in inputs.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    os.execvp(command[0], command)


if __name__ == "__main__":
    _become_run(int(sys.argv[1]))
