"""Runs a study on a Dask cluster. Input files go to the workers, and run folders come back."""

import json
import sys
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from glasstree.cluster_inputs import PATH_OPTIONS, SENT_FOLDER, RunInputs
from glasstree.cluster_worker import ERROR_FILE, Files
from glasstree.errors import Error, RunError
from glasstree.files import name_memory_files, write_whole
from glasstree.parent import tell, work_for_parent

CONNECT_SECONDS = 20
# The scheduler unpickles each task, and would need glasstree for a function of ours. As text, the
# task is imported by the worker alone.
TASK = "__import__('glasstree.cluster_worker').cluster_worker.run(version, words, inputs)"


def _command_line(jobs: dict[str, Any], options: dict[str, str], inputs: RunInputs) -> list[str]:
    """Adds the run's files to `inputs`."""
    words = [jobs["command"]]
    if jobs["command"] == "fit":
        words.append(inputs.add_file(jobs["subject"]))
    elif jobs["subject"]:
        inputs.add_task(jobs["subject"], options)
        words.append(jobs["subject"])
    for name, value in inputs.add_options(options).items():
        if name not in ("out", "resume"):
            words += [f"--{name}={line}" for line in value.split("\n")]
    return words


def _localize(files: Files, jobs: dict[str, Any], options: dict[str, str]) -> Files:
    """Replaces the worker's paths in a run's files with this machine's."""
    for name in files.keys() & {ERROR_FILE, "result.json"}:  # Messages and notes name files.
        files[name] = files[name].replace(f"{SENT_FOLDER}/".encode(), b"/")
    if ERROR_FILE in files:
        return files
    config, result = json.loads(files["config.json"]), json.loads(files["result.json"])
    paths = {name: options[name] for name in (*PATH_OPTIONS, "out") if name in options}
    config["settings"] |= {name: paths[name] for name in paths if name in config["settings"]}
    config["subject"] = jobs["subject"] or options["demos"]
    result |= {name: paths[name] for name in paths if isinstance(result.get(name), str)}
    changed = {"config.json": config, "result.json": result | {"run": options["out"]}}
    return files | {
        name: json.dumps(content, indent=1).encode() for name, content in changed.items()
    }


def _save_run(folder: Path, files: Files) -> None:
    """Saves a run's files. result.json marks the run as finished, so it is written last."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ERROR_FILE).unlink(missing_ok=True)
    for name in sorted(files, key=lambda name: name == "result.json"):
        write_whole(folder / Path(name).name, name_memory_files(files[name]))


def _finish_run(files: Files, jobs: dict[str, Any], options: dict[str, str]) -> None:
    _save_run(Path(options["out"]), _localize(files, jobs, options))
    tell("")


def _result_of(future: Any, version: str) -> Files:
    from distributed import KilledWorker

    try:
        files: Files = future.result()
    except KilledWorker as error:
        return {ERROR_FILE: str(error).encode()}
    except ImportError as error:
        raise RunError(
            f"a worker cannot run glasstree {version}: {error}; install it on every worker"
        ) from error
    return files


def _run_all(address: str, path: str) -> None:
    jobs = json.loads(Path(path).read_text())
    Path(path).unlink()  # The parent cannot, if it is killed.

    import dask
    from distributed import Client, as_completed

    inputs, runs = RunInputs(), []
    for options in jobs["runs"]:
        try:
            runs.append((options, _command_line(jobs, options, inputs)))
        except Error as error:
            _finish_run({ERROR_FILE: str(error).encode()}, jobs, options)
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise RunError(
            f"no Dask scheduler answers at {address}; start it, or mend --scheduler"
        ) from error
    with client:
        # Sent as a Dask task, the files stay on the scheduler, and so survive the loss of a worker.
        sent = client.compute(dask.delayed(dict)(inputs.read()))
        pending = {}
        for options, words in runs:
            variables = {"version": jobs["version"], "words": words, "inputs": sent}
            key = f"glasstree-{uuid.uuid4().hex}"
            pending[client.submit(partial(eval, TASK), variables, key=key)] = options
        if not client.nthreads():
            print(f"glasstree: {address} has no workers yet; waiting for one", file=sys.stderr)
        for future in as_completed(pending):
            _finish_run(_result_of(future, jobs["version"]), jobs, pending.pop(future))


def main(arguments: list[str]) -> int:
    return work_for_parent(lambda: _run_all(*arguments), "cluster")
