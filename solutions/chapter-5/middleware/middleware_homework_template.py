"""Homework 5.3: an agent that survives its tools, and knows when to stop. The brief is README.md.
作业 5.3：工具出错也不崩溃、该停就停的智能体。题目见 README.zh.md。

Run it / 运行:    python course.py run 5.3
Grade it / 评分:  python course.py check 5.3
"""

from collections.abc import Callable
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, ToolCallRequest, wrap_tool_call
from langchain.agents.middleware.model_call_limit import ModelCallLimitExceededError
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph as Agent  # what create_agent returns

from minimal_agents.course import run_homework, todo
from minimal_agents.offline import OfflineModel

Handler = Callable[[ToolCallRequest], ToolMessage]


@wrap_tool_call
def report_errors(request: ToolCallRequest, handler: Handler) -> ToolMessage:
    """Turn a tool's exception into a result."""
    # TODO 1: Run the call. If it raises, return a ToolMessage with status="error". For a ValueError,
    #         include the exception's text. For any other, include its class's name and NOT its text.
    # TODO 1：执行调用。抛出异常时返回 status="error" 的 ToolMessage：ValueError 要带上异常的文字；
    #         其他异常只写类名，不能带上文字。
    # BEGIN SOLUTION: todo(1)
    try:
        return handler(request)
    except ValueError as error:
        problem = str(error)
    except Exception as error:
        problem = f"The tool failed with {type(error).__name__}."
    return ToolMessage(problem, tool_call_id=request.tool_call["id"], status="error")
    # END SOLUTION


@wrap_tool_call
def retry_timeout(request: ToolCallRequest, handler: Handler) -> ToolMessage:
    """Give a call that timed out one more chance."""
    # TODO 2: Run the call. If it raises TimeoutError, run it once more. Let every other exception,
    #         and any from the second try, pass.
    # TODO 2：执行调用，遇到 TimeoutError 就再执行一次。其他异常，以及第二次的任何异常，都照常抛出。
    # BEGIN SOLUTION: todo(2)
    try:
        return handler(request)
    except TimeoutError:
        return handler(request)
    # END SOLUTION


def build_agent(llm: ChatOpenAI, tools: list[BaseTool], max_requests: int) -> Agent:
    """Make an agent with a memory and three pieces of middleware."""
    # TODO 3: Give it a checkpointer, and your two functions in an order that lets both do their work.
    #         Allow each question max_requests requests; past that, raise ModelCallLimitExceededError.
    # TODO 3：加上 checkpointer 和你写的两个函数，顺序要让两者都起作用。
    #         每个问题最多发 max_requests 次请求，不够用就抛出 ModelCallLimitExceededError。
    # BEGIN SOLUTION: todo(3)
    limit = ModelCallLimitMiddleware(run_limit=max_requests, exit_behavior="error")
    middleware = [report_errors, retry_timeout, limit]
    return create_agent(llm, tools, checkpointer=InMemorySaver(), middleware=middleware)
    # END SOLUTION


def ask(agent: Agent, thread_id: str, question: str) -> str | None:
    """Put a question to the agent, in one thread."""
    # TODO 4: Return the text of the answer, or None if the limit was reached. Let other exceptions pass.
    # TODO 4：返回回答的文本；达到上限则返回 None。其他异常照常抛出。
    # BEGIN SOLUTION: todo(4)
    config = {"configurable": {"thread_id": thread_id}}
    try:
        state = agent.invoke({"messages": [HumanMessage(question)]}, config)
    except ModelCallLimitExceededError:
        return None
    return state["messages"][-1].text
    # END SOLUTION


# The rest is given: a tool that fails to order, and a script. The failures are staged, so this file
# always uses the scripted model.


def stock_tool(*errors: Exception) -> BaseTool:
    """A tool that raises each of `errors` in turn, and from then on gives sample data."""
    waiting = list(errors)

    @tool
    def check_stock(tea: str) -> str:
        """Say how much of a tea is in the warehouse."""
        if waiting:
            raise waiting.pop(0)
        return f"{tea}: 40 boxes"

    return check_stock


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """A scripted model: it checks the stock and repeats the result, or checks for ever if told to."""
    question = [message["content"] for message in messages if message["role"] == "user"][-1]
    if question not in ("Check Oolong.", "Keep checking."):
        return {"content": "That question is outside my script."}
    if messages[-1]["role"] == "tool" and question == "Check Oolong.":
        return {"content": f"The tool said: {messages[-1]['content']}"}
    return {"tool_calls": [{"name": "check_stock", "arguments": {"tea": "Oolong"}}]}


def main() -> None:
    with OfflineModel(script) as server:
        llm = ChatOpenAI(**server.endpoint)
        for number, middleware, error in [
            (1, report_errors, ValueError("Oolong is sold by the box.")),
            (1, report_errors, ConnectionError("Login failed with password sample-1234.")),
            (2, retry_timeout, TimeoutError()),
        ]:
            agent = create_agent(llm, [stock_tool(error)], middleware=[middleware])
            state = agent.invoke({"messages": [HumanMessage("Check Oolong.")]})
            print(f"{number}. After a {type(error).__name__}:", state["messages"][-1].text)

        agent = build_agent(llm, [stock_tool(TimeoutError())], max_requests=3)
        print("3. The agent is built.")
        for question in ("Check Oolong.", "Keep checking.", "Check Oolong."):
            print(f"4. {question} ->", ask(agent, "first", question))


if __name__ == "__main__":
    run_homework(main)
