"""Reads a file as text a block at a time, whatever its encoding, so that memory stays flat."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

BLOCK = 1 << 20
# A byte-order mark is decoded like any character and dropped afterwards, so that an edit can keep it.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LONE_CR, _NOT_ASCII = re.compile(rb"\r(?!\n)"), re.compile(rb"[\x80-\xff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")


class NotText(Exception):
    """The file is binary."""


def wide_encoding(head: bytes) -> str | None:
    """The encoding that a file's first bytes give away: by a mark, or by the zero bytes of UTF-16."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" not in head:
        return None
    # UTF-16 with no mark: line ends and Latin letters put their zero bytes all on one side.
    sample = head[:4096]
    encoding = "utf-16-le" if sample[1::2].count(0) >= sample[::2].count(0) else "utf-16-be"
    text = codecs.getincrementaldecoder(encoding)("replace").decode(sample)
    familiar = sum(char.isascii() or "\u3000" <= char <= "\u9fff" or char >= "\uff00" for char in text)
    is_readable = bool(text) and familiar >= 0.9 * len(text)  # nearly all ASCII or Chinese
    if len(head) % 2 or _CONTROL.search(text) or "\ufffd" in text or not is_readable:
        raise NotText
    return encoding


def guess_encoding(data: bytes) -> str:
    """The encoding of bytes with no mark. They may end in mid-character."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=len(data) < BLOCK)
        return "utf-8"
    except UnicodeDecodeError as error:
        start = data.rfind(b"\n", 0, error.start) + 1
    text = data.decode("utf-8", "replace")
    if text.count("\ufffd") * 10 < count_non_ascii(text):
        return "utf-8"  # with a few damaged bytes
    sample = data[start : start + 16_384]
    if _CONTROL.search(sample.decode("latin-1")):
        raise NotText

    import chardet

    found = chardet.detect(
        sample, include_encodings=["gb18030", "big5", "cp1252"], no_match_encoding="cp1252"
    )
    name = (found["encoding"] or "").lower()
    # gb18030 contains GBK, and cp950 is Big5 as Windows has it.
    return "gb18030" if name.startswith("gb") else "cp950" if name.startswith("big5") else "cp1252"


def count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def is_plain_utf8(data: bytes) -> bool:
    """A quick test for UTF-8 in which every line ends in "\\n". If in doubt, it says no."""
    if b"\0" in data or (b"\r" in data and _LONE_CR.search(data)):
        return False
    first = None if data.isascii() else _NOT_ASCII.search(data)
    try:
        if first:
            codecs.utf_8_decode(data[first.start() : first.start() + 4096])
    except UnicodeDecodeError:
        return False
    return True


def text_blocks(file: BinaryIO) -> Iterator[str]:
    """The file's text in blocks of whole lines, with every line end as "\\n".

    Only CR, LF and CRLF end a line, as in an editor. str.splitlines would also cut at form feeds and U+2028.
    """
    unfinished: list[str] = []
    for text in _decoded(file):
        cut = text.rfind("\n") + 1
        if cut:
            yield "".join([*unfinished, text[:cut]])
            unfinished = []
        unfinished.append(text[cut:])
    if rest := "".join(unfinished):
        yield rest


def lines_of(block: str) -> list[str]:
    return block.removesuffix("\n").split("\n")


def _decoded(file: BinaryIO) -> Iterator[str]:
    data = file.read(BLOCK)
    encoding = wide_encoding(data)
    decoder = None
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    is_first = True
    while data:
        # Plain ASCII is the same in all the candidates, so the choice waits for the first block that is not.
        if decoder is None and (encoding or not data.isascii()):
            decoder = codecs.getincrementaldecoder(encoding or guess_encoding(data))("replace")
        text = decoder.decode(data) if decoder else data.decode("ascii")
        yield newlines.decode(text.removeprefix("\ufeff") if is_first else text)
        data, is_first = file.read(BLOCK), False
    yield newlines.decode(decoder.decode(b"", final=True) if decoder else "", final=True)
