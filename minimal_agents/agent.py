"""The agent loop: ask the model, run the tools that it calls, and ask again until it answers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from minimal_agents.errors import LLMError, StepLimitError
from minimal_agents.llm import HelloAgentsLLM
from minimal_agents.llm.history import after_trimming, opening_messages
from minimal_agents.registry import ToolRegistry, ToolSource, may_have_side_effects
from minimal_agents.run import Event, Message, Reply, Run, run_context
from minimal_agents.tool import ToolCall, ToolResult

_MOST_AT_ONCE = 32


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
                reply = self.ask(run)
                run.add_reply(reply)
                if reply.answer is not None:
                    return self._finish(run, reply)
                for call, result in self.run_tools(run, reply.calls):
                    run.add_result(result, self.report(call, result))
                    self._emit("result", run, call=call, result=result)
            raise StepLimitError(run)

    # The loop waits for the outside world only in `ask` and `run_tools`. Neither changes the run.

    def ask(self, run: Run) -> Reply:
        """Send the whole conversation and the tools' schemas, and return the model's reply."""
        return self.llm.chat(
            self._to_send(run),
            self.tool_registry.schemas(),
            on_text=lambda piece: self._emit("text", run, text=piece),
        )

    def run_tools(self, run: Run, calls: list[ToolCall]) -> Iterator[tuple[ToolCall, ToolResult]]:
        """Yield each call with its result, in order. They run side by side when that is safe."""
        for call in calls:
            self._emit("call", run, call=call)
        if len(calls) < 2 or any(may_have_side_effects(self.tool_registry, call.name) for call in calls):
            results: Iterator[ToolResult] = map(self._call, calls)
        else:
            results = _side_by_side(self._call, calls)
        yield from zip(calls, results, strict=True)

    def report(self, call: ToolCall, result: ToolResult) -> Message:
        """The message that tells the model what came of a call."""
        return {"role": "tool", "name": call.name, "tool_call_id": call.id, "content": result.content}

    def _call(self, call: ToolCall) -> ToolResult:
        if call.problem:
            return ToolResult.failure("bad_arguments", call.problem)
        return self.tool_registry.call(call.name, call.arguments)

    def _finish(self, run: Run, reply: Reply) -> Run:
        reply.require_whole()
        run.answer = reply.answer
        self._emit("answer", run, text=run.answer)
        return run

    def _instructions(self) -> str | None:
        """The system message's text. ReActAgent adds its list of tools here."""
        return self.system_prompt

    def _to_send(self, run: Run) -> list[Message]:
        if self.trim_messages is None:
            return run.messages
        return after_trimming(self.trim_messages(list(run.messages)), run.messages)

    def _emit(self, kind: Any, run: Run, **details: Any) -> None:
        if self.on_event is not None:
            self.on_event(Event(kind, run, **details))

    @contextmanager
    def _start(self, task: str, history: Iterable[Message]) -> Iterator[Run]:
        """Open a run, and see that it stays usable however it ends."""
        with run_context(task, caller=self.name) as context:
            messages = opening_messages(self._instructions(), history, task)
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
                for call in run.steps[-1].calls[len(run.steps[-1].results) :] if run.steps else ():
                    note = "The run was stopped before this call returned. It may or may not have run."
                    stopped = ToolResult.failure("interrupted", note)
                    run.add_result(stopped, self.report(call, stopped))


def _side_by_side(work: Callable[[ToolCall], ToolResult], calls: list[ToolCall]) -> Iterator[ToolResult]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(min(len(calls), _MOST_AT_ONCE))
    try:
        # A new thread starts with no context variables, so each call takes a copy of ours.
        for future in [pool.submit(copy_context().run, work, call) for call in calls]:
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a slow tool
