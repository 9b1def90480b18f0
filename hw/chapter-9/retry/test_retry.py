"""The autograder for homework 9.1. It hands your code a ManualClock, so nothing really waits."""

import pytest

from minimal_agents import ToolResult
from minimal_agents.course.checks import check, expect
from minimal_agents.gateway import ManualClock


def transient(attempt, retry_after=None):
    return ToolResult.failure("tool_error", f"{attempt.word()} is busy.", True, retry_after)


def permanent(attempt):
    return ToolResult.failure("tool_error", f"The key {attempt.word()} is wrong.")


def success(attempt):
    return ToolResult.success(attempt.word())


def expect_result(got, wanted, what):
    expect(isinstance(got, ToolResult), f"a ToolResult. Return {what}", got)
    expect(got.content == wanted.content, f"{what}: {wanted.content}", got.content)


def expect_attempts(got, wanted, why):
    expect(got == wanted, f"{wanted} attempt(s). {why}", got)


def play(attempt, results, takes=0, **options):
    """An attempt takes `takes` seconds and gives the next of `results`. Returns (result, count, waits)."""
    clock, made = ManualClock(attempt.random.randrange(1000, 9000)), []

    def one_attempt():
        expect(len(made) < 50, "the attempts to stop", "50 attempts and still going")
        made.append(results[min(len(made), len(results) - 1)])
        if takes:
            clock.sleep(takes)
            clock.slept.pop()  # that was the tool's time, and no wait of the student's
        return made[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("time.sleep", lambda _: expect(False, "clock.sleep for every wait", "time.sleep"))
        result = attempt.code.call_with_retries(one_attempt, clock, **options)
    return result, len(made), [wait for wait in clock.slept if wait]


@check
def test_decides_what_to_retry(attempt):
    for result, side_effects, wanted, what in [
        (transient(attempt), False, True, "a retryable failure"),
        (permanent(attempt), False, False, "a permanent failure"),
        (success(attempt), False, False, "a success"),
        (transient(attempt), True, False, "a retryable failure, but side_effects=True"),
    ]:
        got = attempt.code.should_retry(result, side_effects)
        expect(bool(got) == wanted, f"{wanted} from should_retry. The result is {what}", got)


@check
def test_waits_double_with_jitter(attempt):
    backoff = attempt.random.randint(2, 9)
    max_wait = backoff * 5
    for number, full in enumerate([backoff, backoff * 2, backoff * 4, max_wait, max_wait], 1):
        call = f"wait_before({number}, {backoff}, {max_wait})"
        waits = [attempt.code.wait_before(number, backoff, max_wait) for _ in range(200)]
        for wait in waits:
            fits = isinstance(wait, int | float) and full / 2 <= wait <= full
            expect(fits, f"{call} to be from {full / 2} to {full}", wait)
        spread = min(waits) < full * 0.7 and max(waits) > full * 0.8
        seen = f"200 calls gave {min(waits):.2f} to {max(waits):.2f}"
        expect(spread, f"{call} to vary from {full / 2} to {full}. Cap first, then add the jitter", seen)


@check
def test_retries_until_it_works(attempt):
    failures, backoff = attempt.random.randint(5, 7), attempt.random.randint(2, 4)
    results = [*(transient(attempt) for _ in range(failures)), success(attempt)]
    options = {"retries": 8, "backoff": backoff, "max_wait": backoff * 3, "budget": 1000}
    got, attempts, waits = play(attempt, results, **options)
    why = f"The first {failures} fail, and the next one works"
    if attempts == 1:
        why += ". The clock does not start at 0, so count the budget from clock.now()"
    expect_attempts(attempts, failures + 1, why)
    expect_result(got, results[-1], "the success")
    fulls = [min(backoff * 2**n, backoff * 3) for n in range(failures)]
    expect(len(waits) == failures, f"{failures} waits on the clock, one before each retry", waits)
    fit = all(full / 2 <= wait <= full for wait, full in zip(waits, fulls, strict=True))
    expect(fit, f"waits of 50% to 100% of {fulls}. The first retry is number 1. Options: {options}", waits)


@check
def test_knows_when_to_stop(attempt):
    for retries in (attempt.random.randint(2, 4), 0):
        results = [transient(attempt) for _ in range(retries + 1)]
        got, attempts, waits = play(attempt, results, retries=retries)
        expect_attempts(attempts, retries + 1, f"All fail, and retries={retries}")
        expect_result(got, results[-1], "the last failure")
        expect(len(waits) == retries, f"{retries} waits. Do not wait after the last attempt", waits)
    _, attempts, _ = play(attempt, [transient(attempt), permanent(attempt), success(attempt)])
    expect_attempts(attempts, 2, "The second failure is permanent, so stop there")
    _, attempts, _ = play(attempt, [transient(attempt), success(attempt)], side_effects=True)
    expect_attempts(attempts, 1, "With side_effects=True, do not retry")


@check
def test_obeys_retry_after(attempt):
    asked = attempt.random.randint(11, 29)
    _, _, waits = play(attempt, [transient(attempt, asked), success(attempt)], max_wait=10)
    expect(waits == [asked], f"one wait of {asked}. Obey retry_after={asked}, though max_wait=10", waits)
    _, _, waits = play(attempt, [transient(attempt, 1), success(attempt)], backoff=8)
    expect(
        len(waits) == 1 and 4 <= waits[0] <= 8,
        "one wait of 4 to 8. backoff=8 is longer than retry_after=1",
        waits,
    )


@check
def test_keeps_to_the_budget(attempt):
    step = attempt.random.randint(5, 12)
    results = [transient(attempt, step) for _ in range(9)]
    for budget, wanted in [(step * 4 - 1, 2), (step * 4, 3)]:
        got, attempts, waits = play(attempt, results, takes=step, retries=8, backoff=0.1, budget=budget)
        case = f"The budget is {budget} s. Each attempt takes {step} s, and has retry_after={step}"
        expect_attempts(attempts, wanted, case)
        expect(waits == [step] * (wanted - 1), f"{wanted - 1} wait(s) of {step} s. {case}", waits)
        expect_result(got, results[wanted - 1], "the last failure")
    for _ in range(100):  # the wait is 4 to 8, so it fits the budget half of the time
        _, _, waits = play(attempt, [transient(attempt)], retries=1, backoff=8, budget=6)
        wanted = "no wait over 6 s, the budget. Call wait_before once. Check that number, then sleep for it"
        expect(sum(waits) <= 6, wanted, waits)


@check
def test_falls_back_in_order(attempt):
    def fall_back(results, side_effects=False):
        asked = []
        sources = [
            lambda n=n, result=result: asked.append(n) or result for n, result in enumerate(results, 1)
        ]
        return attempt.code.call_with_fallback(sources, side_effects), asked

    results = [transient(attempt), permanent(attempt), success(attempt), success(attempt)]
    got, asked = fall_back(results)
    expect(asked == [1, 2, 3], "calls to sources [1, 2, 3]. 1 is busy, 2 has a wrong key, and 3 works", asked)
    expect_result(got, results[2], "the first success")
    got, _ = fall_back(results[:2])
    expect_result(got, results[1], "the last failure, when all fail")
    got, asked = fall_back(results, side_effects=True)
    expect(asked == [1], "a call to source [1] only. With side effects, do not try the next", asked)
    expect_result(got, results[0], "the first source's failure")
