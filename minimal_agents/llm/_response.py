"""Reads the body of a reply that came with status 200, which is no promise that it holds a reply."""

import json
from collections.abc import Iterable
from typing import Any

from minimal_agents.llm._diagnosis import Failure, refusal
from minimal_agents.llm._reply import OnText, RawReply
from minimal_agents.llm._stream import Assembly, events
from minimal_agents.run import Usage

_STOPPED = "The reply stopped before it was finished."


def read_response(data: Iterable[bytes], on_text: OnText) -> RawReply:
    """Go by what came, not by what was asked for: some servers always stream, and some never do."""
    body = bytearray()

    def kept() -> Iterable[bytes]:
        """Keep a copy of what passes, in case it turns out not to be a stream."""
        for block in data:
            body.extend(block)
            yield block

    assembly, last = Assembly(on_text), None
    try:
        for last in filter(None, events(kept())):
            if last == "[DONE]":
                break
            assembly.add(_read_chunk(last))
        if last is None:
            return _read_whole(body.decode("utf-8-sig", "replace"))
    except (AttributeError, KeyError, TypeError):  # valid JSON, but not in the Chat Completions shape
        raise refusal(200, last or body.decode("utf-8", "replace")) from None

    # Some providers never give a finish reason for calls. Whole arguments, or [DONE], will do instead.
    calls = assembly.message["tool_calls"]
    has_finished_calls = calls and (last == "[DONE]" or calls[-1]["function"]["arguments"])
    if not assembly.finish_reason and not has_finished_calls:
        raise Failure(_STOPPED, "Try again. If it keeps happening, check your network and proxy.")
    return RawReply(assembly.message, assembly.finish_reason, _usage(assembly.usage))


def _read_chunk(text: str) -> dict[str, Any]:
    try:
        chunk: dict[str, Any] = json.loads(text)
    except ValueError:
        raise Failure(_STOPPED, "Try again.", words=text) from None
    if chunk.get("error") or ("message" in chunk and "choices" not in chunk):
        raise refusal(200, text)
    return chunk


def _read_whole(text: str) -> RawReply:
    try:
        body = json.loads(text)
    except ValueError:
        raise refusal(200, text) from None
    choice = body["choices"][0] if body.get("choices") else {}
    message = choice.get("message")
    if body.get("error") or choice.get("error") or not isinstance(message, dict):
        raise refusal(200, text)
    if message.get("function_call") and not message.get("tool_calls"):  # the form before tool_calls
        message["tool_calls"] = [{"function": message["function_call"]}]
    if not all(isinstance(call["function"], dict) for call in message.get("tool_calls") or ()):
        raise refusal(200, text)
    return RawReply(message, choice.get("finish_reason"), _usage(body.get("usage")))


def _usage(usage: Any) -> Usage:
    def count(name: str) -> int:
        value = usage.get(name) if isinstance(usage, dict) else None
        return value if isinstance(value, int) else 0

    return Usage(count("prompt_tokens"), count("completion_tokens"))
