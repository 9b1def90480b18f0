"""JSON as models write it, and as we write it for them."""

import dataclasses
import json
import math
import re
from collections.abc import Collection, Set
from contextlib import suppress
from typing import Any, cast

# Bytes written as text: a data URI, or a long run that mixes digits and both cases, as no words do.
_LONG_RUN = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{60,}(?:\r?\n(?=[A-Za-z0-9+/]{60}))?)+={0,2}")
_FEWEST_ENCODED = 1_000


def _plain(value: Any) -> Any:
    """The JSON form of a type that JSON lacks. What is inside it may need the same again."""
    from datetime import date, time, timedelta
    from enum import Enum
    from numbers import Number
    from pathlib import PurePath
    from uuid import UUID

    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json")
    for method in ("to_dict", "tolist"):  # pandas, numpy
        if hasattr(type(value), method):
            return getattr(value, method)()
    if isinstance(value, PurePath | Number | UUID | timedelta):
        return str(value)
    if isinstance(value, Set):
        return sorted(value, key=lambda item: (0, item) if isinstance(item, int | float) else (1, repr(item)))
    if hasattr(value, "keys") and isinstance(value, Collection):  # such as a row from a database
        return dict(cast(Any, value))
    if isinstance(value, Collection) and not isinstance(value, bytes | bytearray | memoryview):
        return list(value)
    raise TypeError(f"a value of type {type(value).__name__} has no JSON form")


def for_a_model(value: Any) -> str:
    """A tool's result as JSON. What JSON cannot hold, or a model cannot read, is named in its place."""
    with suppress(TypeError, ValueError):
        text = dumps(value)
        if len(text) < _FEWEST_ENCODED or not _LONG_RUN.search(text):
            return text
    if not isinstance(value, dict | list | tuple | str | float):
        value = _plain(value)  # with nothing else to show, this is a failure
    return dumps(_readable(value))


def _readable(value: Any) -> Any:
    match value:
        case str():
            return _LONG_RUN.sub(_without_bytes, value)
        case float() if not math.isfinite(value):
            return str(float(value))
        case None | int() | float():
            return value
        case dict():
            return {_key(key): _readable(item) for key, item in value.items()}
        case list() | tuple():
            return [_readable(item) for item in value]
        case bytes() | bytearray():
            return f"[{len(value)} bytes, not shown]"
    try:
        return _readable(_plain(value))
    except (TypeError, ValueError):
        return f"[a value of type {type(value).__name__}, not shown]"


def _key(key: Any) -> str:
    return plain if isinstance(plain := _readable(key), str) else dumps(plain)


def _without_bytes(run: re.Match[str]) -> str:
    is_marked = run.string.endswith(";base64,", 0, run.start())
    is_mixed = all(re.search(kind, run[0]) for kind in ("[A-Z]", "[a-z]", "[0-9]"))
    if len(run[0]) < _FEWEST_ENCODED or not (is_marked or is_mixed):
        return run[0]
    return f"[{len(run[0])} characters of base64, not shown]"


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain)
_decoder = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def dumps(value: Any) -> str:
    """Strict JSON, with Chinese left readable: escapes cost tokens and are hard to read in a trace."""
    text = _encoder.encode(value)
    # Half a surrogate pair, as in a badly decoded file name, cannot be sent as UTF-8.
    return text if text.isascii() else text.encode("utf-8", "replace").decode("utf-8")


def loads(text: str) -> Any:
    """Strict JSON. Anything else, NaN included, raises ValueError."""
    try:
        return _decoder.decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def loads_loosely(text: str) -> Any:
    """Also read single quotes, bare keys, trailing commas, raw line breaks and Python's True and None.

    Nothing is ever added to the text, so a value that was cut off still raises ValueError.
    """
    import ast
    import warnings

    def read_key(node: ast.expr | None) -> Any:
        if node is None:  # {**other} has no key
            raise ValueError("not valid JSON")
        return node.id if isinstance(node, ast.Name) else ast.literal_eval(node)

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Name(id="true" | "false" | "null" as word):
                return loads(word)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [read(item) for item in items]
            case ast.Dict(keys=keys, values=values):
                return {read_key(key): read(value) for key, value in zip(keys, values, strict=True)}
            case ast.Constant(value=value) if value is None or isinstance(value, str):
                return value
        return loads(dumps(ast.literal_eval(node)))  # the round trip refuses sets, bytes and infinity

    try:
        try:
            return json.loads(text, strict=False, parse_constant=_finite, parse_float=_finite)
        except ValueError:
            with warnings.catch_warnings(action="error"):  # refuse "C:\data\new" rather than misread it
                return read(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError("not valid JSON") from error
