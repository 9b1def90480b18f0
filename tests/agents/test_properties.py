"""Seeded property tests of the two places that read whatever a model sends."""

import json
from typing import Annotated, Literal

import jsonschema
from pydantic import Field
from support import needs, registry_of

from minimal_agents import Tool, ToolRegistry
from minimal_agents.react.parser import read_reply

needs("hypothesis", "test")
from hypothesis import given
from hypothesis import strategies as st

SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
JSON = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.text(), v, max_size=3), max_leaves=6
)
PIECES = [
    "Action:",
    "Action：",
    "Final:",
    "Observation:",
    "Action Input:",
    "\n",
    " ",
    "echo",
    "None",
    "**",
    "a",
    "b",
]
PIECES += list("()（）[]{}\"'“”,，=:\\1.")
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join)
TOOLS = {"echo": {"properties": {"a": {"type": "string"}, "b": {}}}}


@given(st.sampled_from(["", "Action: echo("]), NOISE)
def test_any_reply_is_read_without_error_and_only_ever_shortened(start, noise):
    parsed = read_reply(start + noise, TOOLS, "id")
    assert (start + noise).strip().startswith(parsed.text)
    assert parsed.call is None or parsed.answer is None
    if parsed.call:
        assert json.loads(json.dumps(parsed.call.arguments, allow_nan=False)) == parsed.call.arguments


@given(
    a=st.text() | NOISE,
    b=JSON,
    write=st.sampled_from([repr, json.dumps, lambda value: json.dumps(value, ensure_ascii=False)]),
    form=st.sampled_from(["{a}, {b}", "a={a}, b={b}", "b = {b}，a = {a}", '{{"a": {a}, "b": {b}}}']),
    frame=st.sampled_from(["Action: echo(%s)", "Thought: hm\n**Action：** echo（%s）"]),
    after=NOISE,
)
def test_written_arguments_are_read_back_exactly_whatever_follows(a, b, write, form, frame, after):
    action = frame % form.format(a=write(a), b=write(b))
    parsed = read_reply(f"{action}\n{after}", TOOLS, "id")
    assert (parsed.call.arguments, parsed.text) == ({"a": a, "b": b}, action)


@given(st.text(min_size=1) | NOISE, st.data())
def test_an_action_cut_off_inside_its_brackets_never_runs(text, data):
    inside = f"a={json.dumps(text)}"
    cut = data.draw(st.integers(0, len(inside)))
    assert read_reply(f"Action: echo({inside[:cut]}", TOOLS, "id").call.problem


@given((st.text() | NOISE).filter(str.strip))
def test_everything_after_final_is_the_answer(answer):
    assert read_reply(f"Thought: done\nFinal: {answer}", TOOLS, "id").answer == answer.strip()


def book(
    room: Literal["a", "b"],
    people: Annotated[int, Field(ge=1, le=9)],
    note: str | None = None,
    hours: list[int] = (),
):
    return {"room": room, "people": people, "note": note, "hours": list(hours)}


FROM_FUNCTION = registry_of(book)
SCHEMA = FROM_FUNCTION.tools()[0].parameters
BY_HAND = ToolRegistry()
BY_HAND.register(Tool("book", "", SCHEMA, book))
is_valid = jsonschema.Draft202012Validator(SCHEMA).is_valid
GOOD = st.fixed_dictionaries(
    {"room": st.sampled_from("ab"), "people": st.integers(1, 9)},
    optional={"note": st.none() | st.text(), "hours": st.lists(st.integers())},
)
FIELDS = st.sampled_from(["room", "people", "note", "hours", "other"])
SPOILED = st.builds(lambda good, key, value: good | {key: value}, GOOD, FIELDS, JSON | st.integers(-1, 11))
REGISTRIES = st.sampled_from([FROM_FUNCTION, BY_HAND])


@given(REGISTRIES, GOOD, st.sampled_from([dict, json.dumps]))
def test_what_the_schema_allows_reaches_the_function_unchanged(registry, arguments, write):
    assert registry.call("book", write(arguments)).data == {"note": None, "hours": []} | arguments


@given(REGISTRIES, SPOILED | JSON | NOISE)
def test_the_function_never_sees_what_the_schema_forbids(registry, arguments):
    result = registry.call("book", arguments)
    assert is_valid(result.data) if result.ok else result.error["kind"] == "bad_arguments"
    assert result.ok or not is_valid(arguments)
    assert json.loads(result.content.encode())["ok"] is result.ok
