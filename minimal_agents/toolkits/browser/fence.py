"""The hosts that the browser may reach, and the fence that keeps it to them."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import closing, suppress
from urllib.parse import urlsplit

from playwright.async_api import ProxySettings

from minimal_agents import ToolError
from minimal_agents._internal.network import is_loopback

_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
# Strict, because each entry is also handed to Chromium, which would read "*", "," or a leading "." as a rule.
_ENTRY = re.compile(r"([a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(?::([1-9][0-9]{0,4}))?")


class AllowedHosts:
    """Each entry is "host:port", or "host" for all of its ports. A subdomain is another host."""

    def __init__(self, entries: Iterable[str]) -> None:
        if isinstance(entries, str):
            raise TypeError("allowed_hosts takes a list of hosts. Put [ ] around a single one.")
        self.entries = [str(entry).strip().lower() for entry in entries]
        if not self.entries:
            raise ValueError("allowed_hosts is empty, so no page could be opened. Name at least one host.")
        self._allowed = {_host_and_port(entry) for entry in self.entries}

    @property
    def are_local(self) -> bool:
        return all(is_loopback(host) for host, _ in self._allowed)

    def allow(self, url: str) -> bool:
        try:
            parts = urlsplit(url)
            port = _PORTS[parts.scheme] if parts.port is None else parts.port
        except (KeyError, ValueError):
            return False
        if re.search(r"[@\\]", parts.netloc):  # Python and Chromium could disagree about where the host is
            return False
        return bool({(parts.hostname, None), (parts.hostname, port)} & self._allowed)

    def check(self, url: str) -> None:
        """Raise ToolError unless this is a web page on an allowed host."""
        if not re.match("https?://[^/?#]", url, re.IGNORECASE):
            raise ToolError(f"Only whole http:// and https:// addresses are opened. {self.advice}")
        if not self.allow(url):
            raise ToolError(f"{host_of(url)} is not an allowed host. {self.advice}")

    @property
    def advice(self) -> str:
        return f"The allowed hosts are: {', '.join(self.entries)}."


def host_of(url: str) -> str:
    """For messages: what stands between // and the path, less any password."""
    return re.split("[/?#]", url.partition("//")[2])[0].rpartition("@")[2][:100]


def _host_and_port(entry: str) -> tuple[str, int | None]:
    match = _ENTRY.fullmatch(entry)
    if not match or int(match[2] or 0) > 65535:
        raise ValueError(
            f'allowed_hosts has {entry!r}. Write each as "host" or "host:port", in ASCII, '
            "with no http://, path or wildcard."
        )
    return match[1].strip("[]"), int(match[2]) if match[2] else None


# Keeps the browser on the allowed hosts, whatever a page does.
#
# Checking the address given to `open` is not enough: a page can redirect, load pictures and frames, or open
# connections from a script. So the browser is told to send everything to a proxy, except what is for an
# allowed host, and the proxy is a dead end. Chromium applies that rule to each connection, before it is made.

# WebRTC would send UDP past any proxy. The switch has one name in Chrome and another in its headless shell.
SWITCHES = [f"--{prefix}webrtc-ip-handling-policy=disable_non_proxied_udp" for prefix in ("", "force-")]


async def start_dead_end() -> asyncio.Server:
    return await asyncio.start_server(_turn_away, "127.0.0.1", 0)


def proxy_settings(dead_end: asyncio.Server, hosts: AllowedHosts | None = None) -> ProxySettings:
    # Without "<-loopback>", Chromium would let everything on this computer past the proxy.
    exempt = ["<-loopback>", *(hosts.entries if hosts else [])]
    return {"server": f"http://127.0.0.1:{dead_end.sockets[0].getsockname()[1]}", "bypass": ",".join(exempt)}


async def _turn_away(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
        request = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 2)
        # Only a request for a whole page has this header. "No Content" leaves the tab on the page it was on.
        if b"\r\nupgrade-insecure-requests:" in request.lower():
            writer.write(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
