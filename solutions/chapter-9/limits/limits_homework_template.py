"""Homework 9.3: rate limits, quotas and permissions for each caller. The brief is README.md.
作业 9.3：按调用方限流、限额和授权。题目见 README.zh.md。

Run it / 运行:    python course.py run 9.3
Grade it / 评分:  python course.py check 9.3
"""

from typing import Any

from minimal_agents import ToolRegistry, ToolResult
from minimal_agents.course import run_homework, todo
from minimal_agents.gateway import Clock, ManualClock


def seconds_to_wait(times: list[float], now: float, rate: int, window: float) -> float:
    """`times` holds when each admitted call was made, oldest first. No window has more than `rate`."""
    # TODO 1: A call is in the window while its age is less than `window`. If fewer than `rate` are in it,
    #         return 0. Otherwise return the seconds until the oldest of those leaves. Do not change `times`.
    # TODO 1：一次调用距今不足 window 秒，就算在窗口内。窗口内不足 rate 次时返回 0，
    #         否则返回其中最早的一次还要多少秒才离开窗口。不要修改 times。
    # BEGIN SOLUTION: todo(1)
    recent = [time for time in times if now - time < window]
    return 0 if len(recent) < rate else recent[0] + window - now
    # END SOLUTION


class Limiter:
    """Each caller may call each tool `rate` times in any `window` seconds, and `quota` times in all."""

    def __init__(self, clock: Clock, rate: int, window: float, quota: int) -> None:
        self.clock = clock
        self.rate = rate
        self.window = window
        self.quota = quota
        self.times: dict[tuple[str, str], list[float]] = {}  # (caller, tool) -> times of its admitted calls

    def admit(self, caller: str, tool: str) -> ToolResult | None:
        # TODO 2: Over the quota: return a permanent "quota_exceeded" failure. Else over the rate: return a
        #         retryable "rate_limited" failure, with retry_after. Else record the call, and return None.
        # TODO 2：配额用完：返回永久性的 "quota_exceeded" 失败。否则，如果调用过快：返回可重试的
        #         "rate_limited" 失败，并带上 retry_after。都没有：记下这次调用，返回 None。
        # BEGIN SOLUTION: todo(2)
        times = self.times.setdefault((caller, tool), [])
        if len(times) >= self.quota:
            return ToolResult.failure("quota_exceeded", f"{caller} has no calls to {tool} left.")
        wait = seconds_to_wait(times, self.clock.now(), self.rate, self.window)
        if wait > 0:
            message = f"Too many calls to {tool}. Try again in {wait:g} s."
            return ToolResult.failure("rate_limited", message, retryable=True, retry_after=wait)
        times.append(self.clock.now())
        return None
        # END SOLUTION


class Gate:
    """Stands in front of a registry. `allowed` gives the names of the tools that each caller may use."""

    def __init__(self, registry: ToolRegistry, limiter: Limiter, allowed: dict[str, list[str]]) -> None:
        self.registry = registry
        self.limiter = limiter
        self.allowed = allowed

    def call(self, caller: str, name: str, arguments: dict[str, Any]) -> ToolResult:
        # TODO 3: If the caller may not use the tool, return a permanent "forbidden" failure. A caller who is
        #         not in self.allowed may use nothing. Next ask the limiter, and only then the registry.
        # TODO 3：调用方无权使用该工具时，返回永久性的 "forbidden" 失败；不在 self.allowed 里的调用方
        #         什么都不能用。有权限的再问 limiter，它放行之后才调用注册表。
        # BEGIN SOLUTION: todo(3)
        if name not in self.allowed.get(caller, []):
            return ToolResult.failure("forbidden", f"{caller} may not use {name}. Do without it.")
        refusal = self.limiter.admit(caller, name)
        if refusal is not None:
            return refusal
        return self.registry.call(name, arguments)
        # END SOLUTION


def search(query: str) -> str:
    """Search the sample web."""
    return f"Sample results for {query}"


def main() -> None:
    print("1. Two a minute, calls at 0 and 20. At 45, wait:", seconds_to_wait([0, 20], 45, 2, 60))

    clock = ManualClock()
    limiter = Limiter(clock, rate=2, window=60, quota=4)
    refusal = limiter.admit("writer", "search")
    print("2. A first call:", "admitted" if refusal is None else refusal.error)

    registry = ToolRegistry()
    registry.register_function(search)
    gate = Gate(registry, limiter, {"researcher": ["search"]})
    print("3. A guest:", gate.call("guest", "search", {"query": "tea"}).content)
    print("   The researcher, every 20 seconds:")
    for _ in range(6):
        print(f"   {clock.now():4g}", gate.call("researcher", "search", {"query": "tea"}).content)
        clock.sleep(20)


if __name__ == "__main__":
    run_homework(main)
