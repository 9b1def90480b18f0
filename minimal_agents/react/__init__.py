"""ReAct: the agent loop in plain text. `agent.py` has what differs, and `parser.py` reads the replies."""

from minimal_agents.react.agent import ReActAgent
from minimal_agents.react.parser import read_reply as read_reply

__all__ = ["ReActAgent"]
