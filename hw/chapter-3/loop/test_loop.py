"""The autograder for homework 3.3. Tools, ids and answers are made up afresh for each check."""

import json

from openai import BadRequestError
from openai.types.chat import ChatCompletionMessage, ChatCompletionMessageFunctionToolCall

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises
from minimal_agents.offline import misbehave


def entry(name):
    parameters = {"type": "object", "properties": {"key": {"type": "string"}}, "required": ["key"]}
    return {
        "type": "function",
        "function": {"name": name, "description": "Look up.", "parameters": parameters},
    }


def scripted_call(attempt, name, key):
    return {"id": f"call_{attempt.word()}", "name": name, "arguments": {"key": key}}


def sdk_call(attempt, name, key):
    function = {"name": name, "arguments": json.dumps({"key": key})}
    return ChatCompletionMessageFunctionToolCall(
        id=f"call_{attempt.word()}", type="function", function=function
    )


def raising(error):
    def tool(key):
        raise error

    return tool


def error_of(result, kind, when):
    error = result.get("error") if isinstance(result, dict) and result.get("ok") is False else None
    is_failure = isinstance(error, dict) and isinstance(error.get("message"), str)
    expect(is_failure and error.get("kind") == kind, f'failure("{kind}", ...). {when}', result)
    return error


def decoded(content):
    try:
        return json.loads(content)
    except (TypeError, ValueError):
        return None


def run_agent(attempt, model, task, functions, max_steps):
    tools = [entry(name) for name in functions]
    return attempt.code.run_agent(attempt.client(model), "scripted", task, tools, functions, max_steps)


def outcome(attempt, model, task, functions, max_steps):
    """For a run that should answer: the answer, or else OutOfSteps or the scripted model's refusal."""
    try:
        return run_agent(attempt, model, task, functions, max_steps)
    except attempt.code.OutOfSteps as error:
        return error
    except BadRequestError as error:
        if "ran out of turns" in str(error):
            return error
        raise


@check
def test_runs_the_named_function(attempt):
    name, first, second, secret = (attempt.word() for _ in range(4))

    def tool(a, b):
        return [a, b, secret]

    tool.__qualname__ = name  # a TypeError quotes this
    functions = {attempt.word(): lambda **_: "the wrong function ran", name: tool}
    arguments = json.dumps({"b": second, "a": first})
    got = attempt.code.run_tool(functions, name, arguments)
    wanted = {"ok": True, "data": [first, second, secret]}
    expect(got == wanted, f"{wanted}. The arguments were {arguments}. Pass them by name, with **.", got)


@check
def test_an_unknown_tool_is_reported(attempt):
    unknown, *known = (attempt.word() for _ in range(3))
    result = attempt.code.run_tool(dict.fromkeys(known, lambda: None), unknown, "{}")
    error = error_of(result, "unknown_tool", f"No function is named {unknown}.")
    names_all = all(name in error["message"] for name in (unknown, *known))
    expect(names_all, f"the message to name {unknown}, and also the real tools: {known}", error["message"])
    expect_equal(error.get("retryable"), False, '"retryable" for an unknown tool')


@check
def test_an_exception_becomes_a_result(attempt):
    kinds = {ValueError: False, KeyError: False, OSError: False, TimeoutError: True, ConnectionError: True}
    for kind, retryable in kinds.items():
        name, text = attempt.word(), attempt.word()
        when = f"The tool raised {kind.__name__}({text!r})."
        try:
            result = attempt.code.run_tool({name: raising(kind(text))}, name, '{"key": "a"}')
        except kind:
            result = "the exception escaped from run_tool"
        error = error_of(result, "exception", when)
        expect(text in error["message"], f"the message to include {text!r}. {when}", error["message"])
        got = error.get("retryable")
        expect(got == retryable, f'"retryable" to be {retryable}. {when}', got)


@check
def test_each_call_gets_its_own_result(attempt):
    name, broken, ran = attempt.word(), attempt.word(), []

    def look_up(key):
        ran.append(key)
        return f"上海 {key}"

    keys = [attempt.word() for _ in range(attempt.random.randint(2, 4))]
    good = [sdk_call(attempt, name, key) for key in keys]
    bad = sdk_call(attempt, broken, "a")
    calls = [good[0], bad, *good[1:]]
    got = attempt.code.answer_calls({name: look_up, broken: raising(ValueError("broken"))}, list(calls))
    is_list = isinstance(got, list) and all(isinstance(m, dict) and m.get("role") == "tool" for m in got)
    expect(is_list, 'a list of dicts, each with "role": "tool"', got)
    ids, wanted = [message.get("tool_call_id") for message in got], [call.id for call in calls]
    expect(sorted(map(str, ids)) == sorted(wanted), f'one message for each "tool_call_id" in {wanted}', ids)
    contents = {message["tool_call_id"]: message.get("content") for message in got}
    for call, key in zip(good, keys, strict=True):
        content, result = contents[call.id], {"ok": True, "data": f"上海 {key}"}
        expect(decoded(content) == result, f"{result} as JSON text, in the content for {call.id}", content)
        expect("上海" in content, "上海 in the JSON text. Use ensure_ascii=False.", content)
    error_of(decoded(contents[bad.id]), "exception", f"Send it as JSON text. The tool of {bad.id} raised.")
    expect(sorted(ran) == sorted(keys), f"the tool to run once for each of {keys}", ran)


@check
def test_the_reply_is_kept_whole(attempt):
    name, model_name, reasoning = (attempt.word() for _ in range(3))
    call = scripted_call(attempt, name, attempt.word())
    model = attempt.serve(lambda messages, tools: {"tool_calls": [call]})
    client = attempt.client(model)
    create = client.chat.completions.create

    def create_with_reasoning(**request):
        reply = create(**request)
        reply.choices[0].message.reasoning_content = reasoning  # as some providers' replies have
        return reply

    client.chat.completions.create = create_with_reasoning
    question = {"role": "user", "content": attempt.word()}
    messages = [dict(question)]
    got = attempt.code.take_turn(client, model_name, messages, [entry(name)])
    expect_equal(len(model.requests), 1, "the number of requests")
    for field, value in {"model": model_name, "messages": [question], "tools": [entry(name)]}.items():
        expect_equal(model.requests[0].get(field), value, f'the request\'s "{field}"')
    expect(isinstance(got, ChatCompletionMessage), "take_turn to return the SDK's message object", got)
    is_appended = len(messages) == 2 and isinstance(messages[1], dict)
    expect(is_appended, "one new dict at the end of messages", messages)
    for field, value in got.model_dump(exclude_none=True).items():
        kept = messages[1].get(field)
        expect(kept == value, f'"{field}" to be {value!r} in the new message. Keep every field.', kept)


@check
def test_loops_until_the_answer(attempt):
    name, task, answer = attempt.word(), f"Find {attempt.word()}.", f"It is {attempt.word()}."
    table = {attempt.word(): attempt.word() for _ in range(3)}
    calls = [scripted_call(attempt, name, key) for key in table]
    unknown = scripted_call(attempt, attempt.word(), "a")
    turns = [
        {"tool_calls": calls[:2]},
        {"content": "I need one more look.", "tool_calls": [unknown, calls[2]]},
        {"content": answer},
    ]
    model = attempt.serve(turns)
    got = outcome(attempt, model, task, {name: lambda key: table[key]}, 6)
    expect(got == answer, f"the answer {answer!r}. It is in the first reply with no calls.", got)
    sent = model.requests[-1]["messages"]
    expect(any(m.get("content") == task for m in sent), "the task to be in the last request too", sent)
    results = {m["tool_call_id"]: decoded(m["content"]) for m in sent if m["role"] == "tool"}
    for call, value in zip(calls, table.values(), strict=True):
        what = f"the result for {call['id']} in the last request"
        expect_equal(results.get(call["id"]), {"ok": True, "data": value}, what)
    error_of(results.get(unknown["id"]), "unknown_tool", "The model called an unknown tool. Send this back.")


@check
def test_stops_at_the_step_limit(attempt):
    name, limit, answer = attempt.word(), attempt.random.randint(2, 4), attempt.word()
    task, functions = "Keep looking.", {name: lambda key: key}

    def answering_after(rounds):
        turns = [{"tool_calls": [scripted_call(attempt, name, "a") for _ in "ab"]} for _ in range(rounds)]
        return attempt.serve([*turns, {"content": answer}])

    model = answering_after(limit + 3)
    when = f"max_steps is {limit}. The model keeps calling tools."
    expect_raises(
        attempt.code.OutOfSteps,
        lambda: run_agent(attempt, model, task, functions, limit),
        f"run_agent to raise OutOfSteps. {when}",
    )
    expect(len(model.requests) == limit, f"{limit} requests. {when}", len(model.requests))
    got = outcome(attempt, answering_after(limit - 1), task, functions, limit)
    expect(got == answer, f"the answer {answer!r}. It came in reply {limit}. max_steps is {limit}.", got)


def careful_run(attempt, fault, keys):
    """One spoiled turn, with a call for each key. Returns the keys that ran and the request that followed."""
    name, answer, ran = attempt.word(), attempt.word(), []
    turn = {"tool_calls": [scripted_call(attempt, name, key) for key in keys]}
    model = attempt.serve([misbehave(fault, turn), {"content": answer}])
    functions = {name: lambda key=None: ran.append(key)}
    try:
        got = attempt.code.run_careful_agent(
            attempt.client(model), "scripted", "Go.", [entry(name)], functions
        )
    except BadRequestError as error:
        got = error.body["message"]
    expect(got == answer, f"run_careful_agent to return {answer!r}. The fault was {fault}.", got)
    return ran, model.requests[-1]["messages"]


@check
def test_extension_mends_ids(attempt):
    for fault in ("empty_id", "missing_id", "duplicate_ids"):
        keys = [attempt.word(), attempt.word()]
        ran, _ = careful_run(attempt, fault, keys)
        expect(ran == keys, f"the tool to run once for each of {keys}. The fault was {fault}.", ran)


@check
def test_extension_reads_empty_arguments(attempt):
    for fault in ("empty_arguments", "null_arguments"):
        ran, _ = careful_run(attempt, fault, [attempt.word()])
        expect(ran == [None], f"the tool to run once, with no arguments. The fault was {fault}.", ran)


@check
def test_extension_refuses_a_cut_off_call(attempt):
    whole = attempt.word()
    ran, messages = careful_run(attempt, "cut_off_arguments", [whole, attempt.word()])
    expect(ran == [whole], f"the tool to run only for {whole!r}. The other call was cut off.", ran)
    error_of(decoded(messages[-1]["content"]), "bad_arguments", "The call was cut off.")
