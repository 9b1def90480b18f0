"""Homework 12.1: keep every request within a budget. The brief is README.md.
作业 12.1：让每次请求都不超出预算。题目见 README.zh.md。

Run it / 运行:    python course.py run 12.1
Grade it / 评分:  python course.py check 12.1
"""

import json
import math
from typing import Any

from minimal_agents import HelloAgentsLLM, MinimalAgent, ScriptedLLMBackend, ToolRegistry
from minimal_agents.course import run_homework, todo

Message = dict[str, Any]
CUT = " [cut]"


def count_tokens(text: str) -> int:
    # TODO 1: Count a quarter of a token for each ASCII character, and one for each other. Round up.
    # TODO 1：每个 ASCII 字符算四分之一个 token，其他字符每个算一个，总数向上取整。
    # BEGIN SOLUTION: todo(1)
    return math.ceil(sum(0.25 if char.isascii() else 1 for char in text))
    # END SOLUTION


def size(items: list[dict[str, Any]]) -> int:
    """Given: the tokens of a list of messages, or of schemas. A list's size is the sum of its parts'."""
    return sum(count_tokens(json.dumps(item, ensure_ascii=False)) for item in items)


def split_turns(messages: list[Message]) -> list[list[Message]]:
    # TODO 2: Return a list of lists, each a turn with its results. A tool message joins the list
    #         before it. Any other message starts a new one.
    # TODO 2：把消息分组，每组是一轮连同它的结果。tool 消息归入前一组，其他消息各自开始新的一组。
    # BEGIN SOLUTION: todo(2)
    turns = []
    for message in messages:
        if message["role"] == "tool":
            turns[-1].append(message)
        else:
            turns.append([message])
    return turns
    # END SOLUTION


def cut(turn: list[Message], chars: int) -> list[Message]:
    # TODO 3: Return a new list, in which each result longer than `chars` is its first `chars`
    #         characters and then CUT. Change none of the messages that you were given.
    # TODO 3：返回新的列表：长度超过 chars 的结果只留前 chars 个字符，后面接上 CUT。
    #         不要修改传进来的任何消息。
    # BEGIN SOLUTION: todo(3)
    shorter = []
    for message in turn:
        if message["role"] == "tool" and len(message["content"]) > chars:
            message = {**message, "content": message["content"][:chars] + CUT}
        shorter.append(message)
    return shorter
    # END SOLUTION


def trim(messages: list[Message], schemas: list[dict[str, Any]], budget: int) -> list[Message]:
    """messages[0] is the system prompt, and messages[1] is the task."""
    # TODO 4: Return those two, then as many of the newest turns as fit. The schemas count too.
    #         If the newest does not fit by itself, cut it until it does.
    #         If nothing can make the request fit, raise ValueError.
    # TODO 4：返回开头这两条，再加上装得下的最近若干轮。schemas 也要计入预算。
    #         最新一轮单独都装不下时，把它截短到装得下为止。
    #         怎么都装不下，就抛出 ValueError。
    # BEGIN SOLUTION: todo(4)
    opening, turns = messages[:2], split_turns(messages[2:])
    room = budget - size(schemas) - size(opening)
    kept = []
    for turn in reversed(turns):
        if size(turn) + size(kept) > room:
            break
        kept = turn + kept
    if turns and not kept:
        chars = 4 * max(room, 0)
        kept = cut(turns[-1], chars)
        while size(kept) > room and chars > 0:
            chars //= 2
            kept = cut(turns[-1], chars)
    if size(kept) > room:
        raise ValueError(f"The request cannot fit in {budget} tokens. Raise the budget.")
    return opening + kept
    # END SOLUTION


def read_page(number: int) -> str:
    """Read one page of a sample book."""
    return f"Page {number}. " + "Sample text. 示例文字。" * (500 if number == 99 else 5)


def main() -> None:
    print("1. Tokens:", {text: count_tokens(text) for text in ["green tea", "绿茶怎么泡"]})
    roles = ["assistant", "tool", "tool", "assistant", "tool"]
    turns = split_turns([{"role": role, "content": "A long result."} for role in roles])
    print("2. Turns:", [[message["role"] for message in turn] for turn in turns])
    print("3. Cut:", cut(turns[-1], 6))

    print("4. A scripted model takes 200 steps, with a budget of 600. Page 99 is huge.")
    registry = ToolRegistry()
    registry.register_function(read_page)

    def trim_and_show(messages: list[Message]) -> list[Message]:
        sent = trim(messages, registry.schemas(), 600)
        if len(messages) // 2 in (1, 5, 100, 101, 200):
            tokens = size(sent) + size(registry.schemas())
            print(f"   step {len(messages) // 2:3}: sent {len(sent):2} of {len(messages):3}, {tokens} tokens")
        return sent

    script = [{"tool_calls": [{"name": "read_page", "arguments": {"number": n}}]} for n in range(1, 200)]
    llm = HelloAgentsLLM(backend=ScriptedLLMBackend([*script, {"content": "Done."}]))
    agent = MinimalAgent("reader", llm, registry, "You read books.", 200, trim_messages=trim_and_show)
    agent.run("Read the sample book.")


if __name__ == "__main__":
    run_homework(main)
