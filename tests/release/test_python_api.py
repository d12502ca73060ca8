"""Python code that was written for the release still finds its names, and may call them as it did.

The public names are those of `glasstree.__all__`, their members, and the names of all modules.
"""

import ast
import importlib
import importlib.util
import inspect
from inspect import Parameter

import pytest

import glasstree
from helpers import release_only
from release import released

pytestmark = release_only


def parse_package():
    """The syntax tree of each released module, by the module's name."""
    modules = {}
    for path in released.files("bridge/python/glasstree"):
        if path.endswith(".py"):
            name = path.removeprefix("bridge/python/").removesuffix(".py").replace("/", ".")
            modules[name.removesuffix(".__init__")] = ast.parse(released.read(path))
    return modules


MODULES = parse_package()
(EXPORTED,) = (
    ast.literal_eval(node.value)
    for node in MODULES["glasstree"].body
    if isinstance(node, ast.Assign) and node.targets[0].id == "__all__"
)
# The module and syntax tree of each function and class of the API. Of overloads, the last is kept.
DEFINITIONS = {
    node.name: (module, node)
    for module, tree in MODULES.items()
    if module.startswith(("glasstree.api", "glasstree.errors"))
    for node in tree.body
    if isinstance(node, ast.FunctionDef | ast.ClassDef)
}
CLASSES = [name for name in EXPORTED if name[0].isupper()]
FUNCTIONS = [name for name in EXPORTED if name[0].islower()]


def assert_takes_released_calls(function, definition):
    """It takes the shortest and the longest call, and each argument reaches the same parameter."""
    old = definition.args
    positional = [argument.arg for argument in old.args if argument.arg != "cls"]
    required = positional[: len(positional) - len(old.defaults)]
    keywords = {argument.arg: None for argument in old.kwonlyargs}
    required_keywords = {
        name: None for name, default in zip(keywords, old.kw_defaults, strict=True) if not default
    }

    signature = inspect.signature(function)
    signature.bind(*required, **required_keywords)
    by_position = signature.bind(*positional, **keywords).arguments
    by_name = signature.bind(**{name: name for name in positional}, **keywords).arguments
    expected = {name: name for name in positional} | keywords
    assert by_position == by_name == expected, definition.name
    if old.kwarg:
        kinds = [parameter.kind for parameter in signature.parameters.values()]
        assert Parameter.VAR_KEYWORD in kinds, definition.name


def members(name):
    """The statements in the body of a released class, those that it inherits first."""
    definition = DEFINITIONS[name][1]
    for base in definition.bases:
        if ast.unparse(base) in DEFINITIONS:
            yield from members(base.id)
    yield from definition.body


def test_every_released_module_is_there():
    assert [name for name in MODULES if not importlib.util.find_spec(name)] == []


@pytest.mark.parametrize("name", EXPORTED)
def test_a_released_name_is_exported(name):
    assert name in glasstree.__all__
    exported = getattr(glasstree, name)
    if name in DEFINITIONS:
        # A pickle names a class by the module that defined it.
        assert getattr(importlib.import_module(DEFINITIONS[name][0]), name) is exported


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_the_released_calls(name):
    assert_takes_released_calls(getattr(glasstree, name), DEFINITIONS[name][1])


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_keeps_its_public_bases(name):
    ancestors = {ancestor.__name__ for ancestor in getattr(glasstree, name).__mro__}
    bases = {ast.unparse(base).partition("[")[0] for base in DEFINITIONS[name][1].bases}
    private = DEFINITIONS.keys() - set(EXPORTED)
    assert bases - private <= ancestors


@pytest.mark.parametrize("name", ["Policy", "ClinicalModel"])
def test_a_model_keeps_its_methods_and_properties(name):
    methods = {node.name: node for node in members(name) if isinstance(node, ast.FunctionDef)}
    for method, definition in methods.items():
        if method.startswith("_") and method != "__init__":
            continue
        member = getattr(getattr(glasstree, name), method)
        decorators = {ast.unparse(decorator) for decorator in definition.decorator_list}
        if decorators & {"property", "cached_property"}:
            assert not callable(member), method
        else:
            assert_takes_released_calls(member, definition)


def test_progress_takes_its_released_fields_in_order():
    fields = [node.target.id for node in members("Progress") if isinstance(node, ast.AnnAssign)]
    progress = glasstree.Progress(*fields)
    assert [getattr(progress, field) for field in fields] == fields != []
