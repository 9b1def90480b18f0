"""The agent loop: ask the model, run the tools that it calls, and ask again until it answers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from minimal_agents._context import run_context
from minimal_agents._dispatch import run_calls
from minimal_agents._errors import LLMError, StepLimitError
from minimal_agents.llm import HelloAgentsLLM
from minimal_agents.registry import ToolRegistry, ToolSource
from minimal_agents.run import Event, Message, Run, Step
from minimal_agents.tool import ToolCall, ToolResult


class MinimalAgent:
    """An agent that uses the provider's function calling.

    `on_event` is told of each piece of text, call and result as it happens. `trim_messages` is given
    the messages before each request and returns those to send; the run itself keeps them all.
    """

    def __init__(
        self,
        name: str,
        llm: HelloAgentsLLM,
        tool_registry: ToolSource | None = None,
        system_prompt: str | None = None,
        max_steps: int = 20,
        on_event: Callable[[Event], object] | None = None,
        *,
        trim_messages: Callable[[list[Message]], list[Message]] | None = None,
    ) -> None:
        if max_steps < 1:
            raise ValueError(f"max_steps is {max_steps}, but an agent needs at least 1 step to answer.")
        self.name = name
        self.llm = llm
        self.tool_registry = ToolRegistry() if tool_registry is None else tool_registry
        self.system_prompt = system_prompt
        self.max_steps = max_steps
        self.on_event = on_event
        self.trim_messages = trim_messages
        self.last_run: Run | None = None

    def run(self, task: str, history: Iterable[Message] = ()) -> str:
        """Do the task and return the answer. `history` is the conversation so far."""
        return self.trace(task, history).answer or ""

    def trace(self, task: str, history: Iterable[Message] = ()) -> Run:
        """Do the task and return all that happened."""
        with self._start(task, history) as run:
            for _ in range(self.max_steps):
                step = self._ask(run)
                if run.answer is not None:
                    self._emit("answer", run, text=run.answer)
                    return run
                self._act(run, step)
            raise StepLimitError(run)

    def _ask(self, run: Run) -> Step:
        """Send the whole conversation and the tools' schemas. A reply with no calls is the answer."""
        reply = self.llm.chat(
            self._to_send(run),
            self.tool_registry.schemas(),
            on_text=lambda piece: self._emit("text", run, text=piece),
        )
        step = Step(reply.text, reply.calls, reply.usage)
        run.steps.append(step)
        run.messages.append(reply.message)
        if not reply.calls:
            reply.require_whole()
            run.answer = reply.text
        return step

    def _act(self, run: Run, step: Step) -> None:
        """Run the step's calls, and add one message for each result."""
        for call in step.calls:
            self._emit("call", run, call=call)

        def record(result: ToolResult) -> None:
            call = self._add_result(run, result)
            self._emit("result", run, call=call, result=result)

        run_calls(self.tool_registry, step.calls, record)

    def _add_result(self, run: Run, result: ToolResult) -> ToolCall:
        """Answer the first call that is still waiting, and return that call."""
        step = run.steps[-1]
        call = step.calls[len(step.results)]
        step.results.append(result)
        run.messages.append(self._result_message(call, result))
        return call

    def _result_message(self, call: ToolCall, result: ToolResult) -> Message:
        return {"role": "tool", "name": call.name, "tool_call_id": call.id, "content": result.content}

    def _instructions(self) -> str | None:
        """The system message's text. ReActAgent adds its list of tools here."""
        return self.system_prompt

    def _to_send(self, run: Run) -> list[Message]:
        return self.trim_messages(list(run.messages)) if self.trim_messages else run.messages

    def _emit(self, kind: Any, run: Run, **details: Any) -> None:
        if self.on_event is not None:
            self.on_event(Event(kind, run, **details))

    @contextmanager
    def _start(self, task: str, history: Iterable[Message]) -> Iterator[Run]:
        """Open a run, and see that it stays usable however it ends."""
        with run_context(task, caller=self.name) as context:
            messages = _opening_messages(self._instructions(), history, task)
            run = self.last_run = Run(context.id, self.name, task, messages)
            run.model, run.settings = getattr(self.llm, "model", None), getattr(self.llm, "settings", {})
            try:
                self._emit("task", run, text=task)
                yield run
            except LLMError as error:
                error.run = run
                raise
            finally:
                # Providers refuse a history in which a call has no result, as it would after Ctrl-C.
                while run.steps and len(run.steps[-1].results) < len(run.steps[-1].calls):
                    note = "The run was stopped before this call returned. It may or may not have run."
                    self._add_result(run, ToolResult.failure("interrupted", note))


def _opening_messages(instructions: str | None, history: Iterable[Message], task: str) -> list[Message]:
    if not isinstance(task, str):
        raise TypeError(f"The task must be text, not a {type(task).__name__}. Pass messages as history=.")
    messages = [*history, {"role": "user", "content": task}]
    if not all(isinstance(message, dict) and "role" in message for message in messages):
        raise TypeError('history must be a list of messages like {"role": "user", "content": "Hello"}.')
    system = {"role": "system", "content": instructions}
    # An earlier run's messages, passed back as history, already begin with the system prompt.
    return [system, *messages] if instructions and messages[0] != system else messages
