"""What goes out, what is tried again, and what is left when a call fails."""

import json
import threading

import httpx2
import pytest
from support import add, call, calls, echo_last, registry_of

from minimal_agents import HelloAgentsLLM, LLMError, MinimalAgent
from minimal_agents._internal.loopback import Response
from minimal_agents.llm import openai_backend
from minimal_agents.llm.diagnosis import no_answer, refusal
from minimal_agents.llm.provider import find_provider
from minimal_agents.offline import OfflineModel, misbehave

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(openai_backend, "sleep", waited.append)
    return waited


def event(finish=None, **delta):
    chunk = {"choices": [{"delta": delta, "finish_reason": finish}]}
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\r\n\r\n"


def stream_of(*parts):
    return Response(200, "text/event-stream", parts)


def test_nothing_is_sent_that_was_not_asked_for():
    with OfflineModel(echo_last) as model:
        MinimalAgent("a", HelloAgentsLLM(**model.endpoint)).run("Hello")
        HelloAgentsLLM(**model.endpoint, extra_body={"enable_thinking": False}).chat(HELLO)
    plain = {"model": "scripted", "messages": HELLO}
    assert model.requests == [plain, plain | {"enable_thinking": False}]


def test_text_shows_before_the_reply_has_ended(provider):
    shown, pieces = threading.Event(), []

    def parts():
        yield ": keep-alive\n\n" + event(content="上海\u2028x")
        yield event("stop", content=" seen" if shown.wait(10) else " not seen")

    llm = HelloAgentsLLM("m", base_url=provider(Response(200, "text/event-stream", parts())), stream=True)
    llm.chat(HELLO, on_text=lambda piece: (pieces.append(piece), shown.set()))
    assert pieces == ["上海\u2028x", " seen"]


def test_usage_is_counted_streamed_or_not():
    def usage(stream):
        with OfflineModel([calls(call("add", a=1)), echo_last]) as model:
            return (
                MinimalAgent("a", HelloAgentsLLM(**model.endpoint, stream=stream), registry_of(add))
                .trace("go")
                .usage
            )

    assert usage(True) == usage(False)
    assert usage(True).completion_tokens > 0


def test_a_provider_that_refuses_stream_options_is_asked_without_them(provider):
    url = provider(
        Response.json({"detail": "stream_options: not permitted"}, 422),
        stream_of(event("stop", content="Hi")),
    )
    assert HelloAgentsLLM("m", base_url=url, stream=True).chat(HELLO).text == "Hi"


@pytest.mark.parametrize("stream", [False, True])
def test_content_in_parts_and_a_whole_reply_to_a_streamed_request(provider, stream):
    content = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Hi"}]
    url = provider(Response.json({"choices": [{"message": {"content": content}}]}))
    assert HelloAgentsLLM("m", base_url=url, stream=stream).chat(HELLO).text == "Hi"


def test_a_stream_that_drops_after_a_calls_name_runs_nothing(provider):
    start = event(tool_calls=[{"index": 0, "id": "a", "function": {"name": "add", "arguments": ""}}])
    llm = HelloAgentsLLM(
        "m", base_url=provider(stream_of(start), stream_of(start, "data: [DONE]\n\n")), stream=True
    )
    with pytest.raises(LLMError, match="stopped before"):
        llm.chat(HELLO)
    assert llm.chat(HELLO).calls[0].problem is None


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        "null",
        '{"choices": [1]}',
        '{"choices": [{"message": {"tool_calls": [1]}}]}',
        "data: 1\n\n",
        "data: {",
    ],
)
def test_any_other_body_is_an_llm_error(provider, body):
    with pytest.raises(LLMError):
        HelloAgentsLLM("m", base_url=provider(Response(200, "application/json", [body]))).chat(HELLO)


def test_transient_failures_are_retried_with_growing_waits(waits):
    turns = [misbehave("rate_limit"), misbehave("overloaded"), echo_last, *[misbehave("overloaded")] * 4]
    with OfflineModel(turns) as model:
        llm = HelloAgentsLLM(**model.endpoint)
        assert llm.chat(HELLO).text == "Hello"
        assert 0.5 <= waits[0] <= 1 <= waits[1] <= 2
        with pytest.raises(LLMError) as caught:
            llm.chat(HELLO)
    assert (caught.value.status, len(model.requests)) == (503, 6)


@pytest.mark.parametrize(
    "fault", ["wrong_key", "no_balance", "unknown_model", "plain_text_error", "stream_stops"]
)
def test_other_failures_are_not(fault, waits):
    with OfflineModel([misbehave(fault, {"content": "Hi"}), echo_last]) as model, pytest.raises(LLMError):
        HelloAgentsLLM(**model.endpoint, stream=True).chat(HELLO)
    assert waits == []


@pytest.mark.parametrize(
    ("headers", "wait"),
    [({"Retry-After": "7"}, 7), ({"Retry-After": "600"}, None), ({"x-should-retry": "false"}, None)],
)
def test_the_providers_advice_on_waiting_is_heeded(headers, wait):
    assert openai_backend._wait(0, httpx2.Headers(headers)) == wait


def test_a_dead_server_and_a_silent_one(dead_port, provider, waits):
    with pytest.raises(LLMError, match=r"(?s)Could not reach.*Start the model's server"):
        HelloAgentsLLM("m", base_url=f"http://127.0.0.1:{dead_port}/v1").chat(HELLO)
    assert len(waits) == 2
    release = threading.Event()
    silent = Response(200, "application/json", (str(release.wait(30)) for _ in "x"))
    with pytest.raises(LLMError, match=r"(?s)silent for 0\.5 seconds.*LLM_TIMEOUT"):
        HelloAgentsLLM("m", base_url=provider(silent), timeout=0.5).chat(HELLO)
    release.set()


@pytest.mark.parametrize(
    ("status", "body", "cause", "transient"),
    [
        (429, {"error": {"message": "Check your plan.", "code": "insufficient_quota"}}, "balance", False),
        (429, {"error": {"message": "账户已欠费"}}, "balance", False),
        (400, {"error": {"message": "Access denied.", "code": "Arrearage"}}, "balance", False),
        (
            429,
            {"error": {"message": "Allocated quota exceeded", "code": "insufficient_quota"}},
            "rate limit",
            True,
        ),
        (400, {"message": "Invalid model: x"}, "does not know this model", False),
        (400, [{"error": {"message": "API key not valid."}}], "API key", False),
        (500, {"error": {"message": "tools need the --jinja flag"}}, "does not support tool", False),
        (400, {"error": {"message": "This model only supports stream mode."}}, "only as a stream", False),
        (400, {"error": {"message": "Over the context length."}}, "too long", False),
        (404, "404 page not found", "no chat API", False),
        (407, "", "proxy", False),
        (502, "<html><h1>Bad Gateway</h1></html>", "overloaded", True),
    ],
)
def test_the_cause_is_found_under_any_status(status, body, cause, transient):
    failure = refusal(status, body if isinstance(body, str) else json.dumps(body))
    assert cause in str(failure).splitlines()[0]
    assert failure.transient is transient


def test_a_key_that_the_provider_echoes_is_hidden(provider):
    url = provider(Response.json({"error": {"message": "Bad key sk-sample-0123456789"}}, 401))
    with pytest.raises(LLMError) as caught:
        HelloAgentsLLM("m", "sk-sample-0123456789", url).chat(HELLO)
    assert "Bad key [hidden]" in str(caught.value)
    assert caught.value.__context__ is None


def test_a_proxy_is_named_without_its_password_and_a_socks_one_is_explained(monkeypatch):
    """No request is sent here."""
    settings = {"model": "m", "api_key": "key", "base_url": "https://provider.invalid/v1"}
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("https_proxy", "http://me:hunter2@127.0.0.1:1")
    message = str(no_answer(httpx2.ConnectError("refused"), find_provider(**settings)))
    assert "through the proxy http://127.0.0.1:1" in message
    assert "hunter2" not in message
    monkeypatch.setenv("https_proxy", "socks://127.0.0.1:1")
    with pytest.raises(LLMError, match="HTTP port"):
        HelloAgentsLLM(**settings)


def interrupt():
    raise KeyboardInterrupt


def interrupt_at(kind):
    return lambda event: event.kind == kind and interrupt()


@pytest.mark.parametrize("side_effects", [False, True])
@pytest.mark.parametrize("when", ["tool", "text", "call", "result"])
def test_after_ctrl_c_the_run_is_kept_and_can_be_sent_again(when, side_effects):
    turn = {"content": "Working.", **calls(call("add", a=1), call("interrupt"), call("add", a=2))}
    with OfflineModel([turn, {"content": "Carrying on."}]) as model:
        tools = registry_of(add, interrupt, side_effects=side_effects)
        agent = MinimalAgent(
            "a", HelloAgentsLLM(**model.endpoint, stream=True), tools, on_event=interrupt_at(when)
        )
        with pytest.raises(KeyboardInterrupt):
            agent.run("go")
        run, agent.on_event = agent.last_run, None
        assert agent.run("go on", run.messages) == "Carrying on."
    outcomes = [result.data or result.error["kind"] for step in run.steps for result in step.results]
    expected = {"text": [], "call": ["interrupted"] * 3}.get(when, [2, "interrupted", "interrupted"])
    assert outcomes == expected


def test_after_an_llm_error_too():
    with OfflineModel([calls(call("add", a=1)), misbehave("no_balance"), {"content": "2"}]) as model:
        agent = MinimalAgent("a", HelloAgentsLLM(**model.endpoint), registry_of(add))
        with pytest.raises(LLMError) as caught:
            agent.run("go")
        assert agent.run("go on", caught.value.run.messages) == "2"
    assert [message["role"] for message in model.requests[-1]["messages"]] == [
        "user",
        "assistant",
        "tool",
        "user",
    ]
