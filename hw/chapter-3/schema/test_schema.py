"""The autograder for homework 3.2. A schema is judged by what it accepts and refuses, not by how it looks."""

import json
from functools import partial
from typing import Literal

from jsonschema import Draft202012Validator, SchemaError

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises

PLAIN = ["str", "int", "float", "bool"]
JSON_TYPES = '"string", "integer", "number", "boolean", "array", "object" or "null"'


def as_sent(value, what):
    """The value as a provider would receive it."""
    expect(isinstance(value, dict), f"{what} to return a dict", value)
    try:
        return json.loads(json.dumps(value))
    except (TypeError, ValueError):
        pass
    expect(False, f'only JSON values in {what}. Write "string", not str.', value)


def judge(schema, what, good, bad):
    """The schema must accept each good value, and refuse each bad one, given as (value, why it is bad)."""
    schema = as_sent(schema, what)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        expected = f"{what} to be a valid JSON Schema. The fault is at {error.json_path}."
        if error.json_path.endswith(".type"):
            expected += f" A type is one of {JSON_TYPES}."
        expect(False, expected, error.instance)
    validator = Draft202012Validator(schema)
    for value in good:
        problems = [error.message for error in validator.iter_errors(value)]
        expect(
            not problems, f"{json.dumps(value)} to be accepted by {what}", "refused: " + "; ".join(problems)
        )
    for value, why in bad:
        expect(
            not validator.is_valid(value),
            f"{json.dumps(value)} to be refused by {what}. Why: {why}.",
            "accepted",
        )


def plain_samples(attempt, name):
    """Good values and bad values for one of the plain types."""
    word, whole = attempt.word(), attempt.random.randint(2, 99)
    return {
        "str": ([word, ""], [whole, True, [word], None]),
        "int": ([whole, 0, -whole], [whole + 0.5, str(whole), True, None]),
        "float": ([whole + 0.5, whole], [str(whole), True, None]),
        "bool": ([True, False], [1, "true", None]),
    }[name]


def choice_samples(attempt):
    words = [attempt.word() for _ in range(3)]
    return f"Literal{words}", words, [attempt.word(), 1]


def list_samples(name, good, bad):
    return f"list[{name}]", [good, []], [good[0], *([good[0], value] for value in bad)]


def define(attempt, parameters, docstring="A sample function."):
    """A new function with these parameters, and its first line to quote in a message."""
    name, namespace = f"{attempt.word()}_{attempt.word()}", {"Literal": Literal}
    heading = f"def {name}({', '.join(parameters)})"
    exec(f"{heading}:\n    {docstring!r}", namespace)
    return namespace[name], heading


def without(arguments, name):
    return {key: value for key, value in arguments.items() if key != name}


@check
def test_booking_schema_accepts_only_good_bookings(attempt):
    rooms, names = ["Lotus", "Bamboo", "Pine"], [attempt.word(), attempt.word()]
    base = {"room": attempt.random.choice(rooms), "hours": attempt.random.randint(1, 4), "attendees": names}
    changes = {"room": rooms, "hours": [1, 2, 3, 4], "attendees": [names[:1]], "projector": [True, False]}
    good = [base, *(base | {name: value} for name, values in changes.items() for value in values)]
    bad = [
        (base | {"room": attempt.word()}, "there is no such room"),
        (base | {"hours": 0}, "hours is below 1"),
        (base | {"hours": 5}, "hours is above 4"),
        (base | {"hours": 1.5}, "hours is not a whole number"),
        (base | {"hours": "2"}, "hours is text"),
        (base | {"attendees": names[0]}, "attendees is not a list"),
        (base | {"attendees": [names[0], 7]}, "an attendee is not a string"),
        (base | {"projector": "yes"}, "projector is not true or false"),
        (base | {attempt.word(): 1}, "book_room has no such parameter"),
        *((without(base, name), f"{name} is missing") for name in base),
        (names, "the arguments are not an object"),
    ]
    judge(attempt.code.booking_schema(), "booking_schema()", good, bad)


@check
def test_booking_schema_describes_each_parameter(attempt):
    schema = as_sent(attempt.code.booking_schema(), "booking_schema()")
    properties = schema.get("properties")
    expect(isinstance(properties, dict), 'the schema to have "properties", a dict', schema)
    for name in ("room", "hours", "attendees", "projector"):
        entry = properties.get(name)
        text = entry.get("description") if isinstance(entry, dict) else None
        expect(isinstance(text, str) and text.strip(), f'the property {name} to have a "description"', entry)


@check
def test_plain_types(attempt):
    for annotation in (str, int, float, bool):
        name = annotation.__name__
        good, bad = plain_samples(attempt, name)
        wrong = [(value, f"its type is not {name}") for value in bad]
        judge(attempt.code.type_schema(annotation), f"type_schema({name})", good, wrong)


@check
def test_lists_and_choices(attempt):
    lists = [list_samples(name, *plain_samples(attempt, name)) for name in PLAIN]
    choice = choice_samples(attempt)
    for name, good, bad in [choice, *lists, list_samples(*choice), list_samples(*lists[1])]:
        schema = attempt.code.type_schema(eval(name, {"Literal": Literal}))
        judge(schema, f"type_schema({name})", good, [(value, "it does not fit the type") for value in bad])


@check
def test_other_types_are_refused(attempt):
    for name in ("bytes", "set[int]", "dict[str, int]", "list[complex]"):
        describe = partial(attempt.code.type_schema, eval(name))
        expect_raises(TypeError, describe, f"type_schema({name}) to raise TypeError")


@check
def test_schema_follows_the_signature(attempt):
    kinds = [(name, *plain_samples(attempt, name)) for name in PLAIN]
    kinds += [choice_samples(attempt), list_samples(*attempt.random.choice(kinds))]
    attempt.random.shuffle(kinds)
    for group in (kinds[:1], kinds[1:3], kinds[3:]):
        fields = {attempt.word(): kind for kind in group}
        function, heading = define(attempt, [f"{name}: {kind[0]}" for name, kind in fields.items()])
        base = {name: good[0] for name, (_, good, _) in fields.items()}
        bad = [(base | {attempt.word(): 1}, "the function has no such parameter")]
        for name, (annotation, _, wrong) in fields.items():
            bad += [(base | {name: value}, f"{name} must be {annotation}") for value in wrong]
            bad += [(without(base, name), f"{name} is missing")]
        bad += [([], "the arguments are not an object")]
        judge(attempt.code.parameters_schema(function), f"the schema of `{heading}`", [base], bad)


@check
def test_defaults_are_optional(attempt):
    needed, text, count, flag = (attempt.word() for _ in range(4))
    parameters = [f"{needed}: str", f"{text}: str = 'a'", f"{count}: int = 0", f"{flag}: bool = False"]
    function, heading = define(attempt, parameters)
    base = {needed: attempt.word()}
    good = [base, base | {text: attempt.word(), count: 3, flag: True}]
    bad = [({}, f"{needed} is missing"), (base | {count: "3"}, f"{count} is optional, but still an int")]
    judge(attempt.code.parameters_schema(function), f"the schema of `{heading}`", good, bad)


@check
def test_tool_entry(attempt):
    name, docstring = attempt.word(), f"Look up the {attempt.word()} of a {attempt.word()}."
    function, heading = define(attempt, [f"{name}: int"], docstring)
    entry = as_sent(attempt.code.tool_entry(function), "tool_entry")
    inner = entry.get("function")
    has_shape = entry.get("type") == "function" and isinstance(inner, dict) and "parameters" in inner
    shape = '{"type": "function", "function": {"name": ..., "description": ..., "parameters": ...}}'
    expect(has_shape, f"an entry like {shape}", entry)
    expect_equal(inner.get("name"), function.__name__, f'the "name" for `{heading}`')
    expect_equal(inner.get("description"), docstring, 'the "description"')
    bad = [({name: "3"}, f"{name} must be int")]
    judge(inner["parameters"], f'the "parameters" for `{heading}`', [{name: 3}], bad)
