"""A run as a JSON file. docs/formats.md describes the format."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from minimal_agents import _json
from minimal_agents._files import write_whole
from minimal_agents._secrets import redact_all
from minimal_agents.run import Run, Step, Usage
from minimal_agents.tool import ToolCall, ToolResult

FORMAT = "minimal-agents-run"
VERSION = 1


def save(run: Run, path: str | os.PathLike[str]) -> None:
    steps = [
        {
            "text": step.text,
            "calls": [asdict(call) for call in step.calls],
            "results": [json.loads(result.content) for result in step.results],
            "usage": asdict(step.usage),
        }
        for step in run.steps
    ]
    record: dict[str, Any] = {"id": run.id, "agent": run.agent, "task": run.task, "answer": run.answer}
    record |= {"model": run.model, "settings": run.settings}
    record = redact_all(json.loads(_json.dumps({**record, "steps": steps, "messages": run.messages})))
    text = json.dumps({"format": FORMAT, "version": VERSION, **record}, ensure_ascii=False, indent=2)
    write_whole(Path(path), f"{text}\n".encode())


def load(path: str | os.PathLike[str]) -> Run:
    try:
        data = Path(path).read_bytes()
        record = _json.loads(data.decode(json.detect_encoding(data)))  # an editor may have added a BOM
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. If you edited it, save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON ({error}). Use a file that Run.save wrote.") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError(f"{path} is not a saved run. Use a file that Run.save wrote.")
    if record.get("version") != VERSION:
        raise ValueError(
            f"{path} has format version {record.get('version')!r}, and this package reads {VERSION}. "
            "Update the course to open it."
        )
    try:
        return Run(
            id=_field(record, "id", str),
            agent=_field(record, "agent", str),
            task=_field(record, "task", str),
            messages=[_message(message) for message in _field(record, "messages", list)],
            steps=[_step(step) for step in _field(record, "steps", list)],
            answer=_field(record, "answer", str | None),
            model=_field({"model": None} | record, "model", str | None),  # an older file has neither
            settings=_field({"settings": {}} | record, "settings", dict),
        )
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}. Save the run again.") from None


def _message(record: Any) -> Any:
    _field(record, "role", str)
    return record


def _step(record: Any) -> Step:
    calls = [
        ToolCall(
            _field(call, "id", str),
            _field(call, "name", str),
            _field(call, "arguments", dict),
            _field(call, "problem", str | None),
        )
        for call in _field(record, "calls", list)
    ]
    usage = _field(record, "usage", dict)
    return Step(
        _field(record, "text", str),
        calls,
        Usage(_field(usage, "prompt_tokens", int), _field(usage, "completion_tokens", int)),
        [_result(result) for result in _field(record, "results", list)],
    )


def _result(record: Any) -> ToolResult:
    if _field(record, "ok", bool):
        return ToolResult.success(_field(record, "data", object))
    error = _field(record, "error", dict)
    for key, kind in (("kind", str), ("message", str), ("retryable", bool)):
        _field(error, key, kind)
    return ToolResult(False, None, error, _json.dumps(record))


def _field(record: Any, key: str, kind: Any) -> Any:
    if not isinstance(record, dict) or key not in record or not isinstance(record[key], kind):
        raise ValueError(f"{key!r} is missing or has the wrong type")
    return record[key]
