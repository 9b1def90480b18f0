"""The autograder for homework 5.3. Tools, failures and answers are made up afresh for each check."""

import ssl

import httpx2
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_tool_call
from langchain.agents.middleware.model_call_limit import ModelCallLimitExceededError
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openai import AuthenticationError

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises
from minimal_agents.offline import misbehave

CALL = {"tool_calls": [{"name": "look_up", "arguments": {}}]}
DONE = {"content": "Done."}
# Shared by every check, and with no certificates to load: that takes longer than the checks themselves.
PLAIN_HTTP = {"verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "trust_env": False}
CLIENTS = {"http_client": httpx2.Client(**PLAIN_HTTP), "http_async_client": httpx2.AsyncClient(**PLAIN_HTTP)}


class Flaky:
    """A tool that raises whatever is in `errors`, one a run, and otherwise returns `value`."""

    def __init__(self, attempt):
        self.value, self.errors, self.runs = attempt.word(), [], 0
        self.tool = StructuredTool.from_function(self._run, name="look_up", description="Look up.")

    def _run(self) -> str:
        self.runs += 1
        if self.errors:
            raise self.errors.pop(0)
        return self.value

    def result(self, agent, *errors):
        """Ask a question that takes one call. Return that call's message, or the exception that escaped."""
        self.errors, self.runs = list(errors), 0
        try:
            return say(agent, "one")["messages"][-2]
        except Exception as error:
            if error not in errors:
                raise
            return error


def one_call(messages, tools):
    return DONE if messages[-1]["role"] == "tool" else CALL


def llm_for(attempt, turns):
    return ChatOpenAI(**attempt.serve(turns).endpoint, **CLIENTS)


def say(agent, thread_id):
    expect(hasattr(agent, "get_state"), "build_agent to return what create_agent returns", agent)
    return agent.invoke({"messages": [HumanMessage("Go.")]}, {"configurable": {"thread_id": thread_id}})


@wrap_tool_call
def expect_a_message(request, handler):
    result = handler(request)
    expect(isinstance(result, ToolMessage), "a ToolMessage to be returned. Is a return missing?", result)
    return result


def agent_with(attempt, middleware):
    flaky, layers = Flaky(attempt), [expect_a_message, middleware]
    return flaky, create_agent(llm_for(attempt, one_call), [flaky.tool], middleware=layers)


def text_of(result, status, when):
    got = f"{result!r} ended the run" if isinstance(result, Exception) else getattr(result, "status", result)
    expect(got == status, f"a ToolMessage with status {status!r}. {when}", got)
    return result.text


@check
def test_a_value_error_reaches_the_model(attempt):
    flaky, agent = agent_with(attempt, attempt.code.report_errors)
    expect_equal(text_of(flaky.result(agent), "success", "The tool works."), flaky.value, "its content")
    error = ValueError(attempt.word())
    text = text_of(flaky.result(agent, error), "error", f"The tool raises {error!r}.")
    expect(str(error) in text, f"the content to include the text of {error!r}", text)


@check
def test_other_errors_keep_their_text_private(attempt):
    flaky, agent = agent_with(attempt, attempt.code.report_errors)
    for kind in (ConnectionError, KeyError, type(f"{attempt.word().title()}Error", (Exception,), {})):
        secret = attempt.word()
        when = f"The tool raises {kind(secret)!r}."
        text = text_of(flaky.result(agent, kind(secret)), "error", when)
        expect(kind.__name__ in text, f"the content to include {kind.__name__!r}. {when}", text)
        expect(secret not in text, f"the content to leave out {secret!r}. {when}", text)


@check
def test_a_timeout_is_tried_again(attempt):
    flaky, agent = agent_with(attempt, attempt.code.retry_timeout)
    for errors, when in [([], "The tool works."), ([TimeoutError()], "The tool times out once.")]:
        expect_equal(text_of(flaky.result(agent, *errors), "success", when), flaky.value, "its content")
        expect(flaky.runs == len(errors) + 1, f"{len(errors) + 1} run(s) of the tool. {when}", flaky.runs)


@check
def test_nothing_else_is_tried_again(attempt):
    flaky, agent = agent_with(attempt, attempt.code.retry_timeout)
    for errors in ([ValueError("no")], [ConnectionError("no")], [TimeoutError("1"), TimeoutError("2")]):
        got, when = flaky.result(agent, *errors), f"It raises {' and then '.join(map(repr, errors))}."
        expect(flaky.runs == len(errors), f"{len(errors)} run(s) of the tool. {when}", flaky.runs)
        expect(got is errors[-1], f"{errors[-1]!r} to be raised. retry_timeout must not catch it.", got)


@check
def test_the_two_work_together(attempt):
    flaky = Flaky(attempt)
    agent = attempt.code.build_agent(llm_for(attempt, one_call), [flaky.tool], 10)
    when = "The tool times out once. retry_timeout must see the error before report_errors does."
    text_of(flaky.result(agent, TimeoutError()), "success", when)
    text_of(flaky.result(agent, TimeoutError(), TimeoutError()), "error", "The tool times out twice.")


@check
def test_each_question_has_a_limit(attempt):
    limit, thread_id = attempt.random.randint(2, 3), attempt.word()
    server = attempt.serve([CALL] * (limit - 1) + [DONE] + [CALL] * (limit + 2) + [DONE])
    agent = attempt.code.build_agent(ChatOpenAI(**server.endpoint, **CLIENTS), [Flaky(attempt).tool], limit)
    try:
        got = say(agent, thread_id)["messages"][-1].text
    except ModelCallLimitExceededError as error:
        got = error
    expect(got == "Done.", f"the answer 'Done.' It came in reply {limit}. max_requests is {limit}.", got)
    when = f"max_requests is {limit}. The model never stops calling tools."
    expect_raises(
        ModelCallLimitExceededError,
        lambda: say(agent, thread_id)["messages"][-1].text,
        f"the agent to raise ModelCallLimitExceededError. {when}",
    )
    sent = len(server.requests) - limit
    expect(sent == limit, f"{limit} requests for the second question. Each question has its own count.", sent)
    questions = [message for message in server.requests[-1]["messages"] if message["role"] == "user"]
    expect(len(questions) == 2, "the agent to remember the thread's first question too", questions)


@check
def test_ask_tells_an_answer_from_the_limit(attempt):
    thread_id, answer = attempt.word(), attempt.word()
    llm = llm_for(attempt, [CALL, {"content": answer}, CALL, CALL, misbehave("wrong_key")])
    limit = ModelCallLimitMiddleware(run_limit=2, exit_behavior="error")
    agent = create_agent(llm, [Flaky(attempt).tool], checkpointer=InMemorySaver(), middleware=[limit])
    expect_equal(attempt.code.ask(agent, thread_id, "Go."), answer, "what ask returns")
    saved = agent.get_state({"configurable": {"thread_id": thread_id}}).values
    expect(saved, f"a saved thread with the id {thread_id!r}", saved)
    got = attempt.code.ask(agent, thread_id, "Go on.")
    expect(got is None, "ask to return None. The agent reached its limit.", got)
    expect_raises(
        AuthenticationError,
        lambda: attempt.code.ask(agent, thread_id, "Once more."),
        "ask to raise AuthenticationError. The key is wrong. Catch only the limit's error.",
    )
