"""Talking to a model, scripted or real."""

from minimal_agents.llm.backend import ScriptedLLMBackend
from minimal_agents.llm.client import HelloAgentsLLM
from minimal_agents.run import Reply

__all__ = ["HelloAgentsLLM", "Reply", "ScriptedLLMBackend"]
