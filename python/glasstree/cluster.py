"""Runs a study on a Dask cluster. Input files go to the workers, and run folders come back."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from glasstree.errors import RunError
from glasstree.files import write_whole
from glasstree.parent import tell, work_for_parent

Files = dict[str, bytes]
# What may belong to an agent in the same folder: its statistics, and the RL Zoo's settings.
AGENT_FILES = (
    "*.pkl",
    "*/vecnormalize.pkl",
    "config.yml",
    "args.yml",
    "*/config.yml",
    "*/args.yml",
)
FILE_OPTIONS = ("subject", "demos", "init", "teacher", "folds", "vecnormalize", "pickled")
CONNECT_SECONDS = 20
ERROR_FILE = "error.txt"


def _find_command(version: str) -> str:
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    found = os.environ.get("GLASSTREE_COMMAND") or shutil.which("glasstree", path=search_path)
    if not found or subprocess.check_output([found, "--version"], text=True).split()[1] != version:
        raise RunError(f"a worker has no glasstree {version}; install it for {sys.executable}")
    return found


def run_there(version: str, words: list[str], inputs: Files) -> Files:
    """Executes one run on a worker, in a temporary folder, and returns the run's files."""
    with tempfile.TemporaryDirectory() as name:
        for path, content in inputs.items():
            Path(name, path).parent.mkdir(parents=True, exist_ok=True)
            Path(name, path).write_bytes(content)
        command = [_find_command(version), *words, "--out=run", "--quiet"]
        done = subprocess.run(command, cwd=name, capture_output=True, check=False)
        if done.returncode != 0:
            message = done.stderr.removeprefix(b"glasstree: ").strip()
            return {ERROR_FILE: message or f"it ended with status {done.returncode}".encode()}
        return {path.name: path.read_bytes() for path in Path(name, "run").iterdir()}


def _ship(value: str, shipped: dict[str, Path]) -> str:
    """Rewrites an option's value for a worker, and adds the files that it names to `shipped`."""
    if value.startswith("py:"):
        module = Path(*value.split(":")[1].split(".")).with_suffix(".py")
        if module.is_file():
            shipped[str(module)] = module
        return value
    prefix_count = {"sb3": 2, "onnx": 1}.get(value.partition(":")[0], 0)
    *kind, name = value.split(":", prefix_count)
    path = Path(name)
    if value == "heuristic" or value.isdigit() or not path.exists():
        return value
    folder = Path("inputs", path.resolve().as_posix().lstrip("/")).parent
    if path.is_dir():
        companions = [file for file in path.iterdir() if file.name in ("model.json", "rules.py")]
    elif value.startswith("sb3:"):
        companions = [path, *path.with_suffix("").glob("*.pkl")]
        companions += [file for pattern in AGENT_FILES for file in path.parent.glob(pattern)]
    elif kind:  # An ONNX file may keep its weights in FILE.data.
        companions = [path, *filter(Path.is_file, [Path(f"{path}.data")])]
    else:
        companions = [path]
    for file in companions:
        shipped[str(folder / file.relative_to(path.parent))] = file
    return ":".join([*kind, str(folder / path.name)])


def _command_line(
    jobs: dict[str, Any], options: dict[str, str], shipped: dict[str, Path]
) -> list[str]:
    given = {name: value for name, value in options.items() if name not in ("out", "resume")}
    if jobs["subject"]:
        given["subject"] = jobs["subject"]
    given |= {name: _ship(given[name], shipped) for name in FILE_OPTIONS if name in given}
    subject = [given.pop("subject")] if jobs["subject"] else []
    flags = [f"--{name}={line}" for name, value in given.items() for line in value.split("\n")]
    return [jobs["command"], *subject, *flags]


def _localize(files: Files, jobs: dict[str, Any], options: dict[str, str]) -> Files:
    """Replaces the worker's paths in a run's files with this machine's."""
    if ERROR_FILE in files:
        return files
    config, result = json.loads(files["config.json"]), json.loads(files["result.json"])
    paths = {name: options[name] for name in (*FILE_OPTIONS, "out") if name in options}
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
        write_whole(folder / Path(name).name, files[name])


def _run_all(address: str, path: str) -> None:
    import dask
    from distributed import Client, KilledWorker, as_completed

    jobs = json.loads(Path(path).read_text())
    shipped: dict[str, Path] = {}
    runs = [(options, _command_line(jobs, options, shipped)) for options in jobs["runs"]]
    # Sent as a Dask task, the files stay on the scheduler, and so survive the loss of a worker.
    inputs = dask.delayed(dict)({name: file.read_bytes() for name, file in shipped.items()})
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise RunError(
            f"no Dask scheduler answers at {address}; start it, or mend --scheduler"
        ) from error
    with client:
        sent = client.compute(inputs)
        pending = {
            client.submit(run_there, jobs["version"], words, sent, pure=False): options
            for options, words in runs
        }
        if not client.nthreads():
            print(f"glasstree: {address} has no workers yet; waiting for one", file=sys.stderr)
        for future in as_completed(pending):
            try:
                files = future.result()
            except KilledWorker as error:
                files = {ERROR_FILE: str(error).encode()}
            options = pending.pop(future)
            _save_run(Path(options["out"]), _localize(files, jobs, options))
            tell("")


def main(arguments: list[str]) -> int:
    return work_for_parent(lambda: _run_all(*arguments), "cluster")
