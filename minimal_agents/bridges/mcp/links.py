"""The two ways to reach a server: by starting it, and at its URL."""

import os
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TextIO, cast
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client import Transport
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import ValidationError

from minimal_agents import ToolError
from minimal_agents._internal.files import decode
from minimal_agents._internal.network import is_loopback
from minimal_agents._internal.secrets import is_secret_name, redact, remember

# What the two ways to reach a server share: hiding its secrets, and wording what went wrong.


@dataclass
class Request:
    """What the SDK's exceptions do not tell us about a request."""

    is_greeting: bool = False  # part of connecting
    status: int = 200  # over HTTP, the status of the latest response


current_request: ContextVar[Request] = ContextVar("current_mcp_request")


class Link(ABC):
    """One way to reach one server. `given` is each name and value that the server is handed."""

    def __init__(self, label: str, given: Iterable[tuple[str, str]]) -> None:
        self._private: set[str] = set()
        for name, value in given:
            if is_secret_name(f"_{name.replace('-', '_')}") or name.lower() == "authorization":
                remember(value)
            # A secret may go by any name, so this server's errors hide every value but paths.
            if len(value) >= 8 and not os.path.exists(value):
                self._private.add(value)
        self.label = self.hide(label)

    @abstractmethod
    def open(self) -> Transport:
        """The SDK's transport, not yet entered."""

    @abstractmethod
    def is_lost(self, error: Exception) -> bool:
        """Whether the session is of no more use after `error`."""

    @abstractmethod
    def _diagnose(self, error: BaseException, request: Request) -> tuple[str, bool] | None:
        """The cause and cure of a failure that is peculiar to this link, and whether it may pass."""

    def _evidence(self) -> str:
        return ""

    async def notice(self, message: object) -> None:  # noqa: B027
        """Sees whatever the server sends that is not an answer."""

    def hide(self, text: str) -> str:
        for value in sorted(self._private, key=len, reverse=True):
            text = text.replace(value, "[hidden]")
        return redact(text)

    def explain(self, error: BaseException, request: Request, timeout: float) -> ToolError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        kind, retryable, evidence = "connection", False, self._evidence()
        if isinstance(error, TimeoutError):
            kind, retryable = "timeout", True
            cause = f"did not answer within {timeout:g} s. " + (
                "Check that it is an MCP server. If it is only slow to start, raise timeout=."
                if request.is_greeting
                else "It may still be doing the work. Try again, ask for less, or raise timeout=."
            )
        elif diagnosis := self._diagnose(error, request):
            cause, retryable = diagnosis
        elif isinstance(error, MCPError) and not request.is_greeting:
            kind, cause, evidence = "tool_error", f"refused the request: {error}", ""
        elif isinstance(error, ValidationError):
            cause = "sent an answer that does not follow the protocol. Update it, or tell its author."
        else:
            cause = f"could not be used ({type(error).__name__}: {error}). Check its settings and version."
        return ToolError(self.hide(f"The MCP server {self.label} {cause}{evidence}"), retryable, kind=kind)


# Reaches a server by starting it, and talking through its stdin and stdout.

_Path = str | os.PathLike[str]
_BYTES_READ, _CHARS_SHOWN = 16_000, 800  # of stderr. Secrets are hidden before the cut, which could split one


class StdioLink(Link):
    def __init__(self, command: _Path, args: Sequence[_Path], env: Mapping[str, str], cwd: _Path | None):
        if isinstance(args, str | os.PathLike):
            raise ValueError('args must be a list, such as ["server.py"].')
        if wrong := [name for name, value in env.items() if not isinstance(value, str)]:
            raise ValueError(f"The value of {wrong[0]} in env must be a string. Is that setting missing?")
        self._server = StdioServerParameters(
            command=str(command),
            args=list(map(str, args)),
            env=dict(env),
            cwd=os.path.abspath(cwd) if cwd else None,
        )
        # Any other argument could be a key.
        scripts = [arg for arg in self._server.args if arg.endswith((".py", ".js"))]
        program = str(command) if os.path.exists(command) else str(command).split(" -")[0]
        super().__init__(repr(" ".join(Path(part).name for part in [program, *scripts[:1]])), env.items())
        self._stderr: IO[bytes] | None = None
        self._junk = ""

    def open(self) -> Transport:
        # A real file, because a child process cannot write to Jupyter's sys.stderr.
        self._stderr, self._junk = tempfile.TemporaryFile("a+b", buffering=0), ""  # noqa: SIM115
        weakref.finalize(self, self._stderr.close)  # no sooner: it is read after the server has gone
        return stdio_client(self._server, errlog=cast(TextIO, self._stderr))

    def is_lost(self, error: Exception) -> bool:
        return isinstance(error, ConnectionClosedError)

    async def notice(self, message: object) -> None:
        if isinstance(message, ValidationError):  # a line that the SDK could not read
            self._junk = str(message.errors()[0]["input"]).strip() or self._junk

    def _diagnose(self, error: BaseException, request: Request) -> tuple[str, bool] | None:
        if isinstance(error, ConnectionClosedError):
            if request.is_greeting:
                return (
                    "stopped before it answered. Run its command in a terminal, and mend what fails.",
                    False,
                )
            return "stopped, perhaps with the work half done. The next call will start it again.", True
        if not isinstance(error, OSError):
            return None
        if self._server.cwd and not os.path.isdir(self._server.cwd):
            return f"could not start: there is no folder {self._server.cwd}. Correct cwd.", False
        if isinstance(error, FileNotFoundError):
            return (
                "could not start: there is no such program. Install it, or give its full path. "
                "command is the program alone, and the words after it go in args."
            ), False
        return (
            f"could not start ({error.strerror}). command must be a program, such as Python or node, "
            "and a script goes in args."
        ), False

    def _evidence(self) -> str:
        evidence = ""
        if self._junk:
            evidence += f"\nIt printed {self.hide(self._junk)[:200]!r} to stdout, which is for MCP messages "
            evidence += "alone. A server must log to stderr."
        if stderr := self.hide(self._end_of_stderr()).strip():
            evidence += f"\nIts stderr ends:\n{stderr[-_CHARS_SHOWN:]}"
        return evidence

    def _end_of_stderr(self) -> str:
        if self._stderr is None or self._stderr.closed:
            return ""
        size = self._stderr.seek(0, os.SEEK_END)
        self._stderr.seek(max(0, size - _BYTES_READ))
        return "\n".join(map(decode, self._stderr.read().splitlines()))


# Reaches a running server at its URL, over streamable HTTP.

_CHECK_URL = "Check the URL, which often ends in /mcp. The older SSE transport (/sse) is not supported."


class HTTPLink(Link):
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url = url.strip()
        try:
            parts = urlsplit(self._url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ValueError("url must be a web address, such as http://127.0.0.1:8000/mcp.")
        self._is_loopback = is_loopback(parts.hostname or "")
        self._headers = {name: _header_value(name, value) for name, value in headers.items()}
        given = [*self._headers.items(), *parse_qsl(parts.query), ("password", parts.password or "")]
        given += [(name, value.split()[-1]) for name, value in self._headers.items()]  # less its "Bearer"
        given += [("", pair.split("=", 1)[-1]) for pair in parts.query.split("&")]  # still %-encoded
        super().__init__(f"at {parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}", given)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        async with (
            httpx2.AsyncClient(
                headers=self._headers,
                timeout=None,  # the session keeps the time
                trust_env=not self._is_loopback,  # a proxy cannot reach this computer's loopback
                event_hooks={"response": [_note_status]},
            ) as http,
            streamable_http_client(self._url, http_client=http, keep_open_on_network_error=True) as streams,
        ):
            yield streams

    def is_lost(self, error: Exception) -> bool:
        # A network error, which comes with a cause, fails one request and leaves the session open.
        is_closed = isinstance(error, ConnectionClosedError) and error.message == "Connection closed"
        return is_closed or isinstance(error, SessionNotFoundError)

    def _diagnose(self, error: BaseException, request: Request) -> tuple[str, bool] | None:
        status = request.status
        if status in (401, 403):
            return (
                f"refused access (HTTP {status}). Check the token, and that it is sent as "
                'headers={"Authorization": "Bearer <token>"}.'
            ), False
        if status == 429 or status >= 500:
            said = f": {error}" if isinstance(error, MCPError) else ""
            return f"is busy or failing (HTTP {status}{said}). Try again later.", True
        if isinstance(error, SessionNotFoundError):
            return "has forgotten our session. Try again: the next call opens a new one.", True
        if isinstance(error, ConnectionClosedError):
            return (
                f"could not be reached ({str(error.__cause__ or '') or error}). Check that it is running, "
                f"{'and the port' if self._is_loopback else 'and your network and proxy'}."
            ), True
        if isinstance(error, MCPError) and request.is_greeting:
            return f"did not answer as an MCP server does (HTTP {status}: {error}). {_CHECK_URL}", False
        return None


async def _note_status(response: httpx2.Response) -> None:
    if response.request.method == "POST" and (request := current_request.get(None)):
        request.status = response.status_code


def _header_value(name: str, value: object) -> str:
    """Checked here, because the HTTP library's own complaint would quote the value."""
    text = value.strip() if isinstance(value, str) else ""
    if text in ("", "Bearer", "Bearer None") or not (text.isascii() and text.isprintable()):
        raise ValueError(f"The header {name} lacks its value, or has a stray character. Paste it again.")
    return text
