"""Finds the citations in an answer. The prompt asks for [source "quote"], but a model may only come close.

So the form is read loosely, and what only looks like a citation is taken for one, to be flagged.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

_URL = r"""https?://(?:[^\s<>\[\]()【】（）"“”「，。；`*|\\]|\([^\s()]*\))+(?<![.,;:!?'])"""
_FILE = r"\.[A-Za-z]{1,5}"
_BARE = rf"{_URL}|(?<![A-Za-z0-9_./-])[A-Za-z0-9_./-]{{1,200}}{_FILE}:\d+(?:-\d+)?"
# After a file's name:  :4   :4-6   #L4-L6   , lines 4-6   第4行
LINES = r"(?:[:：#] ?L?|[,，:]? \(?lines? |[,，]? ?第 ?)(\d{1,9})(?: ?[-–] ?L?(\d{1,9}))?(?: ?行|\))?"
A_PAGE = re.compile(r"[,，]? ?(?:p\.|page|第) ?\d+ ?页?$")  # the report gives the page that it was found on
PLACE = re.compile(rf"(.+?){LINES}")
_FILE_ALONE = re.compile(rf'[^\s"“「]+{_FILE}|[^\n"“「]+{_FILE}{LINES}')

_CANDIDATE = re.compile(
    r"[\[【](?P<square>(?:[^\[\]【】]|[\[【][^\[\]【】]*[\]】]){1,4000})[\]】]"
    r"|(?<![A-Za-z0-9_])[(（](?P<round>(?:[^()（）]|[(（][^()（）]*[)）]){1,4000})[)）]"
    rf"|{_BARE}"
)
_QUOTE = r'["“「]([^"“”「」]*)["”」]'
_PAIR = rf'([^"“”「」\n]*){_QUOTE}'
_SEVERAL = re.compile(rf"{_PAIR}(?:\s*[;；,，、]{_PAIR})+")
_ONE = re.compile(r"""([^"“「\n]+?)(?:["“「]|(?<!\w)['‘])(.*?)["”」'’][\s.。]*""", re.DOTALL)
_QUOTE_BEFORE = re.compile(rf"{_QUOTE}[ ,，.。\]*—–-]{{0,4}}\Z")
_QUOTE_AFTER = re.compile(rf"[ ,，:：(（>*—–-]{{0,4}}{_QUOTE}")
_LABEL = re.compile(r"^(?:sources?|file|url|tool|来源|出处) ?[:：] ?|^functions\.", re.IGNORECASE)
_FOOTNOTE = re.compile(r"\^?[1-9]\d{0,2}(?::\d+†.*)?")
_FOOTNOTE_LINE = re.compile(r"^[ *-]*([\[【]\^?(\d{1,3})[\]】]).*", re.MULTILINE)


class Written(NamedTuple):
    """Citations that share a pair of brackets share a span."""

    source: str
    quote: str
    span: tuple[int, int]


def citations_in(text: str, tools: Collection[str]) -> list[Written]:
    """In order. A footnote's mark stands for the citations on the line that begins with that mark."""
    written = list(_scan(text, tools))
    footnotes: dict[str, list[Written]] = {}
    for line in _FOOTNOTE_LINE.finditer(text):
        on_it = [each for each in written if line.start() <= each.span[0] < line.end()]
        if named := [each for each in on_it if not _FOOTNOTE.fullmatch(each.source)]:
            footnotes[line[2]] = named
            written = [each for each in written if each.span[0] != line.start(1)]  # its own mark
    return [
        meant._replace(span=each.span)
        for each in written
        for meant in footnotes.get(each.source.removeprefix("^"), [each])
    ]


def _scan(text: str, tools: Collection[str]) -> Iterator[Written]:
    position = used = 0  # the text before `used` belongs to earlier citations
    while match := _CANDIDATE.search(text, position):
        start, end = match.span()
        if match["square"]:
            pairs = _quoted(match["square"]) or _unquoted(match["square"], tools, text[end : end + 1] == "(")
        elif match["round"]:  # prose has these too, so it must begin with what can only be a source
            pairs = _quoted(match["round"]) or [(_tidy(match["round"]), "")]
            source, quote = pairs[0]
            if not (re.fullmatch(_BARE, source) or (quote and source in tools)):
                pairs = []
        else:
            pairs = [(match[0], "")]
        if not pairs:
            position = start + 1  # there may be one inside
            continue
        source, quote = pairs[0]
        if text.startswith(f"({source})", end):  # a Markdown link to itself
            end += len(source) + 2
        position = end
        if not quote and not _FOOTNOTE.fullmatch(source):  # a quote beside the source stays in the sentence
            beside = _QUOTE_BEFORE.search(text, max(used, start - 2000), start)
            if beside := beside or _QUOTE_AFTER.match(text, end):
                pairs[0], used = (source, beside[1]), beside.end()
        used = max(used, end)
        yield from (Written(source, quote, (start, end)) for source, quote in pairs)


def _quoted(inside: str) -> list[tuple[str, str]]:
    """a "one", or a "one", "two"; b "three". A quote with no source of its own has the one before."""
    if _SEVERAL.fullmatch(inside):
        pairs: list[tuple[str, str]] = []
        for source, quote in re.findall(_PAIR, inside):
            pairs.append((_tidy(source) or (pairs[-1][0] if pairs else ""), quote))
    else:
        pairs = [(_tidy(one[1]), one[2])] if (one := _ONE.fullmatch(inside)) else []
    return pairs if pairs and pairs[0][0] else []


def _unquoted(inside: str, tools: Collection[str], is_link_text: bool) -> list[tuple[str, str]]:
    """[1], [1, 2], [a.md], [calc], [calc: 42] or [Source: a book]."""
    source = _tidy(inside)
    if all(map(_FOOTNOTE.fullmatch, marks := re.split(r"[,，] ?", source))):
        return [(mark, "") for mark in marks]
    if re.fullmatch(_URL, source) or (_FILE_ALONE.fullmatch(source) and not is_link_text):
        return [(source, "")]
    result = re.fullmatch(r"([\w-]+)(?:[:：] ?(.+)| ([{\d].*))?", source)
    if result and result[1] in tools:
        return [(result[1], result[2] or result[3] or "")]
    return [(source, "")] if source and _LABEL.match(inside) and not is_link_text else []


def _tidy(source: str) -> str:
    source = source.strip(" :：,，;；、<>`*|").rstrip(" –—").removesuffix(" -")
    return _LABEL.sub("", source).removesuffix("()")
