"""Stand-ins for real services, on loopback, so that real clients run with no key and no network."""

from minimal_agents.offline.faults import FAULTS, misbehave
from minimal_agents.offline.model import OfflineModel
from minimal_agents.offline.research import OfflineResearch, connect_research
from minimal_agents.offline.sample_site import OfflineSite
from minimal_agents.offline.search import OfflineSearch, connect_search, connect_search_mcp
from minimal_agents.offline.switch import Endpoint, connect, needs_larger_model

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
