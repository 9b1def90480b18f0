"""Ranks texts against a query with BM25, the formula behind most keyword search."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable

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
