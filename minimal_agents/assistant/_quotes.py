"""Whether a text holds a quote. Typography may differ, but not a word or a digit."""

import re

_SHORTEST = 10  # in letters. A shorter quote could be found almost anywhere.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PUNCTUATION = _FULL_WIDTH | str.maketrans("。、–—−", ".,---")
_QUOTATION_MARKS = re.compile(r"""\\?["'“”‘’「」『』]""")
_MARKUP = re.compile(r"`|(?<![a-z\d])\*\*|\*\*(?![a-z\d])")  # code and bold, but not 2**3
_SPACE_BESIDE_CHINESE = re.compile(r"(?<=[\u4e00-\u9fff]) | (?=[\u4e00-\u9fff])")


def holds(text: str, quote: str) -> bool:
    """Whole words and numbers only: "200 queries" is not in "1,200 queries", nor "safe" in "unsafe"."""
    quote = _plain(quote)
    if not quote:
        return False
    before = r"(?<![a-z\d])" if re.match(r"[a-z]", quote) else ""
    after = r"(?![a-z])" if re.search(r"[a-z]$", quote) else ""
    if quote[0].isdigit():
        before = r"(?<![\d-])(?<!\d[.,])"
    if quote[-1].isdigit():
        after = r"(?![.,]?\d|[万亿])"
    text = _plain(text)
    return quote in text and re.search(before + re.escape(quote) + after, text) is not None


def says_enough(text: str, quote: str) -> bool:
    """A short quote counts only if it is the whole text, as a calculator's "42" is."""
    quote = _plain(quote)
    return sum(1 if char.isascii() else 2 for char in quote) >= _SHORTEST or quote == _plain(text)


def _plain(text: str) -> str:
    text = _QUOTATION_MARKS.sub("", text.translate(_PUNCTUATION)).replace("\\n", " ").casefold()
    text = _MARKUP.sub("", text).replace(":", ": ")  # JSON is written with that space and without
    text = _SPACE_BESIDE_CHINESE.sub("", " ".join(text.split()))
    return text.removeprefix("...").lstrip(" …").rstrip(" .,;…")
