"""The autograder for homework 2.3. Each check makes up its own tools and scripts its own model."""

from functools import partial

from minimal_agents import HelloAgentsLLM, ScriptedLLMBackend
from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


def scripted(*replies):
    """A scripted model, and a list that records its requests. It ends with a Final, so no loop can hang."""
    requests = []

    def turn(messages, tools):
        requests.append([dict(message) if isinstance(message, dict) else message for message in messages])
        left = replies[len(requests) - 1 :]
        return {"content": left[0] if left else "Final: (the script had already ended)"}

    return HelloAgentsLLM(backend=ScriptedLLMBackend([turn] * (len(replies) + 20))), requests


def fresh_tool(attempt, result):
    """A name, a function that returns `result`, and a list that records its arguments."""
    arguments = []

    def function(argument):
        """Look something up."""
        arguments.append(argument)
        return result

    return f"find_{attempt.word()}", function, arguments


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def trimmed(messages):
    """White space at the end of a message makes no difference to a model."""
    return [
        {**m, "content": m["content"].rstrip()}
        if isinstance(m, dict) and isinstance(m.get("content"), str)
        else m
        for m in messages
    ]


def error_text(message):
    is_message = isinstance(message, dict) and isinstance(message.get("content"), str)
    expect(is_message and message.get("role") == "user", 'a message like {"role": "user", ...}', message)
    text = message["content"]
    expect(text.startswith("Observation: Error:"), "content that starts with 'Observation: Error:'", text)
    return text


def one_step(attempt, reply, tools):
    """Take one step. Return what it returned, and the messages that it added."""
    llm, requests = scripted(reply)
    before = [{"role": "system", "content": attempt.word()}, user(attempt.word())]
    messages = list(before)
    try:
        returned = attempt.code.take_step(llm, tools, messages)
    except AttributeError as error:
        if hasattr(error.obj, "text") and hasattr(str, error.name or ""):  # the reply, used as a string
            expect(False, "a string. In take_step, write llm.chat(messages).text, with .text", error.obj)
        raise
    expect(requests == [before], f"one request, with these messages: {before}", requests)
    expect_equal(messages[:2], before, "the earlier messages")
    return returned, trimmed(messages[2:])


@check
def test_cuts_after_the_action(attempt):
    name, a, b = attempt.word(), attempt.word(), attempt.word()
    kept = f'Thought: I need an Action: a look-up.\nAction: {name}("{a}")'
    extras = ["", f"\nObservation: {b}\nFinal: {b}", f"\nThat gives {b}.", f'\nAction: {name}("{b}")']
    cases = [(kept + extra, kept) for extra in extras]
    cases += [(reply, reply) for reply in (f'Final: Type\nAction: {name}("{a}")\nand wait.', f"{a}\n{b}")]
    for reply, wanted in cases:
        got = attempt.code.cut_after_action(reply)
        expect_equal(got.rstrip() if isinstance(got, str) else got, wanted, f"cut_after_action({reply!r})")


@check
def test_observes_a_result(attempt):
    for result in (attempt.word(), attempt.random.randint(10, 99)):
        name, function, arguments = fresh_tool(attempt, result)
        argument = attempt.word()
        message = attempt.code.observe({name: function}, name, argument)
        expect_equal(message, user(f"Observation: {result}"), "observe's message")
        expect(arguments == [argument], f"the tool to be called once, with {argument!r}", arguments)


@check
def test_reports_an_unknown_tool(attempt):
    tools = dict(fresh_tool(attempt, "")[:2] for _ in range(3))
    unknown = f"get_{attempt.word()}"
    text = error_text(attempt.code.observe(tools, unknown, attempt.word()))
    expect(unknown in text, f"the error to name the unknown tool, {unknown}", text)
    expect(all(name in text for name in tools), f"the error to list the valid tools, {list(tools)}", text)


@check
def test_reports_a_tool_that_raises(attempt):
    for kind in (ValueError, ConnectionError, KeyError):
        name, error = f"find_{attempt.word()}", kind(f"no {attempt.word()} today")

        def failing(argument, error=error):
            raise error

        try:
            message = attempt.code.observe({name: failing}, name, attempt.word())
        except kind as escaped:
            expect(escaped is not error, "observe to catch the tool's exception and return a message", error)
            raise
        text = error_text(message)
        expect(
            error.args[0] in text, f"the error to include {error.args[0]!r}. The tool raised {error!r}.", text
        )


@check
def test_step_records_action_and_observation(attempt):
    result, argument, invented = attempt.word(), attempt.word(), attempt.word()
    name, function, arguments = fresh_tool(attempt, result)
    kept = f'Thought: I will look.\nAction: {name}("{argument}")'
    for reply in (kept, f"{kept}\nObservation: {invented}\nFinal: {invented}"):
        arguments.clear()
        returned, added = one_step(attempt, reply, {name: function})
        wanted = [assistant(kept), user(f"Observation: {result}")]
        expect(added == wanted, f"the new messages to be {wanted}. The reply was {reply!r}.", added)
        expect(arguments == [argument], f"the tool to be called once, with {argument!r}", arguments)
        expect(returned is None, "take_step to return None after an action", returned)


@check
def test_step_returns_an_answer(attempt):
    answer = attempt.word()
    reply = f"Thought: I know.\nFinal: {answer}"
    returned, added = one_step(attempt, reply, {})
    expect(returned == answer, f"take_step to return {answer!r}. The reply was {reply!r}.", returned)
    expect_equal(added, [assistant(reply)], "the messages added")


@check
def test_step_reminds_of_the_format(attempt):
    reply = f"Perhaps it is {attempt.word()}."
    returned, added = one_step(attempt, reply, {})
    expect(
        added == trimmed([assistant(reply), user(attempt.code.REMINDER)]),
        f"2 new messages. First {reply!r}, as assistant. Then REMINDER, as user.",
        added,
    )
    expect(returned is None, "take_step to return None after an unclear reply", returned)


@check
def test_runs_to_an_answer(attempt):
    question, shelf, floor, answer = (attempt.word() for _ in range(4))
    first, second = fresh_tool(attempt, shelf), fresh_tool(attempt, floor)
    tools = dict([first[:2], second[:2]])
    actions = [f'Action: {first[0]}("{question}")', f'Action: {second[0]}("{shelf}")']
    llm, requests = scripted(*actions, f"Final: {answer}")
    got = attempt.code.run_agent(llm, tools, question, max_steps=5)
    expect(len(requests) == 3, "3 requests. The model writes two actions, then a Final.", len(requests))
    opening = [{"role": "system", "content": attempt.code.build_prompt(tools)}, user(question)]
    expect(
        requests[0] == opening,
        "2 messages in request 1. First build_prompt(tools), as system. Then the question, as user.",
        requests[0],
    )
    later = [assistant(actions[0]), user(f"Observation: {shelf}")]
    later += [assistant(actions[1]), user(f"Observation: {floor}")]
    expect_equal(trimmed(requests[2][2:]), later, "the messages after the question in request 3")
    expect_equal(requests[2][:2], opening, "the first two messages of request 3")
    expect_equal(got, answer, "the answer")
    got = attempt.code.run_agent(scripted("Final:")[0], tools, question, max_steps=5)
    expect(got == "", "run_agent to return ''. The reply was 'Final:'. Only None means no answer.", got)


@check
def test_stops_at_the_limit(attempt):
    name, function, _ = fresh_tool(attempt, attempt.word())
    limit, answer = attempt.random.choice([2, 3, 4, 6, 7]), attempt.word()
    action = f'Action: {name}("{attempt.word()}")'

    def run(llm):
        return attempt.code.run_agent(llm, {name: function}, "Where?", max_steps=limit)

    for reply in (action, "Let me think."):
        llm, requests = scripted(*[reply] * (limit + 5))
        when = f"max_steps is {limit}. Every reply is {reply!r}."
        expect_raises(attempt.code.OutOfSteps, partial(run, llm), f"run_agent to raise OutOfSteps. {when}")
        expect(len(requests) == limit, f"{limit} requests. {when}", len(requests))
    llm, _ = scripted(*[action] * (limit - 1), f"Final: {answer}")
    try:
        got = run(llm)
    except attempt.code.OutOfSteps as error:
        got = error
    expect(got == answer, f"the answer {answer!r}. It came in reply {limit}. max_steps is {limit}.", got)
