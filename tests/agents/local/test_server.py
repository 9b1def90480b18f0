"""The server, through the real SDK. A scripted engine stands in for the network, so each reply is known."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import needs

needs("onnxruntime", "local")

import httpx2
import numpy as np
import openai

from minimal_agents.local.engine import Engine
from minimal_agents.local.model import SmallModel
from minimal_agents.local.server import ModelServer

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("weather", "clock")]
CALL = '<tool_call>\n{"name": "weather", "arguments":{"city": "上海"}}\n</tool_call>'


class ScriptedEngine(Engine):
    """Gives the top score to each token of `script(prompt)` in turn, and the second to a brace."""

    def __init__(self, tokenizer):
        self.tokenizer, self.tokens, self.prompts = tokenizer, [], []
        self.script = lambda prompt: "Hello"

    def generate(self, prompt, pick, stopped):
        self.tokens = prompt
        self.prompts.append(self.tokenizer.decode(prompt, skip_special_tokens=False))
        for token in self.tokenizer.encode(self.script(self.prompts[-1]) + "<|end|>").ids:
            scores = np.zeros(260, np.float32)
            scores[self.tokenizer.token_to_id("{")], scores[token] = 1, 2
            yield pick(scores)


@pytest.fixture
def engine(tokenizer):
    return ScriptedEngine(tokenizer)


@pytest.fixture
def client(converted, engine):
    with (
        ModelServer(SmallModel(converted, engine)) as server,
        openai.OpenAI(base_url=server.url, api_key="any", max_retries=0, timeout=30) as client,
    ):
        yield client


@pytest.fixture(params=["whole", "streamed"])
def ask(request, client, engine):
    """Have the engine write `text`, and return the completion that the SDK makes of it."""

    def ask(text, question="Hi", **options):
        if text is not None:
            engine.script = lambda prompt: text
        options = {"model": "any", "messages": [{"role": "user", "content": question}]} | options
        if request.param == "whole":
            return client.chat.completions.create(**options)
        with client.chat.completions.stream(**options, stream_options={"include_usage": True}) as stream:
            list(stream)
            return stream.current_completion_snapshot

    return ask


def outcome(completion):
    choice = completion.choices[0]
    calls = [(c.function.name, json.loads(c.function.arguments)) for c in choice.message.tool_calls or ()]
    return choice.message.content or "", calls, choice.finish_reason


def test_text_arrives_whole_under_the_models_own_name(ask, converted):
    completion = ask("上海 22°C 🌤 <b> <tool")
    assert outcome(completion) == ("上海 22°C 🌤 <b> <tool", [], "stop")
    assert completion.model == converted.name


def test_calls_are_parsed_and_each_has_its_own_id(ask):
    completion = ask(f"Looking.\n{CALL}\n{CALL}", tools=TOOLS)
    assert outcome(completion) == ("Looking.", [("weather", {"city": "上海"})] * 2, "tool_calls")
    assert len({call.id for call in completion.choices[0].message.tool_calls}) == 2


def test_usage_counts_real_tokens_and_those_that_were_reused(ask):
    first, second = ask("Hello", "Hi").usage, ask("Hello", "Ho").usage
    prompt = len("_user: Hi__assistant: ")  # a mark is one token
    assert (first.prompt_tokens, first.completion_tokens, first.total_tokens) == (prompt, 6, prompt + 6)
    assert [usage.prompt_tokens_details.cached_tokens for usage in (first, second)] == [0, len("_user: H")]


@pytest.mark.parametrize("stop", ["Observation:", ["", "later", "Observation:"]])
def test_no_part_of_a_stop_is_sent(ask, stop):
    assert outcome(ask("Obs Action: a\nObservation: later", stop=stop)) == ("Obs Action: a", [], "stop")


@pytest.mark.parametrize("field", ["max_tokens", "max_completion_tokens"])
def test_a_limit_cuts_the_reply_and_says_so(ask, field):
    assert outcome(ask("Hello there", **{field: 4})) == ("Hell", [], "length")


def test_a_call_cut_by_the_limit_is_not_made(ask):
    assert outcome(ask(CALL, tools=TOOLS, max_tokens=46))[1:] == ([], "length")


def test_a_reply_that_goes_in_circles_is_ended_unless_it_was_given_a_limit(ask):
    wall = "Thought: I should look up the office first.\n" * 10
    text, _, reason = outcome(ask(wall))
    assert (text.count("first"), reason) == (3, "length")
    assert outcome(ask(wall, max_tokens=600)) == (wall.strip(), [], "stop")


def test_tool_choice_none_hides_the_tools_and_bars_a_call(ask, engine):
    text, calls, _ = outcome(ask(CALL, tools=TOOLS, tool_choice="none"))
    assert (calls, "<tool_call>" in text, "clock" in engine.prompts[0]) == ([], False, False)


def test_tool_choice_required_begins_a_call(ask, engine):
    completion = ask('clock", "arguments":{}}</tool_call>', tools=TOOLS, tool_choice="required")
    assert outcome(completion) == ("", [("clock", {})], "tool_calls")
    assert engine.prompts[0].endswith('<tool_call>\n{"name": "')


def test_a_named_tool_is_called_once(ask):
    completion = ask(f"{{}}}}</tool_call>{CALL}", tools=TOOLS, tool_choice=TOOLS[1])
    assert outcome(completion) == ("", [("clock", {})], "tool_calls")


def test_parallel_calls_can_be_switched_off(ask):
    assert len(outcome(ask(CALL.replace(": {", ":{") * 2, tools=TOOLS, parallel_tool_calls=False))[1]) == 1


def test_arguments_can_only_begin_with_a_brace(ask):
    completion = ask('<tool_call>{"name": "clock", "arguments":"}}</tool_call>', tools=TOOLS)
    assert outcome(completion)[1] == [("clock", {})]


def test_a_seed_repeats_a_sampled_reply(ask):
    one, again, other = (outcome(ask("Hello there", temperature=1, seed=seed)) for seed in (1, 1, -2))
    assert one == again != other


def test_too_long_a_conversation_is_refused_as_a_provider_would(ask):
    with pytest.raises(openai.BadRequestError, match="maximum context length is 1024") as refused:
        ask("Hello", "x" * 1024)
    assert refused.value.code == "context_length_exceeded"


def test_a_reply_ends_where_the_context_does(ask):
    completion = ask("Hello there", "x" * 1000)
    assert (completion.usage.total_tokens, outcome(completion)[2]) == (1024, "length")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"n": 2}, "'n'"),
        ({"max_tokens": 0}, "'max_tokens'"),
        ({"temperature": "hot"}, "'temperature'"),
        ({"response_format": {"type": "json_object"}}, "'response_format'"),
        ({"tools": TOOLS, "tool_choice": {"type": "function", "function": {"name": "x"}}}, "weather, clock"),
        ({"messages": [{"role": "tool", "tool_call_id": "a", "content": "1"}]}, "no such call"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "only text"),
        ({"messages": [{"role": r, "content": "a"} for r in ("user", "developer")]}, "system goes first"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(client, options, named):
    with pytest.raises(openai.BadRequestError, match=named):
        client.chat.completions.create(
            **{"model": "any", "messages": [{"role": "user", "content": "Hi"}]} | options
        )


def test_it_lists_its_model_and_names_its_one_route(client, converted):
    assert [model.id for model in client.models.list()] == [converted.name]
    with pytest.raises(openai.NotFoundError, match="POST /v1/chat/completions"):
        client.embeddings.create(model="any", input="a")


def test_requests_at_once_each_get_their_own_answer(ask, engine):
    engine.script = lambda prompt: prompt.split("#")[1]
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: outcome(ask(None, f"#number {n}#"))[0], range(16))
    assert list(answers) == [f"number {n}" for n in range(16)]


@pytest.mark.parametrize("stream", [False, True])
def test_hanging_up_stops_a_reply_and_frees_the_model(client, engine, monkeypatch, stream):
    noticed = threading.Event()

    def endless(prompt, pick, stopped):
        while not stopped():
            noticed.wait(0.01)
        noticed.set()
        yield from ()

    body = {"model": "any", "messages": [{"role": "user", "content": "Hi"}]}
    with monkeypatch.context() as patch:
        patch.setattr(engine, "generate", endless)
        with pytest.raises(httpx2.ReadTimeout):
            httpx2.post(f"{client.base_url}chat/completions", json=body | {"stream": stream}, timeout=0.5)
        assert noticed.wait(30)
    assert client.chat.completions.create(**body).choices[0].message.content == "Hello"
