"""One entrance for every tool call, with policies around it.

`_gateway.py` lists the policies in order. Each is one short file. It gets the call and a function that passes
the call on, and it answers by itself, passes the call on, or does that more than once.
"""

from minimal_agents.gateway._approval import ask_in_terminal
from minimal_agents.gateway._clock import Clock, ManualClock
from minimal_agents.gateway._gateway import ToolGateway
from minimal_agents.gateway._memory_cache import MemoryCache
from minimal_agents.gateway._policy import Policy
from minimal_agents.gateway._sqlite_cache import SQLiteCache
from minimal_agents.gateway._summary import summarize_log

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
