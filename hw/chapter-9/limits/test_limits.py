"""The autograder for homework 9.3. It hands your code a ManualClock, so nothing really waits."""

from minimal_agents import Tool, ToolRegistry, ToolResult
from minimal_agents.course.checks import check, expect, expect_equal
from minimal_agents.gateway import ManualClock


def make_limiter(attempt, rate, window=60, quota=1000):
    clock = ManualClock(attempt.random.randrange(1000, 9000))
    return attempt.code.Limiter(clock, rate, window, quota), clock


def make_gate(attempt, limiter, allowed):
    """Returns the student's gate, and a list of the queries that reached a tool."""
    ran, registry = [], ToolRegistry()
    for name in ("search", "send"):
        registry.register(Tool(name, name, {"type": "object"}, lambda query: ran.append(query) or query))
    return attempt.code.Gate(registry, limiter, allowed), ran


def expect_admitted(got, what):
    expect(got is None, f"None from admit. {what}", getattr(got, "content", got))


def expect_refused(got, kind, what):
    refused = isinstance(got, ToolResult) and not got.ok and got.error["kind"] == kind
    expect(refused, f"a {kind!r} failure. {what}", getattr(got, "content", got))
    retryable = kind == "rate_limited"
    expect(got.error["retryable"] == retryable, f"retryable={retryable} for {kind!r}", got.error["retryable"])


@check
def test_window_slides(attempt):
    start, window = attempt.random.randrange(100, 900), attempt.random.randrange(40, 90)
    two, old = [start, start + 10], [start - 2 * window, start - window]
    for times, now, rate, wanted in [
        ([], start, 1, 0),
        (two, start + 15, 3, 0),
        (two, start + 15, 2, window - 15),
        (two, start + window - 1, 2, 1),
        (two, start + window, 2, 0),
        ([start, start + 10, start + window], start + window, 2, 10),
        (old + two, start + 15, 2, window - 15),
    ]:
        given = list(times)
        got = attempt.code.seconds_to_wait(given, now, rate, window)
        expect_equal(got, wanted, f"seconds_to_wait({times}, now={now}, rate={rate}, window={window})")
        expect(given == times, f"times to stay {times}. Do not change the list", given)


@check
def test_rate_limit_says_when_to_return(attempt):
    rate, window = attempt.random.randint(2, 5), attempt.random.randrange(40, 90)
    limiter, clock = make_limiter(attempt, rate, window)
    gap = 2.125  # a real clock gives no whole seconds either
    for number in range(1, rate + 1):
        expect_admitted(limiter.admit("reader", "search"), f"This is call {number}, and rate={rate}")
        clock.sleep(gap)
    got = limiter.admit("reader", "search")
    what = f"This is call {rate + 1}, and rate={rate}. Keep the time of each admitted call in self.times"
    expect_refused(got, "rate_limited", what)
    wait = window - gap * rate
    why = f"The first call was {gap * rate} s ago, and window={window}"
    expect(got.retry_after == wait, f"retry_after={wait}. {why}", got.retry_after)
    clock.sleep(wait)
    what = "The caller has waited exactly retry_after seconds. Do not count a refused call"
    expect_admitted(limiter.admit("reader", "search"), what)
    ages = [window - gap * number for number in range(1, rate)] + [0]
    what = f"The calls in the window are {ages} s old. rate={rate} and window={window}"
    expect_refused(limiter.admit("reader", "search"), "rate_limited", what)


@check
def test_callers_and_tools_are_counted_apart(attempt):
    limiter, _ = make_limiter(attempt, rate=1)
    one, other = attempt.word(), attempt.word()
    expect_admitted(limiter.admit(one, "search"), "This is the very first call")
    expect_admitted(limiter.admit(other, "search"), "This caller is new. Count each caller apart")
    expect_admitted(limiter.admit(one, "visit"), "This tool is new. Count each tool apart")
    expect_refused(limiter.admit(one, "search"), "rate_limited", "This caller searched before, and rate=1")


@check
def test_quota_does_not_come_back(attempt):
    quota = attempt.random.randint(3, 6)
    limiter, clock = make_limiter(attempt, rate=1, quota=quota)
    for number in range(1, quota + 1):
        clock.sleep(600)
        what = f"{number - 1} calls were admitted so far, and quota={quota}. Refused calls use no quota"
        expect_admitted(limiter.admit("reader", "search"), what)
        got = limiter.admit("reader", "search")
        if number < quota:
            expect_refused(got, "rate_limited", "Two calls came at the same time, and rate=1")
    clock.sleep(86_400)
    what = f"quota={quota} was used up a day ago. Old calls still count for the quota"
    expect_refused(limiter.admit("reader", "search"), "quota_exceeded", what)
    expect_refused(
        got, "quota_exceeded", "The call is over both the quota and the rate. Check the quota first"
    )
    expect_admitted(limiter.admit("writer", "search"), "This caller is new, and has a quota of their own")


@check
def test_permission_comes_first(attempt):
    caller = attempt.word()
    limiter, _ = make_limiter(attempt, rate=1, quota=1)
    gate, ran = make_gate(attempt, limiter, {caller: ["search"]})
    for who, name, what in [
        (caller, "send", "The tool is not in the caller's list"),
        ("guest", "search", "The caller has no list in allowed"),
    ]:
        expect_refused(gate.call(who, name, {"query": "tea"}), "forbidden", what)
        expect(not ran, "no run of the tool. The call is forbidden", "it ran")
        expect_admitted(
            limiter.admit(who, name),
            "A forbidden call must not count. Check permission before you call admit",
        )


@check
def test_only_admitted_calls_run(attempt):
    caller, query = attempt.word(), attempt.word()
    limiter, _ = make_limiter(attempt, rate=1)
    gate, ran = make_gate(attempt, limiter, {caller: ["search"]})
    got = gate.call(caller, "search", {"query": query})
    expect(isinstance(got, ToolResult) and got.data == query, f"the tool's result, with data {query!r}", got)
    expect_refused(
        gate.call(caller, "search", {"query": "more"}), "rate_limited", "This is the second call, and rate=1"
    )
    expect(ran == [query], f"only {[query]} to reach the tool. The second call was refused", ran)
