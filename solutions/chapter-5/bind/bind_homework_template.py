"""Homework 5.1: call tools directly, then in a bind_tools loop. The brief is README.md.
作业 5.1：先直接调用工具，再用 bind_tools 写出循环。题目见 README.zh.md。

Run it / 运行:    python course.py run 5.1
Grade it / 评分:  python course.py check 5.1
"""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool, tool
from langchain_openai import ChatOpenAI

from minimal_agents.course import run_homework, todo
from minimal_agents.display import show_messages
from minimal_agents.offline import OfflineModel, connect, misbehave


class BrokenReply(Exception):
    """Three replies in a row held a call whose arguments could not be read."""


class OutOfSteps(Exception):
    """The model had not answered after `max_steps` steps."""


def total_price(price_tool: BaseTool, order: dict[str, int], size: str) -> int:
    """The price of an order such as {"Oolong": 2, "Jasmine": 1}, with every cup in the same size."""
    # TODO 1: Invoke price_tool yourself, with the arguments `tea` and `size`. It gives one cup's price.
    # TODO 1：自己调用 price_tool，参数是 tea 和 size，得到的是一杯的价格。
    # BEGIN SOLUTION: todo(1)
    return sum(price_tool.invoke({"tea": tea, "size": size}) * cups for tea, cups in order.items())
    # END SOLUTION


def answer_call(tools: list[BaseTool], call: ToolCall) -> ToolMessage:
    """Run one call, and return the message that answers it. A failure is returned, never raised."""
    # TODO 2: Run the tool that the call names. If there is none, or it raises, return a ToolMessage with
    #         status="error" that names every tool in `tools`, or holds the exception's text.
    # TODO 2：按名字找到工具并执行。找不到工具或抛出异常时，返回 status="error" 的 ToolMessage：
    #         前者列出 tools 里所有工具的名字，后者带上异常的文字。
    # BEGIN SOLUTION: todo(2)
    by_name = {each.name: each for each in tools}
    if call["name"] not in by_name:
        problem = f"There is no tool {call['name']}. Use one of: {', '.join(by_name)}."
        return ToolMessage(problem, tool_call_id=call["id"], status="error")
    try:
        return by_name[call["name"]].invoke(call)
    except Exception as error:
        return ToolMessage(f"{type(error).__name__}: {error}", tool_call_id=call["id"], status="error")
    # END SOLUTION


def next_reply(llm: ChatOpenAI, tools: list[BaseTool], messages: list[BaseMessage]) -> AIMessage:
    """Get a reply that is fit to keep. Leaves `messages` as it is."""
    # TODO 3: Send the messages with the tools bound, and return the reply. If it has any invalid call,
    #         drop it and ask again. After three such replies, raise BrokenReply.
    # TODO 3：绑定工具，发送消息，返回回复。回复里只要有一个无效调用，就丢掉它再问一次；
    #         连续三次都这样，抛出 BrokenReply。
    # BEGIN SOLUTION: todo(3)
    llm_with_tools = llm.bind_tools(tools)
    for _ in range(3):
        reply = llm_with_tools.invoke(messages)
        if not reply.invalid_tool_calls:
            return reply
    raise BrokenReply("Three replies held arguments that are not valid JSON.")
    # END SOLUTION


def run_loop(llm: ChatOpenAI, tools: list[BaseTool], task: str, max_steps: int = 10) -> list[BaseMessage]:
    """Do the task, and return the whole conversation."""
    messages: list[BaseMessage] = [HumanMessage(task)]
    # TODO 4: Use next_reply and answer_call until a reply has no calls, then return the messages.
    #         If max_steps replies bring no answer, raise OutOfSteps.
    # TODO 4：反复使用 next_reply 和 answer_call，直到某次回复不含调用，然后返回全部消息。
    #         得到 max_steps 次回复后仍没有回答，就抛出 OutOfSteps。
    # BEGIN SOLUTION: todo(4)
    for _ in range(max_steps):
        reply = next_reply(llm, tools, messages)
        messages.append(reply)
        if not reply.tool_calls:
            return messages
        messages += [answer_call(tools, call) for call in reply.tool_calls]
    raise OutOfSteps(f"No answer after {max_steps} steps.")
    # END SOLUTION


# The rest is given: two tools on sample data, and a script to try your loop on.

PRICES = {"Jasmine": 12, "Longjing": 18, "Oolong": 15}
TASK = "What does a large cup of today's special cost?"


@tool
def get_special() -> str:
    """Get the name of today's special tea."""
    return "Oolong"


@tool
def get_price(tea: str, size: str) -> int:
    """Get the price of one cup in yuan. The size is small or large."""
    if tea not in PRICES:
        raise ValueError(f"We do not sell {tea}. Teas: {', '.join(PRICES)}.")
    return PRICES[tea] + (3 if size == "large" else 0)


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """A scripted model: it asks for the special, then for its price, then answers."""
    if messages[0]["content"] != TASK:
        return {"content": "That question is outside my script."}
    results = [message["content"] for message in messages if message["role"] == "tool"]
    if not results:
        return {"tool_calls": [{"name": "get_special", "arguments": {}}]}
    if len(results) == 1:
        return {"tool_calls": [{"name": "get_price", "arguments": {"tea": results[0], "size": "large"}}]}
    if not results[1].isdigit():
        return {"content": f"I found no price. {results[1]}"}
    return {"content": f"A large {results[0]} costs {results[1]} yuan."}


def main() -> None:
    tools = [get_special, get_price]
    print("1. The order costs:", total_price(get_price, {"Oolong": 2, "Jasmine": 1}, "small"))

    for name, tea in [("get_price", "Oolong"), ("get_price", "Coffee"), ("price", "Oolong")]:
        call = {"type": "tool_call", "id": "call_1", "name": name, "args": {"tea": tea, "size": "small"}}
        message = answer_call(tools, call)
        print(f"2. {name} for {tea}: {message.status}, {message.content}")

    with OfflineModel([misbehave("cut_off_arguments", script), script]) as server:
        reply = next_reply(ChatOpenAI(**server.endpoint), tools, [HumanMessage(TASK)])
        print(f"3. With a broken reply staged, {len(server.requests)} requests gave:", reply.tool_calls)

    with connect(script) as endpoint:
        messages = run_loop(ChatOpenAI(**endpoint), tools, TASK)
    print("4. The whole conversation:")
    show_messages(messages)


if __name__ == "__main__":
    run_homework(main)
