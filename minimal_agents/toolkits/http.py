"""One HTTP request, with limits on time and size. Every tool that uses the network goes through here."""

import asyncio
import json
import math
import re
import ssl
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Annotated, Any, TypeVar, cast

import httpx2
from pydantic import Field

from minimal_agents import ToolError
from minimal_agents._internal.background import wait_for
from minimal_agents._internal.network import proxy_for
from minimal_agents._internal.secrets import redact, remember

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
    most_bytes: Callable[[httpx2.Response], int] = lambda response: MOST_BYTES,
) -> Reply:
    """Send `request`, and follow no redirect. `who` names the other end in errors."""
    request.headers.update(_HEADERS)
    request.headers.setdefault("Accept", "*/*")  # SearXNG and arXiv take a request without it for a bot
    request.extensions["timeout"] = {"connect": _CONNECT_SECONDS}
    # The library's own messages are left out, because they may quote a header or a URL with a key in it.
    try:
        return within(seconds, _exchange(who, request, transport or _transport(proxy), most_bytes))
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
    most_bytes: Callable[[httpx2.Response], int],
) -> Reply:
    async with transport, aclosing(await transport.handle_async_request(request)) as response:
        body = bytearray()
        if most := most_bytes(response):
            async for piece in response.aiter_bytes():  # unpacked already, and at most 1 MiB at a time
                body += piece
                if len(body) > most:
                    raise ToolError(f"{who} sent over {most // 10**6} MB. Use another source.")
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


# What every service's client shares: asking, reading the reply, and wording a failure for a model.

TopK = Annotated[int, Field(ge=1, le=10)]
_SECONDS = 15
_LONGEST_QUERY, _LONGEST_URL = 400, 600
_WAIT_FIELDS = ("retry_after_seconds", "retryAfter")
# What reading a reply of the wrong shape raises. An XML ParseError is a SyntaxError.
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError, OverflowError)

# A cause: what to tell the model, and whether the same call may work later.
Cause = tuple[str, bool]
LIMITED: Cause = ("It is getting too many requests. Wait, then try again.", True)
QUOTA: Cause = ("Its allowance is used up. Use another source, or tell the user.", False)
BAD_KEY: Cause = ("Its key is missing or wrong. Use another source, or tell the user.", False)
_BAD_REQUEST: Cause = ("It did not accept the request. Try simpler words.", False)
_BROKEN: Cause = ("The fault is on its side. Try again.", True)
_REFUSED: Cause = ("It refuses this request, or its address is wrong. Use another source.", False)
_USUAL = {400: _BAD_REQUEST, 401: BAD_KEY, 408: _BROKEN, 422: _BAD_REQUEST, 429: LIMITED, 501: _REFUSED}


class Service:
    """One address of a web service. `diagnose` knows the failures that are this service's own."""

    def __init__(
        self,
        name: str,
        url: str,
        *,
        key: str | None = None,
        diagnose: Callable[[Reply], Cause | None] = lambda reply: None,
    ) -> None:
        if not re.fullmatch(r"https?://[^/\s@]+(/\S*)?", url):
            raise ValueError(f"The address of {name} must begin with http:// or https://, with no password.")
        if key is not None and (key == "your-key-here" or not re.fullmatch(r"[!-~]+", key)):
            raise ValueError(f"The {name} key is empty, the sample value, or has a stray character.")
        remember(key or "")
        self._name, self._url, self._diagnose = name, httpx2.URL(url), diagnose

    def ask(self, method: str, read: Callable[[bytes], _T], **options: Any) -> _T:
        """Send a request with httpx2's `options`, and return what `read` makes of the reply's body."""
        request = httpx2.Request(method, self._url, **options)
        reply = fetch(self._name, request, _SECONDS, proxy=proxy_for(str(self._url)))
        if reply.status != 200:
            raise failure(self._name, reply, self._diagnose(reply))
        try:
            return read(reply.body)
        except _MISSHAPEN:
            raise ToolError(
                f"{self._name} sent a reply that could not be read. Try again, or use another source.", True
            ) from None


def failure(who: str, reply: Reply, cause: Cause | None = None) -> ToolError:
    """The error for a reply whose status is not a success."""
    advice, retryable = cause or _USUAL.get(reply.status, _BROKEN if reply.status >= 500 else _REFUSED)
    fields = _error_fields(reply.body)
    words = next((fields[name] for name in ("message", "reason", "error") if _is_text(fields.get(name))), "")
    # A service may ask for a wait in a header, in a field, or only in its message.
    wait_in_words = 60 if re.search("in (one|the next) minute", words) else None
    wait = _seconds(reply.headers.get("retry-after"), *map(fields.get, _WAIT_FIELDS), wait_in_words)
    said = f" ({clip(redact(words), 200)})" if words else ""
    when = f" It asks for a wait of {math.ceil(wait)} s." if wait and retryable else ""
    return ToolError(f"{who} answered {reply.status}{said}. {advice}{when}", retryable, retry_after=wait)


def _error_fields(body: bytes) -> dict[str, Any]:
    """The innermost object of an error: services wrap it in "detail" or "error", or in nothing."""
    try:
        fields = dict(json.loads(body))
    except _MISSHAPEN:
        return {}
    for wrapper in ("detail", "error"):
        if isinstance(fields.get(wrapper), dict):
            fields = fields[wrapper]
    return fields


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def _seconds(*candidates: Any) -> float | None:
    """The first usable wait. Retry-After holds either a number of seconds or a date."""
    for value in candidates:
        try:
            if isinstance(value, str) and ":" in value:
                date = parsedate_to_datetime(value)
                value = (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
            if math.isfinite(float(value)):
                return max(0.0, float(value))
        except _MISSHAPEN:
            continue
    return None


def check_query(query: str, top_k: int = 1) -> str:
    """The query on one line. A registry checks `top_k` too, but a direct call has no registry."""
    if not 1 <= top_k <= 10:
        raise ToolError("top_k must be from 1 to 10.", kind="bad_arguments")
    query = clip(query, _LONGEST_QUERY + 1)
    if not 0 < len(query) <= _LONGEST_QUERY:
        raise ToolError(f"Give 1 to {_LONGEST_QUERY} characters to look for.", kind="bad_arguments")
    return query


def clip(text: str | None, most: int) -> str:
    """Text on one line, of at most `most` characters, without control characters or halves of emoji."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text or "").split())
    return line if len(line) <= most else line[: most - 1] + "…"


def listing(query: str, results: list[dict[str, Any]], top_k: int) -> dict[str, Any]:
    """What a search returns. A result is of no use without a URL, and a URL cannot be shortened."""
    by_url: dict[str, dict[str, Any]] = {}
    for result in results:
        if re.match("https?://", result["url"] or "") and result["url"] == clip(result["url"], _LONGEST_URL):
            by_url.setdefault(result["url"], result)
    return {"query": query, "results": list(by_url.values())[:top_k]}
