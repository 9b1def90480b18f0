"""One file's text: reading it a block at a time, so that memory stays flat, and editing it."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from minimal_agents import ToolError
from minimal_agents._internal.files import encoding_of, write_whole
from minimal_agents.toolkits.documents import (
    MOST_BYTES,
    PAGE,
    SUFFIXES,
    Unreadable,
    document_text,
    is_document,
)

BLOCK = 1 << 20  # characters
_HEAD = 1 << 20  # bytes, which decide the encoding


_BINARY = "is a binary file, not text. Use another file"


def text_blocks(file: BinaryIO) -> Iterator[str]:
    """The file's text in blocks of whole lines, with every line end as "\\n".

    Only CR, LF and CRLF end a line, as in an editor. str.splitlines would also cut at form feeds and U+2028.
    """
    if _is_document(file.name, head := file.read(_HEAD)):
        yield document_text(head + file.read(MOST_BYTES)).replace("\r", " ")
        return
    if (encoding := encoding_of(head)) is None:
        raise Unreadable(_BINARY)
    file.seek(0)
    with io.TextIOWrapper(file, encoding, "replace") as text:
        while block := text.read(BLOCK):
            yield block + text.readline()


def _is_document(name: str, start: bytes) -> bool:
    """A zip is opened only if its name says Word, or a folder of them would be slow to search."""
    return start.startswith(b"%PDF-") or (name.lower().endswith(SUFFIXES) and is_document(start))


def lines_of(block: str) -> list[str]:
    return block.removesuffix("\n").split("\n")


# Reading part of a file: by characters, or by numbered lines.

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
    content, last, note, page = "", start, None, {}
    blocks = iter(blocks)
    first = next(blocks, "")  # a document is one block
    for number, offset, line in _lines_from(chain([first] if first else [], blocks), start):
        if number == start and first.startswith("## Page 1\n"):
            page = {"page": int(PAGE.findall(first, 0, offset + len(line))[-1])}
        entry = f"{number}: {line}\n"
        if content and len(content) + len(entry) > MOST_CHARS:
            note = f"Cut at {MOST_CHARS} characters. For more, use read_lines with start_line={number}."
            break
        content, last = content + f"{number}: {line[:MOST_CHARS]}\n", number
        if len(line) > MOST_CHARS:
            note = f"Line {number} was cut. For more, use read with offset={offset + MOST_CHARS}."
        if note or number == end:
            break
    found = {"start_line": start, "end_line": last, **page, "content": content, "truncated": bool(note)}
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


# Replaces one piece of a file's text, and leaves every other byte as it was.

LARGEST_FILE = 10_000_000
_LINE_END = re.compile(r"\r\n|\r|\n")


def replace_once(path: Path, old: str, new: str) -> int:
    """Return the number of the line on which `old` began."""
    if not old:
        raise ToolError("old_text is empty. Give the exact text to replace.")
    if path.stat().st_size > LARGEST_FILE:
        raise ToolError(f"The file is over {LARGEST_FILE} bytes, which is too large to edit.")
    if not os.access(path, os.W_OK):  # replacing it would work all the same, but its owner said no
        raise ToolError("The file is read-only, so it was not changed.")
    data = path.read_bytes()
    if _is_document(path.name, data):
        raise Unreadable("is a PDF or Word file, which can be read but not edited")
    if (encoding := encoding_of(data)) is None:
        raise Unreadable(_BINARY)
    text = data.decode(encoding, "replace")
    if text.encode(encoding, "replace") != data:
        raise ToolError(
            "The file has damaged or mixed encoding, which an edit would make worse. It was not changed."
        )

    # The model has only ever seen "\n", whatever the file's line ends are.
    pattern = re.compile(r"(?:\r\n|\r(?!\n)|(?<!\r)\n)".join(map(re.escape, _LINE_END.split(old))))
    match = pattern.search(text)
    if match is None:
        raise ToolError("old_text is not in the file. Read it again, and copy the text without line numbers.")
    if pattern.search(text, match.start() + 1):
        raise ToolError("old_text is in the file more than once. Include more of the text around it.")
    nearest = _LINE_END.search(text, match.start()) or _LINE_END.search(text)
    new = (nearest[0] if nearest else "\n").join(_LINE_END.split(new))
    try:
        write_whole(path, (text[: match.start()] + new + text[match.end() :]).encode(encoding))
    except UnicodeEncodeError as error:
        raise ToolError(
            f"The file is in {encoding}, which has no {error.object[error.start]!r}. Leave that out."
        ) from None
    return len(_LINE_END.findall(text, 0, match.start())) + 1
