"""Tools that search for research papers."""

import json
import re
import threading
import time
from abc import ABC, abstractmethod
from typing import Any, Protocol
from xml.etree import ElementTree

from minimal_agents import Tool, ToolError
from minimal_agents.toolkits.http import (
    LIMITED,
    QUOTA,
    Cause,
    Reply,
    Service,
    TopK,
    check_query,
    clip,
    listing,
)
from minimal_agents.toolkits.ranking import STOP_WORDS

__all__ = ["Arxiv", "OpenAlex"]


# The one tool and the one result shape that every source of papers has.

_MOST_AUTHORS = 3


class PaperSearch(ABC):
    def tools(self) -> list[Tool]:
        return [Tool.from_function(self.scholar)]

    def scholar(self, query: str, top_k: TopK = 5) -> dict[str, Any]:
        """Search for research papers. Returns each one's title, URL, authors, year and abstract.

        Args:
            query: A few keywords, best in English. A paper must have them all: if none is found, use fewer.
            top_k: The most papers to return.
        """
        query = check_query(query, top_k)
        if not any(char.isalnum() for char in query):
            raise ToolError("The query has no words. Give a few keywords.", kind="bad_arguments")
        return self._find(query, top_k)

    @abstractmethod
    def _find(self, query: str, top_k: int) -> dict[str, Any]: ...


def paper(
    title: str | None, url: str | None, authors: list[str], year: str | int | None, abstract: str | None
) -> dict[str, Any]:
    """Shortened so that ten of them fit in a registry's result."""
    names = [clip(name, 60) for name in authors[:_MOST_AUTHORS]]
    return {
        "title": clip(title, 250),
        "url": url,
        "authors": [*names, "et al."] if len(authors) > _MOST_AUTHORS else names,
        "year": int(year) if year else None,
        "abstract": clip(abstract, 700),
    }


# arXiv, the archive of preprints. It needs no key, answers in XML, and allows one request in 3 seconds.

_ATOM = "{http://www.w3.org/2005/Atom}"
_LONGEST_QUEUE = 10  # seconds


class _Clock(Protocol):
    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...


class Arxiv(PaperSearch):
    """Starts its requests `interval` seconds apart. `clock` has `now()` and `sleep()`, like a gateway's."""

    def __init__(
        self,
        base_url: str = "https://export.arxiv.org",
        *,
        clock: _Clock | None = None,
        interval: float = 3,
    ) -> None:
        url = base_url.rstrip("/").removesuffix("/api/query") + "/api/query"
        self._service = Service("arXiv", url, diagnose=_arxiv_cause)
        self._now = clock.now if clock else time.monotonic
        self._sleep = clock.sleep if clock else time.sleep
        self._interval, self._next_turn = interval, float("-inf")
        self._lock = threading.Lock()

    def _find(self, query: str, top_k: int) -> dict[str, Any]:
        def read(body: bytes) -> dict[str, Any]:
            entries = _entries(body)
            if complaint := _complaint(entries):
                raise ToolError(f"arXiv failed. {complaint}")
            return listing(query, [_from_entry(entry) for entry in entries], top_k)

        self._wait_for_turn()
        params = {"search_query": _all_words(query), "max_results": top_k, "sortBy": "relevance"}
        return self._service.ask("GET", read, params=params)

    def _wait_for_turn(self) -> None:
        with self._lock:  # calls in several threads each book a turn of their own
            now = self._now()
            wait = max(0.0, self._next_turn - now)
            if wait > _LONGEST_QUEUE:
                raise ToolError("Too many arXiv searches are waiting. Try again.", True, retry_after=wait)
            self._next_turn = now + wait + self._interval
        if wait:
            self._sleep(wait)


def _all_words(query: str) -> str:
    """In arXiv's query language. Only words and "quoted phrases" get through, so it is always well formed."""
    parts = [" ".join(re.findall(r"\w+", part)) for part in re.findall(r'"[^"]*"|[^\s"]+', query)]
    parts = [part for part in parts if part]
    wanted = [part for part in parts if part.lower() not in STOP_WORDS and part != "ANDNOT"] or parts
    return " AND ".join(f'all:"{part}"' if " " in part else f"all:{part}" for part in wanted)


def _entries(body: bytes) -> list[ElementTree.Element]:
    text = body.decode("utf-8-sig")
    # A DOCTYPE can define entities that swell to gigabytes, and a feed has none. Zero bytes could hide one.
    if "<!DOCTYPE" in text or "\0" in text:
        raise ValueError("not a plain feed")
    feed = ElementTree.fromstring(text)
    if feed.tag != f"{_ATOM}feed":
        raise ValueError("not a feed")
    return feed.findall(f"{_ATOM}entry")


def _complaint(entries: list[ElementTree.Element]) -> str | None:
    """An error comes as a feed with one entry, which looks just like a paper."""
    if entries and "/api/errors" in entries[0].findtext(f"{_ATOM}id", ""):
        words = clip(entries[0].findtext(f"{_ATOM}summary"), 200)
        return f'It says "{words}". Try simpler words.'
    return None


def _arxiv_cause(reply: Reply) -> Cause | None:
    if reply.status == 406:  # its other way to say "too fast"
        return LIMITED
    try:
        complaint = _complaint(_entries(reply.body)) if reply.status == 400 else None
    except (ValueError, ElementTree.ParseError):
        return None
    return (complaint, False) if complaint else None


def _from_entry(entry: ElementTree.Element) -> dict[str, Any]:
    return paper(
        title=entry.findtext(f"{_ATOM}title"),
        url=entry.findtext(f"{_ATOM}id", "").strip(),
        authors=[name.text or "" for name in entry.findall(f"{_ATOM}author/{_ATOM}name")],
        year=entry.findtext(f"{_ATOM}published", "").strip()[:4],
        abstract=entry.findtext(f"{_ATOM}summary"),
    )


# OpenAlex, an open catalogue of papers in every field. A free key raises its small daily allowance.

_FIELDS = "id,doi,display_name,publication_year,authorships,abstract_inverted_index"


class OpenAlex(PaperSearch):
    """Searches the titles, abstracts and texts of the works that OpenAlex lists."""

    def __init__(self, base_url: str = "https://api.openalex.org", api_key: str | None = None) -> None:
        url = base_url.rstrip("/").removesuffix("/works") + "/works"
        self._service = Service("OpenAlex", url, key=api_key or None, diagnose=_openalex_cause)
        self._key = {"api_key": api_key} if api_key else {}

    def _find(self, query: str, top_k: int) -> dict[str, Any]:
        def read(body: bytes) -> dict[str, Any]:
            return listing(query, [_from_work(work) for work in json.loads(body)["results"]], top_k)

        words = " ".join(re.sub(r"[?*~|!]", " ", query).split())  # these would be read as operators
        params = {"search": words, "per_page": top_k, "select": _FIELDS, **self._key}
        return self._service.ask("GET", read, params=params)


def _openalex_cause(reply: Reply) -> Cause | None:
    """429 means either "too fast" or "no more today"."""
    has_none_left = reply.headers.get("x-ratelimit-remaining") == "0"
    if reply.status == 429 and (has_none_left or re.search(rb"(?i)daily|budget", reply.body)):
        return QUOTA
    return LIMITED if reply.status == 403 and b"rate limit" in reply.body.lower() else None


def _from_work(work: dict[str, Any]) -> dict[str, Any]:
    # An abstract comes as each word with the positions at which it stands.
    index = work.get("abstract_inverted_index") or {}
    words = sorted((position, word) for word, positions in index.items() for position in positions)
    authors = [(each.get("author") or {}).get("display_name") for each in work.get("authorships") or []]
    return paper(
        title=work.get("display_name"),
        url=work.get("doi") or work["id"],
        authors=[name for name in authors if name],
        year=work.get("publication_year"),
        abstract=" ".join(word for _, word in words),
    )
