"""Checks a model's arguments before a tool runs, and words what is wrong so that the model can fix it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from minimal_agents._internal import json_text
from minimal_agents.errors import ToolError

# Takes the model's arguments and returns those to call the function with, or raises ToolError.
Validator = Callable[[dict[str, Any]], dict[str, Any]]


def schema_validator(schema: dict[str, Any]) -> Validator:
    """A validator for a JSON Schema that was written by hand."""
    import jsonschema
    import referencing

    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise ValueError(
            'A tool\'s parameters must be a JSON Schema like {"type": "object", "properties": {...}}.'
        )
    dialect = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    try:
        dialect.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(
            f"The parameters are not a valid JSON Schema: at {error.json_path}, {error.message}."
        ) from None
    checker = dialect(schema, registry=referencing.Registry())  # an empty registry: never fetch a $ref

    def validate(values: dict[str, Any]) -> dict[str, Any]:
        if problems := [(tuple(e.absolute_path), e.message) for e in checker.iter_errors(values)]:
            raise bad_arguments(problems, schema)
        return values

    return validate


def bad_arguments(problems: Sequence[tuple[Sequence[str | int], str]], schema: dict[str, Any]) -> ToolError:
    """One error for all the problems, each a path and a message, followed by what the tool does take."""
    found = [f"{'.'.join(map(str, path))}: {text}" if path else text for path, text in problems[:5]]
    required = schema.get("required", ())
    names = [name if name in required else f"{name} (optional)" for name in schema.get("properties", {})]
    return ToolError(f"{'; '.join(found)}. Parameters: {', '.join(names) or 'none'}.", kind="bad_arguments")


def read_arguments(arguments: Any) -> dict[str, Any]:
    """Arguments come as a dict or as JSON text. Return the dict."""
    if isinstance(arguments, str):
        try:
            arguments = json_text.loads(arguments) if arguments.strip() else None
        except ValueError as error:
            raise ToolError(
                f"The arguments are not valid JSON ({error}). Send one JSON object.", kind="bad_arguments"
            ) from None
    if arguments is None:
        return {}
    if not isinstance(arguments, dict):
        raise ToolError(
            'The arguments must be one JSON object, like {"name": "value"}.', kind="bad_arguments"
        )
    return arguments


def decode_nested(value: Any, schema: Any) -> Any:
    """Decode JSON text where the schema wants an object or an array. Where it allows text, text stays."""
    if not isinstance(schema, dict):
        return value
    options = [o for o in schema.get("anyOf") or schema.get("oneOf") or [schema] if isinstance(o, dict)]
    by_type = {kind: option for option in options for kind in _types(option)}
    if isinstance(value, str) and "string" not in by_type:
        with suppress(ValueError):
            decoded = json_text.loads(value)
            kind = "object" if isinstance(decoded, dict) else "array"
            if isinstance(decoded, dict | list) and kind in by_type:
                value = decoded
    if isinstance(value, dict):
        properties = by_type.get("object", schema).get("properties", {})
        return {key: decode_nested(item, properties.get(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [decode_nested(item, by_type.get("array", schema).get("items")) for item in value]
    return value


def _types(schema: dict[str, Any]) -> list[str]:
    """A schema with no type allows text, so it counts as a string and nothing is decoded."""
    kind = schema.get("type", "object" if "$ref" in schema else "string")
    return kind if isinstance(kind, list) else [kind]
