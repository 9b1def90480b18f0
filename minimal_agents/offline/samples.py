"""What the stand-ins for papers and weather answer with. All of it is invented, and says so."""

import re
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from minimal_agents._internal.loopback import Response
from minimal_agents.offline.search import Page
from minimal_agents.toolkits.ranking import Index, terms

# A few invented papers, in the shapes of arXiv and of OpenAlex. None exists, and each title says so.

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


# Invented weather for a few cities, in Open-Meteo's shapes. Each place's country is marked as a sample.


class _Place(NamedTuple):
    en: tuple[str, str, str]  # name, region and country
    zh: tuple[str, str, str]
    country_code: str
    population: int
    position: tuple[float, float]
    weather: tuple[float, int, float, int]  # in the order of _VARIABLES


_VARIABLES = ("temperature_2m", "relative_humidity_2m", "wind_speed_10m", "weather_code")
# fmt: off
_PLACES = [  # a small namesake comes before its city, as it can in the real service
    _Place(("Beijing", "Sample Village", "China"), ("北京", "示例村", "中国"),
           "CN", 0, (30.0, 108.0), (15.0, 90, 2.0, 45)),
    _Place(("Beijing", "Beijing", "China"), ("北京市", "北京市", "中国"),
           "CN", 19_000_000, (39.91, 116.4), (22.0, 35, 11.0, 0)),
    _Place(("Shanghai", "Shanghai", "China"), ("上海", "上海", "中国"),
           "CN", 22_000_000, (31.22, 121.46), (26.0, 78, 14.0, 61)),
    _Place(("Hangzhou", "Zhejiang", "China"), ("杭州", "浙江", "中国"),
           "CN", 9_000_000, (30.29, 120.16), (24.0, 70, 8.0, 2)),
    _Place(("Shenzhen", "Guangdong", "China"), ("深圳", "广东", "中国"),
           "CN", 17_000_000, (22.55, 114.07), (30.0, 82, 12.0, 80)),
    _Place(("London", "England", "United Kingdom"), ("伦敦", "英格兰", "英国"),
           "GB", 9_000_000, (51.51, -0.13), (14.0, 80, 18.0, 3)),
    _Place(("Paris", "Texas", "United States"), ("巴黎", "得克萨斯州", "美国"),
           "US", 25_000, (33.66, -95.56), (31.0, 50, 9.0, 0)),
    _Place(("Paris", "Île-de-France", "France"), ("巴黎", "法兰西岛", "法国"),
           "FR", 2_000_000, (48.85, 2.35), (18.0, 60, 10.0, 1)),
]
# fmt: on
_OTHER_NAMES = {
    "Texas": ["TX", "USA"],
    "England": ["UK"],
    "Zhejiang": ["浙江省"],
    "Guangdong": ["广东省"],
    "Île-de-France": ["Ile-de-France"],
}


def geocoding(query: dict[str, str]) -> Response:
    is_chinese, results = query.get("language") == "zh", []
    wanted, *area = [terms(part) for part in query.get("name", "").split(",")]
    for place in _PLACES:
        name, region, country = place.zh if is_chinese else place.en
        areas = [region, country, place.country_code, *_OTHER_NAMES.get(place.en[1], ())]
        if terms(name) == wanted and (not area or area[0] in map(terms, areas)):
            found = {
                "name": name,
                "latitude": place.position[0],
                "longitude": place.position[1],
                "admin1": region,
                "country": country + ("（示例天气）" if is_chinese else " (sample weather)"),
                "country_code": place.country_code,
            }
            results.append(found | ({"population": place.population} if place.population else {}))
    return Response.json({"generationtime_ms": 0.0} | ({"results": results} if results else {}))


def forecast(query: dict[str, str]) -> Response:
    try:
        position = float(query["latitude"]), float(query["longitude"])
        place = {place.position: place for place in _PLACES}[position]
        known = dict(zip(_VARIABLES, place.weather, strict=True))
        current = {name: known[name] for name in query["current"].split(",")}
    except (KeyError, ValueError):
        reason = f"Give a sample place's latitude and longitude, and current= from {','.join(_VARIABLES)}."
        return Response.json({"error": True, "reason": reason}, 400)
    now = {"time": "2026-05-01T12:00", "interval": 900, **current}
    return Response.json({"latitude": position[0], "longitude": position[1], "current": now})
