"""Making Gymnasium environments, and saying why one cannot be made."""

import difflib
import importlib
import platform
import sys
import warnings
from collections.abc import Collection
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym

from glasstree import spaces
from glasstree.errors import BOX2D_HINT, InputError, TaskError, describe

Env = gym.Env[Any, Any]
BUILT_IN = frozenset(gym.registry)


def import_user_module(name: str) -> ModuleType:
    """Imports a module that the user named, from the current folder if it is not installed."""
    if name.endswith(".py") or not all(
        part.isidentifier() for part in name.replace("-", "_").split(".")
    ):
        raise InputError(
            f'"{name}" is no module\'s name; write {Path(name).stem}, and run from its folder'
        )
    own = Path.cwd() / f"{name}.py"
    if name in sys.stdlib_module_names and own.exists():
        raise InputError(f"{own} has the name of one of Python's own modules; rename it")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(
                f"there is no module {name} in {Path.cwd()} or in {sys.executable}; "
                "run from its folder, or install it"
            ) from error
        raise TaskError(f"importing {name} raised {describe(error)}") from error


def _unknown_id(name: str, module: str, error: Exception) -> InputError:
    known = {known.lower(): known for known in gym.registry}
    nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.7)
    if isinstance(error, gym.error.DeprecatedEnv):
        return InputError(f"Gymnasium has retired {name}: {error}")
    if nearest and not module:
        return InputError(f'Gymnasium has no task "{name}"; did you mean {known[nearest[0]]}?')
    if module:
        ids = ", ".join(sorted(set(gym.registry) - BUILT_IN)[:20]) or "nothing"
        return InputError(f'{sys.modules[module].__file__} registers {ids}, and no task "{name}"')
    return InputError(
        f'Gymnasium has no task "{name}"; check the id, or name the module that registers it, '
        "as in module:Env-v0"
    )


def make(env_id: str, allowed: Collection[str], **more: Any) -> Env:
    """Makes one environment. An id may import a module only if `allowed` names it."""
    module, colon, name = env_id.rpartition(":")
    if colon and module not in allowed:
        raise InputError(
            f'{env_id} would import "{module}", which this server was not started with; '
            f"start it with --allow {module}"
        )
    if colon:
        import_user_module(module)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*(out of date|latest versioned|[sS]wig)")
            return gym.make(name, disable_env_checker=True, **more)
    except (gym.error.DependencyNotInstalled, ImportError) as error:
        if "box2d" in str(error).lower():
            raise TaskError(f"{env_id} needs Box2D; {BOX2D_HINT}") from error
        raise TaskError(f"{env_id} needs a package that {sys.executable} lacks: {error}") from error
    except (Exception, SystemExit) as error:
        if isinstance(error, gym.error.Error) and name not in gym.registry:
            raise _unknown_id(name, module, error) from error
        raise TaskError(f"making {env_id} raised {describe(error)}") from error


def describe_task(env_id: str, env: Env) -> dict[str, Any]:
    """The answer to "describe". Refuses spaces that glasstree cannot learn on."""
    try:
        observations = spaces.describe_observations(env.observation_space)
        actions = spaces.describe_actions(env.action_space)
    except InputError as error:
        raise InputError(f"{env_id}: {error}") from error
    module, colon, name = env_id.rpartition(":")
    return {
        "env": module + colon + (env.spec.id if env.spec else name),
        "versions": f"Gymnasium {gym.__version__}, Python {platform.python_version()}",
        "observations": observations,
        "actions": actions,
    }
