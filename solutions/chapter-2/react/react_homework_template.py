"""Homework 2.3: write the ReAct loop. The brief is README.md.
作业 2.3：实现 ReAct 循环。题目见 README.zh.md。

Run it / 运行:    python course.py run 2.3
Grade it / 评分:  python course.py check 2.3
"""

from collections.abc import Callable
from typing import Any

from minimal_agents import HelloAgentsLLM, ScriptedLLMBackend
from minimal_agents.course import run_homework, todo
from minimal_agents.offline import connect

Message = dict[str, str]
Tools = dict[str, Callable[[str], object]]

FORMAT = """\
To use a tool, reply in this form and then stop:
Thought: what you need next
Action: tool_name("text")

The result will come back as "Observation: ...". Never write one yourself.
When you can answer, reply:
Final: your answer"""
REMINDER = f"I found no Action and no Final.\n{FORMAT}"


class OutOfSteps(Exception):
    """The model used all its steps without giving an answer."""


def build_prompt(tools: Tools) -> str:
    rows = [f"- {name}: {function.__doc__}" for name, function in tools.items()]
    return "\n".join(["Answer the user's question. You have these tools:", *rows, "", FORMAT])


def parse_reply(reply: str) -> dict[str, str]:
    """Return {"kind": "action", "name", "argument"}, {"kind": "final", "answer"} or {"kind": "unclear"}."""
    lines = reply.splitlines()
    for index, line in enumerate(lines):
        if line.startswith("Final:"):
            return {"kind": "final", "answer": "\n".join(lines[index:]).removeprefix("Final:").strip()}
        if line.startswith("Action:"):
            name, _, rest = line.removeprefix("Action:").strip().partition("(")
            if not rest.endswith(")"):
                break
            return {"kind": "action", "name": name.strip(), "argument": rest[:-1].strip("\"'")}
    return {"kind": "unclear"}


def cut_after_action(reply: str) -> str:
    # TODO 1: If parse_reply finds an action, return the reply up to the end of the first line that
    #         starts with "Action:". Return any other reply unchanged.
    # TODO 1：如果 parse_reply 解析出的是 action，只保留到第一个以 "Action:" 开头的行（含这一行）。
    #         其他回复原样返回。
    # BEGIN SOLUTION: todo(1)
    if parse_reply(reply)["kind"] != "action":
        return reply
    kept = []
    for line in reply.splitlines():
        kept.append(line)
        if line.startswith("Action:"):
            break
    return "\n".join(kept)
    # END SOLUTION


def observe(tools: Tools, name: str, argument: str) -> Message:
    # TODO 2: Run the tool, and return a user message: "Observation: " and the result as text.
    #         If there is no such tool, or it raises, continue with "Error: " and what went wrong
    #         instead: the unknown name and all the valid ones, or the exception's message.
    # TODO 2：运行工具，返回一条 user 消息，内容是 "Observation: " 加上转成文本的结果。
    #         工具不存在或抛出异常时，改为接上 "Error: " 和原因：前者写明这个名字和所有可用的
    #         工具名，后者写明异常信息。
    # BEGIN SOLUTION: todo(2)
    if name not in tools:
        result = f"Error: there is no tool {name}. The tools are: {', '.join(tools)}."
    else:
        try:
            result = str(tools[name](argument))
        except Exception as error:
            result = f"Error: {error}"
    return {"role": "user", "content": f"Observation: {result}"}
    # END SOLUTION


def take_step(llm: HelloAgentsLLM, tools: Tools, messages: list[Message]) -> str | None:
    # TODO 3: Send one request, cut the reply, and append it to messages. If it is final, return the
    #         answer. Otherwise append the observation, or REMINDER as a user message if the reply
    #         was unclear, and return None.
    # TODO 3：发送一次请求，把回复截断后追加到 messages。如果是 final，返回答案；否则再追加
    #         观察结果（回复是 unclear 时，改为追加一条内容为 REMINDER 的 user 消息），返回 None。
    # BEGIN SOLUTION: todo(3)
    reply = cut_after_action(llm.chat(messages).text)
    messages.append({"role": "assistant", "content": reply})
    parsed = parse_reply(reply)
    if parsed["kind"] == "final":
        return parsed["answer"]
    if parsed["kind"] == "action":
        messages.append(observe(tools, parsed["name"], parsed["argument"]))
    else:
        messages.append({"role": "user", "content": REMINDER})
    return None
    # END SOLUTION


def run_agent(llm: HelloAgentsLLM, tools: Tools, question: str, max_steps: int = 5) -> str:
    # TODO 4: Start with the system prompt and the question. Take steps until one gives an answer, and
    #         return it. After max_steps requests with no answer, raise OutOfSteps.
    # TODO 4：从系统提示词和问题开始，一步一步执行，得到答案就返回。
    #         发出 max_steps 次请求后仍没有答案，抛出 OutOfSteps。
    # BEGIN SOLUTION: todo(4)
    messages = [{"role": "system", "content": build_prompt(tools)}, {"role": "user", "content": question}]
    for _ in range(max_steps):
        answer = take_step(llm, tools, messages)
        if answer is not None:
            return answer
    raise OutOfSteps(f"No answer after {max_steps} steps.")
    # END SOLUTION


# A sample library and a scripted model, to try your code on.
SHELVES = {"Journey to the West": "B2", "Treasure Island": "A1"}
FLOORS = {"A1": 1, "B2": 2}


def find_book(title: str) -> str:
    """Give the shelf that a book stands on. Takes the book's title."""
    if title not in SHELVES:
        raise ValueError(f"No book is called {title}. The books are: {', '.join(SHELVES)}.")
    return SHELVES[title]


def find_floor(shelf: str) -> int:
    """Give the floor that a shelf is on. Takes a shelf's code, such as "A1"."""
    if shelf not in FLOORS:
        raise ValueError(f"There is no shelf {shelf}.")
    return FLOORS[shelf]


TOOLS: Tools = {"find_book": find_book, "find_floor": find_floor}


def script(messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, str]:
    """The scripted model. It builds each reply from the observations in the request."""
    question = messages[1]["content"]
    if not question.startswith("Which floor has "):
        return {"content": "Final: I am a scripted model, and that question is outside my script."}
    title = question.removeprefix("Which floor has ").removesuffix("?")
    seen = [m["content"].removeprefix("Observation: ") for m in messages[2:] if m["role"] == "user"]
    if not seen:
        return {"content": f'Thought: I need the shelf.\nAction: find_book("{title}")'}
    if seen[-1].startswith("Error:"):
        return {"content": f"Final: I could not find out. {seen[-1]}"}
    if len(seen) == 1:
        return {"content": f'Thought: Now its floor.\nAction: find_floor("{seen[0]}")'}
    return {"content": f"Final: {title} is on floor {seen[1]}, shelf {seen[0]}."}


def main() -> None:
    print("1. A cut reply:", repr(cut_after_action('Action: find_book("Emma")\nIt is on Z9.\nFinal: Z9')))
    print("2. A result:", observe(TOOLS, "find_floor", "B2"))
    print("   An unknown tool:", observe(TOOLS, "search", "Emma"))
    print("   A tool that raises:", observe(TOOLS, "find_book", "Emma"))

    question = "Which floor has Journey to the West?"
    llm = HelloAgentsLLM(**connect(script))
    messages = [{"role": "system", "content": build_prompt(TOOLS)}, {"role": "user", "content": question}]
    take_step(llm, TOOLS, messages)
    print("3. One step adds:", *messages[2:], sep="\n   ")

    stuck = HelloAgentsLLM(backend=ScriptedLLMBackend([{"content": 'Action: find_floor("A1")'}] * 10))
    for title, model in [("4. A whole run:", llm), ("   Staged, a scripted model that is stuck:", stuck)]:
        try:
            print(title, run_agent(model, TOOLS, question))
        except OutOfSteps as error:
            print(title, repr(error))


if __name__ == "__main__":
    run_homework(main)
