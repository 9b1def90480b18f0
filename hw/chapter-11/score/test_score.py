"""The autograder for homework 11.1. Its cases and replies are made up afresh, and no model is asked."""

from minimal_agents import ToolCall
from minimal_agents.course.checks import check, expect, expect_equal
from minimal_agents.evaluation import Case, sign_test, wilson

MISSES = ["wrong_tool", "wrong_arguments", "missed_call"]


def expect_verdict(attempt, case, calls, verdict):
    shown = calls and [(call.name, call.arguments) for call in calls]
    what = f"the verdict for tool={case.tool!r}, arguments={case.arguments} and the calls {shown}"
    expect_equal(attempt.code.judge(case, calls), verdict, what)


def numbers(got, length, expected):
    is_right_shape = isinstance(got, tuple | list) and len(got) == length
    expect(is_right_shape and all(isinstance(number, int | float) for number in got), expected, got)
    return tuple(got)


def paired(attempt, pairs):
    attempt.random.shuffle(pairs)
    got = attempt.code.paired([old for old, _ in pairs], [new for _, new in pairs])
    return numbers(got, 3, "paired to return (fixed, broken, p)")


@check
def test_judges_the_choice(attempt):
    name = attempt.word()
    good, other = ToolCall("call_1", name, {}), ToolCall("call_2", f"{name}_all", {})
    for tool, calls, verdict in [
        (name, [good], "right"),
        (name, [other], "wrong_tool"),
        (name, [good, other], "wrong_tool"),
        (name, [good, good], "wrong_tool"),
        (name, [], "missed_call"),
        (name, None, "failed"),
        (None, [], "right"),
        (None, [good], "needless_call"),
        (None, [good, other], "needless_call"),
        (None, None, "failed"),
    ]:
        expect_verdict(attempt, Case(attempt.word(), tool), calls, verdict)


@check
def test_judges_the_arguments(attempt):
    name, city, days = attempt.word(), attempt.word(), attempt.random.randrange(2, 9)
    for label, sent, verdict in [
        ({"city": city, "days": days}, {"days": days, "city": city}, "right"),
        ({"city": city}, {"city": city, "days": days}, "right"),
        ({}, {"city": city}, "right"),
        ({"city": city, "days": days}, {"city": city, "days": days + 1}, "wrong_arguments"),
        ({"city": city, "days": days}, {"city": city + "s", "days": days}, "wrong_arguments"),
        ({"city": city, "days": 0}, {"city": city}, "wrong_arguments"),
    ]:
        expect_verdict(attempt, Case(attempt.word(), name, label), [ToolCall("call_1", name, sent)], verdict)
    calls = [ToolCall("call_1", f"{name}_all", {})]
    expect_verdict(attempt, Case(attempt.word(), name, {"city": city}), calls, "wrong_tool")


@check
def test_each_rate_has_its_own_total(attempt):
    tool = attempt.word()
    with_tool = {verdict: attempt.random.randrange(1, 9) for verdict in ["right", *MISSES, "failed"]}
    without = {verdict: attempt.random.randrange(1, 9) for verdict in ["right", "needless_call", "failed"]}
    rows = [(tool, verdict) for verdict, times in with_tool.items() for _ in range(times)]
    rows += [(None, verdict) for verdict, times in without.items() for _ in range(times)]
    attempt.random.shuffle(rows)
    got = attempt.code.count([Case(attempt.word(), label) for label, _ in rows], [v for _, v in rows])
    expect(isinstance(got, dict), "count to return a dict", got)

    right_tool = with_tool["right"] + with_tool["wrong_arguments"]
    for name, expected in {
        "tool": (right_tool, sum(with_tool.values()) - with_tool["failed"]),
        "arguments": (with_tool["right"], right_tool),
        "no_call": (without["right"], without["right"] + without["needless_call"]),
    }.items():
        pair = numbers(got.get(name), 2, f"count's {name!r} to be a pair, (right, total)")
        what = f"{name!r}, with {with_tool} where a tool is needed and {without} where none is,"
        expect_equal(pair, expected, what)


@check
def test_the_interval_is_wilsons(attempt):
    few, many = attempt.random.randrange(5, 20), attempt.random.randrange(100, 900)
    for right, total in [(few - 2, few), (many // 3, many), (few, few), (0, few), (0, 0)]:
        got = numbers(attempt.code.interval(right, total), 2, "interval to return (low, high)")
        low, high = wilson(right, total)
        is_close = abs(got[0] - low) < 0.001 and abs(got[1] - high) < 0.001
        expect(is_close, f"interval({right}, {total}) to be about ({low:.4f}, {high:.4f})", got)


@check
def test_pairs_the_cases(attempt):
    fixed, broken = attempt.random.sample(range(3, 12), 2)
    pairs = [(MISSES[number % 3], "right") for number in range(fixed)]
    pairs += [("right", MISSES[number % 3]) for number in range(broken)]
    pairs += [("right", "right"), ("wrong_tool", "missed_call"), ("needless_call", "needless_call")] * 2
    what = f"(fixed, broken), when {fixed} misses became right and {broken} right cases became misses,"
    expect_equal(paired(attempt, pairs)[:2], (fixed, broken), what)
    pairs += [("right", "failed"), ("failed", "right"), ("failed", "failed")]
    expect_equal(paired(attempt, pairs)[:2], (fixed, broken), f"{what} and three more had a failed request,")


@check
def test_the_sign_test(attempt):
    few, many = attempt.random.randrange(1, 4), attempt.random.randrange(6, 12)
    for fixed, broken in [(many, few), (few, many), (many, 0), (few, few), (0, 0)]:
        pairs = [("wrong_tool", "right")] * fixed + [("right", "wrong_tool")] * broken
        got, p = paired(attempt, pairs + [("right", "right")] * 20)[2], sign_test(fixed, broken)
        what = f"p to be {p:.5f} for {fixed} fixed, {broken} broken and 20 unchanged"
        expect(abs(got - p) < 0.0001, what, got)
