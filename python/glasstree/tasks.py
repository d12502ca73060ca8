"""Making Gymnasium environments, and saying why one cannot be made."""

import ast
import difflib
import importlib
import platform
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import quote, unquote

import gymnasium as gym

from glasstree import spaces
from glasstree.errors import BOX2D_HINT, BUSY_HINT, InputError, RunError, describe, is_busy

Env = gym.Env[Any, Any]
Factories = dict[str, Callable[..., Env]]
BUILT_IN = frozenset(gym.registry)
# The environment factories that the Python API passed to this private server, by id.
FACTORIES: Factories = {}


def import_user_module(name: str) -> ModuleType:
    """Imports a module that the user named, from the current folder if it is not installed."""
    if name.endswith(".py") or not all(
        part.isidentifier() for part in name.replace("-", "_").split(".")
    ):
        raise InputError(
            f'"{name}" is no module\'s name; write {Path(name).stem}, and run from its folder'
        )
    local_file = Path.cwd() / f"{name}.py"
    if name in sys.stdlib_module_names and local_file.exists():
        raise InputError(f"{local_file} has the name of one of Python's own modules; rename it")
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
        raise RunError(f"importing {name} raised {describe(error)}") from error


def import_function(name: str, flag: str) -> Callable[[Any], Any]:
    """Imports module:function. `flag` is the option that named it, for error messages."""
    module_name, _, path = name.rpartition(":")
    module = import_user_module(module_name)
    found: Any = module
    for part in path.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        raise InputError(f"{module.__file__} has no function {path}; check {flag}")
    function: Callable[[Any], Any] = found
    return function


def _literal(text: str) -> Any:
    if text in ("true", "false"):
        return text == "true"
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def split_id(full_id: str) -> tuple[str, dict[str, Any], list[str]]:
    """Splits a full id into Gymnasium's id, the keyword arguments and the wrappers.

    For example, "Oven-v0?watts=900&@tools:wrap" gives "Oven-v0", {"watts": 900} and ["tools:wrap"].
    """
    plain, _, query = full_id.partition("?")
    items = query.split("&") if query else []
    pairs = [item.partition("=") for item in items if not item.startswith("@")]
    arguments = {name: _literal(unquote(value)) for name, _, value in pairs}
    return plain, arguments, [item[1:] for item in items if item.startswith("@")]


def join_id(plain: str, arguments: dict[str, Any]) -> str:
    """Builds the full id that split_id() splits."""
    items = [f"{name}={quote(str(value), safe='+')}" for name, value in arguments.items()]
    return f"{plain}?{'&'.join(items)}" if items else plain


def imports_of(full_id: str) -> list[str]:
    """Lists the module and the wrappers of a full id, which make() needs in `allowed`."""
    plain, _, wrappers = split_id(full_id)
    return [plain.rpartition(":")[0], *wrappers]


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


def make_without(applied: dict[str, Any], factory: Callable[..., Env], /, **arguments: Any) -> Env:
    """Calls a factory without those arguments of an id that it applies by itself."""
    return factory(
        **{
            name: arguments[name]
            for name in arguments
            if (name, arguments[name]) not in applied.items()
        }
    )


def time_limit_layers(env: Env) -> list[Any]:
    """Lists the TimeLimit wrappers, from the outside in."""
    return [layer for layer in layers(env) if isinstance(layer, gym.wrappers.TimeLimit)]


def _extend_registered_limit(env: Env, limit: int) -> None:
    """Raises the limit that gymnasium.make() gave `env`, which is the innermost, to `limit`."""
    wrappers = time_limit_layers(env)
    if wrappers and env.unwrapped.spec:
        wrappers[-1]._max_episode_steps = max(wrappers[-1]._max_episode_steps, limit)


def _construct(name: str, arguments: dict[str, Any], factories: Factories) -> Env:
    if name not in factories:
        return gym.make(name, **{"disable_env_checker": True} | arguments)
    limit = arguments.pop("max_episode_steps", None)
    env = factories[name](**arguments)
    if not limit:
        return env
    _extend_registered_limit(env, limit)
    return gym.wrappers.TimeLimit(env, limit)


def _make_plain(
    env_id: str, allowed: Collection[str], arguments: dict[str, Any], factories: Factories
) -> Env:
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
            warnings.filterwarnings(
                "ignore", ".*(out of date|latest versioned|[sS]wig|render_mode)"
            )
            return _construct(name, arguments, factories)
    except (gym.error.DependencyNotInstalled, ImportError) as error:
        if "box2d" in str(error).lower():
            raise RunError(f"{env_id} needs Box2D; {BOX2D_HINT}") from error
        raise RunError(f"{env_id} needs a package that {sys.executable} lacks: {error}") from error
    except (Exception, SystemExit) as error:
        if isinstance(error, gym.error.Error) and name not in {*gym.registry, *factories}:
            raise _unknown_id(name, module, error) from error
        if isinstance(error, TypeError) and any(
            f"argument '{key}'" in str(error) for key in arguments
        ):
            raise InputError(
                f"{env_id}: {str(error).split(' was raised')[0]}; check the argument's name"
            ) from error
        if is_busy(error):
            raise RunError(
                f"{env_id} cannot start: {BUSY_HINT}. Making it raised {describe(error)}"
            ) from error
        raise RunError(f"making {env_id} raised {describe(error)}") from error


def make(
    full_id: str, allowed: Collection[str], factories: Factories = FACTORIES, **more: Any
) -> Env:
    """Makes one environment. It may use only the module and the wrappers that `allowed` names."""
    plain, arguments, wrappers = split_id(full_id)
    env = _make_plain(plain, allowed, arguments | more, factories)
    for name in wrappers:
        if name not in allowed:
            raise InputError(
                f"this server may not apply that wrapper; start it with --allow {name}"
            )
        wrap = import_function(name, "--wrapper")
        try:
            env = wrap(env)
        except (Exception, SystemExit) as error:
            raise RunError(f"the wrapper {name} raised {describe(error)}") from error
        if not isinstance(env, gym.Env):
            raise InputError(f"the wrapper {name} returned {env!r}; return the environment")
    return env


def layers(env: Env) -> Iterator[Env]:
    """Yields the wrappers from the outside in, and then the environment that they wrap."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env
    yield env


def describe_task(env_id: str, env: Env) -> dict[str, Any]:
    """Builds the reply to "describe". Raises InputError for unsupported spaces."""
    try:
        observations = spaces.describe_observations(env.observation_space)
        actions = spaces.describe_actions(env.action_space)
    except InputError as error:
        raise InputError(f"{env_id}: {error}") from error
    plain, mark, query = env_id.partition("?")
    module, colon, name = plain.rpartition(":")
    spec = None if name in FACTORIES else env.unwrapped.spec
    return {
        "env": module + colon + (spec.id if spec else name) + mark + query,
        "versions": f"Gymnasium {gym.__version__}, Python {platform.python_version()}",
        "observations": observations,
        "observation_bounds": spaces.bounds(env.observation_space).tobytes(),
        "exact_bounds": spaces.exact_bounds(env.observation_space).tobytes(),
        "actions": actions,
    }
