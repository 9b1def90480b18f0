"""Asks many questions at once, and gives up early when the provider is plainly out of reach."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from minimal_agents import HelloAgentsLLM, LLMError
from minimal_agents.evaluation._judge import Answer

_FAILURES_IN_A_ROW = 5


def ask(llm: HelloAgentsLLM, schemas: list[dict[str, Any]], question: str) -> Answer:
    """One request. Raises LLMError if it fails."""
    reply = llm.chat([{"role": "user", "content": question}], schemas)
    try:
        reply.require_whole()
    except LLMError as error:  # it may have been about to call a tool
        return Answer(usage=reply.usage, error=str(error))
    return Answer(reply.calls, reply.text, reply.usage)


class Pool:
    """Runs `work` for each key, on `jobs` threads.

    Not a ThreadPoolExecutor: Python waits for its threads at exit, so Ctrl-C would hang on a slow reply.
    """

    def __init__(self, work: Callable[[str], Answer], keys: list[str], jobs: int) -> None:
        self._work = work
        self._keys = iter(keys)
        self._running = min(jobs, len(keys))
        self._results: queue.SimpleQueue[tuple[str, Answer] | BaseException | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._failures = 0
        self._stopped = False

    def answers(self) -> Iterator[tuple[str, Answer]]:
        """Each key with its answer, as they come. After too many failures, the rest are left out."""
        for _ in range(self._running):
            threading.Thread(target=self._serve, daemon=True).start()
        while self._running:
            with suppress(queue.Empty):
                result = self._results.get(timeout=0.2)  # Windows cannot interrupt an endless wait
                if isinstance(result, BaseException):
                    raise result
                if result is None:
                    self._running -= 1
                else:
                    yield result

    def stop(self) -> None:
        """Start no more requests."""
        self._stopped = True

    def _serve(self) -> None:
        try:
            while (key := self._next()) is not None:
                self._results.put((key, self._attempt(key)))
        except BaseException as error:
            self._results.put(error)
        self._results.put(None)

    def _next(self) -> str | None:
        with self._lock:
            return None if self._stopped else next(self._keys, None)

    def _attempt(self, key: str) -> Answer:
        try:
            answer, is_outage = self._work(key), False
        except LLMError as error:
            # A 400 may concern this question alone, and must not keep a resumed run from reaching the rest.
            answer, is_outage = Answer(error=str(error)), error.status != 400
        with self._lock:
            self._failures = self._failures + 1 if is_outage else 0
            if self._failures >= _FAILURES_IN_A_ROW:
                self.stop()
        return answer
