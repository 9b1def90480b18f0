"""The autograder for homework 7.1. It talks to your server through the SDK's client, about new books."""

import asyncio
import logging

import pytest
from mcp import Client
from mcp.server import MCPServer
from mcp.types import CallToolResult, ImageContent, TextContent, Tool, ToolAnnotations

from minimal_agents.course.checks import check, expect, expect_equal


def use(add_tool, books, name, *calls):
    """The tool as a client sees it, and the result of each call."""

    async def visit(server):
        async with Client(server) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            return tools, [await client.call_tool(name, arguments) for arguments in calls]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(logging.root, "handlers", [logging.NullHandler()])  # keeps the SDK's tracebacks away
        server = MCPServer("library")
        add_tool(server, books)
        tools, results = asyncio.run(visit(server))
    expect(name in tools, f"the server to list a tool named {name}. Is it under @server.tool()?", list(tools))
    description = tools[name].description or ""
    expect(description.strip(), f"{name} to have a description. Write a docstring.", description)
    return tools[name], results


def text_of(result):
    return " ".join(block.text for block in result.content if block.type == "text")


def expect_data(result, data, call):
    expect(not result.is_error, f"{call} to succeed", text_of(result))
    expect(
        result.structured_content is not None,
        f"{call} to give structured content. Give the function the annotation -> dict[str, Any].",
        f"text alone: {text_of(result)}",
    )
    expect(result.structured_content == data, f"{data} from {call}", result.structured_content)


def is_read_only(tool):
    return bool(tool.annotations and tool.annotations.read_only_hint)


@check
def test_finds_books(attempt):
    word = attempt.word()
    titles = [f"{attempt.word()} {form}" for form in (word, word.title(), word.upper(), f"{word}s")]
    books = {attempt.word(): 1} | {title: copies for copies, title in enumerate(titles)}
    calls = [{"word": word}, {"word": word.upper(), "limit": 10}, {"word": attempt.word()}]
    _, results = use(attempt.code.add_find_books, books, "find_books", *calls)
    for arguments, result, found in zip(calls, results, [titles[:3], titles, []], strict=True):
        expect_data(result, {"titles": found}, f"find_books with {arguments}")


@check
def test_find_books_states_its_terms(attempt):
    tool, _ = use(attempt.code.add_find_books, {}, "find_books")
    expect(is_read_only(tool), "find_books to be marked with read_only_hint=True", tool.annotations)
    limit = tool.input_schema.get("properties", {}).get("limit", {})
    lowest = limit.get("minimum", limit.get("exclusiveMinimum", -1) + 1)
    highest = limit.get("maximum", limit.get("exclusiveMaximum", 0) - 1)
    expect((lowest, highest) == (1, 10), "the schema of limit to allow 1 to 10, and no more", limit)


@check
def test_borrows_a_copy(attempt):
    title, copies = attempt.word(), attempt.random.randint(2, 9)
    books = {title: copies}
    tool, results = use(attempt.code.add_borrow, books, "borrow", {"title": title}, {"title": title})
    for taken, result in enumerate(results, 1):
        expect_data(
            result,
            {"title": title, "left": copies - taken},
            f"borrow (call {taken}; {copies} copies at first)",
        )
    expect_equal(books, {title: copies - 2}, "`books` after two loans")
    expect(not is_read_only(tool), "no read_only_hint=True on borrow. It changes `books`.", tool.annotations)


@check
def test_borrow_fails_in_words(attempt):
    gone, unknown = attempt.word(), attempt.word()
    books = {gone: 0}
    _, results = use(attempt.code.add_borrow, books, "borrow", {"title": gone}, {"title": unknown})
    for title, why, result in zip((gone, unknown), ("has no copy left", "is unknown"), results, strict=True):
        expect(
            result.is_error,
            f"an error result. The book {title} {why}. Raise the SDK's ToolError.",
            text_of(result),
        )
        expect(
            title in text_of(result),
            f"{title!r} in the error's message. That book {why}. Raise the SDK's ToolError. "
            "The SDK hides the message of any other exception.",
            text_of(result),
        )
    expect_equal(books, {gone: 0}, "`books` after two failed loans")


@check
def test_splits_a_tool_list(attempt):
    hints = [
        None,
        ToolAnnotations(read_only_hint=True),
        ToolAnnotations(),
        ToolAnnotations(read_only_hint=False),
    ]
    tools, entries = [], []
    for hint in hints:
        name, description = attempt.word(), attempt.word() if hint else None
        schema = {"type": "object", "properties": {attempt.word(): {"type": "string"}}}
        tools.append(Tool(name=name, description=description, input_schema=schema, annotations=hint))
        function = {"name": name, "description": description or "", "parameters": schema}
        entries.append({"type": "function", "function": function})
    got = attempt.code.split_tools(tools)
    is_pair = isinstance(got, tuple | list) and len(got) == 2 and all(isinstance(part, list) for part in got)
    expect(is_pair, "split_tools to return two lists", got)
    expect_equal(len(got[0]), len(tools), "the number of entries")
    for got_entry, entry in zip(got[0], entries, strict=True):
        expect_equal(got_entry, entry, "a tool's entry")
    names = [tool.name for tool in tools if not is_read_only(tool)]
    expect(got[1] == names, f"the second list to be {names}. These are not marked read-only.", got[1])


@check
def test_reads_results(attempt):
    first, second = attempt.word(), attempt.word()
    picture = ImageContent(data="AAAA", mime_type="image/png")
    blocks, text = [TextContent(text=first), picture, TextContent(text=second)], f"{first}\n{second}"
    for what, fields, expected in [
        ("structured content", {"structured_content": {first: 1}}, {"ok": True, "data": {first: 1}}),
        ("two texts and an image", {}, {"ok": True, "data": text}),
        ("empty structured content", {"structured_content": {}}, {"ok": True, "data": {}}),
        ("is_error set", {"is_error": True, "structured_content": {first: 1}}, {"ok": False, "error": text}),
    ]:
        got = attempt.code.read_result(CallToolResult(content=blocks, **fields))
        expect(got == expected, f"read_result to return {expected}. The result has {what}.", got)
