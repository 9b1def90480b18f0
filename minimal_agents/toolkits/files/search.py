"""Searching the files, by content and by name."""

import codecs
import importlib
import math
import os
import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, AnyStr

from minimal_agents import ToolError
from minimal_agents.toolkits.documents import Unreadable, is_document
from minimal_agents.toolkits.files.root import Root
from minimal_agents.toolkits.files.text import BLOCK, lines_of, text_blocks

# Finds the lines that match a model's pattern, without letting the pattern hang the program.

_LONGEST = 1_000  # characters of a pattern
_LARGEST = 20_000  # its size once every repeat is written out, as compiling does
_SECONDS, _SECONDS_PER_LINE = 1.0, 20e-6  # time for matching, and what each line searched adds to it
_SIMPLER = "Use a simpler one, such as a plain word, with no repeat inside a repeat."
_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\()\r\n]")


class Pattern:
    """Plain words, or several joined by |, are searched a block at a time. Others go line by line."""

    def __init__(self, pattern: str, ignore_case: bool) -> None:
        if not 0 < len(pattern) <= _LONGEST:
            raise ToolError(f"The pattern must have 1 to {_LONGEST} characters. Give a word to search for.")
        flags = re.IGNORECASE if ignore_case else re.NOFLAG
        is_plain = not _SPECIAL.search(pattern) and all(pattern.split("|"))
        self.word = pattern if is_plain and "|" not in pattern and not ignore_case else None
        self._words = re.compile(pattern, flags) if is_plain else None
        self._regex = None if is_plain else _compile(pattern, flags)
        self._seconds_left = _SECONDS

    def matching_lines(self, block: str) -> Iterable[int]:
        """The position in the block of each line that matches, from 0."""
        if self.word:
            return lines_with(block, "\n", partial(block.find, self.word))
        if words := self._words:
            return lines_with(block, "\n", lambda at: hit.start() if (hit := words.search(block, at)) else -1)
        return self._line_by_line(block)

    def _line_by_line(self, block: str) -> list[int]:
        assert self._regex is not None
        found = []
        try:
            for index, line in enumerate(lines_of(block)):
                start = time.perf_counter()
                if self._seconds_left <= 0:
                    raise TimeoutError
                if self._regex.search(line, timeout=self._seconds_left):
                    found.append(index)
                # Each line earns a little time, so a large file never runs out, but a slow pattern does.
                earned = _SECONDS_PER_LINE * (1 + len(line) / 100)
                spent = time.perf_counter() - start
                self._seconds_left = min(_SECONDS, self._seconds_left + earned - spent)
        except (TimeoutError, MemoryError):
            raise ToolError(f"The pattern takes too long to match. {_SIMPLER}") from None
        return found


def lines_with(block: AnyStr, newline: AnyStr, find: Callable[[int], int]) -> Iterator[int]:
    """Jump from match to match, and count the line ends between them. No line is ever cut out."""
    line = counted = position = 0
    while (position := find(position)) >= 0:
        line += block.count(newline, counted, position)
        yield line
        counted = position
        line_end = block.find(newline, position)
        position = line_end + 1 if line_end >= 0 else len(block)


def _compile(pattern: str, flags: re.RegexFlag) -> Any:
    """With the `regex` package, which can time out a match but not a compile, so measure first."""
    import regex

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = importlib.import_module("re._parser").parse(pattern, flags)
        if _size(tree) > _LARGEST:
            raise OverflowError
        # To `re`, a brace that is no repeat is a brace. `regex` would take {e} or {i} as a fuzzy match.
        plain_braces = re.sub(r"(\\N\{|\\.|\{\d*,?\d*\})|\{", lambda match: match[1] or r"\{", pattern)
        return regex.compile(plain_braces, flags)
    except (re.error, regex.error, ValueError) as error:
        raise ToolError(
            f"The pattern is not a valid regular expression: {error}. "
            "To search for a special character such as ( or *, put a backslash before it."
        ) from None
    except (OverflowError, RecursionError):
        raise ToolError(f"The pattern is too large or too deeply nested. {_SIMPLER}") from None


def _size(node: Any) -> int:
    """How many pieces a parsed pattern has once each repeat is written out its least number of times."""
    if isinstance(node, tuple) and len(node) == 2 and str(node[0]).endswith("_REPEAT"):
        least, _, body = node[1]
        return int(least + 1) * _size(body)
    if isinstance(node, tuple | list) or hasattr(node, "getwidth"):
        return max(1, sum(_size(child) for child in node))
    return 0


# Searching by content and by name. Both count every match, and list one page of them.

MOST_LINES, MOST_FILES, MOST_NAMES = 500, 50, 200
_MOST_NAME_CHARS, _MOST_UNREAD = 10_000, 10
_LONE_CR, _NOT_ASCII = re.compile(rb"\r(?!\n)"), re.compile(rb"[\x80-\xff]")


def grep(files: Iterable[tuple[str, str]], pattern: Pattern, skip: int) -> dict[str, Any]:
    results: list[dict[str, Any]] = []
    skipped: list[str] = []
    total = listed = files_matched = 0  # `total` counts every match, and `listed` those on this page
    for name, path in files:
        count, numbers = 0, list[int]()
        try:
            for number in _matches_in(path, pattern):
                count += 1
                if total + count > skip and listed + len(numbers) < MOST_LINES and len(results) < MOST_FILES:
                    numbers.append(number)
        except (Unreadable, OSError) as error:
            skipped.append(why_unread(name, error))
            continue
        total += count
        listed += len(numbers)
        if count:
            files_matched += 1
        if numbers:
            results.append({"file": name, "match_count": count, "line_numbers": numbers})
    found = {"total_matches": total, "files_matched": files_matched, "results": results}
    if skipped:
        found["not_searched"] = unread_text(skipped)
    return found | _page(skip, listed, total, "matching lines")


def why_unread(name: str, error: Exception) -> str:
    cause = f"could not be opened ({error.strerror})" if isinstance(error, OSError) else str(error)
    return f"{name} {cause.partition('. ')[0]}"


def unread_text(reasons: list[str]) -> str:
    """Documents come first: nobody expects a picture to be searched."""
    named = sorted(reasons, key=lambda reason: "is a binary file" in reason)[:_MOST_UNREAD]
    return f"{len(reasons)} file(s): {'; '.join(named)}{'; ...' if reasons[len(named) :] else ''}"


def _matches_in(path: str, pattern: Pattern) -> Iterator[int]:
    with open(path, "rb") as file:
        # The common case, a word in a small UTF-8 file, needs no decoding, which costs more than the search.
        is_small = os.fstat(file.fileno()).st_size < BLOCK
        if pattern.word and is_small and _is_plain_utf8(data := file.read()):
            find = partial(data.find, pattern.word.encode("utf-8", "surrogatepass"))
            yield from (1 + index for index in lines_with(data, b"\n", find))
            return
        file.seek(0)
        first, previous = 1, ""
        for block in text_blocks(file):
            first += previous.count("\n")  # only now: most files have one block, and never need the count
            yield from (first + index for index in pattern.matching_lines(block))
            previous = block


def _is_plain_utf8(data: bytes) -> bool:
    """A quick test for UTF-8 in which every line ends in "\\n". If in doubt, it says no."""
    if b"\0" in data or is_document(data[:64]) or (b"\r" in data and _LONE_CR.search(data)):
        return False
    first = None if data.isascii() else _NOT_ASCII.search(data)
    try:
        if first:
            codecs.utf_8_decode(data[first.start() : first.start() + 4096])
    except UnicodeDecodeError:
        return False
    return True


def glob(root: Root, pattern: str, skip: int) -> dict[str, Any]:
    plain = pattern.replace("\\", "/")
    parts = [part for part in plain.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or plain.startswith("/") or ":" in parts[0] or len(pattern) > 1_000:
        raise ToolError("Give a pattern for paths inside the folder, such as *.md, notes/* or **/*.txt.")
    names, total, room = list[str](), 0, _MOST_NAME_CHARS
    for name, _ in root.walk(root.path, math.inf if "**" in parts else len(parts) - 1):
        if _fits(name.split("/"), parts):
            total += 1
            if total > skip and len(names) < MOST_NAMES and room > 0:
                names.append(name)
                room -= len(name)
    return {"total_matches": total, "files": names} | _page(skip, len(names), total, "files")


def _fits(path: list[str], parts: list[str]) -> bool:
    """Track every place in the path that the pattern could have reached, so many ** cannot explode."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(path) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(path) and fnmatchcase(path[i], part)}
        if not reached:
            return False
    return len(path) in reached


def _page(skip: int, listed: int, total: int, what: str) -> dict[str, Any]:
    if skip + listed >= total:
        return {"truncated": False}
    note = f"{listed} of {total} {what} are listed. For more, repeat this with skip={skip + listed}."
    return {"truncated": True, "note": note}
