"""Reading part of a file: by characters, or by numbered lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from minimal_agents import ToolError
from minimal_agents.toolkits.files._text import lines_of

MOST_CHARS = 9_000  # even with every character escaped, this fits in a registry's result


def read(blocks: Iterable[str], offset: int) -> dict[str, Any]:
    content, passed = "", 0
    for block in blocks:
        start = max(0, offset - passed)
        content += block[start : start + MOST_CHARS + 1]
        passed += len(block)
        if len(content) > MOST_CHARS:
            note = f"Cut at {MOST_CHARS} characters. For more, use read with offset={offset + MOST_CHARS}."
            return {"content": content[:MOST_CHARS], "truncated": True, "note": note}
    if offset > passed:
        raise ToolError(f"The file has only {passed} characters. Use a smaller offset.")
    return {"content": content, "truncated": False}


def read_lines(blocks: Iterable[str], start: int, end: int) -> dict[str, Any]:
    if not 1 <= start <= end:
        raise ToolError(f"Lines {start} to {end} are no range. Use 1 <= start_line <= end_line.")
    content, last, note = "", start, None
    for number, offset, line in _lines_from(blocks, start):
        entry = f"{number}: {line}\n"
        if content and len(content) + len(entry) > MOST_CHARS:
            note = f"Cut at {MOST_CHARS} characters. For more, use read_lines with start_line={number}."
            break
        content, last = content + f"{number}: {line[:MOST_CHARS]}\n", number
        if len(line) > MOST_CHARS:
            note = f"Line {number} was cut. For more, use read with offset={offset + MOST_CHARS}."
        if note or number == end:
            break
    found = {"start_line": start, "end_line": last, "content": content, "truncated": bool(note)}
    return found | ({"note": note} if note else {})


def _lines_from(blocks: Iterable[str], start: int) -> Iterator[tuple[int, int, str]]:
    """Each line from `start` on, with its number and the offset of its first character."""
    number = offset = 0
    for block in blocks:
        count = block.count("\n") if block.endswith("\n") else block.count("\n") + 1
        if number + count < start:  # too early to be worth splitting
            number += count
            offset += len(block)
            continue
        for line in lines_of(block):
            number += 1
            if number >= start:
                yield number, offset, line
            offset += len(line) + 1
    if number < start:
        raise ToolError(f"The file has only {number} line(s), so there is no line {start}.")
