"""The versioned JSON files under `.course/`. docs/formats.md describes them."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from minimal_agents._files import write_whole
from minimal_agents.course._errors import CourseError

VERSION = 1


def read_state(path: Path) -> dict[str, dict[str, Any]]:
    """The file's entries. A damaged file is set aside; one from a later version is left alone."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        record = None
    match record:
        case {"version": int(version)} if version > VERSION:
            raise CourseError(
                f"{path} was written by a later version of the course. Update this copy to use it."
            )
        case {"version": 1, "entries": dict(entries)} if all(isinstance(e, dict) for e in entries.values()):
            return entries
    aside = path.with_name(f"{path.name}.damaged-{os.urandom(3).hex()}")
    path.replace(aside)
    print(
        f"{path.name} could not be read, so it was set aside as {aside}. Your answers are untouched.",
        file=sys.stderr,
    )
    return {}


def update_state(path: Path, key: str, **values: Any) -> None:
    """Change one entry. The file is read again first, since `watch` may be running in another terminal."""
    entries = read_state(path)
    entries[key] = entries.get(key, {}) | values
    write_state(path, entries)


def write_state(path: Path, entries: dict[str, dict[str, Any]]) -> None:
    write_whole(path, json.dumps({"version": VERSION, "entries": entries}, indent=2).encode())
