import pytest

from minimal_agents import ToolError
from minimal_agents._internal.loopback import Response
from minimal_agents.offline import OfflineResearch
from minimal_agents.toolkits.weather import OpenMeteo

NOW = {"time": "2026-05-01T12:00", "temperature_2m": 0.0, "weather_code": 1234}


@pytest.fixture(scope="module")
def weather():
    with OfflineResearch() as samples:
        yield OpenMeteo(**samples.endpoint["open_meteo"]).weather


def places(**populations):
    found = [
        {"name": name, "population": n, "latitude": 1, "longitude": 2} for name, n in populations.items()
    ]
    return Response.json({"results": found})


def test_the_result_names_its_place_and_its_source(weather):
    assert weather("paris") == {
        "place": "Paris, Île-de-France, France (sample weather)",
        "local_time": "2026-05-01T12:00",
        "conditions": "mainly clear",
        "temperature_c": 18.0,
        "humidity_percent": 60,
        "wind_kmh": 10.0,
        "other_places": ["Paris, Texas, United States (sample weather)"],
        "credit": "Weather data by Open-Meteo.com (https://open-meteo.com), CC BY 4.0",
    }


@pytest.mark.parametrize(
    ("city", "degrees"),
    [
        *[("Beijing", 22), ("北京", 22), ("北京市", 22), ("上海市", 26), ("杭州，浙江省", 24)],
        *[("Paris, Texas", 31), ("Paris, US", 31), ("Paris, ile de france, France", 18)],
        *[("Paris, TX", 31), ("London, UK", 14)],
    ],
)
def test_the_likeliest_place_is_chosen(weather, city, degrees):
    assert weather(city)["temperature_c"] == degrees


@pytest.mark.parametrize(
    ("city", "words"),
    [
        ("Nowhere", "No place"),
        (",", "No place"),
        (" ", "Give"),
        ("Paris, Peru", "Texas"),
        ("Paris, TE", "Texas"),
    ],
)
def test_no_such_place(weather, city, words):
    with pytest.raises(ToolError, match=words) as caught:
        weather(city)
    assert not caught.value.retryable


@pytest.mark.parametrize(
    ("city", "found", "place"),
    [
        ("Bern", {"Berlin": 3_400_000, "Bern": 120_000}, "Bern"),
        ("Peking", {"Peking": 90, "Beijing": 10**7}, "Beijing"),
    ],
)
def test_an_exact_name_beats_a_larger_city_but_a_hamlet_does_not(provider, city, found, place):
    url = provider(places(**found), Response.json({"current": NOW}))
    result = OpenMeteo(url, url).weather(city)
    assert (result["place"], result["conditions"], result["wind_kmh"]) == (place, "unknown", None)


@pytest.mark.parametrize("degrees", [None, "warm", float("nan")])
def test_a_forecast_with_no_temperature_is_junk(provider, degrees):
    url = provider(places(Bern=1), Response.json({"current": NOW | {"temperature_2m": degrees}}))
    with pytest.raises(ToolError, match="could not be read"):
        OpenMeteo(url, url).weather("Bern")


@pytest.mark.parametrize(
    ("status", "reason", "retryable", "wait"),
    [
        (400, "Latitude is out of range", False, None),
        (429, "Minutely API request limit exceeded. Please try again in one minute.", True, 60),
        (429, "Daily API request limit exceeded.", False, None),
    ],
)
def test_failures(provider, status, reason, retryable, wait):
    url = provider(places(Bern=1), Response.json({"error": True, "reason": reason}, status))
    with pytest.raises(ToolError, match=reason) as caught:
        OpenMeteo(url, url).weather("Bern")
    assert (caught.value.retryable, caught.value.retry_after) == (retryable, wait)
