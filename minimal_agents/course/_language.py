"""Which language to show briefs, hints and titles in."""

from minimal_agents._internal.language import preferred_language
from minimal_agents.course._errors import CourseError

LANGUAGES = ("en", "zh")


def language() -> str:
    """MINIMAL_AGENTS_LANG if it is set, else Chinese on a Chinese system, else English."""
    chosen = preferred_language()
    if chosen.lower()[:2] not in LANGUAGES:
        raise CourseError(f"MINIMAL_AGENTS_LANG is {chosen!r}. Set it to en or zh, or remove it.")
    return chosen.lower()[:2]
