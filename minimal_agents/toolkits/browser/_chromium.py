"""The browser's process. It starts with the first tab, is shared by all, and ends with the last.

Everything here runs on the package's background loop.
"""

import asyncio
import os
import sys
import warnings
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from playwright.async_api import Browser, BrowserContext, BrowserType, Error, ProxySettings, async_playwright

from minimal_agents import ToolError
from minimal_agents.toolkits._find_browser import SETTING
from minimal_agents.toolkits.browser import _fence
from minimal_agents.toolkits.browser._hosts import AllowedHosts


class Chromium:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._cleanup = AsyncExitStack()
        self._browser: Browser | None = None
        self._is_sandboxed = False

    async def new_context(self, program: Path, hosts: AllowedHosts) -> BrowserContext:
        """A private window, with none of the user's cookies or passwords, that reaches only `hosts`."""
        async with self._lock:
            if not (self._browser and self._browser.is_connected()):
                await self._stop()
                try:
                    self._browser = await self._start(program)
                except BaseException:
                    await self._stop()
                    raise
            if not self._is_sandboxed and not hosts.are_local:
                warnings.warn(
                    "Chromium's sandbox cannot run here (as root, or in some containers), so a hostile page "
                    "is less well contained. Run as an ordinary user, or allow only hosts that you trust.",
                    stacklevel=1,
                )
            return await self._browser.new_context(
                proxy=_fence.proxy_settings(self._dead_end, hosts),
                viewport={"width": 800, "height": 500},
                accept_downloads=False,
                service_workers="block",
            )

    async def release(self, context: BrowserContext) -> None:
        async with self._lock:
            with suppress(Exception):  # the browser may have died
                await context.close()
            if not (self._browser and self._browser.is_connected() and self._browser.contexts):
                await self._stop()

    async def _start(self, program: Path) -> Browser:
        self._dead_end = await _fence.start_dead_end()
        self._cleanup.callback(self._dead_end.close)
        playwright = await self._cleanup.enter_async_context(async_playwright())
        # No host is exempt here, so the browser's own requests, for updates and the like, go nowhere.
        proxy = _fence.proxy_settings(self._dead_end)
        try:
            browser = await self._launch(playwright.chromium, program, proxy)
        except Error as error:
            raise ToolError(
                f"{program} did not start as a browser ({error.message.splitlines()[0]}). "
                f"Set {SETTING} in .env to the full path of a Chrome, Edge or Chromium that works."
            ) from None
        self._cleanup.push_async_callback(browser.close)
        return browser

    async def _launch(self, chromium: BrowserType, program: Path, proxy: ProxySettings) -> Browser:
        """Playwright turns the sandbox off unless asked. We give it up only where it cannot run."""
        self._is_sandboxed = not (sys.platform == "linux" and os.geteuid() == 0)
        while True:
            try:
                return await chromium.launch(
                    executable_path=program,
                    proxy=proxy,
                    args=[*_fence.SWITCHES, "--disable-auto-reload"],  # only a step repeats a request
                    chromium_sandbox=self._is_sandboxed,
                    handle_sigint=False,  # interrupting a cell stops the step, not the browser
                    timeout=60_000,
                )
            except Error as error:
                if not (self._is_sandboxed and _blames_the_sandbox(error.message)):
                    raise
                self._is_sandboxed = False

    async def _stop(self) -> None:
        self._browser = None
        with suppress(Exception):
            await self._cleanup.aclose()


def _blames_the_sandbox(log: str) -> bool:
    signs = ("sandboxing failed", "No usable sandbox", "SUID sandbox", "Failed to move to new namespace")
    return any(sign in log for sign in signs)


shared = Chromium()
