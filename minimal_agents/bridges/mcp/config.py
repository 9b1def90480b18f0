"""Reads the JSON in which MCP hosts list their servers: under `mcpServers`, or VS Code's `servers`."""

import json
import os
import re
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from minimal_agents._internal.files import decode
from minimal_agents._internal.settings import read_env_file, read_settings
from minimal_agents.bridges.mcp.toolkit import DEFAULT_TIMEOUT, MCPToolkit

_EXAMPLE = '{"mcpServers": {"notes": {"command": "python", "args": ["server.py"]}}}'
_NEEDED_BY_TYPE = {"stdio": "command", "http": "url", "streamablehttp": "url"}
_VARIABLE = re.compile(r"\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}")


def read_mcp_config(path: str | os.PathLike[str], timeout: float = DEFAULT_TIMEOUT) -> dict[str, MCPToolkit]:
    """A toolkit for each server in the file that is not disabled, by name. None is connected yet."""
    path = Path(path)
    config = _read_json(path)
    servers = config.get("mcpServers", config.get("servers")) if isinstance(config, dict) else None
    if not isinstance(servers, dict):
        raise ValueError(f'{path} has no "mcpServers" object. It should look like {_EXAMPLE}')
    toolkits = {}
    for name, entry in servers.items():
        try:
            if not isinstance(entry, dict):
                raise ValueError(f"It must be an object, as in {_EXAMPLE}")
            if not isinstance(entry.get("disabled"), bool | None):
                raise ValueError('"disabled" must be true or false, with no quotes.')
            if entry.get("disabled"):
                continue
            if entry.get("type") == "sse" and len(servers) > 1:
                warnings.warn(
                    f"In {path}, {name!r} is left out: the older SSE transport is not supported.",
                    stacklevel=2,
                )
            else:
                toolkits[name] = MCPToolkit(**_options(entry, path.absolute().parent), timeout=timeout)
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
    workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
    known = {
        "workspaceFolder": str(workspace),
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    text = partial(_text, known=known)
    options: dict[str, Any] = {}
    for field in ("command", "cwd", "url"):
        if entry.get(field) is not None:
            options[field] = text(entry[field], field).strip()
    if (args := entry.get("args")) is not None:
        if not isinstance(args, list):
            raise ValueError('"args" must be a list, such as ["server.py"].')
        options["args"] = [text(arg, "args") for arg in args]
    for field in ("env", "headers"):
        if (values := entry.get(field)) is not None:
            if not isinstance(values, dict):
                raise ValueError(f'"{field}" must be an object, such as {{"NAME": "value"}}.')
            options[field] = {name: text(value, f"{field}.{name}") for name, value in values.items()}
    if entry.get("envFile") and options.get("command"):
        env_file = workspace / text(entry["envFile"], "envFile")
        if not env_file.is_file():
            raise ValueError(f'"envFile" names {env_file}, which is not there. Correct the path.')
        options["env"] = dict(read_env_file(env_file)) | options.get("env", {})
    if options.get("cwd"):
        options["cwd"] = folder / os.path.expanduser(options["cwd"])
    return options


def _text(value: Any, field: str, known: dict[str, str]) -> str:
    """A string from the file, with each ${NAME} or ${NAME:-default} filled in. Errors never quote it."""
    if isinstance(value, int | float) and field not in ("command", "cwd", "url"):
        return json.dumps(value)  # a port or a flag, written without quotes
    if not isinstance(value, str):
        raise ValueError(f'"{field}" must hold text, in quotes.')
    if re.match(r"[A-Za-z]:.*[\b\f\n\r\t]", value):  # JSON reads C:\tools\new as a tab and a line break
        raise ValueError(f'"{field}" has a Windows path with single backslashes. Write / or \\\\.')

    def fill(match: re.Match[str]) -> str:
        name, default = match.groups()
        name = name.removeprefix("input:")  # VS Code would ask for it. We look for a setting of that name.
        found: str | None = (known | read_settings()).get(name, default)
        if found is None:
            raise ValueError(f'"{field}" uses ${{{name}}}, which is not set. Add {name}=... to .env.')
        return found

    return _VARIABLE.sub(fill, value)
