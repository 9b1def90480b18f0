"""Homework 3.1: give an agent a tool that reads a Markdown file. The brief is README.md.
作业 3.1：给智能体一个读取 Markdown 文件的工具。题目见 README.zh.md。

Run it / 运行:    python course.py run 3.1
Grade it / 评分:  python course.py check 3.1
"""

import json
from pathlib import Path
from typing import Any

from minimal_agents import HelloAgentsLLM, MinimalAgent, ScriptedLLMBackend, ToolError, ToolRegistry
from minimal_agents.course import run_homework, todo
from minimal_agents.display import LiveTrace

NOTE_PATH = Path(__file__).with_name("sample_note.md")


def read_markdown(path: str) -> dict[str, str]:
    """Read a Markdown file and return its path and its text.

    Args:
        path: Where the file is, such as "notes/today.md".
    """
    # TODO 1: Read the file as UTF-8 and return {"path": path, "content": its text}.
    #         If there is no such file, raise ToolError with a message that names the path.
    # TODO 1：按 UTF-8 读取文件，返回 {"path": path, "content": 文件内容}。
    #         文件不存在时抛出 ToolError，并在错误信息里写明是哪个路径。
    # BEGIN SOLUTION: todo(1)
    file = Path(path)
    if not file.is_file():
        raise ToolError(f"There is no file at {path}. Check the path and try again.")
    return {"path": path, "content": file.read_text(encoding="utf-8")}
    # END SOLUTION


def build_registry() -> ToolRegistry:
    registry = ToolRegistry()
    # TODO 2: Register read_markdown, under that name.
    # TODO 2：注册 read_markdown，工具名保持不变。
    # BEGIN SOLUTION: todo(2)
    registry.register_function(read_markdown)
    # END SOLUTION
    return registry


def call_the_tool(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """The scripted model's first turn."""
    # TODO 3: Return a turn with one call to read_markdown, whose path is NOTE_PATH as a string.
    # TODO 3：返回一轮回复，其中包含一次 read_markdown 调用，path 是转成字符串的 NOTE_PATH。
    # BEGIN SOLUTION: todo(3)
    return {"tool_calls": [{"id": "call_1", "name": "read_markdown", "arguments": {"path": str(NOTE_PATH)}}]}
    # END SOLUTION


def answer_from_result(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """The scripted model's second turn. The last message is the tool's result."""
    # TODO 4: Return a turn whose content includes the note's text, taken from that result.
    #         If the call failed, include the error's message instead.
    # TODO 4：返回一轮回复，content 中包含从工具结果里取出的笔记内容。
    #         如果调用失败，则改为包含错误信息（message）。
    # BEGIN SOLUTION: todo(4)
    result = json.loads(messages[-1]["content"])
    if not result["ok"]:
        return {"content": f"I could not read the note. {result['error']['message']}"}
    return {"content": f"The note says:\n{result['data']['content']}"}
    # END SOLUTION


def build_task() -> str:
    # TODO 5: Return the user's request. A real model would learn which file to read from this
    #         text alone, so say what you want and include NOTE_PATH.
    # TODO 5：返回用户的请求。真实模型只能从这句话里得知要读哪个文件，
    #         所以要说清你想做什么，并带上 NOTE_PATH。
    # BEGIN SOLUTION: todo(5)
    return f"Read {NOTE_PATH} and tell me what it says."
    # END SOLUTION


def main() -> None:
    # Each part alone first, so that you see it work as soon as you have written it.
    print("1. The function returns:", read_markdown(str(NOTE_PATH)))
    registry = build_registry()
    print("2. The model is told:", registry.schemas())
    turn = call_the_tool([], registry.schemas())
    print("3. The first turn is:", turn)
    result = registry.call("read_markdown", {"path": str(NOTE_PATH)})
    print("4. The second turn is:", answer_from_result([{"role": "tool", "content": result.content}], []))
    task = build_task()

    print("5. All together, with a scripted model:\n")
    llm = HelloAgentsLLM(backend=ScriptedLLMBackend([call_the_tool, answer_from_result]))
    MinimalAgent("reader", llm, tool_registry=registry, on_event=LiveTrace()).run(task)


if __name__ == "__main__":
    run_homework(main)
