"""A tool is an ordinary function. This one looks a city up in a table of sample data."""

WEATHER_DATA: dict[str, dict[str, str | int]] = {
    "Beijing": {"weather": "Sunny", "temperature_c": 18},
    "Shanghai": {"weather": "Cloudy", "temperature_c": 22},
    "Guangzhou": {"weather": "Rainy", "temperature_c": 26},
}


def get_weather(city: str) -> dict[str, str | int]:
    """Get the weather in a city. Supported cities: Beijing, Shanghai, Guangzhou.

    Args:
        city: One of "Beijing", "Shanghai" and "Guangzhou", spelled just so.
    """
    if city not in WEATHER_DATA:
        return {"city": city, "error": "weather not found"}
    return {"city": city, **WEATHER_DATA[city]}


if __name__ == "__main__":
    print(get_weather("Shanghai"))
    print(get_weather("Atlantis"))
