"""Homework 9.2: a cache with a lifetime for each tool. The brief is README.md.
作业 9.2：给每个工具设定有效期的缓存。题目见 README.zh.md。

Run it / 运行:    python course.py run 9.2
Grade it / 评分:  python course.py check 9.2
"""

import json
import re
from typing import Any

from minimal_agents import ToolRegistry, ToolResult
from minimal_agents.course import run_homework, todo
from minimal_agents.gateway import Clock, ManualClock

ENGLISH_WORDS = ["today", "latest", "now"]
CHINESE_WORDS = ["今天", "最新", "刚发布"]


def cache_key(name: str, arguments: dict[str, Any]) -> str:
    # TODO 1: Return text that is equal for two calls just when their tools and arguments are equal.
    #         The order of a dict's keys must not matter, at any depth.
    # TODO 1：返回一个字符串：工具和参数都相同的两次调用得到相同的字符串，否则不同。
    #         不论嵌套多深，字典里键的顺序都不应影响结果。
    # BEGIN SOLUTION: todo(1)
    return json.dumps([name, arguments], sort_keys=True)
    # END SOLUTION


def wants_fresh(question: str) -> bool:
    # TODO 2: Return True if the question has one of ENGLISH_WORDS as a whole word, in any case,
    #         or one of CHINESE_WORDS anywhere.
    # TODO 2：问题中含有 ENGLISH_WORDS 里的某个完整单词（不分大小写），
    #         或者任何位置含有 CHINESE_WORDS 里的某个词时，返回 True。
    # BEGIN SOLUTION: todo(2)
    words = re.findall("[a-z]+", question.lower())
    return any(word in words for word in ENGLISH_WORDS) or any(word in question for word in CHINESE_WORDS)
    # END SOLUTION


class Cache:
    """Stands in front of a registry. `ttls` gives each cached tool's lifetime, in seconds."""

    def __init__(self, registry: ToolRegistry, ttls: dict[str, float], clock: Clock) -> None:
        self.registry = registry
        self.ttls = ttls
        self.clock = clock
        self.entries: dict[str, tuple[ToolResult, float]] = {}  # key -> (result, when it was stored)

    def store(self, name: str, arguments: dict[str, Any], result: ToolResult) -> None:
        """Given: keep a result, in place of any earlier one for the same call."""
        self.entries[cache_key(name, arguments)] = (result, self.clock.now())

    def look_up(self, name: str, arguments: dict[str, Any]) -> ToolResult | None:
        # TODO 3: Return the stored result if its age is less than this tool's lifetime, and else None.
        #         A tool that is not in self.ttls has a lifetime of 0.
        # TODO 3：如果存有结果，而且存入至今的时间小于该工具的有效期，就返回它，否则返回 None。
        #         不在 self.ttls 里的工具，有效期按 0 算。
        # BEGIN SOLUTION: todo(3)
        key = cache_key(name, arguments)
        if key not in self.entries:
            return None
        result, stored_at = self.entries[key]
        return result if self.clock.now() - stored_at < self.ttls.get(name, 0) else None
        # END SOLUTION

    def call(self, name: str, arguments: dict[str, Any], question: str = "") -> ToolResult:
        # TODO 4: Answer from the cache if you can. Otherwise call the registry, and store a success.
        #         If the question wants what is new, skip the look-up, but still store a success.
        #         A tool with side effects always runs.
        # TODO 4：缓存里有就直接返回；没有就调用注册表，并把成功的结果存起来。
        #         问题要的是最新信息时，不查缓存，但成功的结果照样要存。
        #         有副作用的工具每次都要真正执行。
        # BEGIN SOLUTION: todo(4)
        if self.registry.has_side_effects(name):
            return self.registry.call(name, arguments)
        if not wants_fresh(question):
            stored = self.look_up(name, arguments)
            if stored is not None:
                return stored
        result = self.registry.call(name, arguments)
        if result.ok:
            self.store(name, arguments, result)
        return result
        # END SOLUTION


def main() -> None:
    clock = ManualClock()

    def search(query: str) -> str:
        """Search the sample web."""
        return f"Sample results for {query}, fetched at second {clock.now():g}"

    registry = ToolRegistry()
    registry.register_function(search)
    cache = Cache(registry, {"search": 600}, clock)

    print("1. A key:", cache_key("search", {"top_k": 3, "query": "tea"}))
    print(
        "2. Fresh?", {text: wants_fresh(text) for text in ["Tea prices NOW?", "Do you know tea?", "最新茶价"]}
    )
    print("3. In an empty cache:", cache.look_up("search", {"query": "tea"}))
    print("4. A search every 250 seconds, with a lifetime of 600:")
    for question in ["Tea?", "Tea?", "Tea today?", "Tea?", "Tea?", "Tea?"]:
        print(f"   {clock.now():4g}  {question:11}", cache.call("search", {"query": "tea"}, question).data)
        clock.sleep(250)


if __name__ == "__main__":
    run_homework(main)
