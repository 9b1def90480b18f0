"""Homework 5.2: a help desk that remembers each customer. The brief is README.md.
作业 5.2：记得住每位顾客的客服。题目见 README.zh.md。

Run it / 运行:    python course.py run 5.2
Grade it / 评分:  python course.py check 5.2
"""

from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph as Agent  # what create_agent returns

from minimal_agents.course import run_homework, todo
from minimal_agents.offline import connect


def build_agent(llm: ChatOpenAI, tools: list[BaseTool], shop: str) -> Agent:
    """Make the help desk of one shop."""
    # TODO 1: Return an agent with these tools, a system prompt that names the shop,
    #         and a memory of its own.
    # TODO 1：返回一个智能体：带上这些工具，系统提示词里写明店名，并且有一份自己独用的记忆。
    # BEGIN SOLUTION: todo(1)
    prompt = f"You are the help desk of {shop}. Take every fact from your tools."
    return create_agent(llm, tools, system_prompt=prompt, checkpointer=InMemorySaver())
    # END SOLUTION


def ask(agent: Agent, customer: str, question: str) -> str:
    """Put a customer's question to the agent."""
    # TODO 2: Ask in the thread whose id is `customer`, and return the text of the answer.
    # TODO 2：在 id 为 customer 的会话里提问，返回回答的文本。
    # BEGIN SOLUTION: todo(2)
    state = agent.invoke({"messages": [HumanMessage(question)]}, {"configurable": {"thread_id": customer}})
    return state["messages"][-1].text
    # END SOLUTION


def evidence(agent: Agent, customer: str) -> list[tuple[str, dict[str, Any], str]]:
    """What the latest answer to this customer rests on. Sends no request."""
    # TODO 3: Return (tool's name, arguments, result's content) for each call made since the customer's
    #         latest question, in the order of the calls. For an unknown customer, return [].
    # TODO 3：找出这位顾客最近一次提问之后的每次调用，按调用顺序返回（工具名, 参数, 结果的 content）。
    #         没来过的顾客返回 []。
    # BEGIN SOLUTION: todo(3)
    messages = agent.get_state({"configurable": {"thread_id": customer}}).values.get("messages", [])
    calls, results = [], {}
    for message in messages:
        if isinstance(message, HumanMessage):
            calls = []
        elif isinstance(message, AIMessage):
            calls += message.tool_calls
        elif isinstance(message, ToolMessage):
            results[message.tool_call_id] = message.content
    return [(call["name"], call["args"], results[call["id"]]) for call in calls]
    # END SOLUTION


def forget(agent: Agent, customer: str) -> None:
    """Let this customer start afresh."""
    # TODO 4: Delete this customer's thread, and no other.
    # TODO 4：删除这位顾客的会话，别人的不要动。
    # BEGIN SOLUTION: todo(4)
    agent.checkpointer.delete_thread(customer)
    # END SOLUTION


# The rest is given: a tool on sample data, and a script to try your help desk on.

ORDERS = {"A1": "on its way", "B2": "being packed"}
AGAIN = "Any news?"


@tool
def track_order(order_id: str) -> str:
    """Say where an order is."""
    return f"Order {order_id} is {ORDERS.get(order_id, 'not in our records')}."


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """A scripted model: it tracks the order last named in the conversation, and repeats the result."""
    if messages[-1]["role"] == "tool":
        return {"content": messages[-1]["content"]}
    questions = [message["content"] for message in messages if message["role"] == "user"]
    if questions[-1] != AGAIN and not questions[-1].startswith("Track "):
        return {"content": "That question is outside my script."}
    named = [question.removeprefix("Track ") for question in questions if question.startswith("Track ")]
    if not named:
        return {"content": "Which order do you mean?"}
    return {"tool_calls": [{"name": "track_order", "arguments": {"order_id": named[-1]}}]}


def main() -> None:
    with connect(script) as endpoint:
        agent = build_agent(ChatOpenAI(**endpoint), [track_order], "Sample Teas")
        print("1. The agent is built.")
        for customer, question in [("first", "Track A1"), ("second", "Track B2"), ("first", AGAIN)]:
            print(f"2. {customer} customer: {question} ->", ask(agent, customer, question))
        print("3. That answer rests on:", evidence(agent, "first"))
        forget(agent, "first")
        for customer in ("first", "second"):
            print(
                f"4. With the first forgotten, {customer} customer: {AGAIN} ->", ask(agent, customer, AGAIN)
            )


if __name__ == "__main__":
    run_homework(main)
