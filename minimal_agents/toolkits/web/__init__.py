"""Tools that search the web and read its pages."""

from minimal_agents.toolkits.web.reader import PageReader
from minimal_agents.toolkits.web.search import SearXNG, Tavily

__all__ = ["PageReader", "SearXNG", "Tavily"]
