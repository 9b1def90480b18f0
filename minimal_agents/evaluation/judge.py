"""Decides whether one reply was right. Arguments are validated, and the tool is never run."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any, Literal

from minimal_agents import Tool, ToolCall, ToolError, Usage
from minimal_agents._internal import json_text
from minimal_agents._internal.validation import as_meant
from minimal_agents.evaluation.cases import Case, accepted

Verdict = Literal["right", "wrong_tool", "wrong_arguments", "missed_call", "needless_call", "failed"]
# No tool can have one of these names, since a name has no brackets.
NO_CALL, SEVERAL, UNKNOWN = "(no call)", "(several)", "(unknown)"


@dataclass(frozen=True)
class Answer:
    """What came of one request: a reply, or else an `error`. `reused` means that an earlier run got it."""

    calls: list[ToolCall] = field(default_factory=list)
    text: str = ""
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    reused: bool = False


@dataclass(frozen=True)
class Outcome:
    """One case, judged. `chosen` is its column in the confusion matrix, or None if the request failed."""

    case: Case
    verdict: Verdict
    chosen: str | None
    detail: str
    calls: list[ToolCall]


def judge(case: Case, answer: Answer, tools: dict[str, Tool]) -> Outcome:
    calls = answer.calls
    if answer.error is not None:  # the model made no choice, so it made no wrong one
        return Outcome(case, "failed", None, answer.error, calls)
    if not calls:
        return Outcome(case, "missed_call" if case.tool else "right", NO_CALL, answer.text, calls)
    chosen = SEVERAL if len(calls) > 1 else calls[0].name if calls[0].name in tools else UNKNOWN
    if chosen != case.tool:
        return Outcome(case, "wrong_tool" if case.tool else "needless_call", chosen, "", calls)
    problem = _wrong_argument(case, calls[0], tools[chosen])
    return Outcome(case, "wrong_arguments" if problem else "right", chosen, problem, calls)


def _wrong_argument(case: Case, call: ToolCall, tool: Tool) -> str:
    if call.problem:
        return "the arguments are not one JSON object"
    try:
        converted = tool.validate(call.arguments)  # as the registry would: "3" may become 3
    except ToolError as error:
        return str(error).rpartition(" Parameters:")[0] or str(error)
    except Exception as error:  # from a validator that came with the tool
        return f"{type(error).__name__}: {error}"
    sent = as_meant(call.arguments, tool.parameters, tool.parameters)
    for name, label in case.arguments.items():
        schema = tool.parameters.get("properties", {}).get(name)
        default = schema.get("default") if isinstance(schema, dict) else None
        forms = [sent[name], _as_json(converted.get(name), sent[name])] if name in sent else [default]
        if not any(_plain(form) == _plain(value) for form in forms for value in accepted(label)):
            return f"{name} should be {' or '.join(map(json_text.dumps, accepted(label)))}"
    return ""


def _as_json(value: Any, fallback: Any) -> Any:
    try:
        return json_text.loads(json_text.dumps(value))
    except (TypeError, ValueError):
        return fallback


def _plain(value: Any) -> Any:
    """Text is compared without regard to case, spacing or character width. True is not 1."""
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return (value,) if isinstance(value, bool) else value
