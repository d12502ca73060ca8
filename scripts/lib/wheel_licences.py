"""Adds to an unpacked wheel the full licence texts of the libraries that auditwheel put in it.

Usage: wheel_licences.py WHEEL_FOLDER PYZMQ_FOLDER

It fails if a library or a text is unknown or missing.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

DEBIAN_SHARE = Path("/usr/share")
COMMON_LICENCE = re.compile(r"/usr/share/(common-licenses/[\w.+-]*[\w+])")
NOTICE = """\
This wheel contains the libraries below, in lib/glasstree. The folder with a library's name has its
licence. Only the libraries' names and search paths were changed. What a Debian copyright file says
of debian/* is about Debian's packaging, which is not in this wheel.

"""


@dataclass(frozen=True)
class Library:
    source: str  # where to get its source code
    licence: str  # the file's name in pyzmq's wheel, or else the Debian package that has it
    phrases: tuple[str, ...]  # one from the body of each of its licences


MIT = "Permission is hereby granted, free of charge"
FROM_PYZMQ = {
    "libzmq": Library(
        source="https://github.com/zeromq/libzmq",
        licence="LICENSE.zeromq.txt",
        phrases=("Mozilla Public License Version 2.0", "Distribution of Executable Form"),
    ),
    "libsodium": Library(
        source="https://github.com/jedisct1/libsodium",
        licence="LICENSE.libsodium.txt",
        phrases=("Permission to use, copy, modify, and/or distribute",),
    ),
}
FROM_DEBIAN = {
    "libjansson": Library(
        source="https://github.com/akheron/jansson", licence="libjansson4", phrases=(MIT,)
    ),
    "libmsgpackc": Library(
        source="https://github.com/msgpack/msgpack-c",
        licence="libmsgpackc2",
        phrases=("a copy of the software and accompanying documentation",),
    ),
    "libutf8proc": Library(
        source="https://github.com/JuliaStrings/utf8proc",
        licence="libutf8proc2",
        phrases=(MIT, "a copy of the Unicode data files"),
    ),
}


def read_text(path: Path) -> str:
    if not path.is_file():
        sys.exit(f"The licence text {path} is missing; install its package again")
    return path.read_text()


def read_debian_texts(package: str, share: Path) -> dict[str, str]:
    """A package's copyright file, and the texts that it only points to, by name."""
    texts = {"copyright": read_text(share / "doc" / package / "copyright")}
    for path in COMMON_LICENCE.findall(texts["copyright"]):
        texts[Path(path).name] = read_text(share / path)
    return texts


def add_licences(wheel: Path, pyzmq: Path, share: Path = DEBIAN_SHARE) -> None:
    folder = next(wheel.glob("*.dist-info")) / "licenses"
    pyzmq_info = next(pyzmq.glob("pyzmq-*.dist-info"))
    notice = NOTICE
    for path in sorted(wheel.rglob("*.so*")):
        name = re.split(r"[-.]", path.name)[0]
        if name == "libglasstree":
            continue
        if name in FROM_PYZMQ:
            library, origin = FROM_PYZMQ[name], f"the wheel of {pyzmq_info.stem}"
            texts = {"LICENSE": read_text(pyzmq_info / "licenses/licenses" / library.licence)}
        elif name in FROM_DEBIAN:
            library = FROM_DEBIAN[name]
            origin = f"Debian's package {library.licence}"
            texts = read_debian_texts(library.licence, share)
        else:
            sys.exit(f"The wheel has {path.name}, whose licence is unknown; add it to {__file__}")

        all_words = " ".join(" ".join(texts.values()).split())
        for phrase in library.phrases:
            if phrase not in all_words:
                sys.exit(f'The licence of {name} lacks "{phrase}"; find its full text')
        (folder / name).mkdir(parents=True)
        for file_name, text in texts.items():
            (folder / name / file_name).write_text(text)
        notice += f"{path.name}\n  Taken from {origin}. Source code: {library.source}\n"
    (folder / "NOTICE").write_text(notice)


if __name__ == "__main__":
    add_licences(Path(sys.argv[1]), Path(sys.argv[2]))
