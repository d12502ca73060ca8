"""The commands as functions. Each takes its command's options as keywords, and three more.

quiet: hides the progress bar.
callback: is called with a Progress up to twenty times a second, and returns False to stop.
tensorboard: a folder to log the learning curves in.
"""

import warnings
from pathlib import Path
from typing import Any, Literal, overload

from glasstree.api import resuming, runs, tables, teaching
from glasstree.api.call import Result, calling
from glasstree.api.clinical import ClinicalModel
from glasstree.api.inputs import Inputs, Task
from glasstree.api.library import encode, lib
from glasstree.api.model import File, Model, is_soft
from glasstree.api.policy import Policy
from glasstree.errors import InputError


def _with_env(policy: Policy, task: Task | None) -> Policy:
    policy._task = task
    return policy


def _as_public_model(model: Model) -> Any:
    if "table" in model._stored:
        return ClinicalModel.of(model)
    return Policy(model._content, model._soft, model.result)


def _open_teacher(inputs: Inputs, env: Any) -> Any:
    return teaching.open_teacher(inputs.call, inputs.name, inputs.source, env, inputs.make_env)


def train(env: Task, **options: Any) -> Policy:
    """Trains a policy by PPO, and hardens it into rules.

    `env` is a Gymnasium id, or a function or class that makes an environment.
    """
    with calling("train", options) as call:
        if options.pop("teacher", None) is not None:  # The first release accepted it.
            call.notes.append("teacher= has no effect, since train imitates nothing; use distill()")
        opened = Inputs(call, env, None, options).open_env()
        return _with_env(runs.learn(call, Policy, lib.gt_train, opened), env)


def distill(env: Task | None = None, teacher: Any = None, **options: Any) -> Policy:
    """Learns rules that imitate a teacher, or the demonstrations in `demos`.

    `teacher` is a function from an observation to an action or to probabilities, a class or an
    object that is called in that way, a torch.nn.Module, a Stable-Baselines3 agent, a Policy, or a
    name that --teacher takes. `demos` is a DataFrame, a path, or a tuple of arrays
    (observations, actions, episodes).
    """
    with calling("distill", options) as call:
        inputs = Inputs(call, env, teacher, options)
        opened = inputs.open_env()
        arguments = opened, _open_teacher(inputs, opened)
        return _with_env(runs.learn(call, Policy, lib.gt_distill, *arguments), env)


def evaluate(env: Task, teacher: Any, **options: Any) -> Result:
    """Scores any teacher that distill() takes, on the episodes that Policy.evaluate() plays."""
    if teacher is None:
        raise InputError("evaluate needs a teacher; give a name, a function or an agent")
    with calling("eval", options) as call:
        inputs = Inputs(call, env, teacher, options)
        opened = inputs.open_env()
        return call.evaluation(lib.gt_evaluate_teacher, opened, _open_teacher(inputs, opened))


@overload
def harden(model: Policy, env: Task | None = None, **options: Any) -> Policy: ...
@overload
def harden(model: ClinicalModel, env: None = None, **options: Any) -> ClinicalModel: ...
@overload
def harden(model: File, env: Task | None = None, **options: Any) -> Any: ...
def harden(model: Policy | ClinicalModel | File, env: Task | None = None, **options: Any) -> Any:
    """Turns a soft model into rules: a Policy, or with `data`, a ClinicalModel."""
    given = load(model) if not isinstance(model, Policy | ClinicalModel) else model
    soft: Model = (given.model_ if isinstance(given, ClinicalModel) else given).soft
    has_table = any(options.get(name) is not None for name in ("demos", "data"))
    needs_env = bool(env) or soft._has_task() or not has_table
    with soft._calling("harden", env, options, needs_env=needs_env) as (call, inputs):
        opened = inputs.open_env()
        arguments = soft._handle, opened, _open_teacher(inputs, opened)
        hardened = _as_public_model(runs.learn(call, Model, lib.gt_harden, *arguments))
    return _with_env(hardened, env or soft._task) if isinstance(hardened, Policy) else hardened


def fit(data: Any, y: Any = None, groups: Any = None, **options: Any) -> ClinicalModel:
    """Learns the policy behind a table of visits. It is ClinicalModel(**options).fit()."""
    return ClinicalModel(**options).fit(data, y, groups)


def study(
    command: Literal["train", "distill", "fit"],
    subject: Any = None,
    teacher: Any = None,
    **options: Any,
) -> Result:
    """Repeats a command for each of `seeds` and each combination in `vary`, and compares the runs.

    `subject` is the environment, or the table for "fit". The runs are saved only if `out` is given.
    """
    if command == "fit" and not is_soft(options.get("init")):
        with resuming.stored_table_options(options):
            tables.declare_categories(subject, options)
    with calling(f"study {command}", options) as call:
        named: object
        if command == "fit":
            named = runs.begin_on_table(call, subject, options | {"teacher": teacher})
        else:
            named = Inputs(call, subject, teacher, options).id
        call.watch_run()
        result = call.result(lib.gt_study, encode(named), call.options)
    for failure in result["failures"]:
        failure["error"] = call.message(failure["error"])
    if result["failed"]:
        first = result["failures"][0]["error"]
        warnings.warn(
            f"{result['failed']} of the runs failed; the first says: {first}", stacklevel=2
        )
    return result


def verify(model: Policy | ClinicalModel | File, **options: Any) -> Result:
    """Proves the test `then` of rules, or that they act as the rules `same_as` do.

    `given` limits the inputs. The result's "holds" is True, False, or None if it is unknown.
    The result itself is true only if "holds" is True.
    """
    rules = model if isinstance(model, Policy | ClinicalModel) else load(model)
    return rules.verify(**options)


def load(path: File) -> Any:
    """Loads a run folder, a model file or a rules file, without running any code.

    Returns a Policy, or a ClinicalModel for a model of patient visits.
    """
    return _as_public_model(runs.read_run(Model, Path(path).expanduser()))
