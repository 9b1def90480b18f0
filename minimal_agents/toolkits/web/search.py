"""Two search services behind one tool, so that either can take the other's place."""

import json
from abc import ABC, abstractmethod
from typing import Any

from minimal_agents import Tool, ToolError
from minimal_agents.toolkits.http import QUOTA, Cause, Reply, Service, TopK, check_query, clip, listing


class _WebSearch(ABC):
    def tools(self) -> list[Tool]:
        return [Tool.from_function(self.search)]

    def search(self, query: str, top_k: TopK = 5) -> dict[str, Any]:
        """Search the web. Returns each page's title, URL and a short snippet, not the page itself.

        Args:
            query: A few keywords, in the language of the pages you want. If none is found, try other words.
            top_k: The most results to return.
        """
        query = check_query(query, top_k)
        return self._find(query, top_k)

    @abstractmethod
    def _find(self, query: str, top_k: int) -> dict[str, Any]: ...


class Tavily(_WebSearch):
    """Tavily's search service, which needs a key."""

    def __init__(self, api_key: str, base_url: str = "https://api.tavily.com") -> None:
        self._service = Service("Tavily", _search_url(base_url), key=api_key or "", diagnose=_tavily_cause)
        self._headers = {"Authorization": f"Bearer {api_key}"}

    def _find(self, query: str, top_k: int) -> dict[str, Any]:
        def read(body: bytes) -> dict[str, Any]:
            return listing(query, _results(json.loads(body)), top_k)

        return self._service.ask(
            "POST", read, json={"query": query, "max_results": top_k}, headers=self._headers
        )


class SearXNG(_WebSearch):
    """A SearXNG server, such as one that you run yourself. It passes a query on to other search engines."""

    def __init__(self, base_url: str) -> None:
        self._service = Service("SearXNG", _search_url(base_url), diagnose=_searxng_cause)

    def _find(self, query: str, top_k: int) -> dict[str, Any]:
        def read(body: bytes) -> dict[str, Any]:
            reply = json.loads(body)
            # With its engines down it still answers 200. That must not be cached as "no such page".
            if not reply["results"] and reply.get("unresponsive_engines"):
                raise ToolError("SearXNG found nothing, but some of its engines failed. Try again.", True)
            return listing(query, _results(reply), top_k)

        return self._service.ask("GET", read, params={"q": query, "format": "json"})


def _search_url(base_url: str) -> str:
    return base_url.rstrip("/").removesuffix("/search") + "/search"


def _results(reply: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "title": clip(hit.get("title"), 200),
            "url": hit.get("url"),
            "snippet": clip(hit.get("content"), 500),
        }
        for hit in reply["results"]
    ]


def _tavily_cause(reply: Reply) -> Cause | None:
    return QUOTA if reply.status in (432, 433) else None


def _searxng_cause(reply: Reply) -> Cause | None:
    advice = "Its JSON output is off. Tell the user to add json to search.formats in its settings.yml."
    return (advice, False) if reply.status == 403 else None
