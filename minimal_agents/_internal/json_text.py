"""JSON as models write it, and as we write it for them."""

import dataclasses
import json
import math
from typing import Any


def _plain(value: Any) -> Any:
    """The JSON form of the few types that have only one."""
    from datetime import date, time
    from decimal import Decimal
    from enum import Enum
    from pathlib import PurePath
    from uuid import UUID

    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, PurePath | Decimal | UUID):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json")
    raise TypeError(f"a value of type {type(value).__name__} has no JSON form")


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
