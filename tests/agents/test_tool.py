from __future__ import annotations

import functools
import math
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Literal

import pytest
from pydantic import BaseModel, Field
from support import add, registry_of

from minimal_agents import Tool, ToolError

if TYPE_CHECKING:
    from decimal import Decimal


class Unit(Enum):
    CELSIUS = "c"
    FAHRENHEIT = "f"


class Place(BaseModel):
    title: str
    unit: Unit = Unit.CELSIUS


class Node(BaseModel):
    children: list[Node] = []


class Connection:
    pass


def properties(function):
    return Tool.from_function(function).parameters["properties"]


def test_schema_comes_from_annotations_and_docstring():
    def forecast(city: str, days: int = 3):
        """Get a forecast.

        It covers a week at most.

        Args:
            city: The city's name,
                in English.
            days: How far ahead.

        Returns:
            The forecast.
        """

    assert Tool.from_function(forecast).schema() == {
        "type": "function",
        "function": {
            "name": "forecast",
            "description": "Get a forecast.\n\nIt covers a week at most.\n\nReturns:\n    The forecast.",
            "parameters": {
                "type": "object",
                "properties": {
                    "city": {"type": "string", "description": "The city's name, in English."},
                    "days": {"type": "integer", "description": "How far ahead.", "default": 3},
                },
                "required": ["city"],
                "additionalProperties": False,
            },
        },
    }


@pytest.mark.parametrize(
    "docstring",
    [
        "查天气。\n\n参数:\n    city: 城市名：英文",
        "查天气。\n\n参数：\n    city：城市名：英文",
        "查天气。\n\nArgs：\n    city（str）：城市名：英文",
        "查天气。\n\n:param city: 城市名：英文",
        "查天气。\n\nParameters\n----------\ncity : str\n    城市名：英文",
    ],
)
def test_docstring_styles(docstring):
    def weather(city: str): ...

    weather.__doc__ = docstring
    assert Tool.from_function(weather).description == "查天气。"
    assert properties(weather)["city"]["description"] == "城市名：英文"


def test_choices_bounds_and_optionals_are_kept():
    def search(
        kind: Literal["a", "b"],
        unit: Unit,
        top_k: Annotated[int, Field(ge=1, le=5)],
        note: str | None = None,
        page: int = Field(1, ge=1, description="Which page."),
    ):
        return [unit.name, page]

    found = properties(search)
    assert found["kind"] == {"type": "string", "enum": ["a", "b"]}
    assert found["unit"] == {"type": "string", "enum": ["c", "f"]}
    assert found["top_k"] == {"type": "integer", "minimum": 1, "maximum": 5}
    assert found["note"] == {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None}
    assert found["page"] == {"type": "integer", "minimum": 1, "default": 1, "description": "Which page."}
    assert Tool.from_function(search).invoke({"kind": "a", "unit": "f", "top_k": 5}) == ["FAHRENHEIT", 1]


def test_nested_models_are_inlined_and_arrive_as_models():
    def visit(places: list[Place]):
        return places[0]

    tool = Tool.from_function(visit)
    assert "$ref" not in str(tool.parameters)
    assert list(tool.parameters["properties"]["places"]["items"]["properties"]) == ["title", "unit"]
    assert tool.invoke({"places": [{"title": "Pier"}]}) == Place(title="Pier")


def test_a_type_that_contains_itself_keeps_its_definition():
    def walk(tree: Node): ...

    assert "Node" in Tool.from_function(walk).parameters["$defs"]


def test_any_parameter_name_will_do():
    def odd(title: str, model_config: int, _private: int, schema: int, 城市: str):
        return title, model_config, _private, schema, 城市

    arguments = {"title": "t", "model_config": 1, "_private": 2, "schema": 3, "城市": "上海"}
    assert Tool.from_function(odd).invoke(arguments) == tuple(arguments.values())


def test_a_partial_hides_what_it_has_bound():
    def fetch(query: str, api_key: str, **options):
        """Fetch it."""
        return api_key

    tool = Tool.from_function(functools.partial(fetch, api_key="bound-secret"))
    assert (tool.name, tool.description) == ("fetch", "Fetch it.")
    assert "api_key" not in str(tool.schema())
    assert tool.invoke({"query": "q"}) == "bound-secret"
    with pytest.raises(ToolError):
        tool.invoke({"query": "q", "api_key": "other"})


def test_methods_callable_objects_and_decorated_functions():
    class Counter:
        """Counts."""

        def __call__(self, unit: Unit):
            return unit.name

        def step(self, by: int):
            return by

    assert Tool.from_function(Counter().step).invoke({"by": "2"}) == 2
    tool = Tool.from_function(Counter())
    assert (tool.name, tool.description, tool.invoke({"unit": "c"})) == ("Counter", "Counts.", "CELSIUS")
    assert properties(functools.cache(add)) == properties(add)


def test_keyword_catch_all_accepts_any_argument():
    def anything(**values):
        return values

    assert Tool.from_function(anything).invoke({"x": 1}) == {"x": 1}


def test_a_return_type_for_the_type_checker_only_is_ignored():
    def price(item: str) -> Decimal: ...

    assert list(properties(price)) == ["item"]


def unknown_type(amount: Decimal): ...
def not_json(connection: Connection): ...


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (unknown_type, "import that type"),
        (not_json, "functools.partial"),
        (math.sqrt, "Wrap it"),
        (lambda: 1, "Pass name="),
        (add(1), "no brackets"),
    ],
)
def test_what_cannot_be_a_tool_is_told_why(function, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        Tool.from_function(function)


@pytest.mark.parametrize("name", ["", "天气", "a.b", "a b", "x" * 65, "a\n"])
def test_names_that_providers_refuse(name):
    with pytest.raises(ValueError, match="1 to 64"):
        registry_of(add, name=name)


@pytest.mark.parametrize("parameters", [{"type": "string"}, {"properties": {"a": {"type": "str"}}}, ["a"]])
def test_a_faulty_schema_is_refused_at_once(parameters):
    with pytest.raises(ValueError, match="JSON Schema"):
        Tool("t", "", parameters, add)
