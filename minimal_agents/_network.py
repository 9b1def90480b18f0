"""Is a host this computer, and if not, which proxy leads to it?"""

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
