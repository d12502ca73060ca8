"""compare(): turns models and teachers of any kind into the C library's gt_compared_policy."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym

from glasstree import agents, teachers
from glasstree.api import tables, teaching
from glasstree.api.call import Call, Result, calling
from glasstree.api.clinical import ClinicalModel
from glasstree.api.commands import load
from glasstree.api.inputs import Inputs, Task
from glasstree.api.library import encode, errors_for_python, ffi, lib
from glasstree.api.model import Model
from glasstree.errors import InputError


def _name(policy: Any, position: int) -> str:
    if tables.is_path(policy):
        return str(policy)
    if isinstance(policy, Model):
        return f"policy {position}"
    return str(getattr(policy, "__name__", type(policy).__name__))


def _with_names(policies: tuple[Any, ...]) -> list[tuple[str, Any]]:
    if len(policies) == 1 and isinstance(policies[0], Mapping):
        return [(str(name), policy) for name, policy in policies[0].items()]
    return [(_name(policy, index + 1), policy) for index, policy in enumerate(policies)]


def _resolve(name: str, policy: Any, vecnormalize: Any) -> Model | str | teachers.Source:
    """Returns a model, a name for the library to open, or a teacher that runs in this process."""
    if tables.is_path(policy):
        if policy == "heuristic" or not Path(policy).expanduser().exists():
            return str(policy)
        policy = load(policy)
    if isinstance(policy, ClinicalModel):
        raise InputError(f"{name} describes patients' visits; score it with evaluate(data=...)")
    return policy if isinstance(policy, Model) else teachers.source_of(policy, vecnormalize)


def _check_sweep(task: Task | None, sweep: Any) -> None:
    names = set(sweep) - {"max_episode_steps"} if isinstance(sweep, Mapping) else set()
    if names and isinstance(task, gym.Env):
        raise InputError(
            f"an environment object is already made, so its {min(names)} cannot be swept; "
            "give env= its id, or a function or class that takes that keyword"
        )


@contextmanager
def _calling(
    policies: list[Any], env: Task | None, options: dict[str, Any]
) -> Iterator[tuple[Call, Inputs]]:
    """Starts the call on `env`, or else on the task of the first model that has one."""
    for policy in policies:
        if isinstance(policy, Model) and (policy._task or policy.env_id):
            _check_sweep(env or policy._task, options.get("sweep"))
            with policy._calling("compare", env, options, needs_env=True) as started:
                yield started
            return
    if env is None:
        raise InputError("no policy names a task; name one with env=")
    _check_sweep(env, options.get("sweep"))
    with calling("compare", options) as call:
        yield call, Inputs(call, env, None, options)


def compare(*policies: Any, env: Task | None = None, **options: Any) -> Result:
    """Plays models and teachers on the same episodes, and compares each with the first.

    Each is a Policy, the path of a model, or any teacher that distill() takes. One dict of them
    gives them names. `sweep` maps arguments of the task to lists of values, and
    `observation_noise` lists levels of noise, in standard deviations of each input.

    >>> compare(policy, "heuristic", sweep={"g": [8, 10, 12]})["rows"]
    """
    named = _with_names(policies)
    if not named:
        raise InputError("compare needs a policy; give models, teachers, or a dict of them")
    if options.get("teacher") is not None:
        raise InputError("compare takes no teacher=; list the teacher among the policies")
    with errors_for_python([name for name, _ in named]):
        resolved = [_resolve(name, policy, options.get("vecnormalize")) for name, policy in named]
    has_agent_file = any(
        str(policy).startswith("sb3:") for policy in resolved if isinstance(policy, str)
    )
    if not has_agent_file and any(isinstance(policy, agents.Network) for policy in resolved):
        options.pop("vecnormalize", None)  # The agents in this process have it already.

    with _calling(resolved, env, options) as (call, inputs):
        call.own_texts += [name for name, _ in named]
        opened = inputs.open_env()
        # The library reads the texts of these during the call.
        definitions: list[dict[str, Any]] = []
        for (name, _), policy in zip(named, resolved, strict=True):
            definition = {"name": ffi.new("char[]", encode(name))}
            if isinstance(policy, Model):
                definition["model"] = policy._handle
            elif isinstance(policy, str):
                definition["source"] = ffi.new("char[]", encode(policy))
            else:
                definition["teacher"] = teaching.open_teacher(
                    call, name, policy, opened, inputs.make_env
                )
            definitions.append(definition)
        array = ffi.new("gt_compared_policy[]", definitions)
        return call.result(lib.gt_compare_policies, opened, array, len(definitions), call.options)
