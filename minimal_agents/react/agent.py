"""ReAct: the same loop, with the calls written in plain text. It works with any model that can chat."""

from dataclasses import dataclass

from minimal_agents._internal import json_text
from minimal_agents.agent import MinimalAgent
from minimal_agents.llm.history import OBSERVATION, REMINDER
from minimal_agents.react.parser import Preview, read_reply
from minimal_agents.run import Message, Reply, Run
from minimal_agents.tool import ToolCall, ToolResult

_FORMAT = """\
To use a tool, reply in this form and then stop:
Thought: what you need next
Action: tool_name(parameter="value")

The result will come back as "Observation: ...". Never write one yourself.
When you can answer, reply:
Final: your answer"""


class ReActAgent(MinimalAgent):
    """An agent that lists its tools in the prompt and reads `Action:` and `Final:` from the replies."""

    def _instructions(self) -> str:
        tools = [schema["function"] for schema in self.tool_registry.schemas()]
        rows = []
        for tool in tools:
            rows.append(f"- {tool['name']}: {tool['description']}")
            rows.append(f"  Parameters: {json_text.dumps(tool['parameters'])}")
        table = "\n".join(["You have these tools:", *rows]) if rows else "You have no tools."
        return "\n\n".join(part for part in (self.system_prompt, table, _FORMAT) if part)

    def ask(self, run: Run) -> Reply:
        """Send the conversation with no `tools` field, and find the call or the answer in the text."""
        preview = Preview(lambda piece: self._emit("text", run, text=piece))
        reply = self.llm.chat(self._to_send(run), on_text=preview.feed)
        tools = {s["function"]["name"]: s["function"]["parameters"] for s in self.tool_registry.schemas()}
        parsed = read_reply(reply.text, tools, call_id=f"call_{len(run.steps) + 1}")
        preview.finish(parsed)
        # Only the text up to the first action is kept: whatever follows it, the model made up.
        message = reply.message | {"content": parsed.text}
        message.pop("tool_calls", None)  # none were offered, and none would be answered
        calls = [parsed.call] if parsed.call else []
        return TextReply(parsed.text, calls, message, reply.usage, reply.finish_reason, parsed.answer)

    _ask = ask  # students' own copies of lesson 2 show it by this name

    def report(self, call: ToolCall, result: ToolResult) -> Message:
        return {"role": "user", "content": f"{OBSERVATION}{result.content}"}


@dataclass
class TextReply(Reply):
    """Only "Final:" makes an answer. With neither that nor an action, the model is reminded of the form."""

    final: str | None

    @property
    def answer(self) -> str | None:
        return self.final

    @property
    def messages(self) -> list[Message]:
        if self.calls or self.final is not None:
            return [self.message]
        return [self.message, {"role": "user", "content": f"{REMINDER}\n{_FORMAT}"}]
