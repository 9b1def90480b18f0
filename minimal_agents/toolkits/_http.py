"""One HTTP request, with limits on time and size. Every tool that uses the network goes through here."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import cache
from typing import TypeVar, cast

import httpx2

from minimal_agents import ToolError
from minimal_agents._background import wait_for

_T = TypeVar("_T")
MOST_BYTES = 5_000_000
_CONNECT_SECONDS = 6
_HEADERS = {"User-Agent": "minimal-agents (a course's research tools)", "Accept-Encoding": "gzip, deflate"}


class Unreachable(ToolError):
    """No connection was made, so another address of the same host may do better."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx2.Headers
    body: bytes


def fetch(
    who: str,
    request: httpx2.Request,
    seconds: float,
    *,
    proxy: str | None,
    transport: httpx2.AsyncBaseTransport | None = None,
    wants_body: Callable[[httpx2.Response], bool] = lambda response: True,
) -> Reply:
    """Send `request`, and follow no redirect. `who` names the other end in errors."""
    request.headers.update(_HEADERS)
    request.extensions["timeout"] = {"connect": _CONNECT_SECONDS}
    # The library's own messages are left out, because they may quote a header or a URL with a key in it.
    try:
        return within(seconds, _exchange(who, request, transport or _transport(proxy), wants_body))
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        if "certificate" in str(error).lower():
            raise ToolError(f"The certificate of {who} could not be verified. Use another source.") from None
        way = " through the proxy" if proxy else ""
        raise Unreachable(
            f"Could not connect to {who}{way}. Try again, or use another source.", True
        ) from None
    except (TimeoutError, httpx2.TimeoutException):
        raise ToolError(f"{who} took too long to answer. Try again, or use another source.", True) from None
    except (httpx2.RequestError, OSError):
        raise ToolError(f"The reply from {who} was cut off or damaged. Try again.", True) from None


def within(seconds: float, work: Awaitable[_T]) -> _T:
    """Wait for `work`, or cancel it and raise TimeoutError.

    An HTTP client's own timeout is for each read, so a server that sends a byte now and then never meets it.
    Only async work can be cancelled as a whole, which is why this file uses it.
    """
    return cast(_T, wait_for(asyncio.wait_for(work, seconds)))


async def _exchange(
    who: str,
    request: httpx2.Request,
    transport: httpx2.AsyncBaseTransport,
    wants_body: Callable[[httpx2.Response], bool],
) -> Reply:
    async with transport, aclosing(await transport.handle_async_request(request)) as response:
        body = bytearray()
        if wants_body(response):
            async for piece in response.aiter_bytes():  # unpacked already, and at most 1 MiB at a time
                body += piece
                if len(body) > MOST_BYTES:
                    raise ToolError(f"{who} sent over {MOST_BYTES // 10**6} MB. Use another source.")
        return Reply(response.status_code, response.headers, bytes(body))


def _transport(proxy: str | None) -> httpx2.AsyncBaseTransport:
    try:
        return httpx2.AsyncHTTPTransport(verify=_certificates(), proxy=proxy)
    except (ImportError, ValueError, httpx2.InvalidURL):
        raise ToolError(
            "This computer's proxy setting cannot be used. Tell the user to set HTTP_PROXY and HTTPS_PROXY "
            "to the proxy's http:// address, not its SOCKS one."
        ) from None


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them can take longer than a request does."""
    return httpx2.create_ssl_context()
