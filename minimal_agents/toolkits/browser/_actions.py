"""What each of the seven tools does to the page, in Playwright's terms."""

import asyncio
import itertools
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Page

from minimal_agents import ToolError
from minimal_agents.toolkits.browser._controls import choose, controls_of, plain, quoted
from minimal_agents.toolkits.browser._hosts import AllowedHosts

_MOST_CHARS = 4_000
_MOST_FOUND = 40
_GOES_NOWHERE = re.compile(r"(javascript:\s*(void\s*\(?0\)?)?;?)?")  # how sites make a link act as a button
# There is one tab, so a link or form that asks for a new one is pointed at this one.
_STAY_AND_GET_ADDRESS = """element => {
    const link = element.closest('a[href], area[href]'), opener = link ?? element.form;
    if (opener?.target === '_blank') opener.target = '_self';
    return typeof link?.href === 'string' ? link.href : '';
}"""


async def open_page(page: Page, hosts: AllowedHosts, url: str) -> dict[str, Any]:
    hosts.check(url)
    await page.goto(url, wait_until="domcontentloaded")
    return await _where(page)


async def find(page: Page, query: str) -> dict[str, Any]:
    controls = await controls_of(page)
    found = [each for each in controls if plain(query) in plain(each.name) or plain(query) == each.role]
    if query and not found:
        raise ToolError("No link, button or field matches. For the page's text, use read.")
    result: dict[str, Any] = {"controls": [each.as_data() for each in found[:_MOST_FOUND]]}
    if len(found) > _MOST_FOUND:
        result["more"] = f"{len(found) - _MOST_FOUND} more match. Narrow the query."
    return result


async def fill(page: Page, name: str, text: str, nth: int | None) -> dict[str, Any]:
    control = choose(await controls_of(page), name, nth, field=True)
    options = await control.locator.evaluate("e => e.options && [...e.options].map(option => option.label)")
    if options is not None:
        if plain(text) not in map(plain, options):
            raise ToolError(f"That is not one of its options: {', '.join(map(quoted, options[:30]))}.")
        await control.locator.select_option(index=[*map(plain, options)].index(plain(text)))
    elif await control.locator.is_editable():
        await control.locator.fill(text)
    else:
        raise ToolError("The field is read-only.")
    return {"filled": control.name}


async def click(page: Page, hosts: AllowedHosts, name: str, nth: int | None) -> dict[str, Any]:
    control = choose(await controls_of(page), name, nth, field=False)
    address = await control.locator.evaluate(_STAY_AND_GET_ADDRESS)
    if not _GOES_NOWHERE.fullmatch(address):
        hosts.check(address)
    await control.locator.click()
    await page.wait_for_load_state("domcontentloaded")
    return {"clicked": control.name, **await _where(page)}


async def wait(page: Page, text: str, seconds: float) -> dict[str, Any]:
    if not plain(text):
        raise ToolError("Say which text to wait for.")
    deadline = time.monotonic() + seconds
    while plain(text) not in plain(shown := await _text(page)):
        if time.monotonic() >= deadline:
            message = f"The text did not appear in {seconds:g} s. The page says: {quoted(shown)}."
            raise ToolError(message, retryable=True)
        await asyncio.sleep(0.1)
    return {"appeared": text}


async def read(page: Page, offset: int) -> dict[str, Any]:
    text, end = await _text(page), offset + _MOST_CHARS
    if offset and offset >= len(text):
        raise ToolError(f"The text has only {len(text)} characters. Use a smaller offset.")
    return await _where(page) | {"text": text[offset:end]} | ({"next_offset": end} if text[end:] else {})


async def screenshot(page: Page, folder: Path) -> dict[str, Any]:
    picture = await page.screenshot()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = folder / f"screenshot-{number}.png"
            with suppress(FileExistsError), path.open("xb") as file:  # never over an earlier one
                file.write(picture)
                break
    except OSError as error:
        raise ToolError(f"It could not be saved in {folder}: {error.strerror}.") from None
    return {"path": str(path)}


async def _where(page: Page) -> dict[str, Any]:
    return {"url": page.url[:2_000], "title": (await page.title())[:200]}


async def _text(page: Page) -> str:
    """The text as it is laid out, the page's first and then each frame's."""
    texts = []
    for frame in page.frames:
        if frame.url and not frame.url.startswith(
            "chrome-error:"
        ):  # a blocked frame has no document of its own
            with suppress(Error):  # it is between two documents
                texts.append(await frame.evaluate("document.body?.innerText ?? ''"))
    return "\n".join(line.strip() for text in texts for line in text.splitlines() if line.strip())
