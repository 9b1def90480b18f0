"""Decodes a page. What it declares is often missing or wrong, so the bytes have the last word."""

import codecs
import re
from contextlib import suppress

from minimal_agents.toolkits.files._text import NotText, count_non_ascii, guess_encoding, wide_encoding

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]{1,40})""", re.IGNORECASE)
_IN_PAGE = re.compile(
    r"""<(?:meta|\?xml)[^<>]*?(?:charset|encoding)\s*=\s*["']?([\w-]{1,40})""", re.IGNORECASE
)
_LONG_ASCII = re.compile(rb"([\x00-\x7f]{20})[\x00-\x7f]+([\x00-\x7f]{20})")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_BINARY = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b")
# As in a browser, a name stands for the larger encoding that grew out of it.
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "ascii": "cp1252", "iso8859-1": "cp1252"}
_WIDER |= {"shift_jis": "cp932", "euc_kr": "cp949"}
_GUESSABLE = ("gb18030", "cp950", "cp1252")
_ON_THE_WEB = re.compile(r"gb18030|big5hkscs|cp\d{3,4}|iso8859-\d+|koi8-.|euc_jp|tis-620")
_ENOUGH = 24  # bytes outside ASCII. A guess from fewer is no better than a declaration.


def decode(body: bytes, content_type: str) -> str:
    """Raises NotText if the bytes are no text at all."""
    if body.startswith(_BINARY):
        raise NotText
    head = body[:4_096]
    with suppress(NotText):  # it objects to a single zero byte, which a real page may have
        if encoding := wide_encoding(head):
            return body.decode(encoding, "replace").removeprefix("\ufeff")
    if len(_CONTROL.findall(head)) > 1 + len(head) / 50:
        raise NotText
    return body.decode(_narrow_encoding(_CONTROL.sub(b"", body), content_type), "replace")


def _narrow_encoding(body: bytes, content_type: str) -> str:
    sample = _LONG_ASCII.sub(rb"\1\2", body)  # most of a page is markup, which tells nothing
    guess = guess_encoding(sample)
    if guess == "utf-8":  # other text is almost never valid UTF-8 by chance
        return guess
    names = _CHARSET.findall(content_type) + _IN_PAGE.findall(body[:16_384].decode("latin-1"))
    declared = [codec for name in names if (codec := _codec(name)) and _fits(sample, codec)]
    is_sure = len(sample) - len(sample.decode("ascii", "ignore")) >= _ENOUGH
    if guess in declared and guess != "cp1252":
        return guess
    return next((codec for codec in declared if codec not in _GUESSABLE or not is_sure), guess)


def _codec(name: str) -> str | None:
    try:
        found = codecs.lookup(name.lower().removeprefix("x-")).name
    except LookupError:
        return None
    found = _WIDER.get(found, found)
    return found if _ON_THE_WEB.fullmatch(found) else None  # Python also has codecs such as "zlib"


def _fits(sample: bytes, codec: str) -> bool:
    """Whether it decodes, apart from a rare damaged byte."""
    text = sample.decode(codec, "replace")
    return text.count("\ufffd") * 100 <= count_non_ascii(text)
