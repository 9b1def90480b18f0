"""Shows on stderr how far a long job has got."""

import sys
import time

from minimal_agents.display._text import fit, visible


class Counter:
    """One line that is rewritten in a terminal. In a log, a new line every few seconds."""

    def __init__(self, label: str) -> None:
        self._label = fit(visible(label), 40)
        self._in_place = sys.stderr.isatty()
        self._last: float | None = None

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if self._in_place:
            print(f"\r{self._label}: {done}/{total} questions", end="", file=sys.stderr, flush=True)
        elif self._last is None or now - self._last >= 2 or done == total:
            print(f"{self._label}: {done}/{total} questions", file=sys.stderr, flush=True)
            self._last = now

    def close(self) -> None:
        if self._in_place:
            print(file=sys.stderr)
