"""Seeing a run: in the terminal as it happens, and in a notebook afterwards."""

from minimal_agents.display._show import show, show_diagram, show_messages, show_source
from minimal_agents.display._terminal import LiveTrace, show_trace

__all__ = ["LiveTrace", "show", "show_diagram", "show_messages", "show_source", "show_trace"]
