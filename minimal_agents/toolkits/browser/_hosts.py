"""The hosts that the browser may reach."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from minimal_agents import ToolError

_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
# Strict, because each entry is also handed to Chromium, which would read "*", "," or a leading "." as a rule.
_ENTRY = re.compile(r"([a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(?::([1-9][0-9]{0,4}))?")
_THIS_COMPUTER = ("127.0.0.1", "localhost", "::1")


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
        return all(host in _THIS_COMPUTER for host, _ in self._allowed)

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
