"""Every way to ask a model for actions, each as a function from rows of observations to actions.

An action is a row of floats, so that discrete, tuple and continuous ones compare alike. Where a
path refuses an input, or marks it as having no action, the row is NaN.
"""

import ctypes
import itertools
import subprocess
from pathlib import Path

import numpy as np

import glasstree
from helpers import STRICT, load_policy, read_table, run

LIBRARY_NUMBERS = itertools.count()  # ctypes would reuse a library of the same name


def _masks(rows, masks):
    return [None] * len(rows) if masks is None else masks


def _each_row(act, rows, masks, width):
    actions = np.full((len(rows), width), np.nan)
    for index, (row, mask) in enumerate(zip(rows, _masks(rows, masks), strict=True)):
        try:
            actions[index] = act(row, mask)
        except (ValueError, ArithmeticError, glasstree.InputError):
            continue
    return actions


def python_export(model, width, *flags):
    run("export", model, "--to", "python", *flags, "-o", "exported.py")
    policy = load_policy("exported.py")

    def act(row, mask):
        return policy(*row.tolist()) if mask is None else policy(*row.tolist(), allowed=mask)

    return lambda rows, masks=None: _each_row(act, rows, masks, width)


def python_api(model, width):
    policy = glasstree.load(model)

    def act(row, mask):
        return policy.predict(row, action_masks=mask)[0]

    return lambda rows, masks=None: _each_row(act, rows, masks, width)


def command(model, width):
    names = glasstree.load(model).feature_names

    def act(rows):
        lines = [",".join(names), *(",".join(map(repr, row)) for row in rows.tolist())]
        Path("rows.csv").write_text("\n".join(lines))
        return read_table(run("predict", model, "rows.csv").stdout)[:, :width]

    return act


def c_export(model, width, *flags, no_action=-1):
    """Calls the function that fits the rows' type. A returned action has a `width` of 0."""
    run("export", model, "--to", "c", *flags, "-o", "exported.c")
    path = Path(f"exported{next(LIBRARY_NUMBERS)}.so").absolute()
    subprocess.run([*STRICT, "-Wmissing-prototypes", "exported.c", "-o", path, "-lm"], check=True)
    library = ctypes.CDLL(str(path))

    def act(row, mask):
        name, arguments = "policy", [row.ctypes]
        if mask is not None:
            name += "_masked"
            arguments.append(mask.ctypes)
        function = library[name + ("_double" if row.dtype == np.float64 else "")]
        if width == 0:
            action = function(*arguments)
            return np.nan if action == no_action else action
        written = np.zeros(width, row.dtype)
        function(*arguments, written.ctypes)
        return written

    return lambda rows, masks=None: _each_row(act, rows, masks, max(1, width))


def onnx_session(model, *flags):
    import onnxruntime

    run("export", model, "--to", "onnx", *flags, "-o", "exported.onnx")
    return onnxruntime.InferenceSession("exported.onnx")


def onnx_actions(session, no_action=-1):
    def act(rows, masks=None):
        inputs = {"observation": rows} if masks is None else {"observation": rows, "allowed": masks}
        actions = session.run(["action"], inputs)[0].reshape(len(rows), -1)
        if actions.dtype == np.int64:
            return np.where(actions == no_action, np.nan, actions)
        return actions

    return act


def assert_same(found, expected):
    """Some paths round a continuous action to a float32, and the command to nine digits."""
    np.testing.assert_allclose(found, expected, rtol=1e-7, equal_nan=True)
