"""Reads the files of Stable-Baselines3, from any release. Unpickling them runs their code."""

import base64
import importlib
import inspect
import io
import json
import pickle
import sys
import warnings
import zipfile
from pathlib import Path
from typing import Any

from glasstree.errors import InputError, describe, install_hint

# The package of each algorithm.
ALGORITHMS = dict.fromkeys(("PPO", "A2C", "DQN", "SAC", "TD3", "DDPG"), "stable_baselines3")
ALGORITHMS |= dict.fromkeys(
    ("QRDQN", "TQC", "TRPO", "ARS", "MaskablePPO", "RecurrentPPO"), "sb3_contrib"
)

# The pickles that describe the policy and its training. The others, such as schedules and replay
# buffers, serve only to train on, and often fail under another Python.
POLICY_KEYS = ("policy_class", "policy_kwargs", "observation_space", "action_space")
TRAINING_KEYS = ("_last_obs", "_last_original_obs", "ep_info_buffer")

# All that the pickles of TRAINING_KEYS need, under the module names of NumPy 1 and 2.
DATA_GLOBALS = {
    "collections.OrderedDict",
    "collections.deque",
    "numpy.dtype",
    "numpy.ndarray",
    *(
        f"numpy.{core}.{name}"
        for core in ("core", "_core")
        for name in ("multiarray._reconstruct", "multiarray.scalar", "numeric._frombuffer")
    ),
}

Saved = dict[str, Any]  # the attributes of an agent


class _Unneeded:
    """Stands in for an optimiser, and for the random generator of a space.

    PyTorch takes seconds to make its first optimiser, and a generator's pickle depends on NumPy's
    version.
    """

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        pass

    def __setstate__(self, _state: Any) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(("numpy.random", "gym.utils.seeding")):
            return _Unneeded
        if module.startswith("gym.spaces"):  # Gymnasium's spaces read the state of the old Gym's.
            module = "gymnasium.spaces"
        return super().find_class(module, name)


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in DATA_GLOBALS:
            raise pickle.UnpicklingError(f"{module}.{name} is no array or container")
        return super().find_class(module, name)


def unpickle(content: bytes, *, is_trusted: bool = True) -> Any:
    """A pickle that is not trusted may hold only arrays and containers."""
    unpickler = _Unpickler if is_trusted else _DataUnpickler
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about NumPy's old module names
        return unpickler(io.BytesIO(content)).load()


def read_attributes(path: Path, pickled_keys: tuple[str, ...], *, is_trusted: bool = True) -> Saved:
    """Returns what the file holds as plain JSON, and the pickles with those keys."""
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
    saved = {}
    for key, value in data.items():
        if not (isinstance(value, dict) and ":serialized:" in value):
            saved[key] = value
        elif key in pickled_keys:
            saved[key] = unpickle(base64.b64decode(value[":serialized:"]), is_trusted=is_trusted)
    return saved


def _import_algorithm(algorithm: str) -> Any:
    package = ALGORITHMS[algorithm]
    try:
        return getattr(importlib.import_module(package), algorithm)
    except ImportError as error:
        requirement = package.replace("_", "-")
        raise InputError(
            f"an sb3:{algorithm} teacher needs {requirement} ({error}); {install_hint(requirement)}"
        ) from error


def _unshare_layers(arguments: dict[str, Any], weights: dict[str, Any]) -> None:
    """Before release 1.8, an actor and its critic could share their first layers.

    Each now gets a copy of them.
    """
    shared = "mlp_extractor.shared_net."
    layers = arguments.get("net_arch")
    if isinstance(layers, list) and layers and isinstance(layers[-1], dict):
        arguments["net_arch"] = {
            part: [*layers[:-1], *layers[-1].get(part, [])] for part in ("pi", "vf")
        }
    shared_keys = [key for key in weights if key.startswith(shared)]
    if not shared_keys:
        return
    # A shared layer has two entries, weight and bias, and is two modules with its activation.
    shift = len(shared_keys)
    old = {key: weights.pop(key) for key in list(weights) if key.startswith("mlp_extractor.")}
    for key, value in old.items():
        _, network, index, kind = key.split(".")
        if key in shared_keys:
            weights[f"mlp_extractor.policy_net.{index}.{kind}"] = value
            weights[f"mlp_extractor.value_net.{index}.{kind}"] = value
        else:
            weights[f"mlp_extractor.{network}.{int(index) + shift}.{kind}"] = value


def _build_policy(saved: Saved, weights: dict[str, Any]) -> Any:
    """Builds the policy alone. The algorithm's load() also rebuilds all that training needs."""
    policies = importlib.import_module("stable_baselines3.common.policies")
    policy_class = saved["policy_class"]
    arguments = dict(saved.get("policy_kwargs") or {})
    for retired in ("device", "sde_net_arch"):
        arguments.pop(retired, None)
    if issubclass(policy_class, policies.ActorCriticPolicy):
        arguments["use_sde"] = saved.get("use_sde", False)
    if "optimizer_class" in inspect.signature(policy_class).parameters:
        arguments["optimizer_class"] = _Unneeded
    _unshare_layers(arguments, weights)
    schedule = [] if "n_delta" in saved else [lambda _: 0.0]  # ARS's policies have no optimiser
    policy = policy_class(saved["observation_space"], saved["action_space"], *schedule, **arguments)

    # Before release 1.7, a shared features extractor was saved under one name, and not three.
    for key in policy.state_dict().keys() - weights.keys():
        if key.startswith(("pi_features_extractor.", "vf_features_extractor.")):
            weights[key] = weights[key.partition("_")[2]]
        elif key.startswith("action_net.0."):  # and ARS's linear policy was no Sequential
            weights[key] = weights.pop(key.replace(".0.", "."))
    policy.load_state_dict(weights)
    return policy


def _check_algorithm(algorithm: Any, policy_class: type, path: Path) -> None:
    is_the_librarys = policy_class.__module__.partition(".")[0] in ALGORITHMS.values()
    if is_the_librarys and not issubclass(policy_class, tuple(algorithm.policy_aliases.values())):
        raise InputError(
            f"{path} does not load as {algorithm.__name__}, because its policy is the "
            f"{policy_class.__name__}; name the algorithm that trained it"
        )


def load_policy(algorithm_name: str, path: Path) -> tuple[Any, Saved]:
    algorithm = _import_algorithm(algorithm_name)
    torch = importlib.import_module("torch")
    torch.set_num_threads(1)  # so that sums have one order on any number of cores
    if str(Path.cwd()) not in sys.path:  # for the module of a user's own policy or extractor
        sys.path.append(str(Path.cwd()))
    try:
        saved = read_attributes(path, POLICY_KEYS + TRAINING_KEYS)
        _check_algorithm(algorithm, saved["policy_class"], path)
        with zipfile.ZipFile(path) as archive:
            content = io.BytesIO(archive.read("policy.pth"))
        weights = torch.load(content, map_location="cpu", weights_only=True)
        return _build_policy(saved, weights), saved
    except InputError:
        raise
    except zipfile.BadZipFile as error:
        raise InputError(
            f"{path} does not load as {algorithm_name}, because it is no whole zip archive; "
            "name the file that the agent's save() wrote, or download it again"
        ) from error
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path} needs the module {error.name}; install it, or run from its folder"
        ) from error
    except Exception as error:
        raise InputError(
            f"{path} does not load as {algorithm_name}; check the algorithm and the file. "
            f"{describe(error)}"
        ) from error
