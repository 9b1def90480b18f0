"""The autograder for homework 7.2. It serves search tools of its own, with a new token each time."""

import threading
from contextlib import contextmanager

import pytest

from minimal_agents import ToolError, ToolRegistry
from minimal_agents.bridges.mcp import MCPConnectionError, MCPToolkit, serve_http
from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


def report(attempt, read, cited, matches=(2, 1), draft="Here is the answer."):
    matches = {attempt.word(): count for count in matches}
    return {"matches": matches, "read": read, "cited": cited, "draft": draft}


@contextmanager
def search_server(attempt, search, name):
    """Yields the server's URL and a handle on the environment, in which SEARCH_TOKEN is its token."""
    registry, token = ToolRegistry(), attempt.word()
    registry.register_function(lambda query: {"results": []}, name="deep_research")
    registry.register_function(search, name=name)
    server = serve_http(registry, token=token)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SEARCH_TOKEN", token)
            yield server.url, patch
    finally:
        threading.Thread(target=server.close).start()  # no need to wait for it


def watch(patch, method):
    """A list that gains the toolkit each time that this method of MCPToolkit is called."""
    called, real = [], getattr(MCPToolkit, method)
    patch.setattr(MCPToolkit, method, lambda self: called.append(self) or real(self))
    return called


@check
def test_decides_on_citations(attempt):
    a, b, c = (f"{attempt.word()}.txt:{attempt.random.randint(1, 99)}" for _ in range(3))
    for why, given, expected in [
        ("It cites a line that was read.", report(attempt, [a, b], [b]), False),
        (
            "One keyword missed, but the cited lines were read.",
            report(attempt, [a, b], [a, b], (3, 0, 1)),
            False,
        ),
        (
            "The words of the draft do not count.",
            report(attempt, [a], [a], draft="Not found: the ship was lost."),
            False,
        ),
        ("Every keyword matched, but nothing is cited.", report(attempt, [a, b], []), True),
        ("One cited line was never read.", report(attempt, [a, b], [a, c]), True),
        ("Nothing was found.", report(attempt, [], [], (0, 0)), True),
    ]:
        got = attempt.code.needs_web(given)
        expect(got is expected, f"needs_web to return {expected}. {why} The report is {given}.", got)


@check
def test_sends_the_token(attempt):
    with search_server(attempt, lambda query: {}, "search") as (url, patch):
        toolkit = attempt.code.open_search(url)
        expect(isinstance(toolkit, MCPToolkit), "open_search to return an MCPToolkit", toolkit)
        with toolkit:
            try:
                toolkit.tools()
            except MCPConnectionError as error:
                expect(False, "the server to accept the token that is in SEARCH_TOKEN", str(error))
        for state in ("empty", "missing"):
            patch.setenv("SEARCH_TOKEN", "")
            if state == "missing":
                patch.delenv("SEARCH_TOKEN")
            expected = f"open_search to raise MCPConnectionError. SEARCH_TOKEN is {state}."
            error = expect_raises(MCPConnectionError, lambda: attempt.code.open_search(url), expected)
            expect("SEARCH_TOKEN" in str(error), "the message to name SEARCH_TOKEN", str(error))


@check
def test_picks_the_search_tool(attempt):
    word = attempt.word()
    others = [f"{word}_research", "search_history"]
    for name in (f"{word}_search", f"{word}-search", "search"):
        names = [*others, name, "later_search"]
        expect_equal(attempt.code.pick_search_tool(names), name, f"pick_search_tool({names})")
    expect_equal(attempt.code.pick_search_tool(others), None, f"pick_search_tool({others})")


@check
def test_files_first_and_web_second(attempt):
    question, place, queries = f"What is {attempt.word()}?", f"{attempt.word()}.txt:3", []
    urls = [f"https://{attempt.word()}.example/" for _ in range(2)]

    def search(query: str, max_results: int = 5):
        queries.append(query)
        return {"results": [{"title": "A page", "url": url, "content": "Text."} for url in urls]}

    with search_server(attempt, search, f"{attempt.word()}-search") as (url, patch):
        opened, closed = watch(patch, "tools"), watch(patch, "close")
        got = attempt.code.find_sources(question, report(attempt, [place, "a.txt:1"], [place], (1, 0)), url)
        wanted = {"from": "files", "sources": [place]}
        expect(got == wanted, f"{wanted}. The files are enough.", got)
        expect(not opened, "no connection to the server. The files are enough.", opened)
        got = attempt.code.find_sources(question, report(attempt, [place], []), url)
        wanted = {"from": "web", "sources": urls}
        expect(got == wanted, f"{wanted}. The report cites nothing.", got)
        expect_equal(queries, [question], "the queries that the server got")
        expect(set(opened) <= set(closed), "the toolkit to be closed. Use `with`.", "it is still open")


@check
def test_says_why_there_is_no_source(attempt):
    broken, message = attempt.word(), f"The quota for {attempt.word()} is used up."

    def search(query: str, max_results: int = 5):
        if query == broken:
            raise ToolError(message)
        return {"results": []}

    def expect_problem(url, question, when, words=""):
        try:
            got = attempt.code.find_sources(question, report(attempt, [], []), url)
        except MCPConnectionError as error:
            got = f"MCPConnectionError was raised: {error}"
        is_shaped = isinstance(got, dict) and got.get("from") == "nowhere"
        problem = got.get("problem") if is_shaped else None
        expect(problem, f'{{"from": "nowhere", "problem": "..."}}. {when}', got)
        expect(
            isinstance(problem, str),
            f"the problem to be a string. {when} For an exception, use str(error). "
            'For a failed call, use result.error["message"].',
            problem,
        )
        expect(words in problem, f"{words!r} in the problem. {when} Use the error's message.", problem)

    with search_server(attempt, search, "web_search") as (url, patch):
        expect_problem(url, attempt.word(), "The search finds no page.")
        expect_problem(url, broken, "The search tool fails.", message)
        patch.setenv("SEARCH_TOKEN", attempt.word())
        expect_problem(url, attempt.word(), "The server refuses the token.", "401")
        patch.delenv("SEARCH_TOKEN")
        expect_problem(url, attempt.word(), "SEARCH_TOKEN is missing.", "SEARCH_TOKEN")
    with search_server(attempt, search, "extract") as (url, _):
        expect_problem(url, attempt.word(), "The server has no search tool.")
