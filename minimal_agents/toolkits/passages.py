"""Cuts a text into passages, and keeps those that share words with a goal."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from minimal_agents.toolkits.ranking import Index

_LONGEST, _LONGEST_HEADING = 600, 60
_SHARE_OF_BEST = 0.3  # a passage that scores less than this has only a common word to offer
_SENTENCE_END = re.compile(r"[.!?;]\s|[。！？；]")
_FULL_STOP = re.compile(r"""[.!?。！？|]["'”’)）」]?$""")
_BLOCK = re.compile(r"^```.*?^```$|^[ \t]*\S.*?(?=\n\s*\n|\n```|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"(#{2,6}) [^\n]{1,200}")
_NOTHING = (
    "No passage has the goal's words. Try other words, in the page's language, "
    "or an empty goal to read the beginning."
)


class Passage(NamedTuple):
    """`under` is what it needs to be understood: its headings, and the top row of its table."""

    text: str
    under: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join([*self.under, self.text])


def choose(text: str, goal: str, max_chars: int) -> dict[str, Any]:
    """The best passages that fit in `max_chars`, in the page's order."""
    found_in_text = list(dict.fromkeys(_passages(text, min(_LONGEST, max_chars))))
    # With too little room for both, a passage goes without its headings.
    passages = [str(each) if len(str(each)) <= max_chars else each.text for each in found_in_text]
    relevant = _relevant(passages, goal.strip()[:1_000])
    if not relevant:
        return {"passages": [], "truncated": False, "note": _NOTHING}
    kept, room = [], max_chars
    for position in relevant:
        room -= len(passages[position])
        if room < 0:
            break
        kept.append(position)
    found = {"passages": [passages[position] for position in sorted(kept)], "truncated": room < 0}
    if room < 0:
        found["note"] = f"{len(kept)} of {len(relevant)} passages are shown. For others, narrow the goal."
    return found


def _relevant(passages: list[str], goal: str) -> list[int]:
    """Positions, best first."""
    if not goal:
        return list(range(len(passages)))
    if ranked := Index(passages).rank(goal):
        return [position for position, score in ranked if score >= _SHARE_OF_BEST * ranked[0][1]]
    # The index knows Chinese by pairs of characters, so it misses a word of one, such as 茶.
    singles = [word for word in goal.split() if len(word) == 1 and not word.isascii() and word.isalpha()]
    return [position for position, passage in enumerate(passages) if any(word in passage for word in singles)]


def split_passages(text: str, longest: int) -> Iterator[str]:
    return iter(dict.fromkeys(passage.text for passage in _passages(text, longest)))


def _passages(text: str, longest: int) -> Iterator[Passage]:
    for paragraph, headings in _paragraphs(text):
        top_row: list[str] = []
        for piece in _pieces(paragraph, longest):
            yield Passage(piece, (*headings, *(top_row if piece.startswith("|") else ())))
            rows = [line for line in piece.split("\n") if line.startswith("|")]
            top_row = top_row or rows[:1]


def _paragraphs(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each with the headings above it. A label or a list's item says little alone, so it waits for more."""
    headings: dict[int, str] = {}  # by depth
    waiting: list[str] = []
    for block in _BLOCK.findall(re.sub(r"\r\n?", "\n", text)):
        heading = _HEADING.fullmatch(block := block.rstrip())
        waiting += [] if heading else [block]
        if waiting and (heading or len(block) > _LONGEST_HEADING or _FULL_STOP.search(block)):
            yield "\n".join(waiting), list(headings.values())
            waiting = []
        if heading:
            depth = len(heading[1])
            headings = {level: each for level, each in headings.items() if level < depth} | {depth: block}
    if waiting:
        yield "\n".join(waiting), list(headings.values())


def _pieces(paragraph: str, longest: int) -> Iterator[str]:
    """Cut after a sentence if possible, or else after a line or a word. Code and tables are cut by line."""
    start, is_laid_out = 0, re.search(r"^(```|\||[ \t])", paragraph, re.MULTILINE)
    while start < len(paragraph):
        piece = paragraph[start : start + longest]
        if start + longest < len(paragraph):
            line, sentence = (
                piece.rfind("\n") + 1,
                max((m.end() for m in _SENTENCE_END.finditer(piece)), default=0),
            )
            piece = piece[
                : (line if is_laid_out else 0) or sentence or line or piece.rfind(" ") + 1 or longest
            ]
        start += len(piece)
        if piece.strip():
            yield piece.rstrip().lstrip("\n")
