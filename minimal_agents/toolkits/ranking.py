"""Ranks texts against a query with BM25, the formula behind most keyword search."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

_COMMON = """a an and are as at be by can do does for from how i in is it of on or that the this to was what
when where which who why will with 什么 怎么 为什 哪些 如何 是什 一个"""
STOP_WORDS = frozenset(_COMMON.split())
_RUNS = re.compile(r"[\u4e00-\u9fff]+|[^\W_\u4e00-\u9fff]+")  # Chinese, or other letters and digits
_SATURATION, _LENGTH_WEIGHT = 1.5, 0.75  # the usual k1 and b


def terms(text: str) -> list[str]:
    """Words for English. Chinese has no spaces, so each pair of neighbouring characters stands for one."""
    found = []
    for run in _RUNS.findall(unicodedata.normalize("NFKC", text).lower()):  # NFKC turns ＭＣＰ into MCP
        if "\u4e00" <= run[0] <= "\u9fff":
            pairs = [run[i : i + 2] for i in range(len(run) - 1)] or [run]
            found += [pair for pair in pairs if pair not in STOP_WORDS]
        elif run not in STOP_WORDS:
            found.append(run.removesuffix("s") if len(run) > 3 else run)  # so that "tools" finds "tool"
    return found


class Index:
    def __init__(self, texts: list[str], split: Callable[[str], list[str]] = terms) -> None:
        self._split = split
        self._counts = [Counter(split(text)) for text in texts]
        self._texts_with = Counter(term for counts in self._counts for term in counts)
        self._average = sum(counts.total() for counts in self._counts) / max(1, len(texts)) or 1

    def rank(self, query: str) -> list[tuple[int, float]]:
        """The position and score of each text that shares a term with the query, best first."""
        wanted = set(self._split(query))
        scores = [
            sum(self._score(term, counts) for term in sorted(wanted & counts.keys()))
            for counts in self._counts
        ]
        return sorted(((i, score) for i, score in enumerate(scores) if score > 0), key=lambda hit: -hit[1])

    def _score(self, term: str, counts: Counter[str]) -> float:
        """A term counts for more when few texts have it, and when this one has it often for its length."""
        with_term = self._texts_with[term]
        without_term = len(self._counts) - with_term
        rarity = math.log(1 + (without_term + 0.5) / (with_term + 0.5))
        length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * counts.total() / self._average
        return rarity * counts[term] * (_SATURATION + 1) / (counts[term] + _SATURATION * length)


# Cuts a text into passages, and keeps those that share words with a goal.

_LONGEST, _LONGEST_HEADING = 600, 60
_SHARE_OF_BEST = 0.3  # a passage that scores less than this has only a common word to offer
_SENTENCE_END = re.compile(r"[.!?;]\s|[。！？；]")
_FULL_STOP = re.compile(r"""[.!?。！？|]["'”’)）」]?$""")
_NOTHING = (
    "No passage has the goal's words. Try other words, in the page's language, "
    "or an empty goal to read the beginning."
)


def choose(text: str, goal: str, max_chars: int) -> dict[str, Any]:
    """The best passages that fit in `max_chars`, in the page's order."""
    passages = list(split_passages(text, min(_LONGEST, max_chars)))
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
    seen = set()
    for paragraph in _paragraphs(text):
        for passage in _pieces(paragraph, longest):
            if passage not in seen:
                seen.add(passage)
                yield passage


def _paragraphs(text: str) -> Iterator[str]:
    """A heading or an item of a list says little alone, so it stays with what follows."""
    waiting: list[str] = []
    for block in re.split(r"\n\s*\n", re.sub(r"\r\n?", "\n", text)):
        if line := " ".join(block.split()):
            waiting.append(line)
            if len(line) > _LONGEST_HEADING or _FULL_STOP.search(line):
                yield "\n".join(waiting)
                waiting = []
    if waiting:
        yield "\n".join(waiting)


def _pieces(paragraph: str, longest: int) -> Iterator[str]:
    """Cut after a sentence if possible, or else after a line or a word."""
    start = 0
    while start < len(paragraph):
        piece = paragraph[start : start + longest]
        if start + longest < len(paragraph):
            ends = [match.end() for match in _SENTENCE_END.finditer(piece)]
            piece = piece[: max(ends, default=0) or piece.rfind("\n") + 1 or piece.rfind(" ") + 1 or longest]
        start += len(piece)
        if piece.strip():
            yield piece.strip()
