"""Functions as students write them: all that they say reaches the model, and so does all that they return."""

import base64
import json
import sqlite3
from collections import Counter, deque
from dataclasses import dataclass, replace
from datetime import date, timedelta
from fractions import Fraction
from typing import Annotated, Literal, NotRequired, TypedDict

import jsonschema
import pytest
from support import add, needs, registry_of

from minimal_agents import Tool, ToolError, ToolRegistry
from minimal_agents.llm.rules import check_request

needs("hypothesis", "test")

from hypothesis import given
from hypothesis import strategies as st

PICTURE = base64.b64encode(bytes(range(256)) * 8).decode()


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    city: Its name,\n        in English.",
        "参数：\n    city（str）：Its name, in English.",
        "Parameters\n----------\ncity : str\n    Its name, in English.",
        ":param city: Its name, in English.\n:type city: str",
    ],
)
def test_all_but_the_parameters_notes_is_the_description(section):
    def look(city: str): ...

    rest = "Never ask twice.\n\nReturns:\n    Degrees Celsius.\n\nNote:\n    It is slow."
    look.__doc__ = f"Look it up.\n\n{section}\n\n{rest}"
    tool = Tool.from_function(look)
    assert tool.description == f"Look it up.\n\n{rest}"
    assert tool.parameters["properties"]["city"]["description"] == "Its name, in English."


class Stop(TypedDict):
    town: Annotated[str, "As on the map"]
    nights: NotRequired[int]


def test_annotations_say_all_that_they_hold():
    def plan(stops: list[Stop] | None, start: tuple[str, int], speed: Annotated[int, "In knots"] = 5):
        """Plan it.

        Args:
            speed: At most 9.
        """
        return stops, start

    tool = Tool.from_function(plan)
    assert "As on the map" in json.dumps(tool.parameters)
    assert tool.parameters["properties"]["speed"]["description"] == "In knots At most 9."
    assert tool.parameters["properties"]["start"]["items"] == {
        "anyOf": [{"type": "string"}, {"type": "integer"}]
    }
    assert tool.invoke({"stops": [{"town": "Oslo"}], "start": ["a", 1]}) == ([{"town": "Oslo"}], ("a", 1))


def careless(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


class Shop:
    def price(self, item: str): ...

    async def stream(self):
        yield 1


@pytest.mark.parametrize(
    ("function", "cure"),
    [
        (lambda *numbers: 0, "one list"),
        (careless(add), "wraps"),
        (Shop.price, "object"),
        (Shop().stream, "Collect"),
    ],
)
def test_what_no_model_could_call_is_refused(function, cure):
    with pytest.raises(TypeError, match=cure):
        Tool.from_function(function, name="it")


def sheet(title: str, rows: int = 5, wide: bool = False, note: str | None = "none", size: Literal[1, 2] = 1):
    return [title, rows, wide, note, size]


@pytest.mark.parametrize("by_hand", [False, True])
def test_one_plain_meaning_is_read_alike_by_every_kind_of_tool(by_hand):
    tool = Tool.from_function(sheet)
    tool = Tool("sheet", "", tool.parameters, sheet) if by_hand else tool
    assert tool.invoke({"title": 2025, "rows": None, "note": None}) == ["2025", 5, False, None, 1]
    assert tool.invoke({"title": "7", "rows": "3", "wide": "true", "size": "2"}) == ["7", 3, True, "none", 2]
    for doubtful in (1.10, True, None):
        with pytest.raises(ToolError, match="title"):
            tool.invoke({"title": doubtful})


def test_a_new_schema_decides_and_values_are_still_converted():
    def when(day: date, size: Literal["S"] = "S"):
        return day, size

    tool = Tool.from_function(when)
    properties = tool.parameters["properties"] | {"size": {"enum": ["L"]}}
    changed = replace(tool, parameters=tool.parameters | {"properties": properties})
    assert changed.invoke({"day": "2030-01-31"}) == (date(2030, 1, 31), "S")
    assert changed.invoke({"day": "2030-01-31", "size": "L"})[1] == "L"
    with pytest.raises(ToolError):
        changed.invoke({"day": "2030-01-31", "size": "S"})


def seen_by_the_model(value):
    registry = ToolRegistry(max_result_chars=10**6)
    registry.register(replace(NOTHING, function=lambda: value))
    return json.loads(registry.call("it").content)


NOTHING = Tool("it", "", {"type": "object"}, print)


@dataclass
class Box:
    inside: object


def a_row():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    row = database.execute("SELECT 1 AS one").fetchone()
    database.close()
    return row


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        ({10, 9}, [9, 10]),
        (deque([timedelta(minutes=90), Fraction(1, 3), range(2)]), ["1:30:00", "1/3", [0, 1]]),
        (Counter({(1, 2): 3, date(2030, 1, 31): 1}), {"[1, 2]": 3, "2030-01-31": 1}),
        ([a_row()], [{"one": 1}]),
        ((n for n in (1, 2)), [1, 2]),
        ([1, float("nan"), b"abc"], [1, "nan", "[3 bytes, not shown]"]),
        (Box(object()), {"inside": "[a value of type object, not shown]"}),
        (
            [f"See data:image/png;base64,{PICTURE}."],
            ["See data:image/png;base64,[2732 characters of base64, not shown]."],
        ),
        (
            {"png": PICTURE, "dna": "ACGT" * 500},
            {"png": "[2732 characters of base64, not shown]", "dna": "ACGT" * 500},
        ),
    ],
    ids=range(9),
)
def test_the_rest_of_a_result_arrives(value, seen):
    assert seen_by_the_model(value) == {"ok": True, "data": seen}


def test_numpy():
    needs("numpy", "local")
    import numpy as np

    value = {np.int64(1): np.array([[1.5, np.nan]]), "yes": np.bool_(True)}
    assert seen_by_the_model(value)["data"] == {"1": [[1.5, "nan"]], "yes": True}


LEAVES = st.none() | st.floats() | st.integers(-9, 9) | st.text() | st.binary() | st.dates() | st.decimals()
VALUES = st.recursive(
    LEAVES | st.timedeltas() | st.builds(object) | st.frozensets(st.integers() | st.text()),
    lambda inner: st.lists(inner) | st.builds(Box, inner) | st.dictionaries(st.text() | st.dates(), inner),
    max_leaves=8,
)


@given(VALUES)
def test_no_part_of_a_result_costs_the_rest(value):
    assert seen_by_the_model({"odd": value, "plain": 1})["data"].keys() == {"odd", "plain"}


# A type, with a value of it as a model would send it.
TYPED = st.recursive(
    st.sampled_from(
        [(int, 1), (str, "a"), (float, 0.5), (bool, True), (Literal["a"], "a"), (Stop, {"town": "a"})]
    ),
    lambda inner: st.one_of(
        inner.map(lambda one: (list[one[0]], [one[1]])),
        inner.map(lambda one: (dict[str, one[0]], {"k": one[1]})),
        inner.map(lambda one: (one[0] | None, one[1])),
        inner.map(lambda one: (Annotated[one[0], "A note"], one[1])),
        st.tuples(inner, inner).map(lambda two: (tuple[two[0][0], two[1][0]], [two[0][1], two[1][1]])),
    ),
    max_leaves=4,
)


@given(TYPED)
def test_any_annotation_gives_a_schema_that_providers_accept(typed):
    def echo(value):
        return value

    echo.__annotations__["value"], value = typed
    registry = registry_of(echo)
    check_request({"model": "m", "messages": [{"role": "user", "content": ""}], "tools": registry.schemas()})
    schema = registry.tools()[0].parameters
    text = json.dumps(schema)
    assert (text.count('"array"'), "$ref" in text) == (text.count('"items"'), False)
    jsonschema.validate({"value": value}, schema)
    assert json.loads(registry.call("echo", {"value": value}).content)["data"] == value
