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
from minimal_agents.toolkits.browser._controls import choose, choose_option, controls_of, plain, quoted
from minimal_agents.toolkits.browser._hosts import AllowedHosts

_MOST_CHARS = 4_000
_MOST_FOUND = 40
_GOES_NOWHERE = re.compile(r"(javascript:\s*(void\s*\(?0\)?)?;?)?")  # how sites make a link act as a button
# There is one tab, so a link or form that asks for a new one is pointed at this one.
_STAY_AND_GET_ADDRESS = """(element, frames) => {
    const link = element.closest('a[href], area[href]'), opener = link ?? element.form;
    const target = opener?.getAttribute('target') || document.querySelector('base[target]')?.target;
    if (target && !['_top', '_parent', ...frames].includes(target)) opener?.setAttribute('target', '_self');
    return typeof link?.href === 'string' ? link.href : '';
}"""
_OPTIONS = "field => field.options && [...field.options].map(option => [option.label, option.disabled])"
# A field for a date or a time silently drops a text that it cannot read, so try the text on a copy.
_WOULD_DROP = """(field, text) => /^(date|time|month|week)/.test(field.type)
    && text && !Object.assign(field.cloneNode(), {value: text}).value"""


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
    if (options := await control.locator.evaluate(_OPTIONS)) is not None:
        await control.locator.select_option(index=choose_option(options, text))
    elif not await control.locator.is_editable():
        raise ToolError("The field is read-only.")
    elif await control.locator.evaluate(_WOULD_DROP, text.strip()):
        raise ToolError("It takes a date or time, such as 2030-01-31, 2030-01, 14:30 or 2030-01-31T14:30.")
    else:
        await control.locator.fill(text)
    return {"filled": control.name}


async def click(page: Page, hosts: AllowedHosts, name: str, nth: int | None) -> dict[str, Any]:
    control = choose(await controls_of(page), name, nth, field=False)
    address = await control.locator.evaluate(_STAY_AND_GET_ADDRESS, [frame.name for frame in page.frames])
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
        if frame.url and not frame.url.startswith("chrome-error:"):  # a blocked frame has no document
            with suppress(Error):  # it is between two documents
                texts.append(await frame.evaluate("document.body?.innerText ?? ''"))
    return "\n".join(line.strip() for text in texts for line in text.splitlines() if line.strip())
