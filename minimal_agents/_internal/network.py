"""Is a host this computer, and if not, which proxy leads to it?"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def is_loopback(host: str) -> bool:
    """Whether the host means this computer. No name is looked up."""
    try:
        address = ip_address(host)
    except ValueError:
        name = host.rstrip(".")
        return name == "localhost" or name.endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback  # as in ::ffff:127.0.0.1


def proxy_for(url: str) -> str | None:
    """The proxy that the environment or the system names for this URL. Loopback never has one."""
    parts = urlsplit(url)
    if is_loopback(parts.hostname or ""):
        return None
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    host_and_port = parts.netloc.rpartition("@")[2]
    if not proxy or proxy_bypass(host_and_port):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


# Keeps a system proxy away from loopback while any stand-in is running.
#
# Students make their own clients (`OpenAI(...)`, `ChatOpenAI(...)`), and these read the environment. So the
# environment is the only place where we can tell them, and it is put back when the last stand-in stops.

_lock = threading.Lock()
_users = 0
_saved: dict[str, str] = {}


@contextmanager
def direct_loopback(host: str = "127.0.0.1") -> Iterator[None]:
    global _users, _saved
    with _lock:
        if _users == 0:
            _saved = _proxy_variables()
        _users += 1
        _exempt(host)
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _set_proxy_variables(_saved)


def _exempt(host: str) -> None:
    proxies = getproxies()  # on Windows and macOS this includes the system's settings
    exempt = [entry.strip() for entry in proxies.pop("no", "").split(",") if entry.strip()]
    if not proxies:
        return
    if "*" not in exempt and host not in exempt:
        exempt.append(host)
    # Two kinds heed no exemption and have to go: a SOCKS proxy makes clients fail as they are created,
    # and ChatOpenAI sends everything through OPENAI_PROXY.
    kept = {
        kind: url for kind, url in proxies.items() if kind != "openai" and not url.lower().startswith("socks")
    }
    _set_proxy_variables({f"{kind}_proxy": url for kind, url in (kept | {"no": ",".join(exempt)}).items()})


def _proxy_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}


def _set_proxy_variables(variables: dict[str, str]) -> None:
    for name in _proxy_variables():
        del os.environ[name]
    os.environ.update(variables)
