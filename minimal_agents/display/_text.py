"""Makes text from models and tools safe to show."""

import re
import unicodedata
from typing import Any

from minimal_agents import _json
from minimal_agents._secrets import redact

# Control codes can rewrite a terminal, direction marks can reorder a line, and XML allows neither
# those codes nor surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Hide keys, and spell out the characters that would act rather than show."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], redact(text).replace("\r\n", "\n"))


def not_a_formula(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. An apostrophe keeps it text."""
    return f"'{cell}" if re.match(r"\s*[=+\-@]|[\t\r\n]", unicodedata.normalize("NFKC", cell)) else cell


def shorten(text: str, limit: int) -> str:
    """Cut long text, and say how much is missing."""
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text) - limit} more characters)"


def fit(text: str, columns: int) -> str:
    """One line of at most `columns`, where a Chinese character takes two."""
    line = " ".join(text.split())
    if width(line[: columns + 1]) <= columns:
        return line
    line = line[:columns]
    while width(line) > columns - 3:
        line = line[:-1]
    return line + "..."


def width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def as_text(value: Any) -> str:
    """A message's content: usually text already, sometimes None or a list of parts."""
    if value is None:
        return ""
    return value if isinstance(value, str) else _json.dumps(value)


def outcome(content: str) -> tuple[bool | None, str]:
    """Whether a result's JSON reports success (None if it is not in our shape), and its gist."""
    try:
        match _json.loads(content):
            case {"ok": True, "data": data}:
                return True, _json.dumps(data)
            case {"ok": False, "error": {"kind": kind, "message": message}}:
                return False, f"{kind}: {message}"
    except ValueError:
        pass
    return None, content
