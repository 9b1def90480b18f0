"""Homework 2.1: turn a table of tools into a system prompt. The brief is README.md.
作业 2.1：把工具表写成系统提示词。题目见 README.zh.md。

Run it / 运行:    python course.py run 2.1
Grade it / 评分:  python course.py check 2.1
"""

from typing import Any

from minimal_agents import HelloAgentsLLM
from minimal_agents.course import run_homework, todo
from minimal_agents.offline import connect

ToolRow = dict[str, str]  # one tool: its "name", its "description" and an "example" of an argument
Message = dict[str, str]

# A sample library. The model never sees a function, so this homework needs only the words about each.
ROLE = "You help the readers of a small library."
QUESTION = "Where is Journey to the West?"
TOOLS: list[ToolRow] = [
    {
        "name": "find_book",
        "description": "Give the shelf that a book stands on. Takes the book's title.",
        "example": "Treasure Island",
    },
    {
        "name": "find_shelf",
        "description": """Say which floor and room a shelf is in.
            Takes a shelf's code.""",
        "example": "A1",
    },
]


def example_action(tool: ToolRow) -> str:
    # TODO 1: Return the line that calls this tool on its example: Action: name("example")
    # TODO 1：返回用示例参数调用这个工具的那一行：Action: name("example")
    # BEGIN SOLUTION: todo(1)
    return f'Action: {tool["name"]}("{tool["example"]}")'
    # END SOLUTION


def render_tools(tools: list[ToolRow]) -> str:
    # TODO 2: Return text with one line for each tool, in order, holding its description and its
    #         example action. Turn each run of spaces and line breaks in a description into one space.
    # TODO 2：返回一段文本，每个工具按顺序各占一行，写明它的描述和示例 Action。
    #         描述中连续的空格和换行要合并成一个空格。
    # BEGIN SOLUTION: todo(2)
    lines = []
    for tool in tools:
        description = " ".join(tool["description"].split())
        lines.append(f"- {tool['name']}: {description} For example: {example_action(tool)}")
    return "\n".join(lines)
    # END SOLUTION


def build_prompt(role: str, tools: list[ToolRow]) -> str:
    # TODO 3: Return the system prompt: the role, the rendered tools, and rules in your own words that
    #         explain "Action:", "Observation:" and "Final:". With no tools, give the role and
    #         explain "Final:", and leave the other two labels out.
    # TODO 3：返回系统提示词：角色、工具清单，再用你自己的话讲清 "Action:"、"Observation:"
    #         和 "Final:" 的用法。没有工具时，只写角色和 "Final:" 的用法，另外两个标签不要出现。
    # BEGIN SOLUTION: todo(3)
    parts = [role]
    if tools:
        parts.append(f"You have these tools:\n{render_tools(tools)}")
        parts.append(
            'To use one, write a line that starts with "Action:", as in its example, and then stop.\n'
            'The result will come back after "Observation:". Never write one yourself.'
        )
    parts.append('When you can answer, write "Final:" at the start of a line, and then your answer.')
    return "\n\n".join(parts)
    # END SOLUTION


def build_messages(prompt: str, history: list[Message], question: str) -> list[Message]:
    # TODO 4: Return a request's messages: the system prompt, the history, then the user's question.
    #         Leave the history list itself unchanged.
    # TODO 4：返回一次请求的消息列表：先是系统提示词，再是对话历史，最后是用户的问题。
    #         不要改动 history 这个列表本身。
    # BEGIN SOLUTION: todo(4)
    return [{"role": "system", "content": prompt}, *history, {"role": "user", "content": question}]
    # END SOLUTION


def script(messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, str]:
    """The scripted model. It looks for one tool's name in your prompt, and cannot judge your wording."""
    question = messages[-1]["content"]
    if not question.startswith("Where is "):
        return {"content": "Final: I am a scripted model, and that question is outside my script."}
    if "find_book" not in messages[0]["content"]:
        return {"content": "Final: The first message names no tool for finding a book."}
    title = question.removeprefix("Where is ").removesuffix("?")
    return {"content": f'Action: find_book("{title}")'}


def main() -> None:
    print(f"1. An example action:\n{example_action(TOOLS[0])}\n")
    print(f"2. The tools:\n{render_tools(TOOLS)}\n")
    prompt = build_prompt(ROLE, TOOLS)
    print(f"3. The system prompt:\n{prompt}\n")
    print(f"   And with no tools:\n{build_prompt(ROLE, [])}\n")
    history = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Final: Hello!"}]
    messages = build_messages(prompt, history, QUESTION)
    print("4. The request's roles:", [message["role"] for message in messages])
    reply = HelloAgentsLLM(**connect(script)).chat(messages).text
    print("   The reply:", reply)


if __name__ == "__main__":
    run_homework(main)
