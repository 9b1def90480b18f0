"""The backend for real providers: asks through the openai SDK, and asks again when that may help."""

import random
import re
from time import sleep
from typing import Any
from urllib.parse import parse_qsl

import httpx2
import openai

from minimal_agents.llm.backend import OnText, RawReply
from minimal_agents.llm.diagnosis import Failure, no_answer, refusal
from minimal_agents.llm.provider import Provider
from minimal_agents.llm.response import read_response
from minimal_agents.run import Message

_LONGEST_WAIT = 30  # seconds: past this, a student is better told than kept waiting


class OpenAIBackend:
    def __init__(self, provider: Provider, max_retries: int) -> None:
        self._provider = provider
        self._max_retries = max_retries
        self._client = make_client(provider)
        self._refused: set[str] = set()  # the optional fields that this provider has refused

    def complete(self, messages: list[Message], tools: list[dict[str, Any]], on_text: OnText) -> RawReply:
        # Not the SDK's own retries: they ask again after an empty balance, but not after a broken body.
        shown = False

        def show(piece: str) -> None:
            nonlocal shown
            shown = True
            on_text(piece)

        attempt = 0
        while True:
            request, headers = self._request(messages, tools), httpx2.Headers()
            try:
                create = self._client.chat.completions.with_streaming_response.create
                with create(**request, extra_body=self._provider.extra_body) as response:
                    return read_response(response.iter_bytes(), show)
            except openai.APIStatusError as error:
                failure, headers = refusal(error.status_code, error.response.text), error.response.headers
                if field := _field_refused(request, error):
                    self._refused.add(field)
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

    def _request(self, messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, Any]:
        if "name" in self._refused:
            messages = [{key: m[key] for key in m if key != "name"} for m in messages]
        # Nothing unasked for, such as temperature: some models refuse it. An empty `tools` is refused too.
        request: dict[str, Any] = {"model": self._provider.model, "messages": messages}
        if tools:
            request["tools"] = tools
        if self._provider.stream:
            request["stream"] = True
            if "stream_options" not in self._refused:
                request["stream_options"] = {"include_usage": True}
        return request


def _field_refused(request: dict[str, Any], error: openai.APIStatusError) -> str | None:
    """A field that some providers need and others refuse, if the request has it and the error names it."""
    text = error.response.text
    if "stream_options" in request and "stream_options" in text:
        return "stream_options"
    has_names = any("name" in message for message in request["messages"])
    is_about_names = error.status_code in (400, 422) and re.search(
        r"""["'`.]name\b|message.{0,40}\bname\b.{0,20}(not|un)""", text
    )
    return "name" if has_names and is_about_names and "scripted_model_error" not in text else None


def make_client(provider: Provider) -> openai.OpenAI:
    try:
        # Without trust_env the client takes no proxy, which a local server must never go through.
        http_client = openai.DefaultHttpxClient(trust_env=not provider.is_local)
    except (ValueError, ImportError, httpx2.InvalidURL):
        raise Failure(
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is a SOCKS proxy, or is misspelt.",
            "Use your proxy's HTTP port instead, as in http://127.0.0.1:7890, or remove the setting.",
        ) from None
    url, _, query = provider.base_url.partition("?")
    return openai.OpenAI(
        api_key=provider.api_key,
        base_url=url,
        default_query=dict(parse_qsl(query)),  # left in the URL, it would get the path added after it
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
