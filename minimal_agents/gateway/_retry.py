"""Retries: only for transient failures, with growing waits, and never for a tool with side effects."""

import random

from minimal_agents import ToolResult
from minimal_agents.gateway._call import Call, Proceed, is_retryable
from minimal_agents.gateway._clock import Clock
from minimal_agents.gateway._policy import Policy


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
