"""The autograder for homework 5.1. Tools, ids and answers are made up afresh for each check."""

import ssl

import httpx2
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises
from minimal_agents.offline import misbehave

# Shared by every check, and with no certificates to load: that takes longer than the checks themselves.
PLAIN_HTTP = {"verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "trust_env": False}
CLIENTS = {"http_client": httpx2.Client(**PLAIN_HTTP), "http_async_client": httpx2.AsyncClient(**PLAIN_HTTP)}


class Key(BaseModel):
    key: str


def lookup_tool(attempt, look_up):
    def function(key: str) -> str:
        return look_up(key)

    return StructuredTool.from_function(
        function, name=attempt.word(), description="Look up.", args_schema=Key
    )


def call_to(attempt, name, **arguments):
    return {"type": "tool_call", "id": f"call_{attempt.word()}", "name": name, "args": arguments}


def turn(*calls):
    return {"tool_calls": [{"id": c["id"], "name": c["name"], "arguments": c["args"]} for c in calls]}


def serve(attempt, turns):
    server = attempt.serve(turns)
    return server, ChatOpenAI(**server.endpoint, **CLIENTS)


def answer_to(attempt, tools, call, status, when):
    try:
        message = attempt.code.answer_call(tools, call)
    except Exception as error:
        message = f"{error!r} escaped from answer_call"
    expect(isinstance(message, ToolMessage), f"a ToolMessage. {when}", message)
    expect(message.tool_call_id == call["id"], f"tool_call_id {call['id']!r}. {when}", message.tool_call_id)
    expect(message.status == status, f"status {status!r}. {when}", message.status)
    return message.text


@check
def test_prices_an_order(attempt):
    wanted_size, number = attempt.word(), attempt.random.randint
    prices = {attempt.word(): number(5, 90) for _ in range(3)}
    order = {tea: number(2, 9) for tea in prices}

    def get_price(tea: str, size: str) -> int:
        """Get the price of one cup."""
        return prices[tea] + (7 if size == wanted_size else 0)

    got = attempt.code.total_price(StructuredTool.from_function(get_price), dict(order), wanted_size)
    each = {tea: price + 7 for tea, price in prices.items()}
    total = sum(each[tea] * cups for tea, cups in order.items())
    expect(got == total, f"a total of {total}. The order is {order}. One cup in that size costs {each}.", got)


@check
def test_dispatches_by_name(attempt):
    secrets, key = [attempt.word() for _ in range(3)], attempt.word()
    tools = [lookup_tool(attempt, lambda key, secret=secret: f"{key} {secret}") for secret in secrets]
    for number, (tool, secret) in enumerate(zip(tools, secrets, strict=True), 1):
        when = f"The call is to tool {number} of 3."
        text = answer_to(attempt, tools, call_to(attempt, tool.name, key=key), "success", when)
        expect(text == f"{key} {secret}", f"the content '{key} {secret}'. {when}", text)


@check
def test_a_failure_becomes_a_message(attempt):
    reason = attempt.word()

    def fail(key):
        raise KeyError(reason)

    tools = [lookup_tool(attempt, str), lookup_tool(attempt, fail)]
    names = [tool.name for tool in tools]
    text = answer_to(attempt, tools, call_to(attempt, attempt.word()), "error", "The tool is unknown.")
    expect(all(name in text for name in names), f"the content to name the tools that exist, {names}", text)
    when = f"The tool raises KeyError({reason!r})."
    text = answer_to(attempt, tools, call_to(attempt, names[1], key="a"), "error", when)
    expect(reason in text, f"the content to include {reason!r}. {when}", text)
    answer_to(attempt, tools, call_to(attempt, names[0]), "error", "A required argument is missing.")

    def refuse(key):
        raise ToolException(reason)

    careful = lookup_tool(attempt, refuse)
    careful.handle_tool_error = True
    when = f"The tool raises ToolException({reason!r}). It has handle_tool_error=True."
    text = answer_to(attempt, [careful], call_to(attempt, careful.name, key="a"), "error", when)
    expect(reason in text, f"the content to include {reason!r}. {when}", text)


@check
def test_a_broken_reply_is_dropped(attempt):
    tools, task = [lookup_tool(attempt, str), lookup_tool(attempt, str)], attempt.word()
    first, second, third, good = (call_to(attempt, tools[0].name, key=attempt.word()) for _ in range(4))
    broken = [misbehave("cut_off_arguments", each) for each in (turn(first), turn(second, third))]
    server, llm = serve(attempt, [*broken, turn(good)])
    messages = [HumanMessage(task)]
    reply = attempt.code.next_reply(llm, tools, messages)
    expect(isinstance(reply, AIMessage), "next_reply to return the reply, an AIMessage", reply)
    when = "Reply 1 had a broken call. Reply 2 had one good call and one broken call. Drop both replies."
    expect(reply.tool_calls == [good], f"reply 3, with the calls {[good]}. {when}", reply.tool_calls)
    texts = [message.text for message in messages]
    expect(texts == [task], f"only {[task]} in `messages`. next_reply must not change the list.", texts)
    for request in server.requests:
        offered = [entry["function"]["name"] for entry in request.get("tools", [])]
        expect_equal(sorted(offered), sorted(tool.name for tool in tools), "the tools in each request")
        expect_equal([m["content"] for m in request["messages"]], [task], "the texts in each request")


@check
def test_gives_up_after_three(attempt):
    tool = lookup_tool(attempt, str)
    broken = misbehave("cut_off_arguments", turn(call_to(attempt, tool.name, key=attempt.word())))
    server, llm = serve(attempt, [broken] * 6 + [{"content": "This reply came too late."}])
    expect_raises(
        attempt.code.BrokenReply,
        lambda: attempt.code.next_reply(llm, [tool], [HumanMessage("Go.")]),
        "next_reply to raise BrokenReply. Every reply is broken.",
    )
    expect_equal(len(server.requests), 3, "the number of requests before BrokenReply")


@check
def test_loops_until_no_call_is_left(attempt):
    task, answer, ran = attempt.word(), attempt.word(), []
    tool = lookup_tool(attempt, lambda key: ran.append(key) or key.upper())
    keys = [attempt.word() for _ in range(3)]
    calls = [call_to(attempt, tool.name, key=key) for key in keys]
    turns = [
        {"content": "Let me look.", **turn(calls[0])},
        misbehave("cut_off_arguments", turn(call_to(attempt, tool.name, key="never run"))),
        turn(*calls[1:]),
        {"content": answer},
    ]
    server, llm = serve(attempt, turns)
    got = attempt.code.run_loop(llm, [tool], task)
    is_list = isinstance(got, list) and all(isinstance(message, BaseMessage) for message in got)
    expect(is_list, "run_loop to return a list of messages", got)
    kinds = ["human", "ai", "tool", "ai", "tool", "tool", "ai"]
    types, why = (
        [message.type for message in got],
        "The replies had: 1 call, a broken call, 2 calls, no call.",
    )
    expect(types == kinds, f"messages of the types {kinds}. {why}", types)
    expect_equal([got[0].text, got[-1].text], [task, answer], "the first and last texts")
    expect_equal(sorted(ran), sorted(keys), "the keys that the tool ran on")
    sent = {m["tool_call_id"]: m["content"] for m in server.requests[-1]["messages"] if m["role"] == "tool"}
    expect_equal(sent, {c["id"]: c["args"]["key"].upper() for c in calls}, "the results in the last request")


@check
def test_stops_at_the_step_limit(attempt):
    tool, limit = lookup_tool(attempt, str), attempt.random.randint(2, 4)

    def answering_after(rounds):
        turns = [turn(call_to(attempt, tool.name, key="a")) for _ in range(rounds)]
        return serve(attempt, [*turns, {"content": "Done."}])

    server, llm = answering_after(limit + 3)
    when = f"max_steps is {limit}. The model never stops calling tools."
    expect_raises(
        attempt.code.OutOfSteps,
        lambda: attempt.code.run_loop(llm, [tool], "Go.", limit),
        f"run_loop to raise OutOfSteps. {when}",
    )
    expect(len(server.requests) == limit, f"{limit} requests. {when}", len(server.requests))
    try:
        got = attempt.code.run_loop(answering_after(limit - 1)[1], [tool], "Go.", limit)
    except attempt.code.OutOfSteps as error:
        got = error
    expect(
        isinstance(got, list), f"a list of messages. max_steps is {limit}. Reply {limit} is the answer.", got
    )
