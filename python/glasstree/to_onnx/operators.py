"""The operators of rules, on doubles.

ONNX Runtime has Atan, and in older versions Cos, only on floats, so they are composed of others.
"""

from typing import Any

import numpy as np

from glasstree.to_onnx.graph import DOUBLE, FLOAT, Graph

LARGEST_DOUBLE = float(np.finfo(np.float64).max)

# Those that never raise an exception, and that ONNX has.
PLAIN_OPERATORS = {
    "Add": "Add",
    "Sub": "Sub",
    "Mult": "Mul",
    "Lt": "Less",
    "LtE": "LessOrEqual",
    "Gt": "Greater",
    "GtE": "GreaterOrEqual",
    "Eq": "Equal",
    "abs": "Abs",
    "min": "Min",
    "max": "Max",
}


def is_infinite(graph: Graph, x: Any) -> str:
    return graph("Greater", graph("Abs", x), LARGEST_DOUBLE)


def cos(graph: Graph, x: Any) -> str:
    sine = graph("Sin", graph("Mul", x, 0.5))
    return graph("Sub", 1.0, graph("Mul", graph("Mul", sine, sine), 2.0))


def _atan(graph: Graph, slope: str) -> str:
    """Adds the tangent of its error to a float's arc tangent, which triples the correct digits."""
    rough = graph("Cast", graph("Atan", graph("Cast", slope, to=FLOAT)), to=DOUBLE)
    tangent = graph("Div", graph("Sin", rough), cos(graph, rough))
    scale = graph("Add", graph("Mul", slope, tangent), 1.0)
    return graph("Add", rough, graph("Div", graph("Sub", slope, tangent), scale))


def _has_minus(graph: Graph, x: Any) -> str:
    """Also holds for -0.0, whose inverse is minus infinity."""
    return graph("Or", graph("Less", x, 0.0), graph("Less", graph("Div", 1.0, x), 0.0))


def atan2(graph: Graph, y: Any, x: Any) -> str:
    """Finds the angle in the first octant, and mirrors it into its own."""
    height, width = graph("Abs", y), graph("Abs", x)
    longer = graph("Max", height, width, float(np.finfo(np.float64).tiny))
    angle = _atan(graph, graph("Div", graph("Min", height, width), longer))
    angle = graph("Where", graph("Greater", height, width), graph("Sub", np.pi / 2, angle), angle)
    angle = graph("Where", _has_minus(graph, x), graph("Sub", np.pi, angle), angle)
    return graph("Mul", angle, graph("Where", _has_minus(graph, y), -1.0, 1.0))


def apply(graph: Graph, name: str, *operands: Any) -> tuple[str, str | None]:
    """Returns the result, and where Python would raise an exception, or None if it never would.

    `name` is that of Python's function, or of the class of its operator in the module `ast`.
    """
    match name, operands:
        case "Div", (x, y):
            return graph("Div", x, y), graph("Equal", y, 0.0)
        case "Pow", (x, exponent):
            power = graph("Pow", x, exponent)
            was_finite = graph("Not", is_infinite(graph, x))
            return power, graph("And", is_infinite(graph, power), was_finite)
        case "sqrt", (x,):
            return graph("Sqrt", x), graph("Less", x, 0.0)
        case "sin", (x,):
            return graph("Sin", x), is_infinite(graph, x)
        case "cos", (x,):
            return cos(graph, x), is_infinite(graph, x)
        case "atan2", (y, x):
            return atan2(graph, y, x), None
        case "NotEq", (x, y):
            return graph("Not", graph("Equal", x, y)), None
    return graph(PLAIN_OPERATORS[name], *operands), None
