"""The offline search service: the sample web, really ranked, behind Tavily's REST interface."""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from minimal_agents._internal.loopback import LoopbackServer, Request, Response, StandIn
from minimal_agents._settings import offline_forced, read_settings
from minimal_agents.offline._connect import Endpoint
from minimal_agents.offline._sample_web import PAGES, SampleWeb

SAMPLE_KEY = "sample"
SAMPLE_NOTICE = "[offline] Searching a few sample pages, not the web."


def tavily_key() -> str | None:
    """The key that switches search to the real service, if one is set and allowed."""
    key = None if offline_forced() else read_settings().get("TAVILY_API_KEY")
    if key and (key == "your-key-here" or not key.isascii() or " " in key):
        raise ValueError(
            "TAVILY_API_KEY is the sample value, or has a stray character. Paste your key again."
        )
    return key


def connect_search() -> Endpoint:
    """Return Tavily's `base_url` and `api_key` if TAVILY_API_KEY is set, or else the sample web's."""
    if key := tavily_key():
        print("[live] Searching the web through Tavily.", file=sys.stderr, flush=True)
        return Endpoint({"api_key": key, "base_url": "https://api.tavily.com"})
    service = OfflineSearch()
    print(SAMPLE_NOTICE, file=sys.stderr, flush=True)
    return Endpoint(service.endpoint, service.close)


class OfflineSearch(StandIn):
    """Serves a folder of Markdown pages, and search over them, whatever `.env` says.

    `endpoint` holds `api_key` and `base_url`, and `queries` each query that it was asked.
    """

    def __init__(self, pages: str | os.PathLike[str] = PAGES) -> None:
        web = SampleWeb(Path(pages))
        self._server = LoopbackServer(lambda request: self._service.answer(request))
        self._service = SampleSearch(web, self._server.url)
        self.queries = self._service.queries
        self.endpoint = {"api_key": SAMPLE_KEY, "base_url": self._server.url}

    def search(self, query: str, max_results: int = 5, include_raw_content: bool = False) -> dict[str, Any]:
        """The reply to a search, in Tavily's shape."""
        return self._service.search(query, max_results, include_raw_content)


class SampleSearch:
    """Answers for the pages and for Tavily, on whichever server is at `url`."""

    def __init__(self, web: SampleWeb, url: str) -> None:
        self._web, self._url = web, url
        self.queries: list[str] = []

    def search(self, query: str, max_results: int = 5, include_raw_content: bool = False) -> dict[str, Any]:
        self.queries.append(query)
        results = [
            {
                "title": page.title,
                "url": f"{self._url}/pages/{quote(page.name)}",
                "content": page.best_passage(query),
                "score": score,
                "raw_content": page.text if include_raw_content else None,
            }
            for page, score in self._web.search(query)[:max_results]
        ]
        return {"query": query, "answer": None, "images": [], "results": results, "response_time": 0.0}

    def answer(self, request: Request) -> Response:
        page = self._web.pages.get(unquote(request.path.removeprefix("/pages/")))
        if request.method == "GET" and page:
            return Response(200, "text/html; charset=utf-8", [page.html()])
        if (request.method, request.path) != ("POST", "/search"):
            return _error(404, "The sample web serves POST /search, and the pages that it finds.")
        is_keyless = request.headers.get("x-tavily-access-mode") == "keyless"
        if not is_keyless and request.headers.get("authorization") != f"Bearer {SAMPLE_KEY}":
            return _error(401, "Unauthorized: send the endpoint's api_key as a bearer token.")
        try:
            body = dict(json.loads(request.body))
        except (ValueError, TypeError):
            return _error(400, "The body must be a JSON object.")
        query, most = body.get("query"), body.get("max_results", 5)
        if not isinstance(query, str) or not query.strip():
            return _error(400, "'query' is missing or empty.")
        if not isinstance(most, int) or not 0 <= most <= 20:
            return _error(400, "'max_results' must be from 0 to 20.")
        return Response.json(self.search(query, most, bool(body.get("include_raw_content"))))


def _error(status: int, message: str) -> Response:
    return Response.json({"detail": {"error": message}}, status)
