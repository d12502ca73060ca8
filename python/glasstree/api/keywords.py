"""Rewrites the flags in a message of the library as keywords: --max-conditions 3 becomes
max_conditions=3. What the message quotes of the user's, and shell commands, stay as they are."""

import re
from collections.abc import Iterable, Mapping

# The placeholders of each option by its name, such as "N" or "refit|naive". A switch has "".
Placeholders = Mapping[str, set[str]]

VERBATIM = (
    r'"[^"\n]*"',
    r"(?<!\w)'[^'\n]*'(?!\w)",
    r"`[^`\n]*`",
    r"(?:^| )# .*",  # a comment in rules
    r"pip install .*",
    # An exception's message, up to the last line of its traceback, or else to the end.
    r'\b(?<=raised )[\w.]+: (?s:.*\n  File ").*(?:\n    .*)*',
    r"\b(?:(?<=raised )[\w.]+|\w*(?:Error|Exception)): (?s:.*?)(?=\nThe best model|\Z)",
    r"--key and --clients",  # of `glasstree serve`
)
PHRASES = {
    "--help-all lists them": "docs/options.md lists them",
    "eval --data": "evaluate(data=...)",
    "`distill --memory`": "distill(memory=True)",
    "more in --json": "more in the result",
}
FLAG = r"(?<![^\s(])(?P<flag>--[a-z][a-z0-9]*(?:-[a-z0-9]+)*|-o)(?![\w=/-]|\.\w)"
# Punctuation that ends a clause is no part of a value.
NEXT_WORD = r"""(?: (?P<word>"[^"\n]*"|'[^'\n]*'|(?!-[-o])[^\s;()]*[^\s;(),.:]))?"""
NUMBER = r"-?\d+(\.\d+)?(e[-+]?\d+)?"
# Values of options without a list of choices, which would otherwise pass for English.
PLAIN_VALUES = {"policy": "rdt", "vecnormalize": "none"}


def _value(name: str, word: str, placeholders: set[str]) -> str:
    """Returns `word` as Python if it is a value of that option, or else ""."""
    if "off|on" in placeholders and len(placeholders) == 1 and word in ("on", "off"):
        return str(word == "on")
    choices = {choice for each in placeholders if each.islower() for choice in each.split("|")}
    if word in choices - {"and"} or word == PLAIN_VALUES.get(name):
        return f'"{word}"'
    if word[0] in "\"'" or re.fullmatch(rf"{NUMBER}|[A-Z]+(\.\w+)?", word):
        return word
    return "" if choices or re.fullmatch(r"[a-z']+", word) else f'"{word}"'


def _keyword(flag: str, word: str | None, placeholders: Placeholders, is_unknown: bool) -> str:
    name = "out" if flag == "-o" else flag[2:].replace("-", "_")
    rest = f" {word}" if word else ""
    if name not in placeholders:
        return f"{name}={rest}" if is_unknown else flag + rest
    if placeholders[name] == {""}:
        return f"{name}=True{rest}"
    value = _value(name, word, placeholders[name]) if word else ""
    return f"{name}={value or rest}"


def as_keywords(text: str, placeholders: Placeholders, own_texts: Iterable[str] = ()) -> str:
    """`own_texts` are the user's, such as paths, which a message may hold without quotes."""
    own = sorted((each for each in own_texts if re.search(FLAG, each)), key=len, reverse=True)
    kept = "|".join([*map(re.escape, own), *VERBATIM])
    phrases = "|".join(map(re.escape, PHRASES))

    def rewrite(found: re.Match[str]) -> str:
        if not found["flag"]:
            return PHRASES.get(found[0], found[0])
        is_unknown = text.endswith("unknown option ", 0, found.start())
        return _keyword(found["flag"], found["word"], placeholders, is_unknown)

    return re.sub(f"{kept}|{phrases}|{FLAG}{NEXT_WORD}", rewrite, text, flags=re.MULTILINE)
