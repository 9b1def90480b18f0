"""The autograder for homework 12.1. It measures with a count of its own, by TODO 1's rule."""

import copy
import json
import math

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises

CUT = " [cut]"


def tokens(text):
    in_ascii = len(text.encode("ascii", "ignore"))
    return math.ceil(in_ascii / 4) + len(text) - in_ascii


def size(items):
    return sum(tokens(json.dumps(item, ensure_ascii=False)) for item in items)


def turn_of(attempt, *results):
    ids = [attempt.word() for _ in results]
    calls = [{"id": id, "type": "function", "function": {"name": "read", "arguments": "{}"}} for id in ids]
    answers = [{"role": "tool", "tool_call_id": i, "content": r} for i, r in zip(ids, results, strict=True)]
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *answers]


def start_of(attempt):
    """The opening messages, the schemas, and their size."""
    opening = [{"role": "system", "content": attempt.word()}, {"role": "user", "content": attempt.word()}]
    schemas = [{"type": "function", "function": {"name": "read", "description": attempt.word() * 40}}]
    return opening, schemas, size(opening) + size(schemas)


def trimmed(attempt, messages, schemas, budget):
    """Call the student's trim, and check what must hold of every request."""
    given = [dict(message) for message in messages]
    sent = attempt.code.trim(given, schemas, budget)
    expect(
        given == messages, "no change to the messages that trim was given. Make copies", "they were changed"
    )
    expect(isinstance(sent, list) and all(isinstance(m, dict) for m in sent), "a list of messages", sent)
    expect_equal(sent[:2], messages[:2], "the first two messages sent")
    asked = [call["id"] for message in sent for call in message.get("tool_calls", ())]
    answered = [message["tool_call_id"] for message in sent if "tool_call_id" in message]
    expect(
        asked == answered, f"results for just these calls: {asked}. Keep each call with its result", answered
    )
    total = size(sent) + size(schemas)
    expect(
        total <= budget, f"at most {budget} tokens. Count the schemas too: they take {size(schemas)}", total
    )
    return sent[2:]


@check
def test_counts_english_and_chinese(attempt):
    word, chinese = attempt.word(), "绿茶" * attempt.random.randint(2, 9)
    for text in ["", word, f"{word}!", chinese, f"{word} {chinese}，a b"]:
        expect_equal(attempt.code.count_tokens(text), tokens(text), f"count_tokens({text!r})")


@check
def test_a_call_stays_with_its_results(attempt):
    turns = [turn_of(attempt, *["x"] * count) for count in attempt.random.sample([1, 2, 3], 3)]
    turns.insert(1, [{"role": "assistant", "content": attempt.word()}])
    turns.insert(2, [{"role": "user", "content": attempt.word()}])
    got = attempt.code.split_turns([message for turn in turns for message in turn])
    expect(isinstance(got, list) and all(isinstance(turn, list) for turn in got), "a list of lists", got)
    expect_equal([len(turn) for turn in got], [len(turn) for turn in turns], "the lengths of the turns")
    expect_equal(got, turns, "the turns")
    expect_equal(attempt.code.split_turns([]), [], "split_turns([])")


@check
def test_cuts_a_copy_of_long_results(attempt):
    chars, long = attempt.random.randint(9, 15), attempt.word() * 3
    turn = turn_of(attempt, long, "short", long[:chars])
    turn[0]["content"] = long
    before, expected = copy.deepcopy(turn), copy.deepcopy(turn)
    expected[1]["content"] = long[:chars] + CUT
    got = attempt.code.cut(turn, chars)
    expect(isinstance(got, list) and len(got) == 4, "a list of the turn's four messages", got)
    for number in range(4):
        expect_equal(got[number], expected[number], f"message {number} of cut(turn, {chars})")
    expect(turn == before, "no change to the messages that cut was given. Make copies", turn[1])


@check
def test_keeps_the_task_and_the_newest_turns(attempt):
    opening, schemas, fixed = start_of(attempt)
    sent = trimmed(attempt, opening, schemas, fixed)
    expect(sent == [], "nothing after the task. This is the first request", sent)
    small, big = attempt.word(), attempt.word() * 90
    turns = [turn_of(attempt, *results) for results in [[small], [big, small], [small], [small, small]]]
    messages = opening + [message for turn in turns for message in turn]
    for count, spare in [(4, 0), (3, 0), (2, size(turns[1]) - 1), (1, size(turns[2]) - 1)]:
        newest = [message for turn in turns[-count:] for message in turn]
        sent = trimmed(attempt, messages, schemas, fixed + size(newest) + spare)
        what = f"{len(newest)} messages after the task. The newest {count} turn(s) fit. Send no older one"
        expect(sent == newest, what, [message["role"] for message in sent])


@check
def test_a_huge_result_is_cut_and_a_hopeless_budget_refused(attempt):
    opening, schemas, fixed = start_of(attempt)
    for filler in ("word ", "很长"):
        huge = attempt.word() + filler * 3000
        turn = turn_of(attempt, huge, "short", huge)
        messages = opening + turn_of(attempt, "old") + turn
        sent = trimmed(attempt, messages, schemas, fixed + 600)[-4:]
        expect(sent[:1] == turn[:1], "the newest turn. Its results are too long, so cut them", sent)
        text = sent[1]["content"]
        expect(
            text.startswith(huge[:50]) and text.endswith(CUT),
            "the result's first 50 or more characters, then CUT",
            text,
        )
        expect(
            sent[2]["content"] == "short", "'short'. Do not cut a result that is short", sent[2]["content"]
        )
    for given, budget in [(opening, fixed - 1), (messages, fixed - 1), (messages, fixed + 10)]:
        expect_raises(
            ValueError,
            lambda given=given, budget=budget: attempt.code.trim(given, schemas, budget),
            f"ValueError. The budget is {budget}. The first two messages and the schemas take {fixed}. "
            f"{len(given) - 2} more messages follow",
        )


@check
def test_holds_over_two_hundred_steps(attempt):
    messages, schemas, fixed = start_of(attempt)
    for step in range(1, 201):
        lengths = attempt.random.choices([1, 8, 150], [6, 3, 1], k=attempt.random.randint(1, 3))
        turn = turn_of(attempt, *[f"{attempt.word()}茶" * length for length in lengths])
        messages += turn
        if step < 15 or step == 200:
            sent = trimmed(attempt, messages, schemas, fixed + 300)
            expect(turn[0] in sent, f"the newest turn in the request. This is step {step}", sent)
