"""Reads the tests of --given and --then. They are parsed, and never run as code.

A test comes out in the forms of printed rules, with `not` and a call pick(index, *items) besides.
Each name in it is then that of an unknown, a feature, or one number of a result, as "action[0]".
"""

import ast
import difflib
import math
import warnings
from dataclasses import dataclass, field
from typing import Any

from glasstree.errors import InputError

MAX_LENGTH, MAX_EXPONENT, MAX_LISTED = 20000, 64, 24
# The least and the most arguments of each.
FUNCTIONS = {
    "abs": (1, 1),
    "min": (2, MAX_LENGTH),
    "max": (2, MAX_LENGTH),
    "sqrt": (1, 1),
    "sin": (1, 1),
    "cos": (1, 1),
    "atan2": (2, 2),
}
MISSING_VALUES = ("None", "nan", "NaN", "NA")


@dataclass
class Meaning:
    """What a name in a test stands for."""

    numbers: list[str]
    labels: dict[str, list[int]] = field(default_factory=dict)  # names of its values
    positions: list[str] = field(default_factory=list)  # names of its numbers


def _suggest(word: str, known: list[str], plural: str) -> str:
    nearest = difflib.get_close_matches(word, known, n=1)
    listed = ", ".join(known[:MAX_LISTED]) + (" and more" if len(known) > MAX_LISTED else "")
    return (f"did you mean {nearest[0]}? The" if nearest else "the") + f" {plural} are {listed}"


def compare(left: Any, sign: ast.cmpop, right: Any) -> ast.expr:
    return ast.Compare(left, [sign], [right])


def call(function: str, *arguments: Any) -> ast.expr:
    return ast.Call(ast.Name(function), list(arguments), [])


def all_of(tests: list[Any]) -> ast.expr:
    return ast.BoolOp(ast.And(), tests)


class Reader:
    def __init__(self, meanings: dict[str, Meaning], ambiguous: set[str]) -> None:
        self.meanings, self.ambiguous = meanings, ambiguous
        self.notes: list[str] = []
        self.where = ""

    def read(self, lines: str, flag: str) -> ast.expr:
        """Each line is one use of the flag, and all of them must pass."""
        return all_of([self._read_line(line.strip(), flag) for line in lines.split("\n")])

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")

    def _read_line(self, text: str, flag: str) -> ast.expr:
        self.where = f'{flag} "{text if len(text) <= 200 else text[:200] + "..."}"'
        if not text or len(text) > MAX_LENGTH:
            raise self._refusal(
                f"a test has 1 to {MAX_LENGTH} characters; write one such as action != 2"
            )
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(text, mode="eval")
        except SyntaxError as error:
            place = f"at column {error.offset}" if error.offset else "at its end"
            raise self._refusal(
                f"this is no test, from what stands {place}; compare with <, <=, >, >=, == or !=, "
                "join with and, or and not, and put a label in quotes"
            ) from None
        except (ValueError, MemoryError, RecursionError):
            raise self._refusal("this cannot be parsed; write a shorter test") from None
        return self._test(tree.body)

    def _test(self, node: Any) -> ast.expr:
        match node:
            case ast.BoolOp(sign, parts):
                return ast.BoolOp(sign, [self._test(part) for part in parts])
            case ast.UnaryOp(ast.Not(), operand):
                return ast.UnaryOp(ast.Not(), self._test(operand))
            case ast.Compare(left, signs, others):
                triples = zip([left, *others], signs, others, strict=False)
                return all_of([self._condition(*triple) for triple in triples])
            case ast.Name() | ast.Subscript() | ast.Constant(bool()):  # a flag
                return compare(self._number(node), ast.NotEq(), ast.Constant(0))
        self._number(node)
        raise self._refusal(
            f"{ast.unparse(node)} is a number, and no test; compare it, as in x != 0"
        )

    def _condition(self, left: Any, sign: ast.cmpop, right: Any) -> ast.expr:
        match sign:
            case ast.Eq() | ast.Is():
                return self._equality(left, right)
            case ast.NotEq() | ast.IsNot():
                return ast.UnaryOp(ast.Not(), self._equality(left, right))
            case ast.NotIn():
                return ast.UnaryOp(ast.Not(), self._condition(left, ast.In(), right))
            case ast.In():
                if not isinstance(right, ast.Tuple | ast.List | ast.Set):
                    raise self._refusal("`in` needs a tuple; write one, as in action in (1, 3)")
                return ast.BoolOp(ast.Or(), [self._equality(left, item) for item in right.elts])
        return compare(self._number(left), sign, self._number(right))

    def _equality(self, left: Any, right: Any) -> ast.expr:
        ours, theirs = self._side(left, right), self._side(right, left)
        if len(ours) != len(theirs):
            raise self._refusal(
                f"{ast.unparse(left)} has {len(ours)} numbers, and {ast.unparse(right)} has "
                f"{len(theirs)}; compare one at a time, as in action[0]"
            )
        return all_of([compare(a, ast.Eq(), b) for a, b in zip(ours, theirs, strict=True)])

    def _side(self, node: Any, opposite: Any) -> list[ast.expr]:
        """One side of an equality. It may be a label of what stands opposite."""
        meaning = self.meanings.get(opposite.id) if isinstance(opposite, ast.Name) else None
        labels = meaning.labels if meaning else {}
        match node:
            case ast.Constant(str(label)) if labels:
                if label not in labels:
                    hint = _suggest(label, list(labels), "labels")
                    raise self._refusal(f'{opposite.id} has no label "{label}"; {hint}')
                return [ast.Constant(code) for code in labels[label]]
            case ast.Name(label) if label in labels and label not in self.meanings:
                return [ast.Constant(code) for code in labels[label]]
            case ast.Constant(int(code)) if labels and [code] not in labels.values():
                listed = [f"{codes[0]} ({label})" for label, codes in labels.items()]
                self.notes.append(
                    f"{opposite.id} is compared with {code}, which is none of its codes: "
                    + ", ".join(listed[:MAX_LISTED])
                )
        return self._numbers(node)

    def _meaning(self, name: str) -> Meaning:
        if name in self.ambiguous:
            raise self._refusal(f"{name} is both a result and a name in the rules; rename it there")
        if name in MISSING_VALUES and name not in self.meanings:
            raise self._refusal(
                "rules never see a missing value, since it is filled in first; test an input such "
                "as lactate_missing, if they have one"
            )
        if name not in self.meanings:
            raise self._refusal(
                f"{name} is not known; {_suggest(name, list(self.meanings), 'names')}"
            )
        return self.meanings[name]

    def _numbers(self, node: Any) -> list[ast.expr]:
        match node:
            case ast.Name("pi") if "pi" not in self.meanings:
                return [ast.Constant(math.pi)]
            case ast.Name(name):
                return [ast.Name(number) for number in self._meaning(name).numbers]
            case ast.Tuple(items) | ast.List(items):
                return [self._number(item) for item in items]
        return [self._expression(node)]

    def _number(self, node: Any) -> ast.expr:
        numbers = self._numbers(node)
        if len(numbers) != 1:
            text = ast.unparse(node)
            raise self._refusal(f"{text} has {len(numbers)} numbers; name one, as in {text}[0]")
        return numbers[0]

    def _expression(self, node: Any) -> ast.expr:
        match node:
            case ast.Constant(int(value) | float(value)):
                if abs(value) > 1e308:
                    raise self._refusal("a number is too large for a double; write a smaller one")
                return ast.Constant(+value)  # True becomes 1.
            case ast.Constant(None):
                self._meaning("None")
            case ast.Constant(str(label)):
                raise self._refusal(
                    f'"{label}" is no number; compare a label with a discrete action or a '
                    "category, by == or !="
                )
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._number(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return ast.UnaryOp(ast.USub(), self._number(operand))
            case ast.BinOp(left, ast.Pow(), right):
                return ast.BinOp(self._number(left), ast.Pow(), self._exponent(right))
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as sign, right):
                return ast.BinOp(self._number(left), sign, self._number(right))
            case ast.Call(ast.Name(function), arguments, []):
                return self._call(function, arguments)
            case ast.Subscript(ast.Name(name), index):
                return self._item(name, index)
        raise self._refusal(
            f"{ast.unparse(node)} is no expression of rules; use numbers, names, + - * / ** and "
            f"{', '.join(FUNCTIONS)}, and join tests with and, or and not"
        )

    def _exponent(self, node: Any) -> ast.expr:
        text = ast.unparse(node)
        if not text.removeprefix("-").isdecimal() or abs(int(text)) > MAX_EXPONENT:
            raise self._refusal(
                "a power must be a whole number from -64 to 64; for a root, use sqrt"
            )
        return ast.Constant(int(text))

    def _call(self, function: str, arguments: list[Any]) -> ast.expr:
        if function not in FUNCTIONS:
            hint = _suggest(function, list(FUNCTIONS), "functions")
            raise self._refusal(f"{function} is no function of rules; {hint}")
        least, most = FUNCTIONS[function]
        if not least <= len(arguments) <= most:
            wanted = f"{least}{' or more' * (most > least)}"
            raise self._refusal(f"{function} has {len(arguments)} arguments; give it {wanted}")
        return call(function, *map(self._number, arguments))

    def _item(self, name: str, index: Any) -> ast.expr:
        meaning = self._meaning(name)
        items = [ast.Name(number) for number in meaning.numbers]
        match index:
            case ast.Constant(str(label)) if meaning.positions:
                if label not in meaning.positions:
                    hint = _suggest(label, meaning.positions, "labels")
                    raise self._refusal(f'{name} has no item "{label}"; {hint}')
                return items[meaning.positions.index(label)]
            case ast.Constant(int(position)) if position < len(items):
                return items[position]
            case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()):
                raise self._refusal(
                    f"{name} has no item {ast.unparse(index)}; count from 0 to {len(items) - 1}"
                )
        return call("pick", self._number(index), *items)
