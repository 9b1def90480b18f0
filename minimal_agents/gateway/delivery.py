"""Getting an answer from a service that may fail: several providers, several tries, and a time limit."""

import queue
import random
import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context

from minimal_agents import ToolResult
from minimal_agents.gateway.policy import Call, Clock, Policy, Proceed, is_retryable

# Routing: the model knows one name, and behind it stand providers, tried in order.


def route(call: Call, providers: Sequence[str], ask: Callable[[str], ToolResult]) -> ToolResult:
    """Fall back on any failure: a provider's expired key is permanent, but the next one's may be good."""
    failures, waits = [], []
    for provider in providers:
        call.provider = provider
        result = ask(provider)
        # After a failure we cannot tell whether a side effect happened, so nobody else gets to do it again.
        if result.error is None or call.side_effects or len(providers) == 1:
            return result
        failures.append(result.error)
        if result.error["retryable"]:
            waits.append(result.retry_after or 0)
    causes = " ".join(f"({number}) {failure['message']}" for number, failure in enumerate(failures, 1))
    return ToolResult.failure(
        failures[0]["kind"],
        f"Every source for {call.tool} failed. {causes}",
        retryable=bool(waits),
        retry_after=min(waits, default=0) or None,
    )


# Retries: only for transient failures, with growing waits, and never for a tool with side effects.


def retry(call: Call, policy: Policy, clock: Clock, attempt: Proceed) -> ToolResult:
    backoff, max_wait = policy.backoff or 0, policy.max_wait or 0
    result = attempt()
    for _ in range(0 if call.side_effects else int(policy.retries or 0)):
        if not is_retryable(result):
            break
        asked = result.retry_after or 0
        if asked > max_wait:  # coming back sooner than asked is pointless, and waiting that long is worse
            break
        # The random part keeps callers who failed together from all coming back together.
        clock.sleep(max(asked, min(backoff, max_wait) * random.uniform(0.5, 1)))
        backoff *= 2
        result = attempt()
    return result


# The timeout. Python cannot stop a running function, so we stop waiting for it instead.


def within(seconds: float | None, call: Call, attempt: Proceed) -> ToolResult:
    if seconds is None or seconds > threading.TIMEOUT_MAX:
        return attempt()
    outcome: queue.SimpleQueue[ToolResult | BaseException] = queue.SimpleQueue()

    def work() -> None:
        try:
            outcome.put(attempt())
        except BaseException as error:
            outcome.put(error)

    # A daemon thread and not a pool: Python waits for a pool's threads at exit, hung or not.
    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    try:
        result = outcome.get(timeout=seconds)
    except queue.Empty:
        message = f"{call.tool} did not answer within {seconds:g} s."
        if call.side_effects:
            return ToolResult.failure(
                "timeout", f"{message} It may still take effect: check before calling again."
            )
        return ToolResult.failure("timeout", message, retryable=True)
    if isinstance(result, BaseException):
        raise result
    return result
