"""Reads a function's annotations and docstring, and gives its JSON Schema and a validator to match."""

import functools
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Annotated, Any, NotRequired, cast, get_type_hints

import docstring_parser
from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError, with_config
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from minimal_agents._internal import json_text
from minimal_agents._internal.validation import Validator, bad_arguments

_CHINESE_HEADINGS = {
    "参数": "Args",
    "返回": "Returns",
    "返回值": "Returns",
    "异常": "Raises",
    "示例": "Example",
}


def describe(function: Callable[..., Any]) -> tuple[str, str, dict[str, Any], Validator]:
    """Return the function's name, its description, its parameters' schema, and their validator."""
    source, bound = _unwrap(function)
    if hasattr(source, "__name__"):
        name, docstring = source.__name__, inspect.getdoc(source)
    else:  # an object with a __call__ method
        name, docstring = type(source).__name__, source.__call__.__doc__ or source.__doc__
    description, notes = _read_docstring(inspect.cleandoc(docstring or ""))

    # A keyword fixed by functools.partial (often a key or a connection) is not the model's to see or set.
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name not in bound]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters) and not bound
    fields = {p.name: _field(name, p, source) for p in named}
    config = ConfigDict(extra="allow" if open_ended else "forbid", allow_inf_nan=False)
    # As if we had written `class Arguments(TypedDict)` with a field for each parameter.
    arguments = with_config(config)(cast(Any, TypedDict)("Arguments", fields))
    try:
        adapter = TypeAdapter(arguments)
        schema = adapter.json_schema(schema_generator=_NoTitles)
    except PydanticUserError as error:
        raise TypeError(
            f"{name}() has a parameter that a model cannot send as JSON: {str(error).split('. ')[0]}. "
            "Use str, int, float, bool, list, dict, Literal, an Enum or a pydantic model, "
            "or fix that argument with functools.partial."
        ) from None

    schema = _inline_references(schema)
    for parameter in named:
        entry = schema["properties"][parameter.name]
        if parameter.name in notes:
            entry.setdefault("description", notes[parameter.name])
        if parameter.default is not parameter.empty:
            with suppress(TypeError, ValueError):  # a default that is not JSON simply goes unmentioned
                entry["default"] = json_text.loads(json_text.dumps(parameter.default))

    def validate(values: dict[str, Any]) -> Any:
        try:
            return adapter.validate_python(values)
        except ValidationError as error:
            raise bad_arguments([(e["loc"], e["msg"]) for e in error.errors()], schema) from None

    return name, description, schema, validate


def _unwrap(function: Any) -> tuple[Any, set[str]]:
    """The object that carries the name, docstring and annotations; and the keywords already bound."""
    bound: set[str] = set()
    while isinstance(function, functools.partial):
        bound |= set(function.keywords)
        function = function.func
    return function, bound


def _field(name: str, parameter: inspect.Parameter, source: Any) -> Any:
    if parameter.kind is parameter.POSITIONAL_ONLY:
        raise TypeError(
            f"{name}() takes {parameter.name!r} by position only, but a model names its arguments. "
            "Wrap it in a function with ordinary parameters."
        )
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    module = inspect.getmodule(source)
    namespace = getattr(inspect.unwrap(source), "__globals__", vars(module) if module else {})
    try:
        # One at a time: a return type that exists only for the type checker must not get in the way.
        holder = SimpleNamespace(__annotations__={"it": annotation})
        annotation = get_type_hints(holder, namespace, include_extras=True)["it"]
    except NameError as error:
        raise TypeError(
            f"Cannot read the type of {name}()'s parameter {parameter.name!r}: {error}. "
            "Define or import that type at the top of the file."
        ) from None
    if isinstance(parameter.default, FieldInfo):
        return Annotated[annotation, parameter.default]
    return annotation if parameter.default is parameter.empty else NotRequired[annotation]


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """Split a docstring into the description and a note for each parameter."""
    # docstring-parser knows only English headings and ASCII colons.
    headings = "|".join([*_CHINESE_HEADINGS, *_CHINESE_HEADINGS.values()])
    text = re.sub(rf"(?m)^({headings})[:：] *$", lambda m: _CHINESE_HEADINGS.get(m[1], m[1]) + ":", text)
    if "Args:" in text:  # "city（str）：..." becomes "city: ..."
        text = re.sub(r"(?m)^( +\w+) *(?:[(（][^()（）\n]*[)）])? *： *", r"\1: ", text)
    parsed = docstring_parser.parse("\n" + text)
    notes = {p.arg_name: " ".join(p.description.split()) for p in parsed.params if p.description}
    return (parsed.description or "").strip(), notes


class _NoTitles(GenerateJsonSchema):
    """A title only repeats the name, and every request would pay for it."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _inline_references(schema: dict[str, Any]) -> dict[str, Any]:
    """Write each `$ref` out in place, since many providers do not follow them."""
    definitions = schema.pop("$defs", {})
    recursive = False

    def expand(node: Any, inside: tuple[str, ...]) -> Any:
        nonlocal recursive
        if isinstance(node, list):
            return [expand(item, inside) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(node.get("$ref"), str):
            name = node["$ref"].rpartition("/")[2]
            if name in inside:  # a type that contains itself cannot be written out
                recursive = True
                return node
            target = {key: value for key, value in definitions[name].items() if key != "title"}
            return expand(target | {k: v for k, v in node.items() if k != "$ref"}, (*inside, name))
        if "oneOf" in node:  # a union's discriminator points into $defs
            node = {key: value for key, value in node.items() if key != "discriminator"}
        return {key: expand(value, inside) for key, value in node.items()}

    result: dict[str, Any] = expand(schema, ())
    del result["title"]
    return {"type": "object"} | result | ({"$defs": definitions} if recursive else {})
