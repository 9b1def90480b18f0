import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from minimal_agents import ToolError
from minimal_agents._internal.loopback import LoopbackServer, Response
from minimal_agents.gateway import ManualClock
from minimal_agents.toolkits.scholar import Arxiv, OpenAlex

ENTRY = f"""<entry><id>http://papers.example/1</id><published>2024-03-01T00:00:00Z</published>
<title>Tea
  &amp; tools</title><summary>  tea for
 tea </summary>{"<author><name>Sample</name></author>" * 4}</entry>"""
ERROR = (
    "<entry><id>http://arxiv.org/api/errors#bad</id><title>Error</title><summary>bad start</summary></entry>"
)
WORK = {
    "id": "https://works.example/W1",
    "doi": "http://papers.example/1",
    "display_name": "Tea & tools",
    "publication_year": 2024,
    "authorships": [{"author": {"display_name": "Sample"}}] * 4,
    "abstract_inverted_index": {"for": [1], "tea": [0, 2]},
}
PAPER = {
    "title": "Tea & tools",
    "url": "http://papers.example/1",
    "authors": ["Sample", "Sample", "Sample", "et al."],
    "year": 2024,
    "abstract": "tea for tea",
}


def feed(entries=""):
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'


@pytest.fixture(scope="module")
def server():
    def answer(request):
        server.request = request
        return server.reply

    server = LoopbackServer(answer)
    yield server
    server.close()


def error_of(client, server, reply):
    server.reply = reply
    with pytest.raises(ToolError) as caught:
        client.scholar("tea")
    return caught.value


def test_both_sources_give_one_shape(server):
    server.reply = Response(200, "application/atom+xml", [feed(ENTRY)])
    assert Arxiv(server.url).scholar("tea", 2) == {"query": "tea", "results": [PAPER]}
    assert (server.request.path, server.request.query["max_results"]) == ("/api/query", "2")
    server.reply = Response.json({"results": [WORK]})
    assert OpenAlex(server.url).scholar("tea?", 2)["results"] == [PAPER]
    assert server.request.path == "/works" and "api_key" not in server.request.query
    assert (server.request.query["search"], server.request.query["per_page"]) == ("tea", "2")
    assert Arxiv(server.url).tools()[0].schema() == OpenAlex(server.url).tools()[0].schema()


def test_a_work_with_nothing_but_an_id(server):
    server.reply = Response.json({"results": [dict.fromkeys(WORK) | {"id": WORK["id"]}]})
    assert OpenAlex(server.url).scholar("tea")["results"] == [
        {"title": "", "url": WORK["id"], "authors": [], "year": None, "abstract": ""}
    ]


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("what is tool use?", "all:tool AND all:use"),
        ('"tool use" AND (GPT-4', 'all:"tool use" AND all:"GPT 4"'),
        ('绿茶 "', "all:绿茶"),
    ],
)
def test_any_words_make_a_well_formed_arxiv_query(server, query, sent):
    server.reply = Response(200, "", [feed()])
    assert Arxiv(server.url).scholar(query)["results"] == []
    assert server.request.query["search_query"] == sent


def test_arxiv_requests_are_three_seconds_apart(server):
    server.reply, clock = Response(200, "", [feed()]), ManualClock()
    arxiv = Arxiv(server.url, clock=clock)
    for pause in 0, 1, 60:
        clock.sleep(pause)
        arxiv.scholar("tea")
    assert clock.slept == [0, 1, 2, 60]


def test_calls_at_once_take_turns_and_a_long_queue_is_refused(server):
    server.reply, clock = Response(200, "", [feed()]), ManualClock()
    clock.sleep = clock.slept.append  # time stands still, so all five come at one moment
    arxiv = Arxiv(server.url, clock=clock)
    with ThreadPoolExecutor(5) as pool:
        errors = [call.exception() for call in [pool.submit(arxiv.scholar, "tea") for _ in range(5)]]
    assert sorted(clock.slept) == [3, 6, 9]
    assert [(error.retryable, error.retry_after) for error in errors if error] == [(True, 12)]


@pytest.mark.parametrize("status", [200, 400])
def test_an_error_feed_is_no_paper(server, status):
    error = error_of(Arxiv(server.url), server, Response(status, "", [feed(ERROR)]))
    assert "bad start" in str(error) and not error.retryable


ENTITIES = '<!DOCTYPE feed [<!ENTITY a "tea">]>' + feed(ENTRY.replace("Tea", "&a;"))


@pytest.mark.parametrize(
    "body", ["", "<html/>", feed(ENTRY)[:-9], ENTITIES, ENTITIES.encode("utf-16-le")], ids=range(5)
)
def test_xml_that_is_no_plain_feed(server, body):
    assert "could not be read" in str(error_of(Arxiv(server.url), server, Response(200, "", [body])))


@pytest.mark.parametrize(
    ("status", "message", "headers", "retryable"),
    [
        (400, "Invalid", {}, False),
        (403, "Rate limit exceeded", {}, True),
        (403, "Forbidden", {}, False),
        (429, "Rate limit exceeded", {}, True),
        (429, "Rate limit exceeded", {"X-RateLimit-Remaining": "0"}, False),
        (429, "Daily limit exceeded", {}, False),
    ],
)
def test_openalex_tells_too_fast_from_spent_and_hides_its_key(server, status, message, headers, retryable):
    body = json.dumps({"error": "Error", "message": f"{message}: /works?api_key=not%2Fa-real-key"})
    error = error_of(OpenAlex(server.url, "not/a-real-key"), server, Response(status, "", [body], headers))
    assert server.request.query["api_key"] == "not/a-real-key"
    assert error.retryable is retryable and message in str(error) and "real-key" not in str(error)


def test_arxivs_406_may_pass(provider):
    with pytest.raises(ToolError, match="too many requests") as caught:
        Arxiv(provider(Response(406, "text/plain", [""]))).scholar("tea")
    assert caught.value.retryable
