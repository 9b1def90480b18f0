"""The tab that autograders put their pages in."""

from functools import cache

from playwright.async_api import Page

from minimal_agents.toolkits.browser._tools import BrowserTools


@cache
def tab() -> Page:
    """Starting a browser is slow, so every check in a process shares this one. It closes at exit."""
    return BrowserTools(["127.0.0.1"], timeout=3).page
