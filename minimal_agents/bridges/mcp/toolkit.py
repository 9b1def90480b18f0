"""An MCP server's tools, as tools for a registry."""

import json
import os
import re
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from minimal_agents import Tool, ToolError
from minimal_agents._internal.background import is_on_shared_loop
from minimal_agents._internal.closing import Closes
from minimal_agents._internal.files import decode
from minimal_agents._internal.settings import read_settings
from minimal_agents.bridges import legal_names
from minimal_agents.bridges.mcp.links import HTTPLink, Link, StdioLink
from minimal_agents.bridges.mcp.results import data_of
from minimal_agents.bridges.mcp.session import Session, list_tools

DEFAULT_TIMEOUT = 60.0  # long, because npx and uvx download a server the first time that they run it


class MCPConnectionError(ConnectionError):
    """An MCP server could not be started, reached or asked for its tools."""


class MCPToolkit(Closes):
    """The tools of one MCP server, for `ToolRegistry.register_toolkit`.

    Give `command` to start the server as a child process, or `url` to reach one that is running.
    Nothing connects until `tools()`. `timeout` is in seconds, for connecting and for each call.
    """

    def __init__(
        self,
        *,
        command: str | os.PathLike[str] | None = None,
        args: Sequence[str | os.PathLike[str]] = (),
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self._link: Link
        if command and not (url or headers):
            self._link = StdioLink(command, args, env or {}, cwd)
        elif url and not (command or args or env or cwd):
            self._link = HTTPLink(url, headers or {})
        else:
            raise ValueError("Give either command (with args, env and cwd) or url (with headers).")
        if not 0 < timeout <= threading.TIMEOUT_MAX:
            raise ValueError("timeout must be a number of seconds above 0.")
        self._timeout = timeout
        self._lock = threading.Lock()
        self._session: Session | None = None
        self._is_closed = False

    def tools(self) -> list[Tool]:
        """Connect if need be, and ask the server what it offers. Raises MCPConnectionError."""
        session = self._connect()
        try:
            listed = session.ask(list_tools, self._timeout)
        except ToolError as error:
            session.stop()
            raise MCPConnectionError(str(error)) from None
        while session.skipped:
            problem = f"The MCP server {self._link.label} has {session.skipped.pop(0)}"
            warnings.warn(self._link.hide(problem), stacklevel=2)
        return [
            Tool(
                name,
                tool.description or "",
                tool.input_schema,
                self._caller(tool.name),
                side_effects=not (tool.annotations and tool.annotations.read_only_hint),
            )
            for tool, name in zip(listed, legal_names(tool.name for tool in listed), strict=True)
        ]

    def close(self) -> None:
        """End the session, and stop the server if we started it. This also happens when Python exits."""
        with self._lock:
            self._is_closed = True
        if self._session:
            self._session.stop()

    def __repr__(self) -> str:
        return f"<MCPToolkit {self._link.label}>"

    def _caller(self, name: str) -> Callable[..., Any]:
        def call(**arguments: Any) -> Any:
            try:
                session = self._connect()
            except MCPConnectionError as error:
                raise ToolError(str(error), not self._is_closed, kind="connection") from None
            result = session.ask(lambda client: client.call_tool(name, arguments), self._timeout)
            return data_of(result, self._link.hide)

        return call

    def _connect(self) -> Session:
        """The one session. Only when that is lost is another opened."""
        if is_on_shared_loop():
            raise RuntimeError("An async tool must call an MCP tool through `await asyncio.to_thread(...)`.")
        with self._lock:
            if self._is_closed:
                raise MCPConnectionError(
                    f"The toolkit for the MCP server {self._link.label} is closed. "
                    "Use its tools inside the `with` block, or make a new MCPToolkit."
                )
            if self._session is None or self._session.is_over:
                self._session = Session(self._link)
            session = self._session
        try:
            session.wait_until_open(self._timeout)
        except ToolError as error:
            raise MCPConnectionError(str(error)) from None
        return session


# Reads the `mcpServers` JSON in which most MCP hosts list their servers.

_EXAMPLE = '{"mcpServers": {"notes": {"command": "python", "args": ["server.py"]}}}'
_NEEDED_BY_TYPE = {"stdio": "command", "http": "url", "streamablehttp": "url"}
_VARIABLE = re.compile(r"\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}")


def read_mcp_config(path: str | os.PathLike[str], timeout: float = DEFAULT_TIMEOUT) -> dict[str, MCPToolkit]:
    """A toolkit for each server in the file that is not disabled, by name. None is connected yet."""
    path = Path(path)
    config = _read_json(path)
    servers = config.get("mcpServers") if isinstance(config, dict) else None
    if not isinstance(servers, dict):
        raise ValueError(f'{path} has no "mcpServers" object. It should look like {_EXAMPLE}')
    toolkits = {}
    for name, entry in servers.items():
        try:
            if not isinstance(entry, dict):
                raise ValueError(f"It must be an object, as in {_EXAMPLE}")
            if not isinstance(entry.get("disabled"), bool | None):
                raise ValueError('"disabled" must be true or false, with no quotes.')
            if not entry.get("disabled"):
                toolkits[name] = MCPToolkit(**_options(entry, path.parent), timeout=timeout)
        except ValueError as error:
            raise ValueError(f"In {path}, server {name!r}: {error}") from None
    return toolkits


def _read_json(path: Path) -> Any:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise ValueError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{path} is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}). "
            "JSON takes straight double quotes, no comments and no comma after the last item. "
            "In a path, write / or \\\\."
        ) from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"In {path}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} appears twice in one object. Rename or remove one.")
    return dict(pairs)


def _options(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    """MCPToolkit's arguments. Other fields belong to other hosts, and are ignored."""
    if kind := entry.get("type"):
        needed = _NEEDED_BY_TYPE.get(re.sub("[-_ ]", "", str(kind).lower()))
        if needed is None:
            raise ValueError(f'The type {kind!r} is not supported. Use "stdio", or "http" with a URL for it.')
        if not entry.get(needed):
            raise ValueError(f'The type {kind!r} needs "{needed}".')
    options: dict[str, Any] = {}
    for field in ("command", "cwd", "url"):
        if entry.get(field) is not None:
            options[field] = _text(entry[field], field).strip()
    if (args := entry.get("args")) is not None:
        if not isinstance(args, list):
            raise ValueError('"args" must be a list, such as ["server.py"].')
        options["args"] = [_text(arg, "args") for arg in args]
    for field in ("env", "headers"):
        if (values := entry.get(field)) is not None:
            if not isinstance(values, dict):
                raise ValueError(f'"{field}" must be an object, such as {{"NAME": "value"}}.')
            options[field] = {name: _text(value, f"{field}.{name}") for name, value in values.items()}
    if options.get("cwd"):
        options["cwd"] = folder / os.path.expanduser(options["cwd"])
    return options


def _text(value: Any, field: str) -> str:
    """A string from the file, with each ${NAME} or ${NAME:-default} filled in. Errors never quote it."""
    if isinstance(value, int | float) and field not in ("command", "cwd", "url"):
        return json.dumps(value)  # a port or a flag, written without quotes
    if not isinstance(value, str):
        raise ValueError(f'"{field}" must hold text, in quotes.')
    if re.match(r"[A-Za-z]:.*[\b\f\n\r\t]", value):  # JSON reads C:\tools\new as a tab and a line break
        raise ValueError(f'"{field}" has a Windows path with single backslashes. Write / or \\\\.')

    def fill(match: re.Match[str]) -> str:
        name, default = match.groups()
        found: str | None = read_settings().get(name, default)
        if found is None:
            raise ValueError(f'"{field}" uses ${{{name}}}, which is not set. Add {name}=... to .env.')
        return found

    return _VARIABLE.sub(fill, value)
