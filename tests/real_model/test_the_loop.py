"""The real small model closes the loop. It downloads 712 MB once, so only .ci/run calls for this folder."""

import json
import random
import runpy

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from openai import OpenAI
from support import ROOT, python, registry_of

from minimal_agents.llm import small

WEATHER = ROOT / "examples/chapter-3/tool/teaching_weather_tool.py"
QUESTION = {"role": "user", "content": "How many mugs are in stock?"}
STOCK = random.randrange(101, 999)  # it can come only from the tool
each_mode = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def count_stock(product: str) -> int:
    """Count how many of a product are in stock."""
    return STOCK


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Run a command in a workspace of its own, so that the checkout's choice of model stays as it is."""
    folder = tmp_path_factory.mktemp("workspace")
    (folder / "hw/chapter-1").mkdir(parents=True)
    (folder / ".env").touch()
    env = {"MINIMAL_AGENTS_OFFLINE": "0", "MINIMAL_AGENTS_LOCAL": "", "MINIMAL_AGENTS_LANG": "en"}

    def course(*words, stdin=""):
        done = python("-m", "minimal_agents", *words, cwd=folder, env=env, stdin=stdin, timeout=1800)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert f"{small.DEFAULT} is ready" in course("model")
    return course


@pytest.fixture(scope="module")
def endpoint(course):
    return {"base_url": small.start(small.DEFAULT).url, "api_key": "any"}


@each_mode
def test_the_sdk_closes_the_loop(endpoint, stream):
    registry, messages = registry_of(count_stock), [QUESTION]
    request = {"model": "any", "messages": messages, "tools": registry.schemas()}

    def ask():
        completions = OpenAI(**endpoint).chat.completions
        if not stream:
            return completions.create(**request)
        with completions.stream(**request, stream_options={"include_usage": True}) as events:
            return events.get_final_completion()

    first = ask()
    (call,) = first.choices[0].message.tool_calls
    assert "mug" in json.loads(call.function.arguments)["product"].lower()
    result = registry.call(call.function.name, call.function.arguments)
    messages += [
        first.choices[0].message,
        {"role": "tool", "tool_call_id": call.id, "content": result.content},
    ]
    second = ask()
    assert str(STOCK) in second.choices[0].message.content
    assert second.model == small.DEFAULT
    assert second.usage.prompt_tokens_details.cached_tokens >= first.usage.prompt_tokens


@each_mode
def test_chatopenai_closes_the_loop(endpoint, stream):
    agent = create_agent(ChatOpenAI(model="any", streaming=stream, **endpoint), [count_stock])
    messages = agent.invoke({"messages": [QUESTION]})["messages"]
    assert [message.type for message in messages] == ["human", "ai", "tool", "ai"]
    assert str(STOCK) in messages[-1].text


@pytest.mark.parametrize("choice", ["required", {"type": "function", "function": {"name": "count_stock"}}])
def test_a_call_can_be_forced(endpoint, choice):
    reply = OpenAI(**endpoint).chat.completions.create(
        model="any",
        messages=[{"role": "user", "content": "Good morning."}],
        tools=registry_of(count_stock).schemas(),
        tool_choice=choice,
    )
    assert [call.function.name for call in reply.choices[0].message.tool_calls] == ["count_stock"]


@pytest.mark.parametrize("question", ["How warm is it in Beijing?", "北京今天多少度？"])
def test_a_newcomers_first_chat(course, question):
    degrees = runpy.run_path(str(WEATHER))["get_weather"]("Beijing")["temperature_c"]
    answer = course("chat", "--tools", WEATHER, stdin=question).rpartition("\nmodel")[2]
    assert str(degrees) in answer.partition("\ndone")[0]


def test_doctor_passes_it_and_says_that_it_is_small(course):
    said = course("doctor")
    assert (said.count(" ok  "), "a small real model" in said) == (6, True)
