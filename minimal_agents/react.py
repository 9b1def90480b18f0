"""ReAct: the same loop, with the calls written in plain text. It works with any model that can chat."""

from minimal_agents import _json
from minimal_agents._react_text import Preview, read_reply
from minimal_agents.agent import MinimalAgent
from minimal_agents.run import Message, Run, Step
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
            rows.append(f"  Parameters: {_json.dumps(tool['parameters'])}")
        table = "\n".join(["You have these tools:", *rows]) if rows else "You have no tools."
        return "\n\n".join(part for part in (self.system_prompt, table, _FORMAT) if part)

    def _ask(self, run: Run) -> Step:
        """Send the conversation with no `tools` field, and find the call or the answer in the text."""
        preview = Preview(lambda piece: self._emit("text", run, text=piece))
        reply = self.llm.chat(self._to_send(run), on_text=preview.feed)
        tools = {s["function"]["name"]: s["function"]["parameters"] for s in self.tool_registry.schemas()}
        parsed = read_reply(reply.text, tools, call_id=f"call_{len(run.steps) + 1}")
        step = Step(parsed.text, [parsed.call] if parsed.call else [], reply.usage)
        run.steps.append(step)
        # Only the text up to the first action is kept: whatever follows it, the model made up.
        run.messages.append(reply.message | {"content": parsed.text})
        run.messages[-1].pop("tool_calls", None)  # none were offered, and none would be answered
        preview.show(parsed.text)
        if parsed.answer is not None:
            reply.require_whole()
            run.answer = parsed.answer
        return step

    def _act(self, run: Run, step: Step) -> None:
        if step.calls:
            super()._act(run, step)
        else:
            self._emit("text", run, text="\n")  # keeps this reply apart from the next in a live trace
            run.messages.append({"role": "user", "content": f"I found no Action and no Final.\n{_FORMAT}"})

    def _result_message(self, call: ToolCall, result: ToolResult) -> Message:
        return {"role": "user", "content": f"Observation: {result.content}"}
