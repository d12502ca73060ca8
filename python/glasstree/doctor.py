"""The Python half of `glasstree doctor`. It needs none of the packages that it checks."""

import importlib
import importlib.metadata
import json
import os
import platform
import sys
import warnings
from collections.abc import Callable
from functools import partial

from glasstree.errors import BOX2D_HINT, install_hint
from glasstree.parent import PARENT_LINE, follow_parent

PACKAGES = {"gymnasium": "gymnasium", "numpy": "numpy", "pyzmq": "zmq", "msgpack": "msgpack"}
OPTIONAL = {
    "SB3": ("stable-baselines3", "an sb3: teacher", "stable-baselines3"),
    "sb3-contrib": ("sb3-contrib", "an sb3: teacher such as TQC", "sb3-contrib"),
    "ORT": ("onnxruntime", "an onnx: teacher", "onnxruntime"),
    "Jinja2": ("jinja2", "report", "glasstree[report]"),
    "matplotlib": ("matplotlib", "report", "glasstree[report]"),
    "ONNX": ("onnx", "export --to onnx", "glasstree[onnx]"),
    "Z3": ("z3-solver", "verify", "glasstree[verify]"),
    "Dask": ("distributed", "--scheduler", "glasstree[cluster]"),
}


def _version(package: str, module: str) -> str:
    importlib.import_module(module)
    return importlib.metadata.version(package)


def _step_lander() -> str:
    version = importlib.import_module("Box2D").__version__
    with importlib.import_module("gymnasium").make("LunarLander-v3") as env:
        env.reset(seed=0)
        env.step(0)
    return f"{version}, and LunarLander-v3 runs"


def _check(name: str, probe: Callable[[], str], remedy: str, *, required: bool) -> object:
    try:
        ok, detail = True, probe()
    except Exception as error:
        ok, detail = False, f"{error}; {remedy}"
    return {"name": name, "ok": ok, "required": required, "detail": detail}


def main(_arguments: list[str]) -> int:
    follow_parent()
    warnings.simplefilter("ignore")
    python = f"{platform.python_version()} at {sys.executable}"
    checks = [_check("Python", lambda: python, "", required=True)]
    for package, module in PACKAGES.items():
        probe = partial(_version, package, module)
        checks.append(_check(package, probe, install_hint(package), required=True))
    checks.append(
        _check("Box2D", _step_lander, f"LunarLander needs it; {BOX2D_HINT}", required=False)
    )
    for name, (package, needed_by, requirement) in OPTIONAL.items():
        probe = partial(importlib.metadata.version, package)
        remedy = f"{needed_by} needs it; {install_hint(requirement)}"
        checks.append(_check(name, probe, remedy, required=False))
    os.write(PARENT_LINE, json.dumps(checks).encode())
    return 0
