"""One tab, and how a step on it is run: one at a time, within a time limit, with its failure explained."""

import asyncio
import os
import re
import sys
import warnings
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import (
    Browser,
    BrowserContext,
    BrowserType,
    Dialog,
    Error,
    Page,
    ProxySettings,
    Request,
    Response,
    async_playwright,
)
from playwright.async_api import TimeoutError as PlaywrightTimeout

from minimal_agents import ToolError
from minimal_agents.toolkits.browser.actions import controls_of, quoted
from minimal_agents.toolkits.browser.fence import (
    SWITCHES,
    AllowedHosts,
    host_of,
    proxy_settings,
    start_dead_end,
)
from minimal_agents.toolkits.find_browser import SETTING

Action = Callable[[Page], Awaitable[dict[str, Any]]]
_MOST_NOTES = 5
_MOST_OFFERED = 20


class Tab:
    def __init__(self, program: Path, hosts: AllowedHosts, timeout: float) -> None:
        self._program, self._hosts, self._timeout = program, hosts, timeout
        self._lock = asyncio.Lock()
        self._page: Page | None = None
        self._notes: list[str] = []  # what the page did on its own since the last result
        self._wrong_turn: ToolError | None = None  # why this step's navigation went wrong, if it did

    async def page(self) -> Page:
        async with self._lock:
            return await self._ready_page()

    async def step(self, label: str, action: Action, *, opens: bool, extra_time: float) -> dict[str, Any]:
        async with self._lock:
            page = await self._ready_page()
            self._wrong_turn = None
            try:
                if not opens and _is_empty(page):
                    raise ToolError("There is nothing to work on.")
                # Playwright's own limits come first. This one is for a page whose script never yields.
                async with asyncio.timeout(self._timeout * 1.5 + extra_time):
                    result = await action(page)
                if self._wrong_turn:
                    raise self._wrong_turn
            except (ToolError, Error, TimeoutError) as error:
                cause = self._wrong_turn or self._worded(error)
                if re.search("net::(?!ERR_ABORTED)", str(error)):
                    await _error_page(page)
                parts = [
                    f"The step {label} failed.",
                    str(cause),
                    await self._offer(page),
                    *self._take_notes(),
                ]
                raise ToolError(" ".join(parts), cause.retryable) from None
            return result | ({"notes": notes} if (notes := self._take_notes()) else {})

    async def close(self) -> None:
        page, self._page = self._page, None
        if page:
            await shared.release(page.context)

    async def _ready_page(self) -> Page:
        if self._page is None or self._page.is_closed():
            await self.close()
            context = await shared.new_context(self._program, self._hosts)
            try:
                page = await context.new_page()
            except BaseException:
                await shared.release(context)
                raise
            context.set_default_timeout(self._timeout * 1000)
            context.on("page", self._on_popup)
            context.on("dialog", self._on_dialog)
            context.on("request", self._on_request)
            page.on("response", self._on_response)
            page.on("websocket", lambda socket: self._note_if_blocked(socket.url))
            page.on("download", lambda _: self._note("A download was refused."))
            self._page = page
        return self._page

    def _worded(self, error: Exception) -> ToolError:
        if isinstance(error, ToolError):
            return error
        if isinstance(error, PlaywrightTimeout | TimeoutError):
            return ToolError(
                f"It did not finish in {self._timeout:g} s: the page is slow, or something covers the "
                "control. It may have taken effect, so look before you repeat it."
            )
        if code := re.search(r"net::(\w+)", str(error)):
            return ToolError(f"The page could not be loaded ({code[1]}).")
        first_line = re.sub(r"^\w+\.\w+: (Error: )?", "", str(error).partition("\n")[0])
        return ToolError(f"{first_line.rstrip('.')}.")

    async def _offer(self, page: Page) -> str:
        """What the model could do instead."""
        if _is_empty(page):
            return "No page is open. Use open."
        try:
            async with asyncio.timeout(self._timeout / 2):
                title, controls = await page.title(), await controls_of(page)
        except (Error, TimeoutError):
            await self.close()
            return "The page does not respond, and was closed with its cookies. Use open to start again."
        listed = ", ".join(map(str, controls[:_MOST_OFFERED])) or "no links, buttons or fields"
        more = f", and {len(controls) - _MOST_OFFERED} more: use find" if controls[_MOST_OFFERED:] else ""
        return f"The page {quoted(title)} offers: {listed}{more}."

    # These listeners only report. What stops a request is the fence.

    def _on_request(self, request: Request) -> None:
        if not self._is_for_the_tab(request):
            self._note_if_blocked(request.url)
        elif not self._hosts.allow(request.url):
            self._wrong_turn = ToolError(
                f"It leads to {host_of(request.url)}, which is not an allowed host. {self._hosts.advice}"
            )

    def _on_response(self, response: Response) -> None:
        if response.status >= 400 and self._is_for_the_tab(response.request):
            self._wrong_turn = ToolError(f"The site answered {response.status}.", response.status >= 500)

    def _is_for_the_tab(self, request: Request) -> bool:
        try:
            frame = request.frame
        except Error:  # a pop-up's first request has no frame yet
            return False
        return request.is_navigation_request() and frame.page is self._page and not frame.parent_frame

    def _note_if_blocked(self, url: str) -> None:
        if re.match("(http|ws)s?:", url) and not self._hosts.allow(url):
            self._note(f"A request to {host_of(url)} was blocked, as it is not an allowed host.")

    async def _on_popup(self, popup: Page) -> None:
        address = f" Its address was {quoted(popup.url)}." if self._hosts.allow(popup.url) else ""
        self._note(f"A pop-up was closed.{address}")
        with suppress(Error):
            await popup.close()

    async def _on_dialog(self, dialog: Dialog) -> None:
        is_leaving = dialog.type == "beforeunload"  # "Leave this page?", which a step has just asked to do
        if not is_leaving:
            self._note(f"A dialog was cancelled. It said: {quoted(dialog.message)}")
        with suppress(Error):
            await (dialog.accept() if is_leaving else dialog.dismiss())

    def _note(self, text: str) -> None:
        if text not in self._notes and len(self._notes) < _MOST_NOTES:
            self._notes.append(text)

    def _take_notes(self) -> list[str]:
        notes, self._notes = self._notes, []
        return notes


async def _error_page(page: Page) -> None:
    """Chromium's error page arrives a moment after the error, and would interrupt the next step."""
    with suppress(Error):
        if page.url.startswith("chrome-error:"):  # on one already, so its address tells us nothing
            await page.wait_for_event("load", timeout=500)
        else:
            await page.wait_for_url(re.compile("^chrome-error:"), timeout=2_000)


def _is_empty(page: Page) -> bool:
    return page.url == "about:blank" or page.url.startswith("chrome-error:")


# The browser's process. It starts with the first tab, is shared by all, and ends with the last.
#
# Everything here runs on the package's background loop.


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
                proxy=proxy_settings(self._dead_end, hosts),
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
        self._dead_end = await start_dead_end()
        self._cleanup.callback(self._dead_end.close)
        playwright = await self._cleanup.enter_async_context(async_playwright())
        # No host is exempt here, so the browser's own requests, for updates and the like, go nowhere.
        proxy = proxy_settings(self._dead_end)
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
                    args=[*SWITCHES, "--disable-auto-reload"],  # only a step repeats a request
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
