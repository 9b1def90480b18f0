"""The autograder for homework 11.1. Its cases and replies are made up afresh, and no model is asked."""

from minimal_agents import ToolCall
from minimal_agents.course.checks import check, expect
from minimal_agents.evaluation import Case, sign_test, wilson

MISSES = ["wrong_tool", "wrong_arguments", "missed_call"]


def expect_verdict(attempt, case, calls, verdict):
    shown = calls and [(call.name, call.arguments) for call in calls]
    got = attempt.code.judge(case, calls)
    given = f"The label is tool={case.tool!r}, arguments={case.arguments}. The calls are {shown}"
    expect(got == verdict, f"{verdict!r} from judge. {given}", got)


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
        given = f"Cases that need a tool: {with_tool}. Cases that need none: {without}"
        expect(pair == expected, f"{expected} for {name!r}. {given}", pair)


@check
def test_the_interval_is_wilsons(attempt):
    few, many = attempt.random.randrange(5, 20), attempt.random.randrange(100, 900)
    for right, total in [(few - 2, few), (many // 3, many), (few, few), (0, few), (0, 0)]:
        got = numbers(attempt.code.interval(right, total), 2, "interval to return (low, high)")
        low, high = wilson(right, total)
        is_close = abs(got[0] - low) < 0.001 and abs(got[1] - high) < 0.001
        expect(is_close, f"interval({right}, {total}) to be about ({low:.4f}, {high:.4f})", got)


@check
def test_says_how_many_cases_are_needed(attempt):
    for percent in (attempt.random.randrange(60, 90), attempt.random.randrange(91, 100), 10):
        target = percent / 100
        total = next(total for total in range(1, 1000) if wilson(total, total)[0] >= target)
        got, low = attempt.code.cases_needed(target), wilson(total, total)[0]
        wanted = f"{total} from cases_needed({target}). With {total} of {total}, the low end is {low:.4f}"
        expect(got == total, wanted, got)


@check
def test_pairs_the_cases(attempt):
    fixed, broken = attempt.random.sample(range(3, 12), 2)
    pairs = [(MISSES[number % 3], "right") for number in range(fixed)]
    pairs += [("right", MISSES[number % 3]) for number in range(broken)]
    pairs += [("right", "right"), ("wrong_tool", "missed_call"), ("needless_call", "needless_call")] * 2
    wanted, got = f"{fixed} fixed and {broken} broken", paired(attempt, pairs)[:2]
    expect(got == (fixed, broken), f"{wanted}. A change from one miss to another does not count", got)
    pairs += [("right", "failed"), ("failed", "right"), ("failed", "failed")]
    got = paired(attempt, pairs)[:2]
    expect(got == (fixed, broken), f"{wanted}. A case with 'failed' in either run does not count", got)


@check
def test_the_sign_test(attempt):
    few, many = attempt.random.randrange(1, 4), attempt.random.randrange(6, 12)
    for fixed, broken in [(many, few), (few, many), (many, 0), (few, few), (0, 0)]:
        pairs = [("wrong_tool", "right")] * fixed + [("right", "wrong_tool")] * broken
        got, p = paired(attempt, pairs + [("right", "right")] * 20)[2], sign_test(fixed, broken)
        what = f"p = {p:.5f}. {fixed} cases were fixed, {broken} were broken, and 20 did not change"
        expect(abs(got - p) < 0.0001, what, got)


@check
def test_decides_what_a_change_shows(attempt):
    few, many = attempt.random.randrange(1, 3), attempt.random.randrange(11, 16)
    for fixed, broken, wanted in [
        (many, few, "better"),
        (few, many, "worse"),
        (6, 0, "better"),
        (many, many - few, "unclear"),
        (1, 5, "unclear"),
        (5, 0, "too_few"),
        (few, 3, "too_few"),
        (0, 0, "too_few"),
    ]:
        pairs = [("wrong_tool", "right")] * fixed + [("right", "missed_call")] * broken
        pairs += [("right", "right")] * 20 + [("right", "failed")] * 3
        attempt.random.shuffle(pairs)
        got = attempt.code.decide([old for old, _ in pairs], [new for _, new in pairs])
        given = f"{fixed} cases were fixed, {broken} were broken, 20 did not change, and 3 failed"
        expect(got == wanted, f"{wanted!r} from decide. {given}", got)
