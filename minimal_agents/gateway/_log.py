"""The log: one line of JSON for every call, whatever came of it. Results are left out, and keys hidden."""

import math
import os
import threading
import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from minimal_agents import ToolResult, _json
from minimal_agents._secrets import is_secret_name, redact
from minimal_agents.gateway._call import Call, Proceed
from minimal_agents.gateway._clock import Clock
from minimal_agents.gateway._summary import VERSION, Summary

_ONE_LINE = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # some readers end a line at these


class Log:
    def __init__(self, path: str | os.PathLike[str] | None, clock: Clock) -> None:
        self._summary = Summary()
        self._clock = clock
        self._lock = threading.Lock()
        self._path = Path(path).absolute() if path is not None else None
        if self._path:  # if it cannot be written, say so now and not at the first call
            self._path.parent.mkdir(parents=True, exist_ok=True)
            _end_last_line(self._path)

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
        line = redact(_json.dumps(entry | {"arguments": _loggable(call.arguments)})) if self._path else ""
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


def _end_last_line(path: Path) -> None:
    """A program that was killed may have left half a line. Ours must not be glued to it."""
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        if file.read(1) not in (b"", b"\n"):
            file.write(b"\n")
