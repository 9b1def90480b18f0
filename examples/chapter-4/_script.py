"""The scripted model that this chapter's examples use when no real model is set up."""

from collections.abc import Callable
from typing import Any

Message = dict[str, Any]
Plans = dict[str, list[tuple[str, dict[str, Any]]]]


def script_for(plans: Plans) -> Callable[[list[Message], list[Message]], Message]:
    """For a question in `plans`, make its calls, one a turn, and then quote the last result."""

    def script(messages: list[Message], tools: list[Message]) -> Message:
        calls = plans.get(next(message["content"] for message in messages if message["role"] == "user"))
        if calls is None:
            return {"content": "That question is outside my script."}
        results = [message["content"] for message in messages if message["role"] == "tool"]
        if len(results) == len(calls):
            return {"content": f"The tool says: {results[-1]}"}
        name, arguments = calls[len(results)]
        return {"tool_calls": [{"id": f"call_{len(results) + 1}", "name": name, "arguments": arguments}]}

    return script
