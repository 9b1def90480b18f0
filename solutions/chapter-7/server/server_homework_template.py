"""Homework 7.1: write an MCP server for a library, and read its answers. The brief is README.md.
作业 7.1：为图书馆写一个 MCP 服务器，并读懂它的回复。题目见 README.zh.md。

Run it / 运行:    python course.py run 7.1
Grade it / 评分:  python course.py check 7.1
"""

import asyncio
import sys
from typing import Annotated, Any

from mcp import Client, StdioServerParameters
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, Tool, ToolAnnotations
from pydantic import Field

from minimal_agents.course import run_homework, todo

# Sample data: each title, and how many copies are on the shelf.
SAMPLE_BOOKS = {"The Dark Forest": 1, "Death's End": 2, "A Forest Year": 0, "三体": 3}


def add_find_books(server: MCPServer, books: dict[str, int]) -> None:
    # TODO 1: Give `server` the read-only tool find_books(word, limit=3), with a description.
    #         It returns {"titles": [...]}: the first `limit` titles that contain `word`, in any case.
    #         `limit` is from 1 to 10, and the schema must say so.
    # TODO 1：给 server 添加只读工具 find_books(word, limit=3)，并写好描述。
    #         返回 {"titles": [...]}，即含有 word 的前 limit 个书名，不区分大小写。
    #         limit 的范围是 1 到 10，要写进 schema。
    # BEGIN SOLUTION: todo(1)
    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def find_books(word: str, limit: Annotated[int, Field(ge=1, le=10)] = 3) -> dict[str, Any]:
        """Find the library's books whose titles contain a word."""
        return {"titles": [title for title in books if word.lower() in title.lower()][:limit]}

    # END SOLUTION


def add_borrow(server: MCPServer, books: dict[str, int]) -> None:
    # TODO 2: Give `server` the tool borrow(title), with a description. It takes one copy from `books`
    #         and returns {"title": title, "left": copies left}. If the title is unknown or no copy is
    #         left, it changes nothing and fails, with a message that names the title.
    # TODO 2：给 server 添加工具 borrow(title)，并写好描述。它从 books 中借出一本，
    #         返回 {"title": title, "left": 剩余本数}。没有这本书或者已经借完时，
    #         不做任何改动，报告失败，并在错误信息里写明书名。
    # BEGIN SOLUTION: todo(2)
    @server.tool()
    def borrow(title: str) -> dict[str, Any]:
        """Borrow one copy of a book. Give its exact title, as find_books does."""
        if books.get(title, 0) < 1:
            raise ToolError(f"There is no copy of {title} on the shelf. Use find_books to choose another.")
        books[title] -= 1
        return {"title": title, "left": books[title]}

    # END SOLUTION


def split_tools(tools: list[Tool]) -> tuple[list[dict[str, Any]], list[str]]:
    """The host's side: what to tell the model, and which tools to be careful with."""
    # TODO 3: Return two lists, in the order of `tools`: each tool's entry for a request's `tools`,
    #         and the names of the tools that have side effects. The brief gives the rules.
    # TODO 3：按 tools 的顺序返回两个列表：一是每个工具在请求的 tools 中对应的条目，
    #         二是有副作用的工具的名字。具体规则见题目。
    # BEGIN SOLUTION: todo(3)
    entries, with_side_effects = [], []
    for tool in tools:
        function = {"name": tool.name, "description": tool.description or "", "parameters": tool.input_schema}
        entries.append({"type": "function", "function": function})
        if not (tool.annotations and tool.annotations.read_only_hint):
            with_side_effects.append(tool.name)
    return entries, with_side_effects
    # END SOLUTION


def read_result(result: CallToolResult) -> dict[str, Any]:
    """The host's side: what to tell the model after a call."""
    # TODO 4: Return {"ok": False, "error": its text} for a failure. Otherwise return {"ok": True,
    #         "data": ...} with its structured content, or with its text if that is None.
    # TODO 4：调用失败时返回 {"ok": False, "error": 文本}。否则返回 {"ok": True, "data": ...}，
    #         data 取结构化内容；结构化内容为 None 时取文本。
    # BEGIN SOLUTION: todo(4)
    text = "\n".join(block.text for block in result.content if block.type == "text")
    if result.is_error:
        return {"ok": False, "error": text}
    return {"ok": True, "data": text if result.structured_content is None else result.structured_content}
    # END SOLUTION


def build_server() -> MCPServer:
    server, books = MCPServer("library", log_level="WARNING"), dict(SAMPLE_BOOKS)
    add_find_books(server, books)
    add_borrow(server, books)
    return server


async def visit_library() -> tuple[list[Tool], list[CallToolResult]]:
    """Start this same file as a server, in a process of its own, and use it over stdio."""
    async with Client(StdioServerParameters(command=sys.executable, args=[__file__, "--serve"])) as client:
        tools = (await client.list_tools()).tools
        results = [await client.call_tool("find_books", {"word": "forest"})]
        for _ in range(2):  # there is one copy, so the second try should fail
            results.append(await client.call_tool("borrow", {"title": "The Dark Forest"}))
    return tools, results


def main() -> None:
    server = build_server()
    if "--serve" in sys.argv:
        server.run()
        return
    tools, results = asyncio.run(visit_library())
    print("The server offers:", [tool.name for tool in tools])
    entries, with_side_effects = split_tools(tools)
    print("The model is told:", *entries, sep="\n    ")
    print("With side effects:", with_side_effects)
    for result in results:
        print("A call gave:", read_result(result))


if __name__ == "__main__":
    run_homework(main)
