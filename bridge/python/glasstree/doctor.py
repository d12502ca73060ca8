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

PARENT_LINE = 3
PACKAGES = {"gymnasium": "gymnasium", "numpy": "numpy", "pyzmq": "zmq", "msgpack": "msgpack"}


def _version(package: str, module: str) -> str:
    importlib.import_module(module)
    return importlib.metadata.version(package)


def _fly_lander() -> str:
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
    warnings.simplefilter("ignore")
    python = f"{platform.python_version()} at {sys.executable}"
    checks = [_check("Python", lambda: python, "", required=True)]
    for package, module in PACKAGES.items():
        probe = partial(_version, package, module)
        checks.append(_check(package, probe, install_hint(package), required=True))
    checks.append(
        _check("Box2D", _fly_lander, f"LunarLander needs it; {BOX2D_HINT}", required=False)
    )
    sb3 = partial(importlib.metadata.version, "stable-baselines3")
    remedy = f"sb3: teachers need it; {install_hint('stable-baselines3')}"
    checks.append(_check("SB3", sb3, remedy, required=False))
    os.write(PARENT_LINE, json.dumps(checks).encode())
    return 0
