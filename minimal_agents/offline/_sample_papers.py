"""A few invented papers, in the shapes of arXiv and of OpenAlex. None exists, and each title says so."""

import re
from dataclasses import dataclass
from html import escape

from minimal_agents._internal.loopback import Response
from minimal_agents.offline._sample_web import Page
from minimal_agents.toolkits._ranking import Index

_AUTHOR = "Sample Author (not a person)"


@dataclass(frozen=True)
class _Paper:
    path: str
    year: int
    title: str
    abstract: str


_PAPERS = [
    _Paper(f"/papers/sample-{number}", year, f"{title} (sample)", f"{abstract} This paper is invented.")
    for number, (year, title, abstract) in enumerate(
        [
            (
                2024,
                "How tool descriptions guide a language model agent",
                "We compare short and long descriptions for tool use and function calling by an LLM agent.",
            ),
            (
                2025,
                "Caching and retries in a tool gateway",
                "We put a cache, a timeout and retries between an agent and its tools, and count the calls.",
            ),
            (
                2023,
                "Choosing passages for retrieval augmented generation",
                "We rank the passages of a web page with BM25 search before a language model reads it.",
            ),
            (
                2025,
                "Prompt injection through web pages",
                "We study the security of an agent that reads pages which hide instructions in their text.",
            ),
            (
                2022,
                "Water temperature and the bitterness of green tea",
                "We brew green tea at several temperatures, and compare caffeine, catechins and taste.",
            ),
        ],
        start=1,
    )
]
_INDEX = Index([f"{paper.title} {paper.abstract}" for paper in _PAPERS])


def arxiv(query: dict[str, str], url: str) -> Response:
    words = re.sub(r"\ball:|\bAND\b", " ", query.get("search_query", ""))
    most = query.get("max_results", "10")
    if not most.isdecimal():
        error = "<id>http://arxiv.org/api/errors#max_results_must_be_an_integer</id><title>Error</title>"
        return _feed([f"{error}<summary>max_results must be an integer</summary>"], 400)
    return _feed(
        [
            f"<id>{url}{paper.path}</id><published>{paper.year}-01-01T00:00:00Z</published>"
            f"<title>{escape(paper.title)}</title><summary>{escape(paper.abstract)}</summary>"
            f"<author><name>{_AUTHOR}</name></author>"
            for paper in _matching(words)[: int(most)]
        ]
    )


def openalex(query: dict[str, str], url: str) -> Response:
    most = query.get("per_page", "25")
    if not most.isdecimal() or not 1 <= int(most) <= 100:
        return Response.json({"error": "Pagination error.", "message": "per_page must be 1 to 100."}, 400)
    papers = _matching(query.get("search", ""))
    works = [
        {
            "id": url + paper.path,
            "doi": None,
            "display_name": paper.title,
            "publication_year": paper.year,
            "authorships": [{"author": {"display_name": _AUTHOR}}],
            "abstract_inverted_index": _positions(paper.abstract),
        }
        for paper in papers[: int(most)]
    ]
    return Response.json({"meta": {"count": len(papers)}, "results": works})


def page(path: str) -> Response | None:
    """A paper's own page, so that its URL can be visited."""
    for paper in _PAPERS:
        if paper.path == path:
            return Response(
                200, "text/html; charset=utf-8", [Page(path, paper.title, [paper.abstract]).html()]
            )
    return None


def _matching(words: str) -> list[_Paper]:
    return [_PAPERS[position] for position, _ in _INDEX.rank(words)]


def _feed(entries: list[str], status: int = 200) -> Response:
    body = "".join(f"<entry>{entry}</entry>" for entry in entries)
    feed = f'<?xml version="1.0" encoding="UTF-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">{body}</feed>'
    return Response(status, "application/atom+xml; charset=utf-8", [feed])


def _positions(text: str) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for position, word in enumerate(text.split()):
        index.setdefault(word, []).append(position)
    return index
