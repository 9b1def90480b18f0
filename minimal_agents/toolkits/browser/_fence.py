"""Keeps the browser on the allowed hosts, whatever a page does.

Checking the address given to `open` is not enough: a page can redirect, load pictures and frames, or open
connections from a script. So the browser is told to send everything to a proxy, except what is for an allowed
host, and the proxy is a dead end. Chromium applies that rule to each connection, before it is made.
"""

import asyncio
from contextlib import closing, suppress

from playwright.async_api import ProxySettings

from minimal_agents.toolkits.browser._hosts import AllowedHosts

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
