"""The autograder for homework 1.1. Each check makes up its own words, so a pasted answer cannot pass."""

from openai import APIStatusError
from openai.types import CompletionUsage

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


def message(role, content):
    return {"role": role, "content": content}


def exchange(question, answer):
    return [message("user", question), message("assistant", answer)]


def expect_history(conversation, wanted, why):
    expect(conversation.history == wanted, f"self.history to be {wanted}. {why}", conversation.history)


def expect_tokens(conversation, wanted, why):
    got = conversation.total_tokens
    expect(got == wanted, f"self.total_tokens to be {wanted}. {why}", got)


def new_conversation(attempt, server=None, **options):
    client = attempt.client(server) if server else None
    return attempt.code.Conversation(client, attempt.word(), **options)


@check
def test_messages_are_in_order(attempt):
    prompt, earlier, answer, question = (attempt.word() for _ in range(4))
    conversation = new_conversation(attempt, system_prompt=prompt)
    conversation.history = exchange(earlier, answer)
    got = conversation.build_messages(question)
    expected = [message("system", prompt), *exchange(earlier, answer), message("user", question)]
    expect_equal(got, expected, f"build_messages({question!r})")
    expect_history(conversation, exchange(earlier, answer), "build_messages must not change it.")


@check
def test_system_prompt_is_optional(attempt):
    question = attempt.word()
    conversation = new_conversation(attempt)
    got = conversation.build_messages(question)
    wanted = [message("user", question)]
    expect(got == wanted, f"build_messages to return {wanted}. system_prompt is None.", got)
    expect_history(conversation, [], "build_messages must not change it.")


@check
def test_remembers_both_sides(attempt):
    conversation = new_conversation(attempt, system_prompt=attempt.word())
    expected = []
    for _ in range(2):
        question, answer = attempt.word(), attempt.word()
        conversation.remember(question, answer)
        expected += exchange(question, answer)
        expect_history(conversation, expected, f"The last call was remember({question!r}, {answer!r}).")


@check
def test_forgets_the_oldest_exchanges(attempt):
    for limit in (1, attempt.random.randint(2, 3)):
        conversation = new_conversation(attempt, max_exchanges=limit)
        everything = []
        for count in range(1, limit + 3):
            question, answer = f"{attempt.word()} {count}?", f"{attempt.word()} {count}."
            conversation.remember(question, answer)
            everything += exchange(question, answer)
            why = f"max_exchanges is {limit}. remember was called {count} time(s)."
            expect_history(conversation, everything[-2 * limit :], why)


@check
def test_adds_up_tokens(attempt):
    conversation = new_conversation(attempt)
    totals = []
    for _ in range(3):
        read, written = attempt.random.randint(10, 900), attempt.random.randint(10, 90)
        totals.append(read + written)
        usage = CompletionUsage(prompt_tokens=read, completion_tokens=written, total_tokens=totals[-1])
        conversation.count_tokens(usage)
        expect_tokens(conversation, sum(totals), f"The calls used {totals} tokens.")
    conversation.count_tokens(None)
    expect_tokens(conversation, sum(totals), "count_tokens(None) must not change it.")


@check
def test_each_request_carries_the_conversation(attempt):
    prompt = attempt.word()
    pairs = [(f"{attempt.word()}?", f"{attempt.word()}.") for _ in range(4)]
    server = attempt.serve([{"content": answer} for _, answer in pairs])
    conversation = new_conversation(attempt, server, system_prompt=prompt, max_exchanges=2)
    everything = []
    for number, (question, answer) in enumerate(pairs, 1):
        got = conversation.ask(question)
        expect(len(server.requests) == number, f"{number} request(s), one for each ask", len(server.requests))
        request = server.requests[-1]
        expect_equal(request["model"], conversation.model, "the request's model (self.model)")
        expected = [message("system", prompt), *everything[-4:], message("user", question)]
        expect_equal(request["messages"], expected, f"the messages of request {number} (max_exchanges=2)")
        expect_equal(got, answer, f"ask({question!r})")
        everything += exchange(question, answer)


@check
def test_ask_counts_its_tokens(attempt):
    server = attempt.serve(lambda messages, tools: {"content": f"{len(messages)} message(s) received."})
    conversation = new_conversation(attempt, server)
    conversation.ask(" ".join(attempt.word() for _ in range(attempt.random.randint(2, 20))))
    expect(len(server.requests) == 1, "1 request for one question", len(server.requests))
    usage = attempt.client(server).chat.completions.create(**server.requests[0]).usage
    expect_tokens(conversation, usage.total_tokens, "ask was called once.")


@check
def test_reply_without_text(attempt):
    question = attempt.word()
    conversation = new_conversation(attempt, attempt.serve([{"content": None}]))
    got = conversation.ask(question)
    expect(got == "", "ask to return ''. The reply's content was None.", got)
    expect_history(conversation, exchange(question, ""), "The reply's content was None.")


@check
def test_failed_request_leaves_no_trace(attempt):
    earlier, answer = attempt.word(), attempt.word()
    server = attempt.serve([])  # with no turn to play, it refuses every request
    conversation = new_conversation(attempt, server, max_exchanges=1)
    conversation.history = exchange(earlier, answer)
    expected = "ask to raise the SDK's exception. The request failed. Do not catch the error."
    expect_raises(APIStatusError, lambda: conversation.ask(attempt.word()), expected)
    expect_history(conversation, exchange(earlier, answer), "A failed request must not change it.")
