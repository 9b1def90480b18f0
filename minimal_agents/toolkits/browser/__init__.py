"""Seven tools that drive an installed Chrome, Edge or Chromium, on the hosts that you allow."""

from minimal_agents._internal.settings import require

require("browser", "playwright")

from minimal_agents.toolkits.browser.tools import BrowserTools
from minimal_agents.toolkits.find_browser import BrowserNotFound

__all__ = ["BrowserNotFound", "BrowserTools"]
