"""Homework 10.1: browser tools that explain their failures. The brief is README.md.
作业 10.1：会解释失败原因的浏览器工具。题目见 README.zh.md。

Run it / 运行:    python course.py run 10.1
Grade it / 评分:  python course.py check 10.1
"""

import sys

from playwright.async_api import Page
from playwright.async_api import TimeoutError as PlaywrightTimeout

from minimal_agents import Tool, ToolError, ToolRegistry
from minimal_agents.course import run_homework, todo
from minimal_agents.offline import OfflineSite
from minimal_agents.toolkits.browser import BrowserNotFound, BrowserTools


class PageTools:
    """A group of tools that share one Playwright page. `open`, `fill` and `read` are written for you."""

    def __init__(self, page: Page) -> None:
        self.page = page

    async def open(self, url: str) -> str:
        """Open a web page, and return its title."""
        if not url.startswith(("http://", "https://")):
            raise ToolError("open failed: give an address that begins with http:// or https://.")
        await self.page.goto(url)
        return await self.page.title()

    async def fill(self, name: str, text: str) -> str:
        """Type text into the field with this label."""
        await self.page.get_by_label(name, exact=True).fill(text)
        return f"Filled {name}."

    async def read(self) -> str:
        """Read the page's text as it is now."""
        return await self.page.inner_text("body")

    async def find(self) -> list[str]:
        """List the names of the buttons that can be clicked now."""
        # TODO 1: Return the text of each button that is shown and is not disabled, in the page's order.
        # TODO 1：按页面上的顺序，返回每个可见且未被禁用的按钮的文字。
        # BEGIN SOLUTION: todo(1)
        return await self.page.get_by_role("button", disabled=False).all_inner_texts()
        # END SOLUTION

    async def click(self, name: str) -> str:
        """Click the button with exactly this name."""
        # TODO 2: If exactly one of find()'s buttons has this name, click it and return a short text.
        #         Otherwise click nothing, and raise a permanent ToolError. Its message must have the word
        #         "click", the name that was asked for, and the name of every button that find() gives.
        # TODO 2：find() 列出的按钮里恰好有一个叫这个名字时，点击它，并返回一句简短的话。
        #         否则什么都不点，抛出永久性的 ToolError。错误信息里要有 "click" 这个词、
        #         要点的名字，以及 find() 列出的每个按钮的名字。
        # BEGIN SOLUTION: todo(2)
        names = await self.find()
        if names.count(name) != 1:
            problem = f"{names.count(name)} buttons have that name"
            raise ToolError(f"click({name!r}) failed: {problem}. The page offers: {names}.")
        await self.page.get_by_role("button", name=name, exact=True, disabled=False).click()
        return f"Clicked {name}."
        # END SOLUTION

    async def wait(self, text: str, seconds: float = 5) -> str:
        """Wait until this text shows on the page, for at most so many seconds."""
        # TODO 3: Return a short text as soon as `text` shows, in one place or several. If `seconds` pass
        #         first, raise a retryable ToolError with the word "wait", the text, and what read() gives.
        # TODO 3：text 一出现（一处或多处都算）就返回一句简短的话。过了 seconds 秒还没出现，就抛出
        #         可重试的 ToolError，错误信息里要有 "wait" 这个词、等待的文字，以及 read() 读到的内容。
        # BEGIN SOLUTION: todo(3)
        try:
            await self.page.get_by_text(text).filter(visible=True).first.wait_for(timeout=seconds * 1000)
        except PlaywrightTimeout:
            message = f"wait({text!r}) failed after {seconds:g} s. The page says: {await self.read()}"
            raise ToolError(message, retryable=True) from None
        return f"{text} is on the page."
        # END SOLUTION

    def tools(self, read_only: bool = False) -> list[Tool]:
        # TODO 4: Return the six methods above as Tools, with side_effects=True for each that can change
        #         something. With read_only, leave those out.
        # TODO 4：把上面六个方法做成 Tool 返回，可能改变什么的要标上 side_effects=True。
        #         read_only 为真时，不返回这些有副作用的工具。
        # BEGIN SOLUTION: todo(4)
        looking = [Tool.from_function(step) for step in (self.find, self.wait, self.read)]
        acting = [Tool.from_function(step, side_effects=True) for step in (self.open, self.fill, self.click)]
        return looking if read_only else looking + acting
        # END SOLUTION


def main() -> None:
    # BrowserTools only starts the browser and lends us its page. / BrowserTools 只负责启动浏览器、借出页面。
    with OfflineSite() as site, BrowserTools([site.host]) as browser:
        mine, registry = PageTools(browser.page), ToolRegistry()
        for method in (mine.open, mine.fill, mine.find, mine.click, mine.wait):
            registry.register_function(method)  # it runs async tools for us / 异步工具交给注册表运行
        registry.call("open", {"url": site.url})
        registry.call("fill", {"name": "Title", "text": "tea"})

        print("1. The buttons:", registry.call("find").content)
        print("2. A wrong name:", registry.call("click", {"name": "Go"}).content)
        print("   The right one:", registry.call("click", {"name": "Search"}).content)
        print("3. Waiting:", registry.call("wait", {"text": "Books found"}).content)
        print("   The buttons now:", registry.call("find").content)
        print("4. With side effects:", [tool.name for tool in mine.tools() if tool.side_effects])
        print("   Read-only:", [tool.name for tool in mine.tools(read_only=True)])


if __name__ == "__main__":
    try:
        run_homework(main)
    except BrowserNotFound as error:
        sys.exit(str(error))
