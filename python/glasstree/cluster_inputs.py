"""Chooses the files that travel to a Dask cluster: those that the runs read, and no others."""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from glasstree import agents, parcel, tasks, user_modules
from glasstree.cluster_worker import Files

# A worker has this machine's paths under this folder, whose name no module can have.
SENT_FOLDER = "sent-files"
PATH_OPTIONS = ("demos", "init", "teacher", "folds", "vecnormalize", "pickled")
# In ONNX's encoding, this precedes the name of a file of weights: the key, a tag and a length.
ONNX_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")


@cache
def _agent_files(name: str, vecnormalize: str) -> list[Path]:
    """Which statistics are an agent's own shows only when both are loaded."""
    return agents.load_network(name, vecnormalize).files


def _onnx_files(path: Path) -> list[Path]:
    """ONNX Runtime reads weights only from the model's folder and below."""
    content, files = path.read_bytes(), [path]
    for match in ONNX_LOCATION.finditer(content):
        length = sum((byte & 0x7F) << 7 * index for index, byte in enumerate(match[1]))
        name = Path(os.fsdecode(content[match.end() : match.end() + length]))
        if not name.is_absolute() and ".." not in name.parts:
            files.append(path.parent / name)
    return files


@cache
def _import_task(full_id: str, pickled: str) -> None:
    """Only running the user's code shows what its entry points and its pickles import."""
    with suppress(Exception):  # The run will report it.
        if pickled:
            parcel.unpack(Path(pickled), wants_teacher=True)
        if pickled or any(tasks.imports_of(full_id)):
            tasks.make(full_id, tasks.imports_of(full_id)).close()


class RunInputs:
    """Collects the files of a study's runs, and names them as a worker will find them."""

    def __init__(self) -> None:
        self.first_path = list(sys.path)
        self.files: dict[str, Path] = {}
        self.modules: set[str] = set()

    def _add(self, path: Path, files: list[Path]) -> str:
        """Adds the files that `path` stands for, and returns its name on a worker."""
        self.files |= {self._sent_name(file): file for file in files if file.is_file()}
        return self._sent_name(path)

    @staticmethod
    def _sent_name(path: Path) -> str:
        return SENT_FOLDER + os.path.normpath(path.absolute())

    def add_file(self, name: str) -> str:
        """A name that is no file here stays as it is, and the run reports it."""
        return self._add(Path(name), [Path(name)]) if Path(name).is_file() else name

    def _add_model(self, name: str) -> str:
        path = Path(name)
        if not path.is_dir():
            return self.add_file(name)
        return self._add(path, [path / "model.json", path / "rules.py"])

    def _add_teacher(self, name: str, vecnormalize: str) -> str:
        kind, _, rest = name.partition(":")
        if kind == "py":
            module = rest.rpartition(":")[0]
            self.modules.add(module)
            with suppress(Exception):  # The run will report it.
                tasks.import_user_module(module)
            return name
        if kind == "sb3":
            files = _agent_files(name, vecnormalize)
            return f"sb3:{rest.partition(':')[0]}:{self._add(files[0], files)}"
        if kind == "onnx":
            path = Path(rest).expanduser()
            return f"onnx:{self._add(path, _onnx_files(path))}" if path.is_file() else name
        return name if name == "heuristic" else self._add_model(name)

    def add_task(self, task: str, options: dict[str, str]) -> None:
        items = options.get("env_arg", "").splitlines()
        plain, arguments, wrappers = tasks.split_id(task)
        arguments |= dict(item.partition("=")[::2] for item in items)
        wrappers += options.get("wrapper", "").splitlines()
        full_id = tasks.join_id(plain, arguments)
        for wrapper in wrappers:
            full_id += f"{'&' if '?' in full_id else '?'}@{wrapper}"
        self.modules |= {name.partition(":")[0] for name in tasks.imports_of(full_id)}
        if "connect" not in options:
            _import_task(full_id, options.get("pickled", ""))

    def add_options(self, options: dict[str, str]) -> dict[str, str]:
        """Returns the options with a worker's paths. Raises Error if an agent does not load."""
        sent = dict(options)
        for name in options.keys() & PATH_OPTIONS:
            value = options[name]
            if name == "teacher":
                sent[name] = self._add_teacher(value, options.get("vecnormalize", ""))
            elif name == "init":
                sent[name] = self._add_model(value)
            elif name == "vecnormalize":
                if value != "none":
                    sent[name] = self.add_file(str(Path(value).expanduser()))
            elif not (name == "folds" and value.isdigit()):
                sent[name] = self.add_file(value)
        return sent

    def read(self) -> Files:
        modules = user_modules.files_to_send([*self.modules, *sys.modules], self.first_path)
        return {name: file.read_bytes() for name, file in (self.files | modules).items()}
