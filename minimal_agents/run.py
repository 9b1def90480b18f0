"""What happens in one run: the model's replies, the steps that they make, and the tokens that they use."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from minimal_agents._internal import json_text
from minimal_agents._internal.files import checked, decode, write_whole
from minimal_agents._internal.secrets import redact, redact_all
from minimal_agents.errors import LLMError
from minimal_agents.tool import ToolCall, ToolResult

# A message in the Chat Completions shape, such as {"role": "user", "content": "Hello"}.
Message = dict[str, Any]
_FORMAT, _VERSION = "minimal-agents-run", 1  # of a saved run. docs/formats.md describes it.

# Providers keep adding ways to stop early, so we list the few ways to finish.
_FINISHED = (
    "stop tool_calls function_call end_turn stop_sequence tool_use eos eos_token complete normal".split()
)
_FILTERED = "The provider's content filter stopped it. Word the request differently."
_CURES = {
    "length": 'It reached the limit on its length. Ask for less, or raise "max_tokens" in LLM_EXTRA_BODY '
    '(for OpenAI, "max_completion_tokens").',
    "model_context_window_exceeded": "The conversation is too long for this model. Start a new one.",
    "content_filter": _FILTERED,
    "sensitive": _FILTERED,
}


def stopped_early(finish_reason: str | None) -> bool:
    return bool(finish_reason) and str(finish_reason).lower() not in _FINISHED


@dataclass(frozen=True)
class Usage:
    """Tokens as the provider counted them: read (`prompt_tokens`) and written (`completion_tokens`)."""

    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@dataclass
class Reply:
    """A model's turn. `message` is the same turn in the form to append to the history."""

    text: str
    calls: list[ToolCall]
    message: Message
    usage: Usage
    finish_reason: str | None

    @property
    def answer(self) -> str | None:
        """A reply with no calls is the answer."""
        return None if self.calls else self.text

    @property
    def messages(self) -> list[Message]:
        """What this turn adds to the conversation."""
        return [self.message]

    def require_whole(self) -> None:
        """Raise LLMError if the model was stopped, or said nothing: half an answer is not the answer."""
        if stopped_early(reason := self.finish_reason):
            cure = _CURES.get(
                str(reason), f"The provider stopped it, giving the reason {reason!r}. Try again."
            )
            ending = f" It ended: {redact(self.text)[-100:]!r}" if self.text else ""
            raise LLMError(f"The reply was cut off. {cure}{ending}")
        if not self.calls and not self.text.strip():
            raise LLMError("The reply was empty. Try again, or word the request differently.")


@dataclass
class Step:
    """One turn of the model, and the results of its calls: `results[i]` answers `calls[i]`."""

    text: str
    calls: list[ToolCall]
    usage: Usage
    results: list[ToolResult] = field(default_factory=list)


@dataclass
class Run:
    """One task, from the question to the answer. `answer` stays None if the run was cut short.

    `model` names who answered, and `settings` holds the fields that were added to each request.
    """

    id: str
    agent: str
    task: str
    messages: list[Message]
    steps: list[Step] = field(default_factory=list)
    answer: str | None = None
    model: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    def add_reply(self, reply: Reply) -> None:
        """Begin a step."""
        self.steps.append(Step(reply.text, reply.calls, reply.usage))
        self.messages += reply.messages

    def add_result(self, result: ToolResult, message: Message) -> None:
        """Answer the first call that is still waiting. `message` tells the model."""
        self.steps[-1].results.append(result)
        self.messages.append(message)

    @property
    def usage(self) -> Usage:
        """The tokens of all steps together."""
        return Usage(
            sum(step.usage.prompt_tokens for step in self.steps),
            sum(step.usage.completion_tokens for step in self.steps),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run to a JSON file, with keys hidden."""
        steps = [
            {
                "text": step.text,
                "calls": [asdict(call) for call in step.calls],
                "results": [json.loads(result.content) for result in step.results],
                "usage": asdict(step.usage),
            }
            for step in self.steps
        ]
        names = ("id", "agent", "task", "answer", "model", "settings")
        record = {name: getattr(self, name) for name in names} | {"steps": steps, "messages": self.messages}
        record = {"format": _FORMAT, "version": _VERSION} | redact_all(json.loads(json_text.dumps(record)))
        write_whole(Path(path), f"{json.dumps(record, ensure_ascii=False, indent=2)}\n".encode())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Run":
        """Read a file that `save` wrote."""
        try:
            record = json_text.loads(decode(Path(path).read_bytes()))
        except ValueError as error:
            raise ValueError(f"{path} is not valid JSON ({error}). Use a file that Run.save wrote.") from None
        if not isinstance(record, dict) or record.get("format") != _FORMAT:
            raise ValueError(f"{path} is not a saved run. Use a file that Run.save wrote.")
        if record.get("version") != _VERSION:
            raise ValueError(
                f"{path} has format version {record.get('version')!r}, and this package reads {_VERSION}. "
                "Update the course to open it."
            )
        try:
            for step in record["steps"]:  # a result is saved as the model read it, which is its `content`
                blank = {"data": None, "error": None}
                step["results"] = [
                    blank | each | {"content": json_text.dumps(each)} for each in step["results"]
                ]
            return checked(Run, record)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged ({error}). Save the run again.") from None


@dataclass(frozen=True)
class Event:
    """Something that just happened in `run`, as handed to an agent's `on_event`.

    | kind   | carries                                                 |
    |--------|---------------------------------------------------------|
    | task   | `text`: what the user asked                             |
    | text   | `text`: the next piece of what the model is writing     |
    | call   | `call`: a tool is about to run                          |
    | result | `call` and its `result`                                 |
    | answer | `text`: the final answer                                |
    """

    kind: Literal["task", "text", "call", "result", "answer"]
    run: Run = field(repr=False)
    text: str = ""
    call: ToolCall | None = None
    result: ToolResult | None = None


@dataclass(frozen=True)
class RunContext:
    """The run in progress: its id, the user's task, and who is calling (an agent's name).

    Tools and policies can ask `current_run` for it, without being passed anything.
    """

    id: str
    task: str
    caller: str


current_run: ContextVar[RunContext | None] = ContextVar("current_run", default=None)


@contextmanager
def run_context(task: str, *, caller: str) -> Iterator[RunContext]:
    """Set `current_run`, with a fresh id, for the length of a `with` block."""
    context = RunContext(os.urandom(8).hex(), task, caller)
    token = current_run.set(context)
    try:
        yield context
    finally:
        current_run.reset(token)
