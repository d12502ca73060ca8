"""Running the code that a page of the docs prints."""

import os
import re
import subprocess
from pathlib import Path

from helpers import BUILD


def code_blocks(page):
    """The language and the text of each block of code in Markdown."""
    return re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)


def run_blocks(blocks, monkeypatch):
    """Runs shell and Python in order. A block of C is saved under the name in its first comment."""
    monkeypatch.setenv("PATH", f"{BUILD}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, text in blocks:
        if language == "sh":
            subprocess.run(["bash", "-ec", text], check=True)
        elif language == "c":
            Path(re.match(r"/\* (\S+) \*/", text)[1]).write_text(text)
        else:
            exec(text, names)
