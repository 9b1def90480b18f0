"""Keeps each reply as it arrives, so that a run can resume. docs/evaluation.md describes the file."""

import hashlib
import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from minimal_agents import ToolCall, Usage
from minimal_agents._secrets import redact_all
from minimal_agents.evaluation._judge import Answer
from minimal_agents.llm import small

VERSION = 1


def request_key(endpoint: Mapping[str, Any], schemas: list[dict[str, Any]], question: str) -> str:
    """A digest of all that the model is sent, and of who is asked. Labels are no part of it."""
    where = "small" if small.serves(endpoint["base_url"]) else endpoint["base_url"]  # its port changes
    asked = [endpoint["model"], where, endpoint.get("extra_body") or {}, schemas, question]
    return hashlib.sha256(json.dumps(asked).encode()).hexdigest()


class SavedReplies:
    """With no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self.earlier: dict[str, Answer] = {}
        if path is None:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:  # find out now, not after a paid request, if it cannot be written
            file.seek(0)
            data = file.read()
            for line in data.splitlines():
                self._read(line)
            if data and not data.endswith(b"\n"):  # a run was killed in mid-line
                file.write(b"\n")

    def _read(self, line: bytes) -> None:
        try:
            record = json.loads(line)
        except ValueError:
            return  # a damaged line costs one request
        match record:
            case {"version": int(version)} if version > VERSION:
                raise ValueError(f"{self._path} is from a later version of the course. Use another folder.")
            case {"version": 1, "key": str(key), "calls": list(calls), "text": str(text), "usage": usage}:
                with suppress(TypeError):
                    self.earlier[key] = Answer(
                        [ToolCall(**c) for c in calls], text, Usage(**usage), reused=True
                    )

    def add(self, key: str, answer: Answer) -> None:
        if self._path is None or answer.error is not None:  # a failed request is tried again next time
            return
        record = {
            "calls": [asdict(c) for c in answer.calls],
            "text": answer.text,
            "usage": asdict(answer.usage),
        }
        line = json.dumps({"version": VERSION, "key": key, **redact_all(record)})
        with self._lock, self._path.open("ab") as file:
            file.write(f"{line}\n".encode())
