"""Adds log entries up into a table."""

import json
import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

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
