"""Finds the lines that match a model's pattern, without letting the pattern hang the program."""

import importlib
import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, AnyStr

from minimal_agents import ToolError
from minimal_agents.toolkits.files._text import lines_of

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
