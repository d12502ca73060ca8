"""ONNX files and PyTorch modules, as functions from one observation to scores or an action."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from glasstree import masks, spaces
from glasstree.errors import InputError, install_hint
from glasstree.teacher_interface import MASK_KEYWORDS, TaskInfo

ONNX_TYPES = {"float": "float32", "double": "float64"}  # the others have NumPy's names


def is_torch_module(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def _as_tensor(observation: Any, like: Any, *, batched: bool) -> Any:
    """Discrete values stay integers, for an embedding. All others get the type of `like`."""
    torch = sys.modules["torch"]
    if isinstance(observation, dict):
        return {key: _as_tensor(part, like, batched=batched) for key, part in observation.items()}
    if isinstance(observation, tuple):
        return tuple(_as_tensor(part, like, batched=batched) for part in observation)
    dtype = torch.long if isinstance(observation, int) else like.dtype
    tensor = torch.as_tensor(observation, dtype=dtype, device=like.device)
    return tensor[None] if batched else tensor


class TorchFunction:
    """Calls a torch.nn.Module in evaluation mode.

    A module does not say what it takes, so the first call tries each of FORMS in turn.
    """

    FORMS = ("array", "tensor", "batch")

    def __init__(self, module: Any) -> None:
        self.module = module
        self.forms: tuple[str, ...] = self.FORMS
        self.like = next(module.parameters(), sys.modules["torch"].zeros(()))
        self.in_training = [part for part in module.modules() if part.training]

    def _forward(self, form: str, observation: Any, keywords: dict[str, Any]) -> Any:
        if form == "array":
            return self.module(observation, **keywords)
        torch, batched = sys.modules["torch"], form == "batch"
        for name, value in keywords.items():
            if isinstance(value, np.ndarray):  # a mask
                mask = torch.as_tensor(value, device=self.like.device)
                keywords = keywords | {name: mask[None] if batched else mask}
        return self.module(_as_tensor(observation, self.like, batched=batched), **keywords)

    def _forward_in_any_form(self, observation: Any, keywords: dict[str, Any]) -> Any:
        for form in self.forms[:-1]:
            try:
                output = self._forward(form, observation, keywords)
            except Exception:
                continue
            self.forms = (form,)
            return output
        self.forms = self.forms[-1:]
        return self._forward(self.forms[0], observation, keywords)

    def __call__(self, observation: Any, **keywords: Any) -> Any:
        torch = sys.modules["torch"]
        # The module is the user's, and goes back to the mode that it was in.
        for part in self.in_training:
            vars(part)["training"] = False
        try:
            with torch.no_grad():
                output = self._forward_in_any_form(observation, keywords)
        finally:
            for part in self.in_training:
                vars(part)["training"] = True
        if isinstance(output, tuple):  # as from an actor and its critic
            output = output[0]
        if isinstance(output, torch.distributions.Categorical):
            return output.probs
        if isinstance(output, torch.distributions.Distribution):
            return output.mode
        return output


def _dtype_of(onnx_input: Any) -> str:
    element: str = onnx_input.type.removeprefix("tensor(").removesuffix(")")
    return ONNX_TYPES.get(element, element)


class OnnxFile:
    """A network that takes the observation, and perhaps a mask.

    Its first output is scores, or the action itself.
    """

    def __init__(self, file: str) -> None:
        path = Path(file).expanduser()
        if not path.is_file():
            raise InputError(f"there is no file {file}; check --teacher")
        try:
            import onnxruntime
        except ImportError as error:
            hint = install_hint("onnxruntime")
            raise InputError(f"an onnx: teacher needs ONNX Runtime ({error}); {hint}") from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # so that sums have one order on any number of cores
        options.log_severity_level = 4  # errors are raised, and need not be printed as well
        try:
            self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise InputError(f"{file} does not load as ONNX; check the file. {error}") from error
        self.file = file
        inputs = self.session.get_inputs()
        # The mask of glasstree's own export has a default, and so is listed apart.
        further = inputs[1:] + self.session.get_overridable_initializers()
        self.mask_input = next((entry for entry in further if entry.name in MASK_KEYWORDS), None)
        names = [entry.name for entry in inputs]
        if len(names) - (self.mask_input in inputs) != 1:
            raise InputError(
                f"{file} has the inputs {', '.join(names)}, and an onnx: teacher has one, "
                "and perhaps action_masks after it; run it from a class of your own, and name "
                "that as py:module:Class"
            )

    def _input_layout(self, task: TaskInfo) -> tuple[list[int], bool]:
        """Returns the input's shape for one observation, and whether its channels come first."""
        declared = self.session.get_inputs()[0].shape
        seen = task.observation_space.shape or (spaces.size(task.observation_space),)
        shape = [size if isinstance(size, int) and size > 0 else 1 for size in declared]
        if not any(isinstance(size, int) for size in declared) and len(declared) != 1:
            return [1, *seen], False

        def without_ones(sizes: Any) -> list[int]:
            return [size for size in sizes if size != 1]

        is_flat = len(without_ones(shape)) <= 1 or task.env is None
        if without_ones(shape) == without_ones(seen) or (
            is_flat and np.prod(shape) == np.prod(seen)
        ):
            return shape, False
        if len(seen) == 3 and without_ones(shape) == without_ones((seen[2], *seen[:2])):
            return shape, True
        raise InputError(
            f"{self.file} takes an input of the shape {declared}, but the task's observation has "
            f"the shape {seen}; use the task and the wrappers that it was trained on"
        )

    def as_function(self, task: TaskInfo) -> Callable[..., Any]:
        session, space, mask_input = self.session, task.observation_space, self.mask_input
        entry, output = session.get_inputs()[0], session.get_outputs()[0].name
        shape, moves_channels = self._input_layout(task)

        def run(observation: Any, **more_inputs: Any) -> Any:
            if moves_channels:
                observation = np.moveaxis(observation, -1, 0)
            numbers = spaces.flatten(space, observation).astype(_dtype_of(entry))
            return session.run([output], {entry.name: numbers.reshape(shape), **more_inputs})[0]

        if mask_input is None:
            return run
        reader = masks.MaskReader("the task", task.action_space)

        def run_masked(observation: Any, action_masks: Any) -> Any:
            if mask_input.name == "allowed":  # as in rules, with a value for each tuple
                action_masks = np.frombuffer(reader.read(action_masks), bool)
            mask = np.array(action_masks, _dtype_of(mask_input), ndmin=len(mask_input.shape))
            return run(observation, **{mask_input.name: mask})

        return run_masked
