"""The log: one line of JSON for every call, whatever came of it. Results are left out, and keys hidden."""

import json
import math
import os
import threading
import warnings
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from minimal_agents import ToolResult
from minimal_agents._internal import json_text
from minimal_agents._internal.files import open_journal
from minimal_agents._internal.secrets import is_secret_name, redact
from minimal_agents.gateway.policy import Call, Clock, Proceed

_ONE_LINE = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # some readers end a line at these


class Log:
    def __init__(self, path: str | os.PathLike[str] | None, clock: Clock) -> None:
        self._summary = Summary()
        self._clock = clock
        self._lock = threading.Lock()
        self._path = None if path is None else open_journal(Path(path).absolute())

    def __call__(self, call: Call, proceed: Proceed) -> ToolResult:
        start, outcome = self._clock.now(), "interrupted"
        try:
            result = proceed()
            outcome = result.error["kind"] if result.error else "ok"
            return result
        finally:
            self._record(call, outcome, start)

    def table(self) -> str:
        with self._lock:
            return self._summary.table()

    def _record(self, call: Call, outcome: str, start: float) -> None:
        entry = {
            "version": VERSION,
            "time": datetime.fromtimestamp(start, UTC).isoformat(timespec="milliseconds"),
            "run": call.run.id if call.run else None,
            "caller": call.caller,
            "tool": str(call.tool)[:100],
            "outcome": outcome,
            "attempts": call.attempts,
            "provider": call.provider,
            "cache": call.cache,
            "seconds": round(self._clock.now() - start, 4),
        }
        line = redact(json_text.dumps(entry | {"arguments": _loggable(call.arguments)})) if self._path else ""
        with self._lock:
            self._summary.add(entry)
            if self._path:
                try:
                    with self._path.open("ab", buffering=0) as file:  # one write, so that lines never mix
                        file.write(line.translate(_ONE_LINE).encode() + b"\n")
                except OSError as error:  # the tool has run, and its result must not be lost to a full disk
                    warnings.warn(f"A call could not be logged: {error}", stacklevel=2)


def _loggable(value: Any, depth: int = 0) -> Any:
    """Short, and without any value whose name suggests a secret."""
    if isinstance(value, dict) and depth < 4:
        return {
            str(name): "[hidden]" if is_secret_name(str(name)) else _loggable(item, depth + 1)
            for name, item in list(value.items())[:20]
        }
    if isinstance(value, list) and depth < 4:
        return [_loggable(item, depth + 1) for item in value[:20]]
    # At the top, text is JSON that could not be read, with anything in it.
    if isinstance(value, str) and depth > 0:
        return value if len(value) <= 200 else redact(value)[:200] + "..."
    if isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return "..."


# Adds log entries up into a table.

VERSION = 1


class Summary:
    def __init__(self) -> None:
        self._totals: dict[str, Counter[str]] = defaultdict(Counter)
        self._failures: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, entry: dict[str, Any]) -> None:
        # A model can invent any number of names, and any text as a name, so they share one row.
        tool = "(unknown)" if entry["outcome"] == "unknown_tool" else str(entry["tool"])
        counts = {
            "calls": 1,
            "ok": int(entry["outcome"] == "ok"),
            "attempts": int(entry["attempts"]),
            "cached": int(entry["cache"] in ("hit", "shared")),
            "microseconds": round(float(entry["seconds"]) * 1e6),
        }
        self._totals[tool].update(counts)
        if entry["outcome"] != "ok":
            self._failures[tool][str(entry["outcome"])] += 1

    def table(self) -> str:
        rows = [["tool", "calls", "ok", "attempts", "cached", "mean ms", "failures"]]
        for tool, total in sorted(self._totals.items()):
            failures = ", ".join(f"{kind} {count}" for kind, count in sorted(self._failures[tool].items()))
            counts = [str(total[name]) for name in ("calls", "ok", "attempts", "cached")]
            rows.append([tool, *counts, f"{total['microseconds'] / total['calls'] / 1000:.0f}", failures])
        widths = [max(len(row[column]) for row in rows) for column in range(6)]
        lines = []
        for tool, *numbers, failures in rows:
            cells = [number.rjust(width) for number, width in zip(numbers, widths[1:], strict=True)]
            lines.append("  ".join([tool.ljust(widths[0]), *cells, failures]).rstrip())
        return "\n".join(lines)


def summarize_log(path: str | os.PathLike[str]) -> str:
    """The table for a log file. It says how many lines it could not read."""
    summary, unread = Summary(), 0
    with Path(path).open("rb") as file:
        for line in filter(bytes.strip, file):
            try:
                entry = json.loads(line)
                if entry["version"] != VERSION:
                    raise ValueError
                summary.add(entry)
            except (ValueError, KeyError, TypeError, OverflowError):
                unread += 1
    note = f"\n{unread} line(s) left out: damaged, not UTF-8, or from a later version." if unread else ""
    return summary.table() + note
