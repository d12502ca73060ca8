"""What the RL Baselines3 Zoo records about a training run, in the folder beside its agents."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CONFIG_FILES = ("config.yml", "args.yml")


@dataclass
class Settings:
    """Every value is text, a list or a dict, because the files are read without running code."""

    folder: Path | None = None
    env_id: str = ""
    env_arguments: dict[str, Any] = field(default_factory=dict)
    wrappers: dict[str, dict[str, Any]] = field(default_factory=dict)  # their arguments, by class
    frame_stack: int = 1
    normalizes_observations: bool | None = None  # None without a config.yml
    notes: list[str] = field(default_factory=list)

    def files(self) -> list[Path]:
        paths = [self.folder / name for name in CONFIG_FILES] if self.folder else []
        return [path for path in paths if path.is_file()]


def is_saved_during_training(path: Path) -> bool:
    """Whether it has the name that EvalCallback or CheckpointCallback gives."""
    return re.fullmatch(r"best_model|.*_\d+_steps", path.stem) is not None


def find_folder(path: Path) -> Path | None:
    """The Zoo saves TASK.zip, best_model.zip and checkpoints beside one folder named TASK.

    On Hugging Face, that folder's files lie beside the agent.
    """
    folders = [path.with_suffix("")]
    if is_saved_during_training(path):
        folders = sorted(path.parent.iterdir())
    found = [folder for folder in folders if (folder / "config.yml").is_file()]
    if len(found) == 1:
        return found[0]
    return path.parent if all((path.parent / name).is_file() for name in CONFIG_FILES) else None


def _read_mapping(path: Path) -> dict[str, Any]:
    import yaml

    if not path.is_file():
        return {}
    content = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    # An OrderedDict is written as the list of its constructor's one argument.
    return dict(content[0] if isinstance(content, list) else content)


def _wrappers(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """An entry is the wrapper's dotted name, or a dict from that name to its arguments."""
    wrappers = {}
    for key in ("env_wrapper", "vec_env_wrapper"):
        entries = config.get(key, [])
        for entry in entries if isinstance(entries, list) else [entries]:
            for name, arguments in (entry if isinstance(entry, dict) else {entry: {}}).items():
                if name not in ("", "null"):
                    wrappers[name.rpartition(".")[2]] = _dict_or_empty(arguments)
    return wrappers


def _dict_or_empty(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _normalizes_observations(setting: Any) -> bool:
    """The setting is a truth value, a dict, or Python's text for a dict."""
    text = str(setting).lower()
    return text not in ("false", "null", "") and not re.search(r"norm_obs\W+false", text)


def _read(folder: Path) -> Settings:
    config, arguments = (_read_mapping(folder / name) for name in CONFIG_FILES)
    config |= _dict_or_empty(arguments.get("hyperparams"))
    wrappers = _wrappers(config)
    frames = wrappers.pop("VecFrameStack", {}).get("n_stack", config.get("frame_stack", 1))
    is_named_for_task = re.search(r"-v\d+$", folder.name) and not any(folder.glob("*.zip"))
    return Settings(
        folder=folder,
        env_id=arguments.get("env", folder.name if is_named_for_task else ""),
        env_arguments=_dict_or_empty(config.get("env_kwargs"))
        | _dict_or_empty(arguments.get("env_kwargs")),
        wrappers=wrappers,
        frame_stack=1 if frames == "null" else max(int(frames), 1),
        normalizes_observations=_normalizes_observations(config.get("normalize", "")),
    )


def read_settings(path: Path) -> Settings:
    """Reads the settings of the agent at `path`. They are empty if it is not from the Zoo."""
    folder = find_folder(path)
    if folder is None:
        return Settings()
    try:
        return _read(folder)
    except Exception as error:
        note = (
            f"the settings in {folder} cannot be read ({error}), so the wrappers that the agent "
            "was trained with are not known; check that the task has them"
        )
        return Settings(folder=folder, notes=[note])
