"""Reaches a running server at its URL, over streamable HTTP."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from minimal_agents._network import is_loopback
from minimal_agents.bridges.mcp._link import Link, Request, current_request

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
