"""The autograder for homework 6.2. Each check stages its own model, with fresh words in every reply."""

import json
from contextlib import contextmanager

import httpx2
from langchain_core.agents import AgentAction
from langchain_openai import ChatOpenAI

from minimal_agents import ToolRegistry
from minimal_agents.bridges.langchain import to_langchain
from minimal_agents.course.checks import check, expect, expect_equal
from minimal_agents.toolkits.files import FileTools

NO_ANSWER = {"answer": "Not found in the files.", "sources": {}}
# Shared by every check, since making them is slower than the checks themselves.
CLIENTS = {
    "http_client": httpx2.Client(trust_env=False),
    "http_async_client": httpx2.AsyncClient(trust_env=False),
}


def staged(attempt, turns):
    """A model that plays the turns, and the list in which its requests collect."""
    model = attempt.serve(turns)
    return ChatOpenAI(**model.endpoint, **CLIENTS, max_retries=0), model.requests


def saying(attempt, text):
    return staged(attempt, lambda messages, tools: {"content": text})


def sent(request, role):
    return "\n".join(str(message["content"]) for message in request["messages"] if message["role"] == role)


def runnable(thing, name):
    expect(hasattr(thing, "invoke"), f"{name} to return an object with .invoke. Do not run it.", thing)
    return thing


def file_tools(attempt, text):
    registry = ToolRegistry()
    registry.register_toolkit(FileTools(attempt.write("library/a.txt", text).parent))
    return to_langchain(registry)


def calling(name, **arguments):
    return {"tool_calls": [{"name": name, "arguments": arguments}]}


def step(tool, observation):
    text = observation if isinstance(observation, str) else json.dumps(observation, ensure_ascii=False)
    return AgentAction(tool, {}, ""), text


def reading(path, content):
    return step("read_lines", {"ok": True, "data": {"path": path, "content": content}})


@contextmanager
def explaining_slips():
    """Two slips raise inside LangChain, on no line of the student's, in words that do not name the cause."""
    try:
        yield
    except KeyError as error:
        if "missing variables" not in str(error):
            raise
        expected = (
            "a value for each {hole} in the template. This check's text has { } in it. "
            "Pass the text to invoke. Do not put it in the template with an f-string or .format."
        )
        expect(False, expected, error.args[0].split(".")[0])
    except TypeError as error:
        if "BaseModel.__init__() takes 1 positional argument" not in str(error):
            raise
        expect(False, "StrOutputParser() in the chain, with the (). Did you leave them out?", error)


@check
def test_chain_asks_the_model(attempt):
    word, question = attempt.word(), f"What is {{{attempt.word()}}}?"
    llm, requests = saying(attempt, word)
    with explaining_slips():
        got = runnable(attempt.code.keyword_chain(llm, 3), "keyword_chain").invoke({"question": question})
    expect_equal(len(requests), 1, "the number of requests")
    expect(
        sent(requests[0], "system").strip(),
        "a system message that asks for keywords",
        requests[0]["messages"],
    )
    expect_equal(sent(requests[0], "user"), f"Question: {question}", "the human message")
    expect(got == [word], f"the keywords {[word]}. The model's reply was {word!r}.", got)


@check
def test_chain_parses_the_keywords(attempt):
    a, b, c = (attempt.word() for _ in range(3))
    for reply, limit, keywords in [
        (f" {a} {b} \n\n钥匙，花盆、{c}, 门\n", 9, [f"{a} {b}", "钥匙", "花盆", c, "门"]),
        (f"{b}\n{b}\n{a}\n{c}", 2, [b, a]),
    ]:
        chain = runnable(attempt.code.keyword_chain(saying(attempt, reply)[0], limit), "keyword_chain")
        with explaining_slips():
            got = chain.invoke({"question": "Where?"})
        expect(got == keywords, f"the keywords {keywords}. The reply was {reply!r}. limit is {limit}.", got)


@check
def test_agent_runs_its_tools(attempt):
    word, text = attempt.word(), attempt.word()
    read = calling("read_lines", path="a.txt", start_line=1, end_line=1)
    llm, requests = staged(attempt, [calling("grep", pattern=word), read, {"content": "Done."}])
    agent = runnable(
        attempt.code.research_agent(llm, file_tools(attempt, f"{word} {text}"), 5), "research_agent"
    )
    result = agent.invoke({"question": "Where?", "keywords": [word]})
    has_steps = isinstance(result, dict) and "intermediate_steps" in result
    expect(has_steps, 'an AgentExecutor whose result includes "intermediate_steps"', result)
    expect_equal(sent(requests[0], "system"), attempt.code.RESEARCH_RULES, "the system message")
    expect_equal(sent(requests[0], "user"), f"Question: Where?\nKeywords: {[word]}", "the human message")
    expect_equal(
        [action.tool for action, _ in result["intermediate_steps"]], ["grep", "read_lines"], "the calls"
    )
    expected = f"a tool message with {text!r} in the last request. It comes from agent_scratchpad."
    expect(text in sent(requests[-1], "tool"), expected, requests[-1]["messages"][-1])


@check
def test_agent_stops_at_its_limit(attempt):
    rounds = attempt.random.randint(2, 3)
    llm, requests = staged(attempt, lambda messages, tools: calling("grep", pattern="again"))
    agent = runnable(attempt.code.research_agent(llm, file_tools(attempt, "text"), rounds), "research_agent")
    agent.invoke({"question": "Where?", "keywords": ["again"]})
    expected = f"{rounds} requests. rounds is {rounds}. The model never stops calling tools."
    expect(len(requests) == rounds, expected, len(requests))


@check
def test_collects_the_lines_read(attempt):
    a, b, c, n = f"{attempt.word()}: at 9:40", attempt.word(), attempt.word(), attempt.random.randint(2, 90)
    steps = [
        reading("a.txt", f"{n}: {a}\n{n + 1}: \n{n + 2}: {b}\n"),
        reading("sub/笔记.md", f"{n}: {c}\n"),
        reading("a.txt", f"{n + 2}: {b}\n"),
    ]
    evidence = {f"a.txt:{n}": a, f"a.txt:{n + 2}": b, f"sub/笔记.md:{n}": c}
    got = attempt.code.evidence_from(steps)
    expect(got == evidence, f"the evidence {evidence}. Line a.txt:{n + 1} is blank.", got)


@check
def test_skips_what_is_not_evidence(attempt):
    word, evidence_from = attempt.word(), attempt.code.evidence_from
    error = {"kind": "tool_error", "message": "There is no file b.txt.", "retryable": False}
    for what, other in [
        ("a grep", step("grep", {"ok": True, "data": {"total_matches": 0, "results": []}})),
        ("a call to read", step("read", {"ok": True, "data": {"path": "b.txt", "content": "7: seven\n"}})),
        ("a read_lines that failed", step("read_lines", {"ok": False, "error": error})),
        ("a call to an unknown tool", step("find", "find is not a valid tool, try one of [grep].")),
    ]:
        try:
            got = evidence_from([other, reading("a.txt", f"1: {word}\n")])
        except (KeyError, ValueError) as problem:
            got = f"{type(problem).__name__}: {problem}"
        wanted = {"a.txt:1": word}
        expect(got == wanted, f"the evidence {wanted}. Step 1 is {what}: skip it. Step 2 read the line.", got)


@check
def test_answers_with_its_sources(attempt):
    evidence = {f"a.txt:{n}": f"{attempt.word()} is {{{attempt.word()}}}" for n in (3, 4, 5)}
    question, reply = f"What is {attempt.word()}?", f"{attempt.word()} [a.txt:5], and more [a.txt:3]."
    llm, requests = saying(attempt, reply)
    with explaining_slips():
        got = attempt.code.answer_from(llm, question, dict(evidence))
    expect_equal(len(requests), 1, "the number of requests")
    expect_equal(sent(requests[0], "system"), attempt.code.ANSWER_RULES, "the system message")
    asked = sent(requests[0], "user")
    for line in [f"Question: {question}", *(f"[{label}] {text}" for label, text in evidence.items())]:
        expect(line in asked.splitlines(), f"the human message to have the line {line!r}", asked)
    sources = {label: evidence[label] for label in ("a.txt:5", "a.txt:3")}
    expect_equal(got, {"answer": reply, "sources": sources}, "the result")


@check
def test_no_evidence_no_answer(attempt):
    word, answer_from = attempt.word(), attempt.code.answer_from
    llm, requests = saying(attempt, f"{word} [a.txt:12].")
    with explaining_slips():
        got = answer_from(llm, "What?", {})
    expect(got == NO_ANSWER, f"{NO_ANSWER}. There is no evidence.", got)
    expect(not requests, "0 requests. There is no evidence.", len(requests))
    for reply in [f"It is {word}.", f"{word} [a.txt:1].", f"{word} [a.txt:12], and more [b.txt:12]."]:
        try:
            with explaining_slips():
                got = answer_from(saying(attempt, reply)[0], "What?", {"a.txt:12": word})
        except KeyError as error:
            if f"[{error.args[0]}]" not in reply:
                raise
            got = f"KeyError: {error}"
        expect(got == NO_ANSWER, f"{NO_ANSWER}. The reply was {reply!r}. Only a.txt:12 was read.", got)
