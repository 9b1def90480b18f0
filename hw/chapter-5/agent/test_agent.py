"""The autograder for homework 5.2. Names, questions and answers are made up afresh for each check.

TODO 2 to 4 are tried on an agent made here, so that they do not depend on TODO 1.
"""

import ssl

import httpx2
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from minimal_agents.course.checks import check, expect, expect_equal

# Shared by every check, and with no certificates to load: that takes longer than the checks themselves.
PLAIN_HTTP = {"verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "trust_env": False}
CLIENTS = {"http_client": httpx2.Client(**PLAIN_HTTP), "http_async_client": httpx2.AsyncClient(**PLAIN_HTTP)}


class Key(BaseModel):
    key: str


def lookup_tool(attempt):
    def look_up(key: str) -> str:
        return key.upper()

    return StructuredTool.from_function(look_up, name=attempt.word(), description="Look up.", args_schema=Key)


def calling(*pairs):
    return {"tool_calls": [{"name": tool.name, "arguments": {"key": key}} for tool, key in pairs]}


def our_agent(attempt, turns, tools=()):
    server = attempt.serve(turns)
    return server, create_agent(ChatOpenAI(**server.endpoint, **CLIENTS), tools, checkpointer=InMemorySaver())


def say(agent, thread_id, text):
    expect(hasattr(agent, "get_state"), "build_agent to return what create_agent returns", agent)
    agent.invoke({"messages": [HumanMessage(text)]}, {"configurable": {"thread_id": thread_id}})


def last_sent(server, *roles):
    expect(server.requests, "a request to the model", "none")
    return [m["content"] for m in server.requests[-1]["messages"] if m["role"] in roles]


@check
def test_the_agent_has_its_prompt_and_tools(attempt):
    shop, tools = attempt.word(), [lookup_tool(attempt), lookup_tool(attempt)]
    server = attempt.serve([{"content": "Hello."}])
    say(
        attempt.code.build_agent(ChatOpenAI(**server.endpoint, **CLIENTS), tools, shop),
        attempt.word(),
        "Hello.",
    )
    prompts = last_sent(server, "system")
    expect(shop in str(prompts), f"a system prompt that names the shop, {shop!r}", prompts)
    offered = [entry["function"]["name"] for entry in server.requests[0].get("tools", [])]
    expect_equal(sorted(offered), sorted(tool.name for tool in tools), "the tools in the request")


@check
def test_each_agent_has_its_own_memory(attempt):
    customer, first, second, third = (attempt.word() for _ in range(4))
    server = attempt.serve([{"content": "Noted."}] * 3)
    llm, tools = ChatOpenAI(**server.endpoint, **CLIENTS), [lookup_tool(attempt)]
    one, other = (attempt.code.build_agent(llm, tools, attempt.word()) for _ in range(2))
    say(one, customer, first)
    say(one, customer, second)
    got = last_sent(server, "user")
    expect(got == [first, second], f"the questions {[first, second]}. Both were asked in one thread.", got)
    say(other, customer, third)
    got = last_sent(server, "user")
    expect(got == [third], f"only the question {[third]}. A second agent must have its own memory.", got)


@check
def test_ask_returns_the_answer(attempt):
    tool, answer = lookup_tool(attempt), attempt.word()
    _, agent = our_agent(attempt, [calling((tool, "a")), {"content": answer}], [tool])
    expect_equal(attempt.code.ask(agent, attempt.word(), "Look it up."), answer, "what ask returns")


@check
def test_each_customer_has_a_thread(attempt):
    one, other, first, second, third, answer = (attempt.word() for _ in range(6))
    server, agent = our_agent(attempt, [{"content": answer}] * 3)
    attempt.code.ask(agent, one, first)
    attempt.code.ask(agent, other, second)
    got = last_sent(server, "user", "assistant")
    expect(got == [second], f"only {[second]} in the request. This is a new customer.", got)
    attempt.code.ask(agent, one, third)
    got, wanted = last_sent(server, "user", "assistant"), [first, answer, third]
    expect(got == wanted, f"{wanted} in the request. The first customer is asking again.", got)
    saved = agent.get_state({"configurable": {"thread_id": one}}).values
    expect(saved, f"a thread with the id {one!r}. Use the customer as the thread id.", saved)


def evidence_of(attempt, agent, customer):
    got = attempt.code.evidence(agent, customer)
    is_list = isinstance(got, list) and all(isinstance(item, tuple | list) for item in got)
    expect(is_list, "a list of (name, arguments, content) tuples", got)
    return [tuple(item) for item in got]


@check
def test_evidence_is_for_the_latest_question(attempt):
    customer, tools = attempt.word(), [lookup_tool(attempt), lookup_tool(attempt)]
    old, *new = [(tools[index], attempt.word()) for index in (0, 1, 0, 0)]
    done = {"content": "Done."}
    server, agent = our_agent(attempt, [calling(old), done, calling(new[0]), calling(*new[1:]), done], tools)
    say(agent, customer, "An earlier question.")
    say(agent, customer, "The latest question.")
    wanted = [(tool.name, {"key": key}, key.upper()) for tool, key in new]
    got = evidence_of(attempt, agent, customer)
    expect(got == wanted, f"{wanted}. Give all the calls for the latest question, and no others.", got)
    expect(len(server.requests) == 5, "5 requests. evidence must not send one.", len(server.requests))


@check
def test_evidence_may_be_empty(attempt):
    customer, tool = attempt.word(), lookup_tool(attempt)
    _, agent = our_agent(attempt, [calling((tool, "a")), {"content": "Done."}, {"content": "Bye."}], [tool])
    say(agent, customer, "Look it up.")
    say(agent, customer, "Thank you.")
    got = evidence_of(attempt, agent, customer)
    expect(got == [], "evidence to return []. The latest question took no call.", got)
    try:
        got = evidence_of(attempt, agent, attempt.word())
    except (LookupError, ValueError) as error:
        got = error
    expect(got == [], "evidence to return []. This customer has never asked.", got)


@check
def test_forgets_one_customer(attempt):
    one, other, first, second = (attempt.word() for _ in range(4))
    server, agent = our_agent(attempt, [{"content": "Noted."}] * 4)
    say(agent, one, first)
    say(agent, other, first)
    attempt.code.forget(agent, one)
    say(agent, one, second)
    got = last_sent(server, "user")
    expect(got == [second], f"only the question {[second]}. forget was called for this customer.", got)
    say(agent, other, second)
    got = last_sent(server, "user")
    expect(got == [first, second], f"the questions {[first, second]}. Do not forget other customers.", got)
