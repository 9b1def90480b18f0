"""Decides whether a URL may be visited, and at which addresses.

A model's URL may come from a page that a stranger wrote. Unchecked, it could make this computer fetch what
only this computer can reach, such as a router's settings. That is called server-side request forgery.
"""

import asyncio
import re
import socket
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from minimal_agents import ToolError
from minimal_agents._internal.network import proxy_for
from minimal_agents.toolkits.http import within

Resolver = Callable[[str], Iterable[str]]
_Address = IPv4Address | IPv6Address
_PORTS = {"http": 80, "https": 443}
_LONGEST_URL = 4_000
_LOCAL_NAME = re.compile(r"[^.]*|.*\.(localhost|localdomain|local|internal|lan|home|corp|arpa)")
_ENDS_IN_NUMBER = re.compile(r"(.*\.)?(\d+|0x[0-9a-f]*)")  # 127.1 and 0x7f000001 both mean 127.0.0.1
_IPV6_INTERNET, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Not public, though `is_global` says so in some versions of Python.
_SPECIAL = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")]
_FAKE_IP = ip_network("198.18.0.0/15")  # some proxy programs answer every DNS question from this block


@dataclass(frozen=True)
class Route:
    """Connect to one of `hosts`: the addresses that were checked or, with a proxy, the name itself."""

    hosts: list[str]
    proxy: str | None = None


def resolve(host: str) -> list[str]:
    """Ask the system for a name's addresses."""
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def parse(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    """The URL that is both checked and fetched. Two parsers could disagree about its host."""
    try:
        url = base.join(text) if base else httpx2.URL(text.strip())
        is_whole = url.scheme in _PORTS and url.host and 0 < _port(url) < 65536
    except (httpx2.InvalidURL, ValueError):
        is_whole = False
    if not is_whole or len(str(url)) > _LONGEST_URL:
        problem = "The page redirects to something that is not" if base else "That is not"
        raise ToolError(f"{problem} a web address. Give a whole URL that begins with http:// or https://.")
    if url.userinfo:
        raise ToolError("A URL with a user name or a password in it is not visited. Use another page.")
    return url


class Guard:
    def __init__(self, allowed_hosts: Iterable[str], resolver: Resolver, public_web: bool) -> None:
        if isinstance(allowed_hosts, str):
            raise TypeError("allowed_hosts takes a list of hosts. Put [ ] around a single one.")
        self._allowed = {_host_and_port(entry) for entry in allowed_hosts}
        self._resolver, self._public_web = resolver, public_web

    def route(self, url: httpx2.URL, seconds: float) -> Route:
        """Where to connect for this URL. Raises ToolError if it is refused."""
        host = _host(url)
        is_allowed = bool({(host, None), (host, _port(url))} & self._allowed)
        if not is_allowed and not self._public_web:
            raise ToolError(
                f"Only a few sites can be visited here, and {host} is not one. Search for a page."
            )
        literal = _literal(host)
        if not is_allowed and not (_is_public(literal) if literal else _is_public_name(host)):
            raise _refusal(host)

        proxy = proxy_for(str(url))
        addresses = [literal] if literal else self._look_up(url.raw_host.decode(), seconds, proxy)
        private = [each for each in addresses if not _is_public(each) and not (proxy and each in _FAKE_IP)]
        if private and not is_allowed:
            raise _refusal(host, is_fake=private[0] in _FAKE_IP)
        if proxy and not private:
            # Where a proxy is needed, local DNS often answers wrongly or not at all. So the proxy gets the
            # name, and looks it up again: we cannot know that it is told the same.
            return Route([url.raw_host.decode()], proxy)
        if not addresses:
            raise ToolError(f"No address was found for {host}. Check its spelling, or use another page.")
        return Route([str(each) for each in addresses])

    def _look_up(self, host: str, seconds: float, proxy: str | None) -> list[_Address]:
        try:
            answers = within(seconds, asyncio.to_thread(self._resolver, host))
        except (OSError, UnicodeError) as error:
            is_transient = isinstance(error, TimeoutError) or getattr(error, "errno", 0) == socket.EAI_AGAIN
            if is_transient and not proxy:
                raise ToolError(f"Looking up {host} failed for now. Try again.", True) from None
            return []
        return [ip_address(answer) for answer in dict.fromkeys(answers)]


def _is_public(address: _Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:  # the last 32 bits are the IPv4 address that is reached
            return _is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if address not in _IPV6_INTERNET:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)


def _is_public_name(host: str) -> bool:
    is_plain = re.fullmatch(r"[a-z0-9_.-]+", host) and ".." not in f".{host}."
    return bool(is_plain) and not _LOCAL_NAME.fullmatch(host) and not _ENDS_IN_NUMBER.fullmatch(host)


def _literal(host: str) -> _Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def _host(url: httpx2.URL) -> str:
    return url.raw_host.decode().lower().removesuffix(".")


def _port(url: httpx2.URL) -> int:
    return _PORTS[url.scheme] if url.port is None else url.port


def _host_and_port(entry: str) -> tuple[str, int | None]:
    text = f"[{entry}]" if isinstance(_literal(entry), IPv6Address) else entry
    if not re.fullmatch(r"(\[[^\]]+\]|[^/@*:\s]+)(:\d+)?", text):
        raise ValueError(
            f'allowed_hosts has {entry!r}. Write each as "host" or "host:port", with no http://.'
        )
    url = httpx2.URL(f"//{text}")
    return _host(url), url.port


def _refusal(host: str, is_fake: bool = False) -> ToolError:
    advice = "Use a public page."
    if is_fake:
        advice = "A proxy program seems to answer for DNS. Tell the user to set HTTP_PROXY and HTTPS_PROXY."
    return ToolError(f"{host} is not a public internet address, so it is not visited. {advice}")
