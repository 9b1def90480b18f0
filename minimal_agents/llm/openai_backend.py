"""The backend for real providers: asks through the openai SDK, and asks again when that may help."""

import json
import random
from collections.abc import Iterable, Iterator
from time import sleep
from typing import Any

import httpx2
import openai

from minimal_agents._internal import json_text
from minimal_agents.llm.backend import OnText, RawReply
from minimal_agents.llm.diagnosis import Failure, no_answer, refusal
from minimal_agents.llm.provider import Provider
from minimal_agents.llm.repair import SEND_BACK, text_of
from minimal_agents.run import Message, Usage

_LONGEST_WAIT = 30  # seconds: past this, a student is better told than kept waiting


class OpenAIBackend:
    def __init__(self, provider: Provider, max_retries: int) -> None:
        self._provider = provider
        self._max_retries = max_retries
        self._client = make_client(provider)
        self._ask_for_usage = True

    def complete(self, messages: list[Message], tools: list[dict[str, Any]], on_text: OnText) -> RawReply:
        # Not the SDK's own retries: they ask again after an empty balance, but not after a broken body.
        shown = False

        def show(piece: str) -> None:
            nonlocal shown
            shown = True
            on_text(piece)

        attempt = 0
        while True:
            headers = httpx2.Headers()
            try:
                return self._send(messages, tools, show)
            except openai.APIStatusError as error:
                failure, headers = refusal(error.status_code, error.response.text), error.response.headers
                if self._provider.stream and self._ask_for_usage and "stream_options" in error.response.text:
                    self._ask_for_usage = False  # this provider does not know that field
                    continue
            except openai.APIConnectionError as error:
                failure = no_answer(error.__cause__ or error, self._provider)
            except httpx2.RequestError as error:
                failure = no_answer(error, self._provider)
            wait = _wait(attempt, headers)
            attempt += 1
            # Text that was already shown cannot be taken back, so that reply is not asked for again.
            if shown or not failure.transient or attempt > self._max_retries or wait is None:
                raise failure
            sleep(wait)

    def _send(self, messages: list[Message], tools: list[dict[str, Any]], on_text: OnText) -> RawReply:
        # Nothing unasked for, such as temperature: some models refuse it. An empty `tools` is refused too.
        request: dict[str, Any] = {"model": self._provider.model, "messages": messages}
        if tools:
            request["tools"] = tools
        if self._provider.stream:
            request["stream"] = True
            if self._ask_for_usage:
                request["stream_options"] = {"include_usage": True}
        create = self._client.chat.completions.with_streaming_response.create
        with create(**request, extra_body=self._provider.extra_body) as response:
            return read_response(response.iter_bytes(), on_text)


def make_client(provider: Provider) -> openai.OpenAI:
    try:
        # Without trust_env the client takes no proxy, which a local server must never go through.
        http_client = openai.DefaultHttpxClient(trust_env=not provider.is_local)
    except (ValueError, ImportError, httpx2.InvalidURL):
        raise Failure(
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is a SOCKS proxy, or is misspelt.",
            "Use your proxy's HTTP port instead, as in http://127.0.0.1:7890, or remove the setting.",
        ) from None
    return openai.OpenAI(
        api_key=provider.api_key,
        base_url=provider.base_url,
        timeout=httpx2.Timeout(provider.timeout, connect=min(10, provider.timeout)),
        max_retries=0,
        http_client=http_client,
    )


def _wait(attempt: int, headers: httpx2.Headers) -> float | None:
    """Seconds to wait before trying again, or None if the provider's headers advise against it."""
    if headers.get("x-should-retry") == "false":
        return None
    try:
        asked = float(headers["retry-after"])
    except (KeyError, ValueError):
        return min(2.0**attempt, _LONGEST_WAIT) * random.uniform(0.5, 1)  # so a class does not retry in step
    return asked if 0 <= asked <= _LONGEST_WAIT else None


# Reads the body of a reply that came with status 200, which is no promise that it holds a reply.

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


# Puts a streamed reply back together.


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
        return isinstance(so_far["arguments"], dict) or isinstance(json_text.loads(so_far["arguments"]), dict)
    except ValueError:
        return False
