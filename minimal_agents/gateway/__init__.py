"""One entrance for every tool call, with policies around it.

`gateway.py` lists the policies in order. Each gets the call and a function that passes the call on, and it
answers by itself, passes the call on, or does that more than once.
"""

from minimal_agents.gateway.access import ask_in_terminal
from minimal_agents.gateway.cache import MemoryCache, SQLiteCache
from minimal_agents.gateway.gateway import ToolGateway
from minimal_agents.gateway.log import summarize_log
from minimal_agents.gateway.policy import Clock, ManualClock, Policy

__all__ = [
    "Clock",
    "ManualClock",
    "MemoryCache",
    "Policy",
    "SQLiteCache",
    "ToolGateway",
    "ask_in_terminal",
    "summarize_log",
]
