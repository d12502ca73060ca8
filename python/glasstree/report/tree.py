"""A drawn tree on the page: the library's drawing where it fits, and an outline where not."""

import re
import xml.etree.ElementTree as ET
from dataclasses import dataclass

SVG = "{http://www.w3.org/2000/svg}"
# A drawing is not shrunk below this, at which its letters are 10 pixels high.
MIN_SCALE = 0.85


@dataclass
class Box:
    """A test or a leaf. A test's children are where it holds, and where it fails."""

    branch: str  # the label of the branch that leads here
    lines: list[str]
    colour: str
    returns: bool
    children: list["Box"]


def _read_box(group: ET.Element) -> Box:
    """A group holds its branch, its children, its rectangle and then its own text."""
    parts = list(group)
    frame = parts.index(group.findall(f"{SVG}rect")[0])
    return Box(
        branch="".join(part.text or "" for part in parts[:frame] if part.tag == f"{SVG}text"),
        lines=[part.text or "" for part in parts[frame:] if part.tag == f"{SVG}text"],
        colour=parts[frame].attrib["fill"],
        returns="end" in group.attrib["class"].split(),
        children=[_read_box(child) for child in group.findall(f"{SVG}g")],
    )


class Tree:
    """`room` is the width that the page has for the drawing on a laptop, in pixels.

    A drawing that is too wide for that and has no outline scrolls, unless it `shrinks`.
    """

    def __init__(self, svg: str, room: int, shrinks: bool) -> None:
        root = ET.fromstring(svg)
        self.svg = svg
        self.caption = root.findall(f"{SVG}text")[1].text or ""
        self.min_width = round(MIN_SCALE * float(root.attrib["width"]))
        self.roots = [_read_box(group) for group in root.findall(f"{SVG}g")]
        # A soft tree's tables of weights have no place in an outline, so its drawing scrolls.
        has_tables = any(len(group.findall(f"{SVG}rect")) > 1 for group in root.iter(f"{SVG}g"))
        self.is_outline = self.min_width > room and not has_tables
        self.is_shrunk = self.min_width > room and has_tables and shrinks
        if shrinks:
            self.min_width = 0

    def next_state(self, path: str) -> str | None:
        """The state that a decision path hands on, or None if its leaf names none."""
        answers, box = iter(path), self.roots[0]
        while box.children:
            test_failed = len(box.children) == 2 and next(answers, "") == "n"
            box = box.children[test_failed]
        named = (re.match(r"then state (\d+)", line) for line in reversed(box.lines))
        return next((match[1] for match in named if match), None)
