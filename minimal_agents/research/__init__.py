"""Six tools for research, ready to hand to an agent: as a plain registry, or behind a gateway."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from minimal_agents import Tool, ToolRegistry
from minimal_agents.gateway import Clock, Policy, ToolGateway
from minimal_agents.gateway.cache import Store
from minimal_agents.toolkits.sandbox import calc, python
from minimal_agents.toolkits.scholar import Arxiv, OpenAlex
from minimal_agents.toolkits.weather import OpenMeteo
from minimal_agents.toolkits.web import PageReader, SearXNG, Tavily

__all__ = ["research_gateway", "research_registry"]


# An endpoint holds each service's keyword arguments, under its name.

_Options = Mapping[str, Any]
_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400
# Each timeout is a little over the tool's own, whose message says more. A wait over max_wait is not made.
_POLICIES = {
    "search": Policy(timeout=20, retries=2, max_wait=10, cache_ttl=_HOUR),
    "visit": Policy(timeout=50, retries=1, max_wait=10, cache_ttl=6 * _HOUR),
    "scholar": Policy(timeout=30, retries=1, max_wait=10, cache_ttl=_DAY),
    "weather": Policy(timeout=50, retries=2, max_wait=10, cache_ttl=10 * _MINUTE),
    "calc": Policy(),
    "python": Policy(),
}


def research_registry(**endpoint: _Options) -> ToolRegistry:
    """search, visit, scholar, weather, calc and python, each on its first source, with no policies."""
    registry = ToolRegistry()
    for sources in _sources(**endpoint).values():
        registry.register(next(iter(sources.values())))
    return registry


def research_gateway(
    cache: Store | None = None,
    log: str | os.PathLike[str] | None = None,
    clock: Clock | None = None,
    **endpoint: _Options,
) -> ToolGateway:
    """The same six tools, with timeouts, retries, a cache, and a second source where there is one."""
    registry, policies = ToolRegistry(), {}
    for name, sources in _sources(**endpoint).items():
        for source, tool in sources.items():
            registry.register(replace(tool, name=source))
        policies[name] = replace(_POLICIES[name], providers=list(sources))
    return ToolGateway(registry, policies=policies, cache=cache, log=log, clock=clock)


def _sources(
    tavily: _Options | None = None,
    searxng: _Options | None = None,
    pages: _Options | None = None,
    arxiv: _Options | None = None,
    openalex: _Options | None = None,
    open_meteo: _Options | None = None,
) -> dict[str, dict[str, Tool]]:
    """For each tool, its sources by name, in the order in which they are tried."""
    search = {}
    if tavily:
        search["tavily"] = Tavily(**tavily).tools()[0]
    if searxng:
        search["searxng"] = SearXNG(**searxng).tools()[0]
    if not search:
        raise ValueError("Search needs a source. Pass **connect_research(), or tavily= or searxng=.")
    return {
        "search": search,
        "visit": {"pages": PageReader(**pages or {}).tools()[0]},
        "scholar": {
            "arxiv": Arxiv(**arxiv or {}).tools()[0],
            "openalex": OpenAlex(**openalex or {}).tools()[0],
        },
        "weather": {"open_meteo": OpenMeteo(**open_meteo or {}).tools()[0]},
        "calc": {"calc": Tool.from_function(calc)},
        "python": {"python": Tool.from_function(python)},
    }
