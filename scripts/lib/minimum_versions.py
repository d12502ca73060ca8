"""Prints the lowest version that pyproject.toml allows of each dependency and of users' extras.

With --python, it prints the lowest version of Python instead.
"""

import sys
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def pin_lowest(project: dict[str, Any]) -> list[str]:
    declared = list(project["dependencies"])
    for extra, requirements in project["optional-dependencies"].items():
        if extra != "dev":
            declared += requirements

    requirements = [Requirement(text) for text in declared]
    bounded = {
        requirement.name
        for requirement in requirements
        if any(clause.operator == ">=" for clause in requirement.specifier)
    }
    pins = []
    for text, requirement in zip(declared, requirements, strict=True):
        if requirement.name not in bounded:
            sys.exit(f"{requirement.name} has no lowest version; give it one in pyproject.toml")
        versions, separator, marker = text.partition(";")
        pins.append(versions.replace(">=", "==") + separator + marker)
    return pins


if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    if "--python" in sys.argv:
        print(project["requires-python"].removeprefix(">="))
    else:
        print("\n".join(pin_lowest(project)))
