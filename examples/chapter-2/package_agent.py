"""The same question, answered by the package's ReActAgent."""

import json
from typing import Any

from _company import QUESTION, find_office, get_time, latest_task, scripted_reply, worked_example

from minimal_agents import HelloAgentsLLM, ReActAgent, StepLimitError, ToolRegistry, ToolResult
from minimal_agents.display import LiveTrace
from minimal_agents.offline import connect


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, str]:
    """The package writes each observation as JSON, so the script unwraps it first."""
    question, observations = latest_task(messages)
    results = map(json.loads, observations)
    seen = [r["data"] if r["ok"] else f"Error: {r['error']['message']}" for r in results]
    return {"content": scripted_reply(question, seen)}


def main() -> None:
    registry = ToolRegistry()
    registry.register_function(find_office)
    registry.register_function(get_time)

    llm = HelloAgentsLLM(**connect(script))
    agent = ReActAgent("clock", llm, tool_registry=registry, max_steps=5, on_event=LiveTrace())
    try:
        agent.run(QUESTION, history=worked_example(lambda data: ToolResult.success(data).content))
    except StepLimitError as error:
        print(error)


if __name__ == "__main__":
    main()
