"""The autograder for homework 4.1. Each check makes its data afresh, so a pasted answer cannot pass."""

from langchain_core.tools import BaseTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


def named(tool, name):
    expect(isinstance(tool, BaseTool), "a tool. Put @tool above the function, then return it.", tool)
    expect_equal(tool.name, name, "the tool's name")
    expect(tool.description.strip(), f"{name} to have a description", tool.description)
    return tool


def search_input(attempt):
    schema = attempt.code.build_search_input()
    is_class = isinstance(schema, type) and issubclass(schema, BaseModel)
    expect(is_class, "build_search_input to return a subclass of BaseModel", schema)
    expect_equal(sorted(schema.model_fields), ["keyword", "limit", "order"], "the fields")
    return schema


def refusal(tool, arguments):
    """The text of the failure that a model would be sent for this call, made as an agent makes it."""
    try:
        message = tool.invoke({"type": "tool_call", "id": "call_1", "name": tool.name, "args": arguments})
    except ToolException as error:
        expect(False, "handle_tool_error to be True. If not, a ToolException ends the run.", error)
    expected = f"the call with {arguments} to fail. Raise ToolException. Do not return it, or its text."
    expect(message.status == "error", expected, message.content)
    return message.text


@check
def test_reading_time_works(attempt):
    tool = named(attempt.code.build_reading_time(), "reading_time")
    pages = 60 * attempt.random.randint(2, 20) + 15
    for arguments, hours in [
        ({"pages": pages}, pages / 30),
        ({"pages": pages, "pages_per_hour": 10}, pages / 10),
    ]:
        expect_equal(tool.invoke(arguments), hours, f"reading_time.invoke({arguments})")


@check
def test_reading_time_describes_its_parameters(attempt):
    tool = named(attempt.code.build_reading_time(), "reading_time")
    properties = convert_to_openai_tool(tool)["function"]["parameters"]["properties"]
    for name in ("pages", "pages_per_hour"):
        entry = properties.get(name, {})
        expect(entry.get("type") == "integer", f"{name} to be annotated as int", properties)
        expected = f"a description for {name}. Use parse_docstring=True. After {name}, write ':', not '：'."
        expect(entry.get("description"), expected, entry)


@check
def test_schema_accepts_good_arguments(attempt):
    schema, word = search_input(attempt), attempt.word()
    for name, field in schema.model_fields.items():
        expect(field.description, f"{name} to have a description", field.description)
    for extra in [{}, {"keyword": "茶", "limit": 1}, {"limit": 10, "order": "price"}, {"order": "title"}]:
        arguments = {"keyword": word, **extra}
        try:
            got = schema(**arguments).model_dump()
        except ValidationError as error:
            expect(False, f"{arguments} to be accepted", [(e["loc"], e["msg"]) for e in error.errors()])
        wanted = {"limit": 3, "order": "title", **arguments}
        expect(got == wanted, f"{wanted}. The arguments were {arguments}. Check your defaults.", got)


@check
def test_schema_refuses_bad_arguments(attempt):
    schema, word = search_input(attempt), attempt.word()
    extras = [{"keyword": ""}, {"limit": 0}, {"limit": 11}, {"limit": 2.5}, {"order": attempt.word()}]
    for arguments in [{}, *({"keyword": word, **extra} for extra in extras)]:
        expect_raises(ValidationError, lambda a=arguments: schema(**a), f"{arguments} to be refused")


@check
def test_search_finds_sorts_and_cuts(attempt):
    word, low = attempt.word(), attempt.random.randint(10, 50)
    a, b, c, d = f"A {word}", f"B {word.upper()}", f"C {word.title()}s", f"D {word}"
    prices = {c: low + 9, a: low + 20, "Another book": 1, d: low, b: low + 5}
    tool = named(attempt.code.build_search(prices), "search_books")
    for arguments, titles in [
        ({"keyword": word}, [a, b, c]),
        ({"keyword": word.upper(), "limit": 10}, [a, b, c, d]),
        ({"keyword": word, "limit": 2, "order": "price"}, [d, b]),
        ({"keyword": attempt.word()}, []),
    ]:
        got, wanted = tool.invoke(arguments), {"titles": titles}
        expect(got == wanted, f"{wanted}. The arguments were {arguments}. The prices were {prices}.", got)
    expected = "limit=11 to be refused. Give the tool your args_schema."
    expect_raises(ValidationError, lambda: tool.invoke({"keyword": word, "limit": 11}), expected)
    small, capital = f"art {word}", f"Zen {word}"
    tool = named(attempt.code.build_search({small: low, capital: low + 1}), "search_books")
    got, wanted = tool.invoke({"keyword": word}), {"titles": [capital, small]}
    expect(got == wanted, f"{wanted}. Use plain sorted(), which puts capitals first.", got)


@check
def test_price_or_a_failure_for_the_model(attempt):
    title, missing, price = attempt.word(), attempt.word(), attempt.random.randint(10, 99)
    tool = named(attempt.code.build_price({title: price}), "get_price")
    expect_equal(tool.invoke({"title": title}), {"price_yuan": price}, f"the result for {title!r}")
    text = refusal(tool, {"title": missing})
    expect(
        missing in text and "search_books" in text, f"the message to name {missing} and search_books", text
    )
