"""The base class of policies for environments and of models of patient visits."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from glasstree.api.call import Call, Result, Verdict, calling
from glasstree.api.inputs import Inputs, Task
from glasstree.api.library import decode, encode, ffi, invoke, lib, obtain, obtain_text
from glasstree.api.memory import memory_file
from glasstree.errors import InputError

File = str | os.PathLike[str]


def _open(path: File) -> Any:
    return ffi.gc(obtain("gt_model", lib.gt_model_load, encode(path)), lib.gt_model_free)


def read_model(path: File) -> bytes:
    """Loads a run folder, a model file or a rules file, and returns the bytes of a model file."""
    with memory_file("model") as copy:
        invoke(lib.gt_model_save, _open(path), encode(copy))
        return copy.read_bytes()


def _with_task(rules: Any) -> "Model | None":
    """Returns the model that `rules` is, or is the path of, if it names a task."""
    if isinstance(rules, str | os.PathLike):
        rules = Model(read_model(Path(rules).expanduser()))
    return rules if isinstance(rules, Model) and rules._names_task() else None


def is_soft(init: Any) -> bool:
    """Whether the option `init` is a soft model, which has settled its inputs, and no guideline."""
    if isinstance(init, str | os.PathLike):
        init = Model(read_model(Path(init).expanduser()))
    model = getattr(init, "model_", init)
    return isinstance(model, Model) and model._stored["policy"]["kind"] != "rules"


class Model:
    """A trained model. `result` has its run's figures, and `soft` the model before hardening."""

    def __init__(self, content: bytes, soft: bytes = b"", result: Result | None = None) -> None:
        self._content, self._soft, self.result = content, soft, result or Result()
        self._task: Task | None = None  # as the user gave it
        with memory_file("model") as path:
            self._handle = _open(self.as_model_file(path))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds model files, which every later release reads."""
        return type(self), (self._content, self._soft, self.result)

    def as_model_file(self, path: Path) -> Path:
        path.write_bytes(self._content)
        return path

    @cached_property
    def _stored(self) -> Any:
        return json.loads(self._content)

    @cached_property
    def soft(self) -> Any:
        """The model before hardening, or else this one."""
        soft = type(self)(self._soft) if self._soft else self
        soft._task = self._task
        return soft

    @property
    def env_id(self) -> str | None:
        return decode(lib.gt_model_env(self._handle)) or None

    @property
    def feature_names(self) -> list[str]:
        return list(self._stored["observations"]["names"])

    def _handle_for_mode(self, mode: object) -> Any:
        """The inference modes "soft" and "likeliest" need the model before hardening."""
        return (self if mode in (None, "hard") else self.soft)._handle

    def _names_task(self) -> bool:
        """A task such as <Oven> was made by a Python program, and has no id to open it by."""
        return bool(self._task) or not (self.env_id or "<").startswith("<")

    def _has_task(self) -> bool:
        """Whether the model has an environment that is safe to open without the user naming it."""
        found = lib.gt_model_task(self._handle, ffi.NULL, ffi.new("char **"), ffi.NULL)
        return bool(self._task) or found == lib.GT_OK

    @contextmanager
    def _calling(
        self, command: str, env: Task | None, keywords: dict[str, Any], *, needs_env: bool
    ) -> Iterator[tuple[Call, Inputs]]:
        """Starts a call on this model.

        If the call needs an environment and `env` is None, it uses the model's. The library refuses
        that if it would import a module or a wrapper that the user has not named.
        """
        with calling(command, keywords) as call:
            call.own_texts += self.feature_names
            if env and not needs_env:
                call.notes.append("env= has no effect, since no task is opened")
            task = (env or self._task) if needs_env else None
            teacher = keywords.pop("teacher", None) if command == "harden" else None
            if keywords.get("teacher"):
                raise InputError(f"{command} is about this model, and takes no teacher")
            inputs = Inputs(call, task, teacher, keywords)
            if needs_env and not (env and inputs.factory):
                call.set(env=self.env_id if task and not env else inputs.id)
                inputs.id = decode(obtain("char", lib.gt_model_task, self._handle, call.options))
            yield call, inputs

    def rules(self) -> str:
        """Returns the rules as Python source. A soft tree is printed in the mode "hard"."""
        return obtain_text(lib.gt_model_rules, self._handle)

    def words(self) -> str:
        """Returns the rules in plain sentences, one a line."""
        return obtain_text(lib.gt_model_words, self._handle)

    def save(self, path: File) -> None:
        """Writes the model file, which glasstree.load() and the command read."""
        invoke(lib.gt_model_save, self._handle, encode(Path(path).expanduser()))

    def export(
        self, to: str, out: File | None = None, *, env: Task | None = None, **options: Any
    ) -> str:
        """Returns "python", "c", "svg" or "dot" as text. "onnx" is only written to `out`."""
        counts_branches = (
            to in ("svg", "dot") and options.get("episodes") != 0 and "data" not in options
        )
        needs_env = counts_branches and (bool(env) or self._has_task())
        options |= {"to": to, "out": out}
        with self._calling("export", env, options, needs_env=needs_env) as (call, inputs):
            model = self._handle_for_mode(options.get("mode"))
            if call.get("patient") or call.get("visit"):
                given = self.soft._handle, call.options
                model = call.obtain("gt_model", lib.gt_model_free, lib.gt_model_at_visit, *given)
            arguments = model, inputs.open_env(), call.options
            text = decode(call.obtain("char", lib.free, lib.gt_model_export, *arguments))
            call.result(lib.gt_model_export_notes, *arguments)
            return text

    def evaluate(self, env: Task | None = None, **options: Any) -> Result:
        """Evaluates the model in an environment, or on the recorded decisions in `data`."""
        model, needs_env = self._handle_for_mode(options.get("mode")), options.get("data") is None
        with self._calling("eval", env, options, needs_env=needs_env) as (call, inputs):
            if needs_env:
                return call.evaluation(lib.gt_evaluate, model, inputs.open_env())
            return call.result(lib.gt_evaluate_table, model, encode(call.get("data")), call.options)

    def explain(self, at: Any = None, *, env: Task | None = None, **options: Any) -> Result:
        """Returns feature importance, or explains the action for the observation `at`."""
        model, needs_env = self._handle_for_mode(options.get("mode")), options.get("data") is None
        options["at"] = at
        with self._calling("explain", env, options, needs_env=needs_env) as (call, inputs):
            return call.result(lib.gt_explain, model, inputs.open_env(), ffi.NULL, call.options)

    def verify(self, *, env: Task | None = None, **options: Any) -> Result:
        """Proves the test `then`, or that the rules `same_as` act alike, where `given` passes.

        The result's "holds" is True, False with a "counterexample", or None if it is unknown.
        The result itself is true only if "holds" is True.
        """
        owner = self if env or self._names_task() else _with_task(options.get("same_as"))
        needs_env = owner is not None
        with (owner or self)._calling("verify", env, options, needs_env=needs_env) as (
            call,
            inputs,
        ):
            arguments = self._handle, inputs.open_env(), call.options
            return Verdict(call.result(lib.gt_verify, *arguments))

    def __repr__(self) -> str:
        if self._stored["policy"]["kind"] == "rules":
            return self.rules().rstrip()
        return f"<soft {self._stored['policy']['kind']} on {', '.join(self.feature_names)}>"

    def _repr_svg_(self) -> str | None:
        """Returns the diagram that notebooks display. A neural network has none."""
        policy = self._stored["policy"]
        is_network = policy.get("model", self._stored)["policy"]["kind"] in ("mlp", "lstm")
        return None if is_network else self.export("svg", episodes=0)
