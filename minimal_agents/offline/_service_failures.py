"""The ways in which the research stand-ins can be made to fail, each in its service's own shape."""

from dataclasses import replace

from minimal_agents._internal.loopback import Response

_OWN = {
    ("tavily", "limited"): Response.json({"detail": {"error": "Too many requests."}}, 429),
    ("tavily", "quota"): Response.json({"detail": {"error": "The plan's usage limit is reached."}}, 432),
    ("tavily", "server_error"): Response.json({"detail": {"error": "Internal Server Error"}}, 500),
    ("openalex", "limited"): Response.json({"error": "Rate limit exceeded", "message": "Slow down."}, 429),
    ("openalex", "quota"): Response.json(
        {"error": "Rate limit exceeded", "message": "Daily limit exceeded"}, 429
    ),
    ("open_meteo", "limited"): Response.json(
        {"error": True, "reason": "Minutely API request limit exceeded."}, 429
    ),
    ("open_meteo", "quota"): Response.json(
        {"error": True, "reason": "Daily API request limit exceeded."}, 429
    ),
    ("pages", "junk"): Response(200, "text/html", [bytes(range(256))]),
}
_USUAL = {
    "limited": Response(429, "text/plain", ["Too Many Requests"]),
    # A service with no allowance has only this way to say "not today".
    "quota": Response(429, "text/plain", ["Too Many Requests"], {"Retry-After": "86400"}),
    "server_error": Response(503, "text/html", ["<h1>Service Unavailable</h1>"]),
    "junk": Response(200, "text/html", ["<html><body>Sign in to use this network.</body></html>"]),
}


def failure(service: str, how: str) -> Response:
    if how not in _USUAL:
        raise ValueError(f"There is no failure {how!r}. Use one of: {', '.join(_USUAL)}.")
    response = _OWN.get((service, how), _USUAL[how])
    return replace(response, headers={"Retry-After": "1"}) if how == "limited" else response
