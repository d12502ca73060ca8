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
    "--help-all lists them": "`glasstree COMMAND --help-all` lists them",
    "must be one of off|on": "must be True or False",
    "eval --data": "evaluate(data=...)",
    "`distill --memory`": "distill(memory=True)",
    "more in --json": "more in the result",
}
FLAG = r"(?<![^\s(])(?P<flag>--[a-z][a-z0-9]*(?:-[a-z0-9]+)*|-o)(?![\w=/-]|\.\w)"
# Punctuation that ends a clause is no part of a value.
NEXT_WORD = r"""(?: (?P<word>"[^"\n]*"|'[^'\n]*'|(?!-[-o])[^\s;()]*[^\s;(),.:]))?"""
# The rest of a list such as "last, mean or keep".
MORE_WORDS = r"(?P<more>(?:(?:,| or) [a-z]+(?=[,;.)]| or |$))*)"
NUMBER = r"-?\d+(\.\d+)?(e[-+]?\d+)?"
# Values of options without a list of choices, which would otherwise pass for English.
PLAIN_VALUES = {"policy": "rdt", "vecnormalize": "none"}


def _choices(placeholders: set[str]) -> set[str]:
    return {choice for each in placeholders if each.islower() for choice in each.split("|")}


def _quote_choices(text: str, placeholders: set[str]) -> str:
    choices = _choices(placeholders) - {"or"}
    return re.sub("[a-z]+", lambda word: f'"{word[0]}"' if word[0] in choices else word[0], text)


def _value(name: str, word: str, placeholders: set[str]) -> str:
    """Returns `word` as Python if it is a value of that option, or else ""."""
    if "off|on" in placeholders and len(placeholders) == 1 and word in ("on", "off"):
        return str(word == "on")
    choices = _choices(placeholders)
    if word in choices - {"and"} or word == PLAIN_VALUES.get(name):
        return f'"{word}"'
    if word[0] in "\"'" or re.fullmatch(rf"{NUMBER}|[A-Z]+(\.\w+)?", word):
        return word
    return "" if choices or re.fullmatch(r"[a-z']+", word) else f'"{word}"'


def _keyword(found: re.Match[str], placeholders: Placeholders) -> str:
    flag, word, more = found["flag"], found["word"], found["more"]
    name = "out" if flag == "-o" else flag[2:].replace("-", "_")
    rest = f" {word}{more}" if word else more
    if name not in placeholders:
        is_unknown = found.string.endswith("unknown option ", 0, found.start())
        return f"{name}={rest}" if is_unknown else flag + rest
    if placeholders[name] == {""}:
        quotes_value = found.string.startswith(' is "', found.end("flag"))
        return f"{name}={rest}" if quotes_value else f"{name}=True{rest}"
    value = _value(name, word, placeholders[name]) if word else ""
    if value.startswith('"'):
        more = _quote_choices(more, placeholders[name])
    return f"{name}={value}{more}" if value else f"{name}={rest}"


def as_keywords(text: str, placeholders: Placeholders, own_texts: Iterable[str] = ()) -> str:
    """`own_texts` are the user's, such as paths, which a message may hold without quotes."""
    own = sorted((each for each in own_texts if re.search(FLAG, each)), key=len, reverse=True)
    kept = "|".join([*map(re.escape, own), *VERBATIM])
    phrases = "|".join(map(re.escape, PHRASES))

    def rewrite(found: re.Match[str]) -> str:
        if not found["flag"]:
            return PHRASES.get(found[0], found[0])
        return _keyword(found, placeholders)

    pattern = f"{kept}|{phrases}|{FLAG}{NEXT_WORD}{MORE_WORDS}"
    return re.sub(pattern, rewrite, text, flags=re.MULTILINE)
