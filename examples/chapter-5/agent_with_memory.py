"""Way 3: create_agent runs the loop, with a system prompt, a memory for each thread, and middleware."""

from _script import FOLLOW_UP, QUESTION, script
from _shop import PROMPT, TEAS, run_query
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, ToolCallRequest, ToolErrorMiddleware
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from minimal_agents.display import show_messages
from minimal_agents.offline import connect


@tool
def get_price(tea: str) -> str:
    """Get what one tea costs, by its name."""
    # A common question deserves a narrow tool. Its parameter makes the model say which tea it means.
    prices = dict(TEAS)
    if tea not in prices:
        return f"No such tea. Ask the user which they mean: {', '.join(prices)}."
    return f"{tea} costs {prices[tea]} yuan."


def describe_error(error: Exception, request: ToolCallRequest) -> str:
    """Leave out the exception's text, which may hold a path or a password."""
    return f"{request.tool_call['name']} failed with {type(error).__name__}."


def main() -> None:
    agent = create_agent(
        ChatOpenAI(**connect(script)),
        [run_query, get_price],  # the prompt has the tables, so no tool has to list them
        system_prompt=PROMPT,
        checkpointer=InMemorySaver(),
        middleware=[
            ToolErrorMiddleware(describe_error),
            ModelCallLimitMiddleware(run_limit=10, exit_behavior="error"),
        ],
    )
    for thread_id, questions in {"first": [QUESTION, FOLLOW_UP], "second": [FOLLOW_UP]}.items():
        config = {"configurable": {"thread_id": thread_id}}
        for question in questions:
            agent.invoke({"messages": [HumanMessage(question)]}, config)
        print(f"\n--- the {thread_id} thread ---")
        show_messages(agent.get_state(config).values["messages"])


if __name__ == "__main__":
    main()
