"""The sample site: an invented library, whose catalogue works only in a browser that runs its script."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from minimal_agents._internal.loopback import LoopbackServer, Request, Response, StandIn

_FOLDER = Path(__file__).with_name("site")
_HTML = "text/html; charset=utf-8"


class OfflineSite(StandIn):
    """Serves the site at `url`. `host` is its entry for `allowed_hosts`.

    `books` and `pages` (HTML by file name) may be changed while it runs. `reservations` lists the titles
    that were reserved, and `requests` each path that was asked for, with its query.
    """

    def __init__(self) -> None:
        self.pages = {path.name: path.read_text("utf-8") for path in sorted(_FOLDER.glob("*.html"))}
        self.books: list[dict[str, Any]] = [
            {"title": "A Short History of Tea", "shelf": "B4", "copies": 2},
            {"title": "Tea Gardens of Yunnan", "shelf": "C1", "copies": 0},
            {"title": "Stars for Beginners", "shelf": "A7", "copies": 3},
            {"title": "茶的故事", "shelf": "B5", "copies": 1},
        ]
        self.reservations: list[str] = []
        self.requests: list[str] = []
        self._may_search = threading.Event()
        self._may_search.set()
        self._server = LoopbackServer(self._answer)
        self.url = self._server.url
        self.host = self.url.removeprefix("http://")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold back search results until the end of the `with`: a slow site, on any computer."""
        self._may_search.clear()
        try:
            yield
        finally:
            self._may_search.set()

    def _answer(self, request: Request) -> Response:
        self.requests.append(request.path + (f"?{urlencode(request.query)}" if request.query else ""))
        if request.path == "/books":
            self._may_search.wait()
            words = request.query.get("q", "").strip().casefold()
            return Response.json([book for book in self.books if words in book["title"].casefold()])
        if request.path == "/reserve" and request.method == "POST":
            return self._reserve(request.body.decode("utf-8", "replace"))
        if page := self.pages.get(request.path.removeprefix("/") or "index.html"):
            return Response(200, _HTML, [page])
        return Response(404, _HTML, ['<title>Not found</title><p>No such page. <a href="/">Catalogue</a>'])

    def _reserve(self, title: str) -> Response:
        for book in self.books:
            if book["title"] == title and book["copies"] > 0:
                book["copies"] -= 1
                self.reservations.append(title)
                return Response.json(f"Reserved: {title}. Collect it from shelf {book['shelf']}.")
        return Response.json(f"No copy of {title} is left.", 409)
