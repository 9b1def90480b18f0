"""OpenAlex, an open catalogue of papers in every field. A free key raises its small daily allowance."""

import json
import re
from typing import Any

from minimal_agents.toolkits._http import Reply
from minimal_agents.toolkits._service import LIMITED, QUOTA, Cause, Service, listing
from minimal_agents.toolkits.scholar._papers import PaperSearch, paper

_FIELDS = "id,doi,display_name,publication_year,authorships,abstract_inverted_index"


class OpenAlex(PaperSearch):
    """Searches the titles, abstracts and texts of the works that OpenAlex lists."""

    def __init__(self, base_url: str = "https://api.openalex.org", api_key: str | None = None) -> None:
        url = base_url.rstrip("/").removesuffix("/works") + "/works"
        self._service = Service("OpenAlex", url, key=api_key or None, diagnose=_cause)
        self._key = {"api_key": api_key} if api_key else {}

    def _find(self, query: str, top_k: int) -> dict[str, Any]:
        def read(body: bytes) -> dict[str, Any]:
            return listing(query, [_paper(work) for work in json.loads(body)["results"]], top_k)

        words = " ".join(re.sub(r"[?*~|!]", " ", query).split())  # these would be read as operators
        params = {"search": words, "per_page": top_k, "select": _FIELDS, **self._key}
        return self._service.ask("GET", read, params=params)


def _cause(reply: Reply) -> Cause | None:
    """429 means either "too fast" or "no more today"."""
    has_none_left = reply.headers.get("x-ratelimit-remaining") == "0"
    if reply.status == 429 and (has_none_left or re.search(rb"(?i)daily|budget", reply.body)):
        return QUOTA
    return LIMITED if reply.status == 403 and b"rate limit" in reply.body.lower() else None


def _paper(work: dict[str, Any]) -> dict[str, Any]:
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
