"""A tool that gives the weather in a city."""

import json
import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from minimal_agents import Tool, ToolError
from minimal_agents.toolkits.http import QUOTA, Cause, Reply, Service, check_query, clip

__all__ = ["OpenMeteo"]


# Open-Meteo takes two requests: one turns a name into a place, and one gives that place's weather.

_CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com), CC BY 4.0"
_NUMBERS = {  # our name for each, and theirs
    "temperature_c": "temperature_2m",
    "humidity_percent": "relative_humidity_2m",
    "wind_kmh": "wind_speed_10m",
}
_CONDITIONS = {  # by the World Meteorological Organization's codes
    (0,): "clear",
    (1,): "mainly clear",
    (2,): "partly cloudy",
    (3,): "overcast",
    (45, 48): "fog",
    (51, 53, 55): "drizzle",
    (56, 57): "freezing drizzle",
    (61,): "light rain",
    (63,): "rain",
    (65,): "heavy rain",
    (66, 67): "freezing rain",
    (71, 77): "light snow",
    (73,): "snow",
    (75,): "heavy snow",
    (80, 81, 82): "rain showers",
    (85, 86): "snow showers",
    (95,): "thunderstorm",
    (96, 99): "thunderstorm with hail",
}


class OpenMeteo:
    """Needs no key. It is free for non-commercial use, if you show the result's `credit`."""

    def __init__(
        self,
        geocoding_url: str = "https://geocoding-api.open-meteo.com/v1/search",
        forecast_url: str = "https://api.open-meteo.com/v1/forecast",
    ) -> None:
        self._geocoding = Service("Open-Meteo", geocoding_url, diagnose=_cause)
        self._forecast = Service("Open-Meteo", forecast_url, diagnose=_cause)

    def tools(self) -> list[Tool]:
        return [Tool.from_function(self.weather)]

    def weather(self, city: str) -> dict[str, Any]:
        """Get the weather in a city now. Check that the result's place is the one you meant.

        Args:
            city: Its name in English or Chinese. To choose among namesakes, add a region: "Paris, Texas".
        """
        place, *others = find_places(self._geocoding, check_query(city))
        params = {
            "latitude": place.latitude,
            "longitude": place.longitude,
            "current": ",".join([*_NUMBERS.values(), "weather_code"]),
            "timezone": "auto",
        }
        now = self._forecast.ask("GET", _read_weather, params=params)
        namesakes = [other.label for other in others[:3]]
        return {"place": place.label, **now, "other_places": namesakes, "credit": _CREDIT}


def _read_weather(body: bytes) -> dict[str, Any]:
    now = json.loads(body)["current"]
    numbers = {ours: now.get(theirs) for ours, theirs in _NUMBERS.items()}
    if numbers["temperature_c"] is None or not all(math.isfinite(each or 0) for each in numbers.values()):
        raise ValueError("not a measurement")
    conditions = next(
        (words for codes, words in _CONDITIONS.items() if now["weather_code"] in codes), "unknown"
    )
    return {"local_time": clip(now["time"], 30), "conditions": conditions, **numbers}


def _cause(reply: Reply) -> Cause | None:
    """Its limits are by the minute, the hour, the day and the month. Only the first is worth waiting for."""
    return QUOTA if reply.status == 429 and re.search(rb"Hourly|Daily|Monthly", reply.body) else None


# Finds the place that a name most likely means. The service's first match may be a village.

_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_CITY = 500_000  # people
_EXACT_NAME = 100  # matching is loose, so York must count for more than its size to beat New York


@dataclass(frozen=True)
class Place:
    name: str
    regions: tuple[str, ...]
    population: int
    latitude: float
    longitude: float

    @property
    def label(self) -> str:
        return ", ".join(dict.fromkeys([self.name, *self.regions]))


def find_places(geocoding: Service, city: str) -> list[Place]:
    """The places for "name" or "name, region", likeliest first. Raises ToolError if there is none."""
    name, *regions = [part.strip() for part in re.split("[,，]", city) if part.strip()] or [city]
    # The service knows each area's names and abbreviations, and filters by the one after the comma.
    places = _ask(geocoding, name, regions[:1])
    if not places and regions and (elsewhere := _ask(geocoding, name, [])):
        known = "; ".join(place.label for place in elsewhere[:5])
        raise ToolError(f"No {name} was found in {regions[0]}. Use one of: {known}.")
    if not places:
        raise ToolError(f"No place is called {name}. Give only a city's name, or try it in English.")

    def weight(place: Place) -> int:
        return (1 + place.population) * (_EXACT_NAME if _plain(place.name) == _plain(name) else 1)

    return sorted(dict.fromkeys(places), key=weight, reverse=True)


def _ask(geocoding: Service, name: str, area: list[str]) -> list[Place]:
    def named(spelling: str) -> list[Place]:
        params = {"name": ", ".join([spelling, *area]), "count": 50, "language": language}
        return geocoding.ask("GET", _read_places, params=params)

    language = "zh" if _CHINESE.search(name) else "en"  # it matches names in the language that is asked for
    places = named(name)
    if language == "zh" and all(place.population < _CITY for place in places):
        # A city may be listed only as 北京市, or only as 北京.
        places += named(name.removesuffix("市") if name.endswith("市") else name + "市")
    return places


def _read_places(body: bytes) -> list[Place]:
    return [
        Place(
            name=clip(each["name"], 80),
            regions=tuple(clip(each[field], 80) for field in ("admin1", "country") if each.get(field)),
            population=int(each.get("population") or 0),
            latitude=float(each["latitude"]),
            longitude=float(each["longitude"]),
        )
        for each in json.loads(body).get("results", [])  # with no match, the key is left out
    ]


def _plain(name: str) -> str:
    """Without case, accents, spaces or punctuation, so that Xi'an is xian."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
    return letters.removesuffix("市")
