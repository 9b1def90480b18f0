"""Picks the lines to quote for a question, or none if too little of the question is in them."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from minimal_agents.offline._file_qa_words import Keyword, keywords_of, pattern_for
from minimal_agents.qa._evidence import Place

_MOST_PASSAGES, _MOST_LINES, _MOST_CHARS = 3, 8, 300
_WRAPPED_WIDTH = 60  # a line this wide that stops in mid-sentence goes on in the next
_HEADING = re.compile(r"#{1,6} ")
_ITEM = re.compile(r"\s*(?:[-*+] |\d+[.)、]|\||#)")


@dataclass
class _Passage:
    """A line, or a sentence wrapped over several, with the headings that it stands under."""

    places: list[Place]
    above: list[Place]
    text: str
    is_lead: bool  # a heading, or a line ending in ? or :, so that what matters comes after it


def quote(question: str, evidence: dict[Place, str]) -> str:
    """The best passages, each line with its citation. "" if none is good enough."""
    keywords = keywords_of(question)
    lines_with = Counter(k for text in evidence.values() for k in _matched(keywords, text))
    scored = []
    for passage in _passages(evidence):
        text = "\n".join([*(evidence[place] for place in passage.above), passage.text])
        matched, own = _matched(keywords, text), _matched(keywords, passage.text)
        if _is_enough(question, keywords, matched, text):
            rarity = sum(1 / lines_with[keyword] for keyword in matched if lines_with[keyword])
            # Compared in this order: more keywords, rarer ones, not a mere lead-in, a match of its own.
            score = (len(matched), rarity, not passage.is_lead, bool(own))
            scored.append((score, passage, matched, own))
    if not scored:
        return ""
    scored.sort(key=lambda entry: entry[0], reverse=True)
    score, _, matched, own = scored[0]
    # Passages that match only through their heading are its whole section, so allow more of them.
    best = [entry[1] for entry in scored if entry[0] == score][: _MOST_PASSAGES if own else _MOST_LINES]
    places = []
    for passage in best:
        elsewhere = [keyword for keyword in matched if not _find(keyword, passage.text)]
        places += [place for place in passage.above if _matched(elsewhere, evidence[place])] + passage.places
    lines = [f"{_excerpt(evidence[f, n], keywords)} [{f}:{n}]" for f, n in dict.fromkeys(places)]
    missed = ", ".join(keyword.text for keyword in keywords if keyword not in matched)
    doubt = f" They lack the keyword(s) {missed}, so they may not answer the question." if missed else ""
    return "\n".join([*lines, f"(Scripted: these are the best-matching lines, quoted.{doubt})"])


def _find(keyword: Keyword, text: str) -> re.Match[str] | None:
    return re.search(pattern_for(keyword.text), text, re.IGNORECASE)


def _matched(keywords: list[Keyword], text: str) -> list[Keyword]:
    return [keyword for keyword in keywords if _find(keyword, text)]


def _is_enough(question: str, keywords: list[Keyword], matched: list[Keyword], text: str) -> bool:
    """All the keywords; or two terms for each one missed, not all of them names, and no name missed."""
    missed = [keyword for keyword in keywords if keyword not in matched]
    if not matched or not missed:
        return bool(matched)
    # A doubtful name must not be missed, but once matched it counts as an ordinary word.
    is_name = {k: (k.is_name and not k.may_be_common) or _is_capitalized(k, text) for k in matched}
    if any(keyword.is_name for keyword in missed) or all(is_name.values()):
        return False
    joined = sum(_is_one_term(first, second, question, text, is_name) for first, second in pairwise(matched))
    return len(matched) - joined >= 2 * len(missed)


def _is_one_term(
    first: Keyword, second: Keyword, question: str, text: str, is_name: dict[Keyword, bool]
) -> bool:
    """Whether two keywords name one thing, as in "Luo Ji", "mental seal" and "Ye's father"."""
    between, phrase = question[first.end : second.start], question[first.start : second.end]
    if between in ("的", "'s ", "’s "):
        return True
    name_then_verb = phrase.isascii() and is_name[first] and not is_name[second]
    if len(between) > 1 or name_then_verb or first.is_verb or second.is_verb:
        return False
    return bool(re.search(rf"(?ai){re.escape(phrase)}(?!s\b|e?d\b)", text))


def _is_capitalized(keyword: Keyword, text: str) -> bool:
    """Whether the text writes it as a name. A capital that only starts a sentence does not count."""
    match = _find(keyword, text)
    if not match or not match[0][0].isupper():
        return False
    starts_sentence = re.search(r"(?:^|[.!?\n])\W*$", text[: match.start()])
    return not starts_sentence or bool(re.match(r" [A-Z]", text[match.end() :]))


def _passages(evidence: dict[Place, str]) -> list[_Passage]:
    passages: list[_Passage] = []
    headings: list[Place] = []
    lead: list[Place] = []
    previous = ("", 0)
    for place in sorted(evidence):
        (file, line), text = place, evidence[place]
        before = evidence.get((file, line - 1))
        if before is None:  # past lines that were not read, only the file's title is sure to hold
            headings = [h for h in headings if file == previous[0] and _level(evidence[h]) == 1]
            lead = []
        previous = place
        if not text.strip():
            lead = lead if lead == [(file, line - 1)] else []
            continue
        is_lead = bool(_level(text)) or text.rstrip(" *").endswith((":", "：", "?", "？"))
        if before and _goes_on(before, text):
            passages[-1].places.append(place)
            passages[-1].text += (" " if text.isascii() else "") + text.strip()
            continue
        if _level(text):
            headings = [h for h in headings if _level(evidence[h]) < _level(text)]
        passages.append(_Passage([place], headings + ([] if is_lead else lead), text, is_lead))
        if _level(text):
            headings, lead = [*headings, place], []
        elif is_lead or not _ITEM.match(text):  # a lead-in covers the next line, or the list after it
            lead = [place] if is_lead else []
    return passages


def _level(text: str) -> int:
    """A heading's number of # marks, or 0 for any other line."""
    return len(match[0]) - 1 if (match := _HEADING.match(text)) else 0


def _goes_on(before: str, text: str) -> bool:
    width = sum(1 if char.isascii() else 2 for char in before)
    is_open = not _level(before) and not before.rstrip().endswith(tuple('.!?:|"。！？：”'))
    return width >= _WRAPPED_WIDTH and is_open and bool(before.strip()) and not _ITEM.match(text)


def _excerpt(text: str, keywords: list[Keyword]) -> str:
    """The line; or of a long one, the stretch with the most keywords."""
    text = text.strip()
    if len(text) <= _MOST_CHARS:
        return text
    sentences = [0, *(match.end() for match in re.finditer(r"[。！？]|[.!?] ", text))]
    starts = [*reversed(sentences), *range(0, len(text), _MOST_CHARS // 2)]
    start = max(starts, key=lambda at: len(_matched(keywords, text[at : at + _MOST_CHARS])))
    end = start + _MOST_CHARS
    return ("..." if start > 0 else "") + text[start:end] + ("..." if end < len(text) else "")
