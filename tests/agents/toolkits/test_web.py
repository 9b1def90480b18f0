"""The search clients, and through them what all the services' clients share."""

import gzip
import json
import os
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import repeat

import pytest

from minimal_agents import ToolError, ToolRegistry
from minimal_agents._internal.loopback import LoopbackServer, Response
from minimal_agents._internal.network import proxy_for
from minimal_agents.toolkits.web import SearXNG, Tavily

KEY = "tvly-not-a-real-key"
HIT = {"title": "Tea", "url": "https://tea.example/", "content": "Green\n tea", "score": 0.9}


@pytest.fixture(scope="module")
def server():
    def answer(request):
        server.request = request
        return server.reply

    server = LoopbackServer(answer)
    yield server
    server.close()


@pytest.fixture(params=["tavily", "searxng"])
def client(request, server):
    return Tavily(KEY, server.url) if request.param == "tavily" else SearXNG(server.url)


def error_of(client, server, reply):
    server.reply = reply
    with pytest.raises(ToolError) as caught:
        client.search("tea")
    return caught.value


def test_each_service_is_asked_in_its_own_way(server):
    server.reply = Response.json({"results": []})
    assert Tavily(KEY, server.url + "/").search("绿茶", 3) == {"query": "绿茶", "results": []}
    assert (server.request.method, server.request.path) == ("POST", "/search")
    assert server.request.headers["authorization"] == f"Bearer {KEY}"
    assert json.loads(server.request.body) == {"query": "绿茶", "max_results": 3}
    SearXNG(server.url + "/search").search("绿茶 & C++")
    assert (server.request.path, server.request.query) == ("/search", {"q": "绿茶 & C++", "format": "json"})


def test_both_give_one_shape_without_repeats_or_unusable_urls(client, server):
    others = [{"url": None}, {"url": "magnet:?x"}, {"url": "https://b.example", "title": "\ud83d"}]
    server.reply = Response.json({"results": [HIT, HIT, *others, {"url": "https://c.example"}]})
    assert client.search("tea", 2)["results"] == [
        {"title": "Tea", "url": "https://tea.example/", "snippet": "Green tea"},
        {"title": "", "url": "https://b.example", "snippet": ""},
    ]


def test_ten_long_results_fit_in_a_registry(client, server):
    hits = [{"title": "t" * 9999, "url": f"https://e.example/{n}", "content": '"' * 9999} for n in range(30)]
    server.reply = Response.json({"results": hits})
    registry = ToolRegistry()
    registry.register_toolkit(client)
    assert len(registry.call("search", {"query": "tea", "top_k": 10}).data["results"]) == 10
    assert registry.call("search", {"query": "tea", "top_k": 11}).error["kind"] == "bad_arguments"


@pytest.mark.parametrize(("query", "top_k"), [(" ", 5), ("a" * 401, 5), ("tea", 0), ("tea", 11)])
def test_bad_arguments_cost_no_request(server, query, top_k):
    server.request = None
    with pytest.raises(ToolError):
        Tavily(KEY, server.url).search(query, top_k)
    assert server.request is None


@pytest.mark.parametrize(
    ("status", "retryable", "words"),
    [
        (302, False, "address is wrong"),
        (400, False, "simpler"),
        (401, False, "key"),
        (429, True, "Wait"),
        (432, False, "used up"),
        (433, False, "used up"),
        (500, True, "its side"),
    ],
)
def test_a_failure_says_what_to_do_and_never_shows_the_key(server, status, retryable, words):
    reply = Response.json({"detail": {"error": "x" * 185 + f" {KEY} was sent"}}, status)
    error = error_of(Tavily(KEY, server.url), server, reply)
    assert error.retryable is retryable
    assert words in str(error) and "xxx" in str(error) and "tvly" not in str(error)


@pytest.mark.parametrize(
    ("header", "body", "seconds"),
    [
        ("7", {}, 7),
        ("Wed, 21 Oct 2015 07:28:00 GMT", {}, 0),
        ("soon", {}, None),
        ("inf", {}, None),
        ("12:00", {"error": {"code": "limit", "message": "Slow down", "retry_after_seconds": 9}}, 9),
    ],
)
def test_the_wait_is_passed_on(server, header, body, seconds):
    reply = Response(429, "application/json", [json.dumps(body)], {"Retry-After": header})
    assert error_of(Tavily(KEY, server.url), server, reply).retry_after == seconds


def test_a_date_to_wait_for_becomes_seconds(client, server):
    date = format_datetime(datetime.now(UTC) + timedelta(days=10), usegmt=True)
    error = error_of(client, server, Response(503, "text/html", [], {"Retry-After": date}))
    assert round(error.retry_after / 86_400) == 10


@pytest.mark.parametrize(
    "body",
    ["", "<html>", "null", "[]", "{}", '{"results": [1]}', '{"results": [{"url": 5}]}', "[" * 9999, b"\xff"],
    ids=lambda body: repr(body[:20]),
)
def test_junk_is_a_transient_failure(client, server, body):
    error = error_of(client, server, Response(200, "application/json", [body]))
    assert error.retryable and "could not be read" in str(error)


def test_endless_swollen_and_cut_replies(server):
    client, packed = SearXNG(server.url), {"Content-Encoding": "gzip"}
    for reply in (
        Response(200, "", repeat(b" " * 65536)),
        Response(200, "", [gzip.compress(bytes(10**7))], packed),
    ):
        error = error_of(client, server, reply)
        assert "over 5 MB" in str(error) and not error.retryable
    for headers in packed, {"Content-Length": "99"}:
        error = error_of(client, server, Response(200, "", ["{}"], headers))
        assert "cut off" in str(error) and error.retryable


def test_searxngs_own_failures(server):
    error = error_of(SearXNG(server.url), server, Response(403, "text/html", ["Forbidden"]))
    assert "search.formats" in str(error) and not error.retryable
    down = {"results": [], "unresponsive_engines": [["engine", "timeout"]]}
    assert error_of(SearXNG(server.url), server, Response.json(down)).retryable
    server.reply = Response.json(down | {"results": [HIT]})
    assert SearXNG(server.url).search("tea")["results"]


def test_a_service_that_is_not_running(dead_port):
    with pytest.raises(ToolError, match="Could not connect to SearXNG") as caught:
        SearXNG(f"http://127.0.0.1:{dead_port}").search("tea")
    assert caught.value.retryable


def test_bad_settings_fail_at_once():
    for key in "", None, "your-key-here", "tvly-密钥", "tvly-a\n":
        with pytest.raises(ValueError, match="Tavily key"):
            Tavily(key)
    with pytest.raises(ValueError, match="http://"):
        SearXNG("localhost:8080")


def test_only_loopback_and_no_proxy_skip_the_proxy(server, monkeypatch, dead_port):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("all_proxy", f"127.0.0.1:{dead_port}")
    monkeypatch.setenv("no_proxy", "near.example")
    for host in (
        "localhost",
        "app.localhost.",
        "127.0.0.2",
        "[::1]",
        "[::ffff:127.0.0.1]",
        "me@near.example:81",
    ):
        assert proxy_for(f"http://{host}/") is None
    assert proxy_for("https://far.example/") == f"http://127.0.0.1:{dead_port}"
    server.reply = Response.json({"results": [HIT]})
    assert SearXNG(server.url).search("tea")["results"]
