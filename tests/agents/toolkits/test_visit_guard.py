"""Where visit may connect.

Every reader here has a made-up resolver. It also has a made-up network, or else is only ever told of our own
loopback servers. So even a broken guard could reach nothing else.
"""

import os
import socket
import socketserver
import ssl
import threading
from contextlib import suppress

import httpx2
import pytest

from minimal_agents import ToolError
from minimal_agents._internal.loopback import LoopbackServer, Response
from minimal_agents.toolkits.web import PageReader

PUBLIC, PUBLIC_6 = "93.184.216.34", "2606:2800:220:1::1"
NOT_PUBLIC = """127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.100
192.0.2.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff0e::1 2001:db8::1
::ffff:127.0.0.1 ::ffff:a00:1 ::ffff:100.64.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001::1""".split()
ODD_HOSTS = """127.1 2130706433 0x7f000001 0x7f.0.0.1 0177.0.0.1 017700000001 0 127.0.0.1. 127.0.0.1..
127。0。0。1 １２７.０.０.１ %31%32%37.0.0.1 [fe80::1%25eth0]
localhost LOCALHOST. a.localhost router printer.local""".split()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "near.example")  # with one such variable, the system's proxy is ignored


class Network:
    """Records each request, and answers it with a page, or with a redirect to whatever follows "?to="."""

    def __init__(self, names=None, **options):
        self.names, self.looked_up, self.requests, self.down = names or {}, [], [], []
        self.visit = PageReader(
            resolver=self.resolve, transport=httpx2.MockTransport(self.answer), **options
        ).visit

    def resolve(self, host):
        self.looked_up.append(host)
        found = self.names.get(host, [PUBLIC])
        if isinstance(found, Exception):
            raise found
        return found

    def answer(self, request):
        self.requests.append(request)
        if request.url.host in self.down:
            raise httpx2.ConnectError("down")
        if target := request.url.params.get("to"):
            return httpx2.Response(302, headers={"Location": target})
        return httpx2.Response(200, text="Green tea.")

    def refusal(self, url):
        with pytest.raises(ToolError) as caught:
            self.visit(url, "tea")
        assert not caught.value.retryable
        return str(caught.value)


def bracketed(address):
    return f"[{address}]" if ":" in address else address


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_a_private_address_is_refused_however_it_is_reached(address):
    network = Network({"inside.example": [PUBLIC, address]})
    for url in f"http://{bracketed(address)}/", "https://inside.example/":
        assert "not a public" in network.refusal(url)
        assert "not a public" in network.refusal(f"http://site.example/?to={url}")
    assert [request.headers["host"] for request in network.requests] == ["site.example"] * 2


@pytest.mark.parametrize(
    "url",
    [
        *(f"http://{host}/" for host in ODD_HOSTS),
        *"file:///notes.txt ftp://site.example/ data:text/plain,tea site.example //site.example http://".split(),
        *"http://site.example:99999/ http://site.example:0/ http://site.example:x/ http://[::1 http://xn--/".split(),
        *"http://me:secret@site.example/ http://site.example@127.0.0.1/ http://127.0.0.1\\@site.example/".split(),
        "http://site.example/\r\nX: y",
        "http://site.example/\ud83d",
        "",
    ],
    ids=ascii,
)
def test_an_odd_url_is_refused_before_any_look_up(url):
    network = Network()
    assert "secret" not in network.refusal(url)
    assert network.looked_up == network.requests == []


@pytest.mark.parametrize("target", ["file:///notes.txt", "http://a:b@site.example/", "//127.1/", "http://[x"])
def test_a_redirect_gets_the_same_checks(target):
    network = Network()
    network.refusal(f"http://site.example/?to={target}")
    assert len(network.requests) == 1


def test_it_connects_to_the_address_that_it_checked_and_tries_the_next():
    network = Network({"xn--fsqu00a.example": [PUBLIC_6, PUBLIC]})
    network.down = [PUBLIC_6]
    assert network.visit("https://例子.example:8443/茶", "tea")["passages"] == ["Green tea."]
    assert network.looked_up == ["xn--fsqu00a.example"]
    assert [request.url.host for request in network.requests] == [PUBLIC_6, PUBLIC]
    assert network.requests[1].headers["host"] == "xn--fsqu00a.example:8443"
    assert network.requests[1].extensions["sni_hostname"] == "xn--fsqu00a.example"


def test_five_redirects_are_followed_and_six_are_not():
    network = Network()
    assert (
        network.visit("http://site.example" + "/a?to=" * 5 + "/end", "tea")["url"]
        == "http://site.example/end"
    )
    assert "redirects" in network.refusal("http://site.example" + "/a?to=" * 6 + "/end")


def test_an_allowed_host_opens_that_host_and_port_only():
    names = {"wiki": ["10.0.0.1"], "docs.example": ["10.0.0.1"], "a.docs.example": ["10.0.0.1"]}
    network = Network(names, allowed_hosts=["Wiki", "docs.example:80", "127.0.0.1:8000", "::1"])
    for url in "http://wiki:81/", "http://docs.example/", "http://127.0.0.1:8000/", "http://[::1]:5/":
        assert network.visit(url, "tea")["passages"]
    for url in "https://docs.example/", "http://a.docs.example/", "http://wiki/?to=http://127.0.0.1:8001/":
        network.refusal(url)


def test_without_the_public_web_no_other_name_is_even_looked_up():
    network = Network(allowed_hosts=["127.0.0.1:8000"], public_web=False)
    for url in "http://site.example/", f"http://{PUBLIC}/", "http://127.0.0.1:8000/?to=http://site.example/":
        assert "Only a few sites" in network.refusal(url)
    assert network.looked_up == [] and len(network.requests) == 1


def test_badly_written_allowed_hosts():
    with pytest.raises(TypeError):
        Network(allowed_hosts="wiki")
    with pytest.raises(ValueError, match="host:port"):
        Network(allowed_hosts=["http://wiki"])


def test_failed_look_ups():
    network = Network(
        {
            "no.example": socket.gaierror(socket.EAI_NONAME, ""),
            "a.example": socket.gaierror(socket.EAI_AGAIN, ""),
        }
    )
    assert "spelling" in network.refusal("http://no.example/")
    with pytest.raises(ToolError) as caught:
        network.visit("http://a.example/", "tea")
    assert caught.value.retryable


def test_a_proxy_gets_the_name_but_only_after_the_checks(monkeypatch, dead_port):
    network = Network(
        {"fake.example": ["198.18.0.7"], "no.example": OSError(), "inside.example": ["10.0.0.1"]}
    )
    assert "HTTPS_PROXY" in network.refusal("http://fake.example/")
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{dead_port}")
    for host in "inside.example", "198.18.0.7", "127.1", "router":
        network.refusal(f"http://{host}/")
    for host in "site.example", "fake.example", "no.example", "near.example":
        network.visit(f"http://{host}/", "tea")
    hosts = [request.url.host for request in network.requests]
    assert hosts == ["site.example", "fake.example", "no.example", PUBLIC]


def test_through_a_real_proxy(monkeypatch):
    proxy = LoopbackServer(lambda request: Response(200, "text/plain", [request.path]))
    # The name is the proxy's own, so a reader that ignored the proxy would still reach nothing else.
    url = proxy.url.replace("127.0.0.1", "localhost") + "/tea"
    monkeypatch.setattr("minimal_agents.toolkits.web.guard.proxy_for", lambda url: address)
    reader = PageReader(["localhost"], lambda host: [])
    try:
        address = proxy.url
        assert reader.visit(url, "")["passages"] == [url]
        address = proxy.url.replace("http", "socks")
        with pytest.raises(ToolError, match="SOCKS"):
            reader.visit(url, "")
    finally:
        proxy.close()


@pytest.fixture
def raw_server():
    """Start a loopback server that hands each connection to `talk`, and return its port."""
    servers = []

    def start(talk):
        def handle(connection, *_):
            with suppress(OSError):
                talk(connection)

        servers.append(socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return servers[-1].server_address[1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()  # waits for `talk`, which ends only when the reader really hangs up


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_slow_drip_is_cut_off(raw_server, opening):
    def drip(connection):
        connection.sendall(opening)
        while not threading.Event().wait(0.005):
            connection.sendall(b"a")

    host = f"127.0.0.1:{raw_server(drip)}"
    with pytest.raises(ToolError, match="too long") as caught:
        PageReader([host], lambda host: [], timeout=0.1).visit(f"http://{host}/", "tea")
    assert caught.value.retryable


def test_the_certificate_is_checked_against_the_name(raw_server, tmp_path, monkeypatch):
    x509 = pytest.importorskip("cryptography.x509")
    from datetime import datetime

    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key, name = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=tea.localhost")
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2099, 1, 1)
    )
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("tea.localhost")]), False)
    pem = tmp_path / "sample.pem"
    pem.write_bytes(
        certificate.sign(key, None).public_bytes(formats.Encoding.PEM)
        + key.private_bytes(formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption())
    )
    ours, theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ours.load_verify_locations(pem)
    theirs.load_cert_chain(pem)
    monkeypatch.setattr("minimal_agents.toolkits.http._certificates", lambda: ours)

    def talk(connection):
        with theirs.wrap_socket(connection, server_side=True) as secure:
            secure.recv(65536)
            secure.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nTea.")

    port = raw_server(talk)
    reader = PageReader(["tea.localhost", "other.localhost"], lambda host: ["127.0.0.1"])
    assert reader.visit(f"https://tea.localhost:{port}/", "tea")["passages"] == ["Tea."]
    with pytest.raises(ToolError, match="certificate") as caught:
        reader.visit(f"https://other.localhost:{port}/", "tea")
    assert not caught.value.retryable
