"""What happened in one run: its messages, its steps, and the tokens that it used."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal

from minimal_agents.tool import ToolCall, ToolResult

# A message in the Chat Completions shape, such as {"role": "user", "content": "Hello"}.
Message = dict[str, Any]


@dataclass(frozen=True)
class Usage:
    """Tokens as the provider counted them: read (`prompt_tokens`) and written (`completion_tokens`)."""

    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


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

    @property
    def usage(self) -> Usage:
        """The tokens of all steps together."""
        return Usage(
            sum(step.usage.prompt_tokens for step in self.steps),
            sum(step.usage.completion_tokens for step in self.steps),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run to a JSON file, with keys hidden."""
        from minimal_agents._run_file import save

        save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Run":
        """Read a file that `save` wrote."""
        from minimal_agents._run_file import load

        return load(path)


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
