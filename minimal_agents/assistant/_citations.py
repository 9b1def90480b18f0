"""Checks each citation in an answer against the run's evidence. No model is involved."""

import re
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote

from minimal_agents import Run
from minimal_agents.assistant._evidence import MEMORY_TOOLS, Evidence, as_words, evidence_of
from minimal_agents.assistant._forms import LINES, citations_in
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
_PLACE = re.compile(rf"(.+?){LINES}")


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
    evidence = evidence_of(run)
    tools = {call.name for step in run.steps for call in step.calls} - set(MEMORY_TOOLS)
    written = citations_in((run.answer or "") if text is None else text, tools)
    return [replace(check(source, quote, evidence), span=span) for source, quote, span in written]


def check(source: str, quote: str, evidence: list[Evidence]) -> Citation:
    """Was the source read, and does what was read hold the quote?"""
    cited, rest_of_file = evidence_for(source, evidence)
    if rest_of_file and cited:  # read_lines puts its number before each line
        quote = quote.removeprefix(f"{cited[0].first_line}: ")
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
    named = _named(source, evidence)
    if named or not (place := _PLACE.fullmatch(source)):
        return named, []
    file = _named(place[1], [each for each in evidence if each.kind == "file"])
    first, last = int(place[2]), int(place[3] or place[2])
    return [lines for each in file if (lines := each.lines(first, last))], file


def _named(source: str, evidence: list[Evidence]) -> list[Evidence]:
    """By its own name, or else by a shorter one. The report shows the real one."""
    urls = re.findall(r"https?://\S*[^\s,，]", source)  # it may stand beside a title or a section
    key = _key(urls[0] if len(urls) == 1 else source)
    if exact := [each for each in evidence if _key(each.source) == key]:
        return exact
    if by_tool := [each for each in evidence if each.call.name == source]:  # [visit "..."]
        return by_tool
    shortened = [  # a file without its folder, or a page without its https://
        each
        for each in evidence
        if _key(each.source).endswith(f"/{key}" if each.kind == "file" else f"://{key}")
    ]
    return shortened if len({_key(each.source) for each in shortened}) == 1 else []


def is_echo(evidence: Evidence, quote: str) -> bool:
    """print("It is proved") returns "It is proved", and a search repeats its query."""
    return evidence.kind == "result" and holds(as_words(evidence.call.arguments), quote)


def _key(source: str) -> str:
    """One spelling for a page, and for a file."""
    if re.match("https?://", source):
        # A fragment names a place in the same page.
        return unquote(source.partition("#")[0]).removesuffix("/")
    return source.replace("\\", "/").removeprefix("./").removesuffix("/")
