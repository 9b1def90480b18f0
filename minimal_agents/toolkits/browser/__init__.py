"""Seven tools that drive an installed Chrome, Edge or Chromium, on the hosts that you allow."""

from minimal_agents._extras import require

require("browser", "playwright")

from minimal_agents.toolkits._find_browser import BrowserNotFound  # noqa: E402
from minimal_agents.toolkits.browser._tools import BrowserTools  # noqa: E402

__all__ = ["BrowserNotFound", "BrowserTools"]
