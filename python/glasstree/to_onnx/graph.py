"""Builds an ONNX graph on batches. It computes in double precision, like the library."""

import json
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 17, 8
FLOAT, DOUBLE, INT64 = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64


class Graph:
    """Values are referred to by name. An input that is not a string becomes a constant."""

    def __init__(self, **notes: object) -> None:
        self.notes = {key: json.dumps(value) for key, value in notes.items()}
        self.graph = helper.make_graph([], "glasstree", [], [])

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        name = name or f"v{len(self.graph.node)}"
        names = [self._name(value) for value in inputs]
        self.graph.node.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def columns(self, value: str, indices: Any) -> str:
        return self("Gather", value, np.array(indices, np.int64), axis=1)

    def take(self, name: str, kind: int, *shape: int) -> str:
        self.graph.input.append(helper.make_tensor_value_info(name, kind, ["batch", *shape]))
        return self("Cast", name, to=DOUBLE)

    def take_optional(self, name: str, default: Any) -> str:
        """Adds an input that the caller may leave out. `default` has a batch of one."""
        kind = helper.np_dtype_to_tensor_dtype(default.dtype)
        shape = [f"{name}_batch", *default.shape[1:]]
        self.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        self.graph.initializer.append(numpy_helper.from_array(default, name))
        return name

    def row_sums(self, value: str) -> str:
        """Returns the sum of each row, with shape (batch, 1). True counts as 1."""
        return self("ReduceSum", self("Cast", value, to=DOUBLE), [1])

    def give(self, name: str, value: str, kind: int, *shape: int) -> None:
        self("Cast", value, to=kind, name=name)
        self.graph.output.append(helper.make_tensor_value_info(name, kind, ["batch", *shape]))

    def serialize(self) -> bytes:
        model = helper.make_model(
            self.graph,
            producer_name="glasstree",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
        )
        helper.set_model_props(model, self.notes)
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())
