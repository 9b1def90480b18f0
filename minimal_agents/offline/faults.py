"""The ways in which real providers and models misbehave, each as a small change to a good reply."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from minimal_agents._internal.loopback import Response
from minimal_agents.errors import LLMError
from minimal_agents.llm.backend import RawReply, Turn

Change = Callable[[RawReply], object]
_THOUGHT = "The script is only pretending to think."


def _calls(reply: RawReply) -> list[dict[str, Any]]:
    if not reply.message.get("tool_calls"):
        raise LLMError("This fault changes tool calls, so give it a turn that has some.")
    return list(reply.message["tool_calls"])


def _each_call(change: Callable[[dict[str, Any]], object]) -> Change:
    return lambda reply: [change(call) for call in _calls(reply)]


def _arguments(rewrite: Callable[[str], Any]) -> Change:
    return _each_call(lambda call: call["function"].update(arguments=rewrite(call["function"]["arguments"])))


def _finish(reason: str) -> Change:
    return lambda reply: setattr(reply, "finish_reason", reason)


def _cut_off(share: float, reason: str) -> Change:
    def change(reply: RawReply) -> None:
        function = _calls(reply)[-1]["function"]
        function["arguments"] = function["arguments"][: int(len(function["arguments"]) * share)]
        reply.finish_reason = reason

    return change


def _encode_nested(text: str) -> str:
    values = json.loads(text).items()
    return json.dumps({key: json.dumps(v) if isinstance(v, dict | list) else v for key, v in values})


def _in_text(write: Callable[[str, dict[str, Any]], str]) -> Change:
    def change(reply: RawReply) -> None:
        functions = [call["function"] for call in _calls(reply)]
        written = [write(function["name"], json.loads(function["arguments"])) for function in functions]
        reply.message = {
            "role": "assistant",
            "content": (reply.message["content"] or "") + "\n".join(written),
        }
        reply.finish_reason = "stop"

    return change


def _as_json_tag(name: str, arguments: dict[str, Any]) -> str:
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments}, ensure_ascii=False)}</tool_call>"


def _as_dsml(name: str, arguments: dict[str, Any]) -> str:
    lines = ["<｜DSML｜function_calls>", f'<｜DSML｜invoke name="{name}">']
    for key, value in arguments.items():
        is_text, text = ("true", value) if isinstance(value, str) else ("false", json.dumps(value))
        lines.append(f'<｜DSML｜parameter name="{key}" string="{is_text}">{text}</｜DSML｜parameter>')
    return "\n".join([*lines, "</｜DSML｜invoke>", "</｜DSML｜function_calls>"])


def _text(pattern: str, replacement: str) -> Change:
    return lambda reply: reply.message.update(
        content=re.sub(pattern, replacement, reply.message["content"] or "")
    )


IN_THE_MESSAGE: dict[str, Change] = {
    "empty_id": _each_call(lambda call: call.update(id="")),
    "missing_id": _each_call(lambda call: call.pop("id")),
    "duplicate_ids": _each_call(lambda call: call.update(id="call_0")),
    "empty_arguments": _arguments(lambda text: ""),
    "null_arguments": _arguments(lambda text: None),
    "null_text_arguments": _arguments(lambda text: "null"),
    "object_arguments": _arguments(json.loads),
    "fenced_arguments": _arguments(lambda text: f"```json\n{text}\n```"),
    "double_encoded_arguments": _arguments(json.dumps),
    "double_encoded_value": _arguments(_encode_nested),
    "cut_off_arguments": _cut_off(0.75, "length"),
    "cut_off_unannounced": _cut_off(0.75, "tool_calls"),
    "cut_off_before_arguments": _cut_off(0, "length"),
    "cut_off_text": _finish("length"),
    "stop_with_calls": _finish("stop"),
    "tool_calls_without_calls": _finish("tool_calls"),
    "call_in_text": _in_text(_as_json_tag),
    "call_in_dsml": _in_text(_as_dsml),
    "think_tags": _text(r"\A", f"<think>{_THOUGHT}</think>\n\n"),
    "closing_think_tag": _text(r"\A", f"{_THOUGHT}</think>\n\n"),
    # The offline model then refuses a request that does not send these three back.
    "reasoning_content": lambda reply: reply.message.update(reasoning_content=_THOUGHT),
    "reasoning": lambda reply: reply.message.update(reasoning=_THOUGHT),
    "extra_content": _each_call(lambda call: call.update(extra_content={"signature": f"for-{call['id']}"})),
    "react_full_width": _text(r"Action: (\w+)\((.*)\)", r"Action：\1（\2）"),
    "react_bold_labels": _text(r"(?m)^(Thought|Action|Final):", r"**\1:**"),
    "react_thought_before_final": _text(r"Final:", "Thought: That is enough.\nFinal:"),
    "react_answer_over_lines": _text(r"Final: ", "Final:\n\n"),
    "react_single_quotes": _text('"', "'"),
    "react_no_quotes": _text('"', ""),
    "react_python_true": _text(r"\btrue\b", "True"),
    "react_action_none": _text(r"Final:", "Action: None\nFinal:"),
    "react_glued_name": _text(r"Action: (\w+)", r"Action: 调用\1工具"),
    "react_invented_observation": _text(r"\Z", "\nObservation: invented\nFinal: invented"),
}

Chunks = list[dict[str, Any]]


def _each_piece(change: Callable[[dict[str, Any], dict[str, Any]], object]) -> Callable[[Chunks], Chunks]:
    """`change` gets each piece of a call, and that call's first piece."""

    def rewrite(chunks: Chunks) -> Chunks:
        deltas = [choice["delta"] for chunk in chunks for choice in chunk["choices"]]
        first: dict[str, Any] = {}
        for piece in (piece for delta in deltas for piece in delta.get("tool_calls", ())):
            first = piece if "id" in piece else first
            change(piece, first)
        return chunks

    return rewrite


def _unfinished(chunks: Chunks) -> Chunks:
    return [chunk for chunk in chunks if chunk["choices"] and not chunk["choices"][0]["finish_reason"]]


IN_THE_STREAM: dict[str, Callable[[Chunks], Chunks]] = {
    "chunks_without_choices": lambda chunks: [{"choices": []}, *chunks, {"choices": []}],
    "no_index": _each_piece(lambda piece, first: piece.pop("index")),
    "always_index_0": _each_piece(lambda piece, first: piece.update(index=0)),
    "repeated_name": _each_piece(
        lambda piece, first: piece["function"].update(name=first["function"]["name"])
    ),
    "empty_later_ids": _each_piece(lambda piece, first: piece.setdefault("id", "")),
    "stream_stops": _unfinished,
    "error_in_stream": lambda chunks: [
        *_unfinished(chunks),
        {"error": {"message": "Scripted fault in mid-reply."}},
    ],
}


def _error(status: int, message: str) -> Response:
    return Response.json({"error": {"message": f"{message} (scripted)"}}, status)


INSTEAD_OF_A_REPLY: dict[str, Response] = {
    "null_choices": Response.json({"choices": None, "message": "The upstream model is away. (scripted)"}),
    "html_page": Response(
        200, "text/html", ["<html><body><h1>Sign in to continue (scripted)</h1></body></html>"]
    ),
    "plain_text_error": Response.json({"error": "This error is plain text. (scripted)"}, 400),
    "wrong_key": _error(401, "Invalid API key."),
    "no_balance": _error(402, "Insufficient balance."),
    "unknown_model": _error(404, "That model does not exist."),
    "no_tool_support": _error(400, "This model does not support tools."),
    "rate_limit": _error(429, "Too many requests."),
    "overloaded": _error(503, "The server is busy."),
}

FAULTS = (*IN_THE_MESSAGE, *IN_THE_STREAM, *INSTEAD_OF_A_REPLY)


@dataclass(frozen=True)
class FaultyTurn:
    fault: str
    turn: Turn

    def __call__(self, messages: Any, tools: Any) -> dict[str, Any]:
        raise LLMError("misbehave() works on the wire. Give its turn to OfflineModel or connect().")


def misbehave(fault: str, turn: Turn | None = None) -> Turn:
    """A turn that the offline model delivers with one of the `FAULTS`. An error needs no `turn`."""
    if fault not in FAULTS:
        raise ValueError(f"There is no fault {fault!r}. Choose from: {', '.join(FAULTS)}.")
    if turn is None and fault not in INSTEAD_OF_A_REPLY:
        raise ValueError(f"{fault} changes a reply, so give it one: misbehave({fault!r}, turn).")
    return FaultyTurn(fault, turn or {})
