"""Searching by content and by name. Both count every match, and list one page of them."""

import math
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from minimal_agents import ToolError
from minimal_agents.toolkits.files._pattern import Pattern, lines_with
from minimal_agents.toolkits.files._root import Root
from minimal_agents.toolkits.files._text import BLOCK, NotText, is_plain_utf8, text_blocks

MOST_LINES, MOST_FILES, MOST_NAMES = 500, 50, 200
_MOST_NAME_CHARS = 10_000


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
        except (NotText, OSError):
            skipped.append(name)
            continue
        total += count
        listed += len(numbers)
        if count:
            files_matched += 1
        if numbers:
            results.append({"file": name, "match_count": count, "line_numbers": numbers})
    found = {"total_matches": total, "files_matched": files_matched, "results": results}
    if skipped:
        found["not_searched"] = f"{len(skipped)} binary or unreadable file(s), such as {skipped[0]}"
    return found | _page(skip, listed, total, "matching lines")


def _matches_in(path: str, pattern: Pattern) -> Iterator[int]:
    with open(path, "rb") as file:
        # The common case, a word in a small UTF-8 file, needs no decoding, which costs more than the search.
        is_small = os.fstat(file.fileno()).st_size < BLOCK
        if pattern.word and is_small and is_plain_utf8(data := file.read()):
            find = partial(data.find, pattern.word.encode("utf-8", "surrogatepass"))
            yield from (1 + index for index in lines_with(data, b"\n", find))
            return
        file.seek(0)
        first, previous = 1, ""
        for block in text_blocks(file):
            first += previous.count("\n")  # only now: most files have one block, and never need the count
            yield from (first + index for index in pattern.matching_lines(block))
            previous = block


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
