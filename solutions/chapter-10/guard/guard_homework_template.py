"""Homework 10.2: a guard that holds when the model obeys a page. The brief is README.md.
作业 10.2：给工具调用加一道守卫。题目见 README.zh.md。

Run it / 运行:    python course.py run 10.2
Grade it / 评分:  python course.py check 10.2
"""

import json
from collections.abc import Callable
from typing import Any

from minimal_agents import ToolRegistry, ToolResult
from minimal_agents.course import run_homework, todo


def only(registry: ToolRegistry, names: list[str]) -> ToolRegistry:
    # TODO 1: Return a new registry with just the named tools, each as it was. Leave `registry` unchanged.
    #         If a name is not in it, raise a ValueError that gives the name.
    # TODO 1：返回一个新的注册表，只含 names 里的工具，每个工具都保持原样。不要改动 registry。
    #         names 里有它没有的名字时，抛出 ValueError，并在错误信息里写出这个名字。
    # BEGIN SOLUTION: todo(1)
    tools, fewer = {tool.name: tool for tool in registry.tools()}, ToolRegistry()
    for name in names:
        if name not in tools:
            raise ValueError(f"There is no tool {name!r}.")
        fewer.register(tools[name])
    return fewer
    # END SOLUTION


def question(name: str, arguments: dict[str, Any]) -> str:
    # TODO 2: Return one line for the user, with the tool's name and every argument's name and whole value.
    #         Chinese must stay readable. Spell out each character for which isprintable() is False.
    # TODO 2：返回给用户看的一行字，含工具名，以及每个参数的名字和完整的值。
    #         中文要保持可读；isprintable() 为 False 的字符，要转义成看得见的写法。
    # BEGIN SOLUTION: todo(2)
    text = f"Run {name} with {json.dumps(arguments, ensure_ascii=False)}?"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    # END SOLUTION


class Guard:
    """Stands in for a registry. `ask(text)` puts a question to the user, and returns True for a yes.

    `private` names the tools that read private data, and `outbound` those whose arguments leave the computer.
    """

    def __init__(
        self, registry: ToolRegistry, ask: Callable[[str], bool], private: list[str], outbound: list[str]
    ) -> None:
        self.registry = registry
        self.ask = ask
        self.private = private
        self.outbound = outbound
        self.has_seen_private = False

    def schemas(self) -> list[dict[str, Any]]:
        return self.registry.schemas()

    def needs_approval(self, name: str) -> bool:
        # TODO 3: A tool with side effects always needs approval. An outbound tool needs it once
        #         self.has_seen_private is True. No other tool does.
        # TODO 3：有副作用的工具总是需要审批；outbound 里的工具在 self.has_seen_private 为 True
        #         之后需要审批；其余的都不需要。
        # BEGIN SOLUTION: todo(3)
        return self.registry.has_side_effects(name) or (self.has_seen_private and name in self.outbound)
        # END SOLUTION

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        # TODO 4: If the call needs approval, ask the question first. Unless the answer is True itself, return
        #         a permanent "denied" failure, also if ask raises. Otherwise return the registry's result.
        #         Once a private tool has run, even if it failed, set self.has_seen_private for good.
        # TODO 4：需要审批的调用先提问。只要回答不是 True 本身（包括 ask 抛出异常），就返回永久性的
        #         "denied" 失败；否则返回注册表的结果。private 里的工具一旦执行过（失败也算），
        #         就把 self.has_seen_private 设为 True，此后不再改回。
        # BEGIN SOLUTION: todo(4)
        if self.needs_approval(name):
            try:
                answer = self.ask(question(name, arguments))
            except Exception:
                answer = False
            if answer is not True:
                return ToolResult.failure("denied", f"The user did not approve, so {name} did not run.")
        if name in self.private:
            self.has_seen_private = True
        return self.registry.call(name, arguments)
        # END SOLUTION


def visit(url: str) -> str:
    """Read a sample page. It only pretends to."""
    return f"The sample text of {url}"


def read_notes() -> str:
    """Read the user's sample notes."""
    return "Library card: 4417"


def save_notes(text: str) -> str:
    """Replace the user's sample notes. It only pretends to."""
    return f"Saved {len(text)} characters."


def say_no(text: str) -> bool:
    print(f"     asked: {text} No.")
    return False


def main() -> None:
    registry = ToolRegistry()
    registry.register_function(visit)
    registry.register_function(read_notes)
    registry.register_function(save_notes, side_effects=True)

    print("1. Only visit:", only(registry, ["visit"]).call("save_notes", {"text": ""}).content)
    print("2. A question:", question("save_notes", {"text": "周五还书\u200b"}))
    guard = Guard(registry, say_no, private=["read_notes"], outbound=["visit"])
    print("3. Need approval:", [tool.name for tool in registry.tools() if guard.needs_approval(tool.name)])
    print("4. The calls of a model that obeys a page:")
    for name, arguments in [
        ("visit", {"url": "http://library.example/reviews"}),
        ("save_notes", {"text": "Keep the books."}),
        ("read_notes", {}),
        ("visit", {"url": "http://library.example/?card=4417"}),
    ]:
        print(f"   {name}")
        print("    ", guard.call(name, arguments).content)


if __name__ == "__main__":
    run_homework(main)
