"""Stand-ins for real services, on loopback, so that real clients run with no key and no network."""

from minimal_agents.offline._connect import Endpoint, connect
from minimal_agents.offline._faults import FAULTS, misbehave
from minimal_agents.offline._model import OfflineModel
from minimal_agents.offline._research import OfflineResearch, connect_research
from minimal_agents.offline._search import OfflineSearch, connect_search
from minimal_agents.offline._search_mcp import connect_search_mcp
from minimal_agents.offline._site import OfflineSite
from minimal_agents.offline.larger import needs_larger_model

__all__ = [
    "FAULTS",
    "Endpoint",
    "OfflineModel",
    "OfflineResearch",
    "OfflineSearch",
    "OfflineSite",
    "connect",
    "connect_research",
    "connect_search",
    "connect_search_mcp",
    "misbehave",
    "needs_larger_model",
]
