"""The released commands and their options."""

import re
from dataclasses import dataclass

from release import released

LARGEST = str(2**53 - 1)
STUDIES = ["study train", "study distill", "study fit"]


@dataclass
class Option:
    flag: str
    commands: list
    kind: str  # INT, INT64, REAL, SWITCH, ON_OFF, CHOICE or TEXT
    values: list  # both ends of a range, every choice, one text, or none for a switch


def read_options():
    """The reference page spells out commands and choices. Only the table in C has the ranges."""
    page = released.table_rows(released.read("docs/options.md"))
    table = released.read("agent/base/option_table.c").replace("LARGEST", LARGEST)
    rows = re.findall(r"^    ([A-Z_64]+)\((\w+), (?!commands)(.*)", table, re.MULTILINE)

    options = []
    for (usage, commands, default, _), (kind, name, arguments) in zip(page, rows, strict=True):
        flag, _, placeholder = usage.strip("`").partition(" ")
        assert flag == "--" + name.replace("_", "-")
        if kind in ("INT", "INT64", "REAL"):
            values = arguments.split(", ")[2:4]
        elif kind in ("CHOICE", "ON_OFF"):
            values = placeholder.split("|")
        elif kind == "TEXT":
            values = [default or "text"]
        else:
            values = []
        options.append(Option(flag, commands.split(", "), kind, [v.rstrip(",") for v in values]))
    return options


def read_commands():
    """Whether each command takes --json, by its name."""
    commands = dict.fromkeys(STUDIES, True)
    for path in released.files("cli"):
        source = released.read(path)
        if name := re.search(r'^    \.name = "(\w+)",', source, re.MULTILINE):
            commands[name[1]] = ".has_json = true" in source
    return commands


OPTIONS = read_options()
COMMANDS = read_commands()


def options_of(command):
    """A command such as "study fit" takes the options of both its words."""
    return [option for option in OPTIONS if set(command.split()) & set(option.commands)]
