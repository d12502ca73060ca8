"""C programs that were written for the release still compile, link and run."""

import re
import subprocess
from pathlib import Path

import pytest

from guides import code_blocks
from helpers import BUILD, PATIENCE, ROOT, release_only
from release import released

pytestmark = release_only

HEADERS = [Path(path).name for path in released.files("include")]
EXAMPLES = [
    text for language, text in code_blocks(released.read("docs/c-api.md")) if language == "c"
]
# A released program asks the loader for the library by this name.
LIBRARY = BUILD / "libglasstree.so.0"


@pytest.fixture(scope="module")
def released_include(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    released.extract(folder, "include")
    return folder / "include"


def compile_c(source, include, *flags):
    Path("program.c").write_text(source)
    command = ["cc", "-std=c11", "-Wall", "-Werror", f"-I{include}", "program.c", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def run_c(source, include):
    compile_c(source, include, LIBRARY, f"-Wl,-rpath,{BUILD}", "-lm", "-o", "program")
    return subprocess.check_output(["./program"], text=True, timeout=PATIENCE)


def declarations(*headers):
    """The text of released headers, without comments."""
    text = "".join(released.read(f"include/glasstree/{header}") for header in headers)
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def functions(text):
    """The prototype of each function, by its name."""
    prototypes = re.findall(r"^GT_API [^;]*;", text, re.MULTILINE)
    return {re.search(r"(\w+)\(", prototype)[1]: prototype for prototype in prototypes}


def structs(text):
    """The body of each struct, by its name."""
    return dict(re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.DOTALL))


def fields(body):
    """A field is named inside `(*name)` if it points to a function, and else before , ; or [."""
    body = re.sub(r"\(\*(\w+)\)\([^)]*\)", r"\1", body)
    return re.findall(r"(\w+)[,;[]", body)


@pytest.mark.parametrize("header", HEADERS)
def test_a_header_declares_what_it_did_with_the_same_types(header):
    """C refuses a second declaration whose type differs from the first."""
    text = declarations(header)
    lines = [f"#include <glasstree/{header}>", "#include <stddef.h>"]
    for name, prototype in functions(text).items():
        lines += [f"extern __typeof__({name}) *still_declared_{name};", prototype]
    for typedef, name in re.findall(r"^(typedef [^{;]*?(gt_\w+)(?:\)\(.*\))?;)", text, re.M):
        lines += [f"extern {name} *still_declared_{name};", typedef]
    for name, body in structs(text).items():
        lines.append(f"struct released_{name} {{{body}}};")
        for field in fields(body):
            old = f"__typeof__(&((struct released_{name} *)0)->{field})"
            new = f"__typeof__(&(({name} *)0)->{field})"
            same_type = f"__builtin_types_compatible_p({old}, {new})"
            lines.append(f'_Static_assert({same_type}, "the type of {name}.{field}");')
    compile_c("\n".join(lines), ROOT / "include", "-fsyntax-only")


def test_constants_and_field_offsets_are_unchanged(released_include):
    text = declarations(*HEADERS)
    # The caller allocates a gt_error and passes no size, so that struct cannot even grow.
    expressions = ["sizeof(gt_error)", *re.findall(r"#define (GT_\w+) \(", text)]
    for body in re.findall(r"enum[^{;]*\{(.*?)\}", text, re.DOTALL):
        expressions += re.findall(r"GT_\w+", body)
    for name, body in structs(text).items():
        expressions += [f"offsetof({name}, {field})" for field in fields(body)]

    prints = "\n".join(f'printf("{item} = %ld\\n", (long){item});' for item in expressions)
    source = f"#include <glasstree/glasstree.h>\nint main(void) {{\n{prints}\n}}"
    assert run_c(source, ROOT / "include") == run_c(source, released_include)


@pytest.mark.parametrize("headers", ["released", "current"])
def test_the_library_has_every_released_function(headers, released_include):
    names = functions(declarations(*HEADERS))
    source = f"""
        #include <glasstree/glasstree.h>
        void *functions[] = {{{", ".join(names)}}};
        int main(void) {{ printf("%zu", sizeof functions / sizeof *functions); }}
    """
    include = released_include if headers == "released" else ROOT / "include"
    assert int(run_c(source, include)) == len(names) > 0


@pytest.mark.parametrize(
    ("source", "expected"),
    list(zip(EXAMPLES, ["action 1", "def policy(temperature):"], strict=True)),
    ids=["train", "own-task"],
)
def test_a_released_example_runs_on_this_library(source, expected, released_include):
    compile_c(source, ROOT / "include", "-fsyntax-only")
    assert expected in run_c(source, released_include)
