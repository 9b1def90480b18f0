import json
import os
import socket
from urllib.parse import urlsplit

import openai
import pytest
from support import add, call, calls, echo_last, needs, python, registry_of

from minimal_agents import HelloAgentsLLM, LLMError, MinimalAgent
from minimal_agents.offline import OfflineModel, connect

USER = {"role": "user", "content": "你好, world"}
ADD = registry_of(add).schemas()[0]


def ask(endpoint, **request):
    client = openai.OpenAI(api_key=endpoint["api_key"], base_url=endpoint["base_url"])
    return client.chat.completions.create(**{"model": endpoint["model"], "messages": [USER], **request})


def asks_for(*ids, arguments="{}"):
    entries = [
        {"id": id, "type": "function", "function": {"name": "add", "arguments": arguments}} for id in ids
    ]
    return {"role": "assistant", "content": None, "tool_calls": entries}


def result(id, content="1"):
    return {"role": "tool", "tool_call_id": id, "content": content}


def named(name):
    return {"type": "function", "function": {"name": name}}


def test_a_reply_passes_the_sdks_own_strict_validation():
    with connect([{"content": "Hm.", **calls(call("add", a=1))}]) as endpoint:
        reply = openai.types.chat.ChatCompletion.model_validate(ask(endpoint, tools=[ADD]).to_dict())
    (entry,) = reply.choices[0].message.tool_calls
    assert (entry.id, entry.function.arguments, reply.choices[0].finish_reason) == (
        "call_1",
        '{"a": 1}',
        "tool_calls",
    )
    assert reply.usage.total_tokens == reply.usage.prompt_tokens + reply.usage.completion_tokens > 0


def test_a_stream_adds_up_to_the_same_reply():
    turn = {"content": "你好,  world\n", **calls(call("add", "a", a=123456789), call("add", "b", a=2))}
    with connect([turn, turn]) as endpoint:
        whole = ask(endpoint)
        chunks = list(ask(endpoint, stream=True, stream_options={"include_usage": True}))
    state = openai.lib.streaming.chat.ChatCompletionStreamState()
    for chunk in chunks:
        state.handle_chunk(chunk)
    message = state.get_final_completion().choices[0].message
    assert len(chunks) > 10
    assert message.content == turn["content"]
    assert [(c.id, json.loads(c.function.arguments)["a"]) for c in message.tool_calls] == [
        ("a", 123456789),
        ("b", 2),
    ]
    assert (chunks[-1].choices, chunks[-1].usage) == ([], whole.usage)


@pytest.mark.parametrize("streaming", [False, True])
def test_langchain_runs_unchanged(streaming):
    needs("langchain_openai", "langchain")
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    with connect([calls(call("add", a=20, b=22)), echo_last]) as endpoint:
        agent = create_agent(ChatOpenAI(**endpoint, streaming=streaming), [add])
        assert agent.invoke({"messages": [USER]})["messages"][-1].text == "42"


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"tools": []}, "must not be empty"),
        ({"tools": [named("files.read")]}, "must match"),
        ({"tools": [named("x" * 65)]}, "must match"),
        ({"tools": [ADD, ADD]}, "repeats the name"),
        ({"tools": [ADD["function"]]}, "must be like"),
        ({"tool_choice": "auto"}, "only with 'tools'"),
        ({"messages": []}, "at least one"),
        ({"messages": [{"role": "robot", "content": ""}]}, "role 'robot'"),
        ({"messages": [USER, asks_for("a")]}, "No result for the call"),
        ({"messages": [USER, asks_for("a", "b"), result("a"), USER, result("b")]}, "No result for the call"),
        ({"messages": [USER, asks_for("a"), result("a"), result("a")]}, "no such call"),
        ({"messages": [USER, result("a")]}, "no such call"),
        ({"messages": [USER, asks_for("a", "a"), result("a"), result("a")]}, "id twice"),
        ({"messages": [USER, asks_for(""), result("")]}, "needs an 'id'"),
        ({"messages": [USER, asks_for()]}, "must be text"),
        ({"messages": [USER, asks_for("a", arguments={}), result("a")]}, "valid JSON text"),
        ({"messages": [USER, asks_for("a"), result("a", {"ok": True})]}, "json.dumps"),
    ],
)
def test_it_rejects_what_providers_reject_without_using_up_a_turn(request_, words):
    with OfflineModel([{"content": "first"}]) as model:
        with pytest.raises(openai.BadRequestError, match=words):
            ask(model.endpoint, **request_)
        valid = [USER, asks_for("a", "b"), result("b"), result("a")]
        assert ask(model.endpoint, messages=valid).choices[0].message.content == "first"
        assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("turns", "words"), [([], "ran out of turns"), ([lambda *_: 1 / 0], "ZeroDivisionError")]
)
def test_a_faulty_script_is_reported_and_not_retried(turns, words):
    with OfflineModel(turns) as model, pytest.raises(LLMError, match=words):
        MinimalAgent("a", HelloAgentsLLM(**model.endpoint)).run("go")
    assert len(model.requests) == 1


def test_it_is_announced_as_scripted_and_stops_with_its_block(capsys):
    with connect([]) as endpoint, connect([]) as other:
        assert endpoint["base_url"] != other["base_url"]
    assert "scripted" in capsys.readouterr().err
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(endpoint["base_url"]).port))


def test_it_does_not_keep_the_program_alive():
    assert python("-c", "from minimal_agents.offline import connect; connect([])", timeout=60).returncode == 0


@pytest.mark.parametrize(
    ("name", "scheme"),
    [
        ("HTTP_PROXY", "http"),
        ("all_proxy", "http"),
        ("ALL_PROXY", "socks"),
        ("https_proxy", "socks5"),
        ("OPENAI_PROXY", "http"),
    ],
)
def test_a_proxy_is_kept_out_of_the_way_and_put_back(name, scheme, monkeypatch, dead_port):
    needs("langchain_openai", "langchain")
    from langchain_openai import ChatOpenAI

    monkeypatch.setenv(name, f"{scheme}://127.0.0.1:{dead_port}")
    before = dict(os.environ)
    with connect(echo_last) as endpoint:
        assert ask(endpoint).choices[0].message.content == USER["content"]
        assert ChatOpenAI(**endpoint).invoke("hi").text == "hi"
        assert HelloAgentsLLM(**endpoint).chat([USER]).text == USER["content"]
    assert dict(os.environ) == before


def test_a_proxy_is_kept_away_from_a_model_at_localhost(env_file, monkeypatch, dead_port):
    with OfflineModel(echo_last) as local:
        url = local.endpoint["base_url"].replace("127.0.0.1", "localhost")
        env_file.write_text(f"LLM_MODEL_ID=m\nLLM_BASE_URL={url}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{dead_port}")
        with connect([]) as endpoint:
            assert ask(endpoint).choices[0].message.content == USER["content"]


def test_env_switches_the_same_code_to_another_model_unless_offline_is_forced(env_file, monkeypatch, capsys):
    def answer():
        with connect([{"content": "from the script"}]) as endpoint:
            assert "sample-key" not in f"{endpoint} {endpoint!r}"
            return MinimalAgent("a", HelloAgentsLLM(**endpoint)).run("go")

    assert answer() == "from the script"
    with OfflineModel(lambda *_: {"content": "from .env"}) as other:
        env_file.write_text(
            f"LLM_MODEL_ID=m\nLLM_API_KEY=sample-key-123\nLLM_BASE_URL={other.endpoint['base_url']}"
        )
        assert answer() == MinimalAgent("a", HelloAgentsLLM()).run("go") == "from .env"
        assert "[live] Using m at 127.0.0.1" in capsys.readouterr().err
        monkeypatch.setenv("MINIMAL_AGENTS_OFFLINE", "1")
        assert answer() == "from the script"
        with pytest.raises(LLMError):
            HelloAgentsLLM()
