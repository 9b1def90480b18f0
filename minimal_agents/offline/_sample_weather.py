"""Invented weather for a few cities, in Open-Meteo's shapes. Each place's country is marked as a sample."""

from typing import NamedTuple

from minimal_agents._internal.loopback import Response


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


def geocoding(query: dict[str, str]) -> Response:
    is_chinese, results = query.get("language") == "zh", []
    for place in _PLACES:
        name, region, country = place.zh if is_chinese else place.en
        if name.lower() == query.get("name", "").lower():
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
