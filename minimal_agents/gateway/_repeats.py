"""Repeat detection: a model that is stuck makes the same call again and again, and pays for each."""

import threading
from collections import OrderedDict

from minimal_agents import ToolResult
from minimal_agents.gateway._call import Call, Proceed, is_retryable

_MOST_REMEMBERED = 10_000


class Repeats:
    """Refuses a call once it has given the same result `max_repeats` times in a row, within one run.

    A call whose result changes, such as "next page", is making progress and is left alone.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen: OrderedDict[tuple[str, str], tuple[int, int]] = OrderedDict()  # -> (result's hash, times)

    def __call__(self, call: Call, proceed: Proceed) -> ToolResult:
        if call.run is None or not call.policy.max_repeats:
            return proceed()
        key = call.run.id, call.key
        with self._lock:
            _, times = self._seen.get(key, (0, 0))
        if times >= call.policy.max_repeats:
            return ToolResult.failure(
                "repeated_call",
                f"You have made this exact call {times} time(s), with the same result. Try another way: "
                "other arguments, another tool, or an answer from what you have.",
            )
        result = proceed()
        if is_retryable(result):  # we have just told the model that trying again may work
            return result
        with self._lock:
            if call.side_effects and result.ok:  # something changed, so reading it again is no repeat
                for other in [k for k in self._seen if k[0] == call.run.id and k != key]:
                    del self._seen[other]
            last_hash, times = self._seen.pop(key, (0, 0))  # put back below, as the newest
            this_hash = hash(result.content)
            self._seen[key] = (this_hash, times + 1 if this_hash == last_hash else 1)
            if len(self._seen) > _MOST_REMEMBERED:
                self._seen.popitem(last=False)
        return result
