"""Way 2: the model chooses the calls, and our own loop runs them until none is left."""

from _script import QUESTION, script
from _shop import PROMPT, TOOLS
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_openai import ChatOpenAI

from minimal_agents.display import show_messages
from minimal_agents.offline import connect

BY_NAME = {tool.name: tool for tool in TOOLS}


def run_call(call: ToolCall) -> ToolMessage:
    if call["name"] not in BY_NAME:
        problem = f"There is no tool {call['name']}. Use one of: {', '.join(BY_NAME)}."
        return ToolMessage(problem, tool_call_id=call["id"], status="error")
    try:
        return BY_NAME[call["name"]].invoke(call)
    except Exception as error:
        return ToolMessage(f"{type(error).__name__}: {error}", tool_call_id=call["id"], status="error")


def run_loop(llm: ChatOpenAI, task: str, max_steps: int = 10) -> list[BaseMessage]:
    llm_with_tools = llm.bind_tools(TOOLS)
    messages: list[BaseMessage] = [SystemMessage(PROMPT), HumanMessage(task)]
    for _ in range(max_steps):
        reply = llm_with_tools.invoke(messages)
        if reply.invalid_tool_calls:  # broken JSON must stay out of the history, so ask again
            continue
        messages.append(reply)
        if not reply.tool_calls:
            return messages
        messages += [run_call(call) for call in reply.tool_calls]
    raise RuntimeError(f"No answer after {max_steps} steps.")


def main() -> None:
    show_messages(run_loop(ChatOpenAI(**connect(script)), QUESTION))


if __name__ == "__main__":
    main()
