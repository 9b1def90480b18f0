"""Reads the tool set that `eval` is given: a Python file, or a JSON list of schemas."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NoReturn

from minimal_agents import Tool, _json
from minimal_agents._settings import decode_settings
from minimal_agents.course._errors import CourseError
from minimal_agents.course._report import command, quoted
from minimal_agents.course._tool_file import load_tools

CASE_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv")
_SHAPE = '[{"name": "...", "description": "...", "parameters": {"type": "object", "properties": {...}}}]'


def read_tool_set(path: Path) -> list[Tool]:
    if path.suffix.lower() in (*CASE_SUFFIXES, ".xlsx", ".xls"):
        raise _cases_instead(path)
    if not path.is_file():
        raise CourseError(f"There is no file {path}. Give a Python file of tools, or a JSON list of schemas.")
    if path.suffix.lower() == ".json":
        tools = _from_json(path)
    elif path.suffix.lower() == ".py":
        with redirect_stdout(sys.stderr), _own_neighbours(path.resolve().parent):  # stdout may be for JSON
            tools = load_tools(path)
    else:
        raise CourseError(
            f"{path.name} is not a tool set. Give a .py file of tools, or a .json list of schemas."
        )
    names = [tool.name for tool in tools]
    if len(set(names)) < len(names):
        raise CourseError(
            f"{path.name} has two tools named {max(names, key=names.count)}. "
            "Rename one, or put the second version in a file of its own and use --compare."
        )
    return tools


def _cases_instead(path: Path) -> CourseError:
    return CourseError(
        f"{path.name} looks like cases. eval takes the tools first, and the cases after --cases:\n"
        f"  {command(f'eval YOUR_TOOLS.py --cases {quoted(path)}')}"
    )


@contextmanager
def _own_neighbours(folder: Path) -> Iterator[None]:
    """Forget what a file imports from beside it. Two versions may each have their own `descriptions.py`."""
    search_path, before = sys.path[:], set(sys.modules)
    try:
        yield
    finally:
        sys.path[:] = search_path
        added = set(sys.modules) - before
        own = {name for name in added if "." not in name and _lies_in(folder, sys.modules[name])}
        for name in added:
            if name.partition(".")[0] in own:
                del sys.modules[name]


def _lies_in(folder: Path, module: object) -> bool:
    places = getattr(module, "__path__", None) or [getattr(module, "__file__", None) or ""]
    return any(Path(place).parent == folder for place in places)


def _from_json(path: Path) -> list[Tool]:
    try:
        entries = _json.loads(decode_settings(path.read_bytes()))
    except ValueError as error:
        raise CourseError(f"{path.name} is not valid JSON ({error}). It should be like\n{_SHAPE}") from None
    if isinstance(entries, dict):  # a whole request, an MCP server's listing, or a lone tool
        entries = entries.get("tools", [entries])
    if not isinstance(entries, list) or not entries:
        raise CourseError(f"{path.name} lists no tools. It should be like\n{_SHAPE}")
    return [_tool(path, number, entry) for number, entry in enumerate(entries, 1)]


def _tool(path: Path, number: int, entry: Any) -> Tool:
    match entry:
        case {"question": _}:
            raise _cases_instead(path)
        case {"function": dict(function)}:
            return _tool(path, number, function)
        case {"name": str(name)} if isinstance(description := entry.get("description") or "", str):
            schema = entry.get("parameters") or entry.get("inputSchema") or entry.get("input_schema")
            try:
                return Tool(name, description, schema or {"type": "object", "properties": {}}, _never_run)
            except ValueError as error:
                raise CourseError(f"{path.name}, tool {number}: {error}") from None
    raise CourseError(
        f"{path.name}, tool {number}: it needs a name and a description, as text, like\n{_SHAPE}"
    )


def _never_run(**arguments: Any) -> NoReturn:
    raise NotImplementedError("This tool is only a schema.")
