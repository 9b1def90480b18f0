"""Reads what stands between the brackets of a ReAct action. Nothing here is ever evaluated."""

import re
from typing import Any

from minimal_agents import _json

BRACKETS = {"(": ")", "（": ")", "[": "]", "{": "}"}
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "「": "」"}
# A name, then = or a colon, then the value.
_KEYWORD = re.compile(r"\s*([^\W\d]\w*)\s*(=(?!=)|＝|[:：])(.*)", re.DOTALL)
# Text in triple quotes, or in any pair from _QUOTES. A backslash escapes the character after it.
_QUOTED = re.compile(
    r'"""(?:\\.|[^\\])*?"""|'
    + r"'''(?:\\.|[^\\])*?'''|"
    + "|".join(rf"{left}(?:\\.|[^\\{right}])*{right}" for left, right in _QUOTES.items()),
    re.DOTALL,
)


def split_arguments(text: str, start: int, closer: str) -> tuple[list[str] | None, int]:
    """Cut the text from `start` to `closer` after each outer comma.

    Returns the pieces and where the action ends; the pieces are None if it never does.
    """
    pieces: list[str] = []
    expected = [closer]  # the closing brackets still to come, innermost last
    previous = "("  # the last character that was not a space
    position = piece_start = start
    while position < len(text):
        char = text[position]
        # A quote opens only where a value can begin, so the apostrophe in `what's` is just a letter.
        if char in _QUOTES and previous in "(（[{,，=＝:：":
            quoted = _QUOTED.match(text, position)
            if quoted is None:
                break
            position = quoted.end() - 1
        elif char.replace("）", ")") == expected[-1]:
            expected.pop()
            if not expected:
                return [*pieces, text[piece_start:position]], position + 1
        elif char in BRACKETS:
            expected.append(BRACKETS[char])
        elif char in ",，" and len(expected) == 1:
            pieces.append(text[piece_start : position + 1])
            piece_start = position + 1
        previous = previous if char.isspace() else char
        position += 1
    if expected == ["\n"] and position == len(text):  # the end of the text ends a line too
        return [*pieces, text[piece_start:]], position
    return None, start + len(text[start:].partition("\n")[0])


def bind(pieces: list[str], parameters: dict[str, Any]) -> dict[str, Any]:
    """Give each piece to its parameter: by name if it has one, else in the schema's order."""
    properties = parameters.get("properties", {})
    names = list(properties)
    values = [value for piece in pieces if (value := _without_comma(piece))]
    if len(values) == 1 and values[0].startswith("{"):
        whole = _read_value(values[0], None)
        # name({...}) holds all the arguments, unless the tool's first parameter is itself an object.
        if isinstance(whole, dict) and (
            not names or whole.keys() <= set(names) or _type(properties[names[0]]) != "object"
        ):
            return whole
    if len(names) == 1 and len(values) > 1 and _is_bare_text(values, names):
        values = ["".join(pieces).strip()]  # search(cats, dogs) has one argument, with a comma in it

    arguments: dict[str, Any] = {}
    for position, value in enumerate(values):
        if keyword := _keyword(value, names):
            name, value = keyword
        elif position < len(names):
            name = names[position]
        else:
            raise ValueError(f"Too many arguments. Parameters: {', '.join(names) or 'none'}.")
        if name in arguments:
            raise ValueError(f"{name} was given twice.")
        arguments[name] = _read_value(value, _type(properties.get(name)))
    return arguments


def _is_bare_text(values: list[str], names: list[str]) -> bool:
    """Whether no quote or name shows that the commas between these values part arguments."""
    first, *rest = values
    if _QUOTED.search(first):
        return False
    return not any(_QUOTED.match(value) or _keyword(value, names) for value in rest)


def _without_comma(piece: str) -> str:
    return piece.strip().rstrip(",，").strip()


def _keyword(piece: str, names: list[str]) -> tuple[str, str] | None:
    """Split `name=value`. A colon will do only after a real name, since URLs have colons too."""
    match = _KEYWORD.fullmatch(piece)
    if match and (match[1] in names or match[2] in "=＝"):
        return match[1], match[3].strip()
    return None


def _type(schema: Any) -> str | None:
    """A parameter's JSON type, looking through `X | None`."""
    if not isinstance(schema, dict):
        return None
    types = [option.get("type") for option in schema.get("anyOf", [schema]) if isinstance(option, dict)]
    types = [kind for kind in types if kind != "null"]
    return types[0] if len(types) == 1 and isinstance(types[0], str) else None


def _read_value(text: str, wanted: str | None) -> Any:
    quoted = _QUOTED.fullmatch(text)
    try:
        value = _json.loads_loosely(text)
    except ValueError:
        return text[1:-1] if quoted else text  # curly quotes, or none at all
    if wanted == "string" and not quoted and not isinstance(value, dict | None):
        return text  # calc(2) and lookup(1.10) mean the text as written
    return value
