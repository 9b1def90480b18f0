"""Turns whatever a provider sent into a Reply: calls that are safe to run, and a valid message."""

import itertools
import re
from collections.abc import Callable
from typing import Any

from minimal_agents._internal import json_text
from minimal_agents.errors import STOPPED_EARLY
from minimal_agents.llm.backend import OnText, RawReply
from minimal_agents.run import Message, Reply
from minimal_agents.tool import ToolCall

# DeepSeek, Kimi and Gemini answer 400 unless these come back, each under the name that it came with.
SEND_BACK = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")

_ILLEGAL_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")
_CUT_OFF = (
    "The arguments were cut off or are not one JSON object, so the tool did not run. Send the call again."
)
_IN_THE_TEXT = (
    "A tool call was written into the text and could not be read. Send it again as a function call."
)


def repair(raw: RawReply, used_ids: set[str], tools: list[dict[str, Any]]) -> Reply:
    text = without_thinking(text_of(raw.message.get("content") or raw.message.get("refusal")))
    entries = raw.message.get("tool_calls") or []  # the calls decide, whatever the finish reason says
    if tools and text:
        text, written = split_off_calls(text, tools)
        entries = entries or [{"function": function} for function in written]

    message: Message = {"role": "assistant", "content": text}
    for name in SEND_BACK:
        if raw.message.get(name) is not None:
            message[name] = raw.message[name]

    calls = []
    if entries:
        message["content"] = text or None
        message["tool_calls"] = []
        ids = distinct_ids([entry.get("id") for entry in entries], used_ids)
        for entry, call_id in zip(entries, ids, strict=True):
            call, on_the_wire = _read_call(entry, call_id, stopped=raw.finish_reason in STOPPED_EARLY)
            calls.append(call)
            message["tool_calls"].append(on_the_wire)
    return Reply(text, calls, message, raw.usage, raw.finish_reason)


def text_of(content: Any) -> str:
    """Content is text, nothing, or a list of parts of which only some are text."""
    if isinstance(content, list):
        return "".join(text_of(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""


def _read_call(entry: dict[str, Any], call_id: str, stopped: bool) -> tuple[ToolCall, dict[str, Any]]:
    """The call to run, and the same call as it goes into the history."""
    function = entry.get("function") or {}
    # An illegal name in the history would get the next request refused.
    name = _ILLEGAL_IN_A_NAME.sub("_", str(function.get("name") or "unnamed").strip())[:64]
    try:
        arguments, text = _read_arguments(function.get("arguments"), stopped)
        problem = _IN_THE_TEXT if name == UNREADABLE else None
    except ValueError:
        arguments, text, problem = {}, "{}", _CUT_OFF
    on_the_wire = {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}
    if entry.get("extra_content") is not None:
        on_the_wire["extra_content"] = entry["extra_content"]
    return ToolCall(call_id, name, arguments, problem), on_the_wire


def _read_arguments(value: Any, stopped: bool) -> tuple[dict[str, Any], str]:
    """The arguments as a dict and as valid JSON text. Raises ValueError rather than complete or guess."""
    if isinstance(value, str):
        try:
            if isinstance(arguments := json_text.loads(value), dict):
                return arguments, value
        except ValueError:
            pass
    for _ in range(3):  # they may have been encoded twice
        if isinstance(value, str):
            text = without_fence(value).strip()
            value = json_text.loads_loosely(text) if text else None
    if value is None and not stopped:  # if the model was stopped, it may never have reached them
        value = {}
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value, json_text.dumps(value)


# Gives every call in a conversation an id of its own.


class UsedIds:
    """The ids in a history. An agent sends one growing list, so only its new messages need reading."""

    def __init__(self) -> None:
        self._last: tuple[list[Message], int, set[str]] = ([], 0, set())

    def of(self, history: list[Message]) -> set[str]:
        last_history, already_read, ids = self._last
        if history is not last_history or len(history) < already_read:
            already_read, ids = 0, set()
        ids.update(message["tool_call_id"] for message in history[already_read:] if "tool_call_id" in message)
        self._last = history, len(history), ids
        return ids


def distinct_ids(given: list[Any], used: set[str]) -> list[str]:
    """Keep each good id. One that is empty, missing or already used gets a fresh one."""
    ids: list[str] = []
    for call_id in given:
        if not isinstance(call_id, str) or not call_id.strip() or call_id in used or call_id in ids:
            fresh = (f"call_{number}" for number in itertools.count(len(used) + 1))
            call_id = next(
                name for name in fresh if name not in used and name not in given and name not in ids
            )
        ids.append(call_id)
    return ids


class GrowingText:
    """Given the whole text so far again and again, passes on only what is new."""

    def __init__(self, on_text: Callable[[str], object]) -> None:
        self._on_text = on_text
        self._shown = ""

    def show(self, text: str) -> None:
        if self._shown.startswith(text):
            return
        # What was shown can turn out to be no part of it, as after a lone </think>. Then start a new line.
        self._on_text(text[len(self._shown) :] if text.startswith(self._shown) else f"\n{text}")
        self._shown = text


# What some servers leave in a reply's text by mistake: the model's thinking, and its tool calls.

UNREADABLE = "unreadable_call"

# A tag just after a backtick is being talked about, not used.
_THINKING = re.compile(r"(?<!`)<(think|thinking)>.*?</\1>\s*|\A\s*<think(?:ing)?>.*", re.DOTALL)
_END_OF_THINKING = re.compile(r"\A.*?(?<!`)</think>\s*", re.DOTALL)  # the opening tag was in the prompt
# How each family of models begins a call that it writes as text.
_CALL_START = re.compile(
    r"(?:```\w*\s+)?(?<!`)(?:<tool_calls?>|<[｜|]+\s*DSML|<[｜|]tool[_▁]call|<function=|<\|python_tag\|>|\[TOOL_CALLS\])"
)
_JSON_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_DSML_PREFIX = re.compile(r"(</?)[｜|]+\s*DSML\s*[｜|]+\s*")
_DSML_CALL = re.compile(r'<invoke name="([^"]*)">(.*?)(</invoke>|\Z)', re.DOTALL)
_DSML_ARGUMENT = re.compile(
    r'<parameter name="([^"]*)"(?: string="(true|false)")?>(.*?)</parameter>', re.DOTALL
)
_FENCE = re.compile(r"\s*```[A-Za-z]*(.*?)```\s*", re.DOTALL)
# An unfinished "<tool_c" or "[TOOL_" at the end of a stream so far.
_MAYBE_A_TAG = re.compile(r"(?:<[^<>\n]{0,30}|\[[A-Z_]{0,10})\Z")


def without_thinking(text: str) -> str:
    if "think" not in text:
        return text
    cleaned = _END_OF_THINKING.sub("", _THINKING.sub("", text))
    return text if cleaned == text else cleaned.lstrip()


def without_fence(text: str) -> str:
    return match[1] if (match := _FENCE.fullmatch(text)) else text


def split_off_calls(text: str, tools: list[dict[str, Any]]) -> tuple[str, list[dict[str, Any]]]:
    """Return the prose, and each call written after it as {"name", "arguments"}.

    A call in a form that we cannot read is named UNREADABLE, so that the model is told and can try again.
    """
    if start := _CALL_START.search(text):
        markup = text[start.start() :]
        found = _dsml_calls(markup) or [_json_call(body) for body in _JSON_CALL.findall(markup)]
        return text[: start.start()].rstrip(), found or [{"name": UNREADABLE}]
    if '"name"' in text:  # the whole reply may be one call, as bare JSON
        call = _json_call(text)
        if call.get("arguments") is not None and any(call["name"] == t["function"]["name"] for t in tools):
            return "", [call]
    return text, []


def _json_call(text: str) -> dict[str, Any]:
    try:
        match json_text.loads_loosely(without_fence(text)):
            case {"name": str(name), **rest} if rest.keys() <= {"arguments", "parameters", "id", "type"}:
                return {"name": name, "arguments": rest.get("arguments", rest.get("parameters"))}
    except ValueError:
        pass
    return {"name": UNREADABLE}


def _dsml_calls(markup: str) -> list[dict[str, Any]]:
    """DeepSeek's own form: an `invoke` tag for each call, and a `parameter` tag for each argument."""
    calls = []
    for name, body, closed in _DSML_CALL.findall(_DSML_PREFIX.sub(r"\1", markup)):
        try:
            if not closed or _DSML_ARGUMENT.sub("", body).strip():
                raise ValueError("cut off, or holding more than arguments")
            found = _DSML_ARGUMENT.findall(body)
            arguments = {
                key: json_text.loads(value) if is_text == "false" else value for key, is_text, value in found
            }
            calls.append({"name": name, "arguments": arguments})
        except ValueError:
            calls.append({"name": UNREADABLE})
    return calls


class ProseOnly(GrowingText):
    """Passes a stream's text on as it arrives, holding back thinking, calls, and what may become either."""

    def __init__(self, on_text: OnText, expect_calls: bool) -> None:
        super().__init__(on_text)
        self._expect_calls = expect_calls
        self._received = ""

    def feed(self, piece: str) -> None:
        self._received += piece
        prose = without_thinking(self._received)
        if self._expect_calls and (start := _CALL_START.search(prose)):
            prose = prose[: start.start()]
        elif tag := _MAYBE_A_TAG.search(prose, max(0, len(prose) - 32)):
            prose = prose[: tag.start()]
        self.show(prose.rstrip())
