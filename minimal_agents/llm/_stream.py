"""Puts a streamed reply back together."""

from collections.abc import Iterable, Iterator
from typing import Any

from minimal_agents import _json
from minimal_agents.llm._repair import SEND_BACK, text_of
from minimal_agents.llm._reply import OnText
from minimal_agents.run import Message


def events(data: Iterable[bytes]) -> Iterator[str]:
    """The data of each server-sent event, "[DONE]" included.

    The SDK's reader hides that marker, and without it a dropped connection looks like a finished reply.
    """
    for line in _lines(data):
        if line.startswith(b"data:"):
            yield line.removeprefix(b"data:").decode("utf-8", "replace").strip()


def _lines(data: Iterable[bytes]) -> Iterator[bytes]:
    """The network cuts its blocks anywhere, even inside a character."""
    pending = b""
    for block in data:
        *lines, pending = (pending + block).split(b"\n")
        yield from lines
    yield pending


class Assembly:
    """The reply so far. Providers disagree on indexes and ids, so as little as possible is assumed."""

    def __init__(self, on_text: OnText) -> None:
        self.message: Message = {"content": "", "tool_calls": []}
        self.finish_reason: str | None = None
        self.usage: Any = None
        self._on_text = on_text
        self._by_index: dict[Any, dict[str, Any]] = {}

    def add(self, chunk: dict[str, Any]) -> None:
        choice = (chunk.get("choices") or [{}])[0]  # a chunk may carry only usage, or nothing
        self.usage = chunk.get("usage") or choice.get("usage") or self.usage
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or {}
        for name in SEND_BACK:
            if (piece := delta.get(name)) is not None:
                so_far = self.message.get(name)
                self.message[name] = so_far + piece if isinstance(so_far, str | list) else piece
        if text := text_of(delta.get("content") or delta.get("refusal")):
            self.message["content"] += text
            self._on_text(text)
        for piece in delta.get("tool_calls") or ():
            self._add_to_call(piece)

    def _add_to_call(self, piece: dict[str, Any]) -> None:
        function = piece.get("function") or {}
        call = self._call_for(piece.get("index"), piece.get("id"), function)
        self._by_index[piece.get("index")] = call
        # Only the arguments are appended. The rest may be repeated in every piece.
        call["id"] = call["id"] or piece.get("id")
        call["extra_content"] = call["extra_content"] or piece.get("extra_content")
        call["function"]["name"] = call["function"]["name"] or function.get("name")
        more = function.get("arguments")
        if isinstance(more, str) and isinstance(call["function"]["arguments"], str):
            call["function"]["arguments"] += more
        elif more:  # they came whole, as an object
            call["function"]["arguments"] = more

    def _call_for(self, index: Any, call_id: Any, function: dict[str, Any]) -> dict[str, Any]:
        """The call that a piece continues, or a new one."""
        calls: list[dict[str, Any]] = self.message["tool_calls"]
        call = self._by_index.get(index)
        if call is None and calls and not call_id and not function.get("name"):
            call = calls[-1]  # with neither an id nor a name, it cannot be the start of a call
        elif call and call_id and call["id"] and call_id != call["id"]:
            call = next((earlier for earlier in calls if earlier["id"] == call_id), None)
        if call is None or _starts_again(call["function"], function):
            call = {"id": None, "extra_content": None, "function": {"name": None, "arguments": ""}}
            calls.append(call)
        return call


def _starts_again(so_far: dict[str, Any], piece: dict[str, Any]) -> bool:
    """With no useful index or id, a second call shows only as a name after complete arguments."""
    if not (piece.get("name") and so_far["name"]):
        return False
    if piece["name"] != so_far["name"]:
        return True
    more = piece.get("arguments")
    if not (isinstance(more, dict) or str(more).lstrip().startswith("{")):
        return False
    try:
        return isinstance(so_far["arguments"], dict) or isinstance(_json.loads(so_far["arguments"]), dict)
    except ValueError:
        return False
