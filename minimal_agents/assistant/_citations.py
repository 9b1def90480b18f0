"""Finds the citations in an answer, and checks each against the run's evidence. No model is involved."""

import re
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote

from minimal_agents import Run
from minimal_agents.assistant._evidence import Evidence, as_words, evidence_of
from minimal_agents.assistant._quotes import holds, says_enough

Verdict = Literal["found", "not_read", "snippet_only", "misquoted", "wrong_line", "own_words", "no_quote"]
MEANINGS: dict[Verdict, str] = {
    "found": "The quote is in the source.",
    "not_read": "No tool returned this source in this run.",
    "snippet_only": "A search listed this page, but the page was never read.",
    "misquoted": "These words are not in what was read of the source.",
    "wrong_line": "These words are in the file, but were not read at that line.",
    "own_words": "The model itself passed these words to the tool.",
    "no_quote": "There is no quote, or too short a one, to check.",
}

# The form that the prompt asks for, with Chinese punctuation too: [source "quote"]
_QUOTED = (
    r'[\[【](?P<source>(?:[^\[\]【】"“「\n]|\[\w*\]){1,2000})'
    r'["“「](?P<quote>.{0,2000}?)["”」]\s*[\]】]'
)
# And what only looks like a citation, which must not slip by unchecked: a URL, a.txt:3, or [1].
_BARE = (
    r"[\[【]?(?P<bare>https?://[^\s<>\[\]【】\"“”，。；）]*[^\s<>\[\]【】\"“”，。；）.,;:)]"
    r"|(?<=[\[【])[^\[\]【】\n]{1,200}\.[A-Za-z]{1,5}[:：] ?\d+(?:[-–]\d+)?"
    r"|[A-Za-z0-9_./-]{1,200}\.[A-Za-z]{1,5}:\d+(?:-\d+)?"
    r"|(?<=[\[【])\^?\d{1,3}(?=[\]】]))[\]】]?"
)
_CITATION = re.compile(f"{_QUOTED}|{_BARE}", re.DOTALL)
_PLACE = re.compile(r"(.+)[:：] ?(\d{1,9})(?: ?[-–] ?(\d{1,9}))?")


@dataclass(frozen=True)
class Citation:
    """`step` is the one whose result holds the quote. `span` is where the citation stands in the answer."""

    source: str
    quote: str
    verdict: Verdict
    step: int | None = None
    span: tuple[int, int] = (0, 0)

    @property
    def supported(self) -> bool:
        return self.verdict == "found"


def check_citations(run: Run, text: str | None = None) -> list[Citation]:
    """Every citation in the run's answer, or in `text`, in order and with its verdict."""
    evidence, citations = evidence_of(run), []
    for match in _CITATION.finditer((run.answer or "") if text is None else text):
        source = (match["source"] or match["bare"]).strip(" :：,，<>`")
        citations.append(replace(check(source, match["quote"] or "", evidence), span=match.span()))
    return citations


def check(source: str, quote: str, evidence: list[Evidence]) -> Citation:
    """Was the source read, and does what was read hold the quote?"""
    cited, rest_of_file = evidence_for(source, evidence)
    read = [each for each in cited if each.kind != "snippet"]
    holding = [each for each in read if holds(each.text, quote)]
    telling = [each for each in holding if says_enough(each.text, quote)]
    if found := [each for each in telling if not is_echo(each, quote)]:
        return Citation(source, quote, "found", found[0].step)
    if telling:
        return Citation(source, quote, "own_words")
    if holding or (read and not quote.strip()):
        return Citation(source, quote, "no_quote")
    if any(holds(each.text, quote) for each in rest_of_file):
        return Citation(source, quote, "wrong_line")
    return Citation(source, quote, "misquoted" if read else "snippet_only" if cited else "not_read")


def evidence_for(source: str, evidence: list[Evidence]) -> tuple[list[Evidence], list[Evidence]]:
    """What was returned for this source; and, if it names lines, all that was read of their file."""
    named = [each for each in evidence if _key(each.source) == _key(source)]
    if named or not (place := _PLACE.fullmatch(source)):
        return named, []
    file = [each for each in evidence if each.kind == "file" and _key(each.source) == _key(place[1])]
    first, last = int(place[2]), int(place[3] or place[2])
    return [lines for each in file if (lines := each.lines(first, last))], file


def is_echo(evidence: Evidence, quote: str) -> bool:
    """print("It is proved") returns "It is proved", and a search repeats its query."""
    return evidence.kind == "result" and holds(as_words(evidence.call.arguments), quote)


def _key(source: str) -> str:
    """One spelling for a page, and for a file."""
    if re.match("https?://", source):
        # A fragment names a place in the same page.
        return unquote(source.partition("#")[0]).removesuffix("/")
    return source.replace("\\", "/").removeprefix("./")
