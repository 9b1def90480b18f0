"""Gathers the tools that the options of `chat` and `research` ask for."""

import math
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from minimal_agents import Tool, ToolRegistry, ToolResult
from minimal_agents._console import say
from minimal_agents._extras import require
from minimal_agents.bridges._names import legal_names
from minimal_agents.course._errors import CourseError
from minimal_agents.course._tool_file import load_tools
from minimal_agents.display._text import visible
from minimal_agents.gateway import Policy, ToolGateway, ask_in_terminal
from minimal_agents.registry import ToolSource, unknown_tool


class ChatTools:
    """The user's own tools behind a gateway that asks for approval, and the research tools behind theirs."""

    def __init__(self, web: ToolSource | None, searches_samples: bool, yes: bool, max_repeats: int) -> None:
        self.own = ToolRegistry()
        self.searches_samples = searches_samples
        policy = Policy(approve=None if yes else ask_in_terminal, timeout=math.inf, max_repeats=max_repeats)
        self._guarded = ToolGateway(self.own, policy)
        self._web = web or ToolRegistry()
        self._web_names = [schema["function"]["name"] for schema in self._web.schemas()]

    def names(self) -> list[str]:
        return [*(tool.name for tool in self.own.tools()), *self._web_names]

    def schemas(self) -> list[dict[str, Any]]:
        return [*self.own.schemas(), *self._web.schemas()]

    def has_side_effects(self, name: str) -> bool:
        return self.own.has_side_effects(name)  # no research tool has any

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        if name not in self.names():
            return unknown_tool(name, self.names())
        return (self._web if name in self._web_names else self._guarded).call(name, arguments)


def gather_tools(
    tool_files: list[str],
    folder: str | None,
    mcp: str | None,
    web: bool,
    yes: bool,
    cleanup: ExitStack,
    *,
    reserved: Sequence[str] = (),
    max_repeats: int = 0,
) -> ChatTools:
    """Servers and stand-ins stay up until `cleanup` closes. No server's tool gets a `reserved` name."""
    tools = [tool for file in tool_files for tool in load_tools(Path(file))]
    tools += _file_tools(folder) if folder is not None else []
    web_tools, searches_samples = _web_tools(cleanup) if web else (None, False)
    gathered = ChatTools(web_tools, searches_samples, yes, max_repeats)
    for tool in tools:
        if tool.name in gathered.names():
            raise CourseError(f"Two tools are named {tool.name}. Rename yours.")
        gathered.own.register(tool)
    for server, offered in _mcp_tools(mcp, cleanup) if mcp is not None else ():
        # Nobody can rename a server's tools, so one whose name is taken gets the server's in front.
        taken = [*gathered.names(), *reserved]
        wanted = [f"{server}_{tool.name}" if tool.name in taken else tool.name for tool in offered]
        for tool, name in zip(offered, legal_names(taken + wanted)[len(taken) :], strict=True):
            gathered.own.register(replace(tool, name=name))
    return gathered


def _web_tools(cleanup: ExitStack) -> tuple[ToolSource, bool]:
    """The research tools, and whether their search covers only the sample pages."""
    require("web,sandbox", "trafilatura", "pydantic_monty")
    from minimal_agents.offline import connect_research
    from minimal_agents.offline._search import SAMPLE_KEY
    from minimal_agents.research import research_gateway

    try:
        endpoint = cleanup.enter_context(connect_research())
        gateway = research_gateway(**endpoint)
    except ValueError as error:
        raise CourseError(str(error)) from None

    @cleanup.callback
    def sum_up() -> None:
        if "\n" in (table := gateway.summary()):  # else it is a heading, and no call was made
            say(table, "dim")

    return gateway, endpoint.get("tavily", {}).get("api_key") == SAMPLE_KEY


def _file_tools(folder: str) -> list[Tool]:
    from minimal_agents.toolkits.files import FileTools

    try:
        return FileTools(folder).tools()
    except NotADirectoryError as error:
        raise CourseError(str(error)) from None


def _mcp_tools(path: str, cleanup: ExitStack) -> Iterable[tuple[str, list[Tool]]]:
    from minimal_agents.bridges.mcp import MCPConnectionError, read_mcp_config

    try:
        servers = read_mcp_config(path)
    except ValueError as error:
        raise CourseError(str(error)) from None
    for name, server in servers.items():
        say(visible(f"Connecting to the MCP server {name}..."), "dim")
        cleanup.callback(server.close)
        try:
            yield name, server.tools()
        except MCPConnectionError as error:
            raise CourseError(visible(f'{error}\nTo do without it, give {name} "disabled": true.')) from None
