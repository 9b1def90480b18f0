"""Seeing a run: in the terminal as it happens, and in a notebook afterwards."""

from minimal_agents.display.terminal import LiveTrace, show_trace
from minimal_agents.display.views import show, show_diagram, show_messages, show_source

__all__ = ["LiveTrace", "show", "show_diagram", "show_messages", "show_source", "show_trace"]
