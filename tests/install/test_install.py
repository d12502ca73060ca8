"""The installed library, as an outside program finds it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from helpers import BUILD, ROOT, release_only

pytestmark = release_only


def shell(line, **env):
    return subprocess.check_output(line, shell=True, text=True, env={**os.environ, **env})


@pytest.fixture
def library():
    """Installs, writes the examples of docs/c-api.md, and returns the library's folder."""
    shell(f"cmake --install '{BUILD}' --prefix prefix")
    examples = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c-api.md").read_text(), re.DOTALL)
    for name, text in zip(("example.c", "task.c"), examples, strict=True):
        Path(name).write_text(text)
    return next(Path("prefix").absolute().rglob("libglasstree.so")).parent


@pytest.mark.parametrize("compiler", ["cc -std=c11", "c++ -x c++"])
def test_pkg_config_builds_the_example(library, compiler):
    flags = "-Wall -Wextra -Werror example.c $(pkg-config --cflags --libs glasstree)"
    shell(f"{compiler} {flags} -o example", PKG_CONFIG_PATH=str(library / "pkgconfig"))
    assert shell("./example", LD_LIBRARY_PATH=str(library)) == "return 500, action 1\n"


def test_a_program_trains_on_its_own_task(library):
    flags = "-Wall -Wextra -Werror task.c $(pkg-config --cflags --libs glasstree) -lm"
    shell(f"cc -std=c11 {flags} -o task", PKG_CONFIG_PATH=str(library / "pkgconfig"))
    printed = shell("./task", LD_LIBRARY_PATH=str(library))
    assert "def policy(temperature):" in printed
    assert -40 < float(re.search(r"Return (\S+)", printed)[1]) < 0


@pytest.mark.usefixtures("library")
@pytest.mark.parametrize("language", ["C", "CXX"])
def test_cmake_builds_the_example(language):
    Path("CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(example {language})\n"
        f"set_source_files_properties(example.c PROPERTIES LANGUAGE {language})\n"
        "find_package(glasstree 0.1 REQUIRED)\nadd_executable(example example.c)\n"
        "target_link_libraries(example glasstree::glasstree)\n"
    )
    shell('cmake -B out -DCMAKE_PREFIX_PATH="$PWD/prefix" && cmake --build out')
    assert shell("out/example") == "return 500, action 1\n"


def test_a_build_names_every_library_that_it_lacks():
    printed = shell(f"! cmake -S '{ROOT}' -B out 2>&1", PKG_CONFIG_LIBDIR=".", PKG_CONFIG_PATH="")
    assert "apt-get install libzmq3-dev libmsgpack-dev libjansson-dev" in printed


def test_the_library_exports_what_its_headers_declare_and_no_more(library):
    exported = set(shell(f"nm -D --defined-only -j '{library}/libglasstree.so'").split())
    headers = "".join(path.read_text() for path in (ROOT / "include/glasstree").iterdir())
    assert exported == set(re.findall(r"^GT_API [^(]*?(gt_\w+)\(", headers, re.MULTILINE))
    assert exported == set(re.findall(r"\*/\nGT_API [^(]*?(gt_\w+)\(", headers)), (
        "one has no comment"
    )
