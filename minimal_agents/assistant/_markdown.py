"""Writes other people's text into Markdown so that it shows as written, and does nothing.

An image in a report is a request that the reader's viewer makes, to an address that a page may have chosen.
"""

import re
from urllib.parse import quote

from minimal_agents._secrets import redact

_ANYWHERE = re.compile(r"[\\`*_\[\]<>&~|$#]|:(?=//)|(?<=www)\.", re.IGNORECASE)  # viewers link bare URLs
_AT_THE_START = re.compile(r"^(\d*)([-+=:]|(?<=\d)[.)](?!\d))")  # a list, a rule or a heading's underline


def escape(text: str) -> str:
    """Text within a line. Its own line breaks are kept, for `paragraphs` to deal with."""
    return _ANYWHERE.sub(r"\\\g<0>", "".join(map(_visible, redact(text))))


def _visible(char: str) -> str:
    """A character that would act unseen, as a direction mark does, is spelled out."""
    if char == "\n" or char.isprintable():
        return char
    return " " if char.isspace() else ascii(char)[1:-1]


def one_line(text: str) -> str:
    return _AT_THE_START.sub(r"\1\\\2", " ".join(escape(text).split()))


def paragraphs(escaped: str) -> str:
    """Keeps the lines apart, and lets none begin a list or a block of code."""
    lines = [_AT_THE_START.sub(r"\1\\\2", line.strip()) for line in escaped.strip().split("\n")]
    return re.sub(r"(?<=[^\n])\n(?=[^\n])", "  \n", "\n".join(lines))


def link(url: str) -> str:
    """A link that shows its own address."""
    return "<" + quote(redact(url), safe=":/?#@!$&'()*+,;=%", errors="replace") + ">"
