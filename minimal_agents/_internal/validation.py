"""Checks a model's arguments before a tool runs, and words what is wrong so that the model can fix it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from minimal_agents._internal import json_text
from minimal_agents.errors import ToolError

# Takes the model's arguments and returns those to call the function with, or raises ToolError.
Validator = Callable[[dict[str, Any]], dict[str, Any]]
_TYPES = {
    dict: {"object"},
    list: {"array"},
    str: {"string"},
    int: {"integer", "number"},
    float: {"number"},
    bool: {"boolean"},
    type(None): {"null"},
}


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


def revalidator(schema: dict[str, Any], earlier: Validator) -> Validator:
    """For a tool that was given a new schema. That decides, and `earlier` still converts what it can."""
    check = schema_validator(schema)

    def validate(values: dict[str, Any]) -> dict[str, Any]:
        values = check(values)
        with suppress(ToolError):
            return earlier(values)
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


def as_meant(value: Any, schema: Any, root: dict[str, Any]) -> Any:
    """Read what has one plain meaning, but not the type that `schema` wants. `root` is the whole schema.

    That is JSON text for a number, a flag, a list or an object; a whole number for text; and null for a
    parameter that may be left out.
    """
    by_type = _by_type(schema, root)
    if "any" in by_type:
        return value
    if isinstance(value, str) and "string" not in by_type:
        with suppress(ValueError):
            decoded = json_text.loads(value)
            value = decoded if _TYPES[type(decoded)] & by_type.keys() - {"null"} else value
    if type(value) is int and "string" in by_type and not _TYPES[int] & by_type.keys():
        return str(value)
    if isinstance(value, list) and (array := by_type.get("array")):
        return [as_meant(item, array.get("items"), root) for item in value]
    if isinstance(value, dict) and (record := by_type.get("object")):
        properties, required = record.get("properties", {}), record.get("required", ())
        return {
            key: as_meant(item, properties.get(key, record.get("additionalProperties")), root)
            for key, item in value.items()
            if item is not None
            or key in required
            or {"null", "any"} & _by_type(properties.get(key), root).keys()
        }
    return value


def _by_type(schema: Any, root: dict[str, Any], depth: int = 0) -> dict[str, dict[str, Any]]:
    """The types that a schema allows, each with its part of the schema."""
    if not isinstance(schema, dict) or depth > 8:  # a reference may lead to itself
        return {"any": {}}
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if "$ref" in schema:
        options = [
            (root.get("$defs") or root.get("definitions") or {}).get(schema["$ref"].rpartition("/")[2])
        ]
    if options and "type" not in schema:
        return {kind: part for each in options for kind, part in _by_type(each, root, depth + 1).items()}
    listed = [kind for choice in schema.get("enum", ()) for kind in _TYPES.get(type(choice), ())]
    kinds = schema.get("type") or listed or ("object" if "properties" in schema else "any")
    return dict.fromkeys(kinds if isinstance(kinds, list) else [kinds], schema)


def with_items(schema: Any) -> Any:
    """OpenAI refuses an array with no `items`, as a tuple's is."""
    if isinstance(schema, list):
        return [with_items(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {
        key: part if key in ("default", "const", "enum") and "type" in schema else with_items(part)
        for key, part in schema.items()
    }
    if schema.get("type") == "array" and "items" not in schema:
        kinds = list({json_text.dumps(part): part for part in schema.get("prefixItems", ())}.values())
        is_closed = kinds and schema.get("maxItems") == len(schema["prefixItems"])
        schema["items"] = {} if not is_closed else kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    return schema
