"""Homework 9.1: retry with backoff, inside a time budget. The brief is README.md.
作业 9.1：在限定时间内退避重试。题目见 README.zh.md。

Run it / 运行:    python course.py run 9.1
Grade it / 评分:  python course.py check 9.1
"""

import random
from collections.abc import Callable

from minimal_agents import ToolResult
from minimal_agents.course import run_homework, todo
from minimal_agents.gateway import Clock, ManualClock

Attempt = Callable[[], ToolResult]  # a function that takes nothing, and runs the tool once


def should_retry(result: ToolResult, side_effects: bool) -> bool:
    # TODO 1: Return True only for a retryable failure of a tool without side effects.
    # TODO 1：只有失败可以重试、而且工具没有副作用时，才返回 True。
    # BEGIN SOLUTION: todo(1)
    return not result.ok and result.error["retryable"] and not side_effects
    # END SOLUTION


def wait_before(number: int, backoff: float, max_wait: float) -> float:
    """The seconds to wait before retry `number`. The first retry is number 1."""
    # TODO 2: The full wait is backoff for retry 1, and doubles for each one after, up to max_wait.
    #         Return a random 50% to 100% of the full wait.
    # TODO 2：第 1 次重试的完整等待时间是 backoff，之后每次翻倍，但不超过 max_wait。
    #         在完整等待时间的 50% 到 100% 之间随机取值并返回。
    # BEGIN SOLUTION: todo(2)
    full = min(backoff * 2 ** (number - 1), max_wait)
    return full * random.uniform(0.5, 1)
    # END SOLUTION


def call_with_retries(
    attempt: Attempt,
    clock: Clock,
    *,
    retries: int = 3,
    backoff: float = 1,
    max_wait: float = 30,
    budget: float = 60,
    side_effects: bool = False,
) -> ToolResult:
    # TODO 3: Call attempt(), and up to `retries` more times while should_retry says so. Return the last
    #         result. Before each retry, clock.sleep for wait_before(...) or result.retry_after, whichever
    #         is longer. If that wait would end more than `budget` seconds after you began, stop instead.
    # TODO 3：调用 attempt()；只要 should_retry 为真就重试，最多 retries 次，返回最后一次的结果。
    #         每次重试前用 clock.sleep 等待，时长取 wait_before(...) 和 result.retry_after 中较长的。
    #         如果等完之后距离开始会超过 budget 秒，就不再等待，直接结束。
    # BEGIN SOLUTION: todo(3)
    deadline = clock.now() + budget
    result = attempt()
    for number in range(1, retries + 1):
        if not should_retry(result, side_effects):
            break
        wait = max(wait_before(number, backoff, max_wait), result.retry_after or 0)
        if clock.now() + wait > deadline:
            break
        clock.sleep(wait)
        result = attempt()
    return result
    # END SOLUTION


def call_with_fallback(sources: list[Attempt], side_effects: bool = False) -> ToolResult:
    """There is at least one source."""
    # TODO 4: Try the sources in order, once each, and return the first success. If all fail, return the
    #         last failure. With side effects, try only the first.
    # TODO 4：按顺序把各个来源各试一次，返回第一个成功的结果；全部失败则返回最后一个失败。
    #         有副作用时只试第一个。
    # BEGIN SOLUTION: todo(4)
    for source in sources:
        outcome = source()
        if outcome.ok or side_effects:
            break
    return outcome
    # END SOLUTION


def main() -> None:
    busy = ToolResult.failure("tool_error", "The sample service is busy.", retryable=True)
    found = ToolResult.success("a sample result")
    print("1. Retry a busy search?", should_retry(busy, False), "A busy payment?", should_retry(busy, True))
    print("2. Six waits:", [round(wait_before(number, 1, 8), 2) for number in range(1, 7)])

    clock, replies = ManualClock(), [busy, busy, found]
    result = call_with_retries(lambda: replies.pop(0), clock)
    print("3. Busy twice:", result.content, "after waits of", [round(wait, 2) for wait in clock.slept])

    def first_source() -> ToolResult:
        return call_with_retries(lambda: busy, clock)

    print("4. Always busy, with a second source:", call_with_fallback([first_source, lambda: found]).content)


if __name__ == "__main__":
    run_homework(main)
