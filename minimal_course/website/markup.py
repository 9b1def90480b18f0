"""Markdown and code as HTML.

The site's builder has a Markdown dialect of its own. So that a page reads as it does in Jupyter, we render
CommonMark here, and leave the builder only the headings, for its table of contents.
"""

import re
from collections import Counter
from collections.abc import Callable
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

from minimal_course.pages import anchor_of


def code_html(code: str, language: str) -> str:
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = TextLexer()
    return str(highlight(code, lexer, HtmlFormatter(wrapcode=True)))


def text_html(text: str) -> str:
    """Sentences may wrap on a phone, but a printed table must keep its columns."""
    is_table = len(re.findall(r"(?m)^.*\S  +\S.*  \S", text)) > 1
    return f"<pre{' class=columns' if is_table else ''}>{escape(text.rstrip(), quote=False)}</pre>"


class Markup:
    """For one page. `relink` turns each link's target into its address on the site."""

    def __init__(self, relink: Callable[[str], str]) -> None:
        self._relink = relink
        self._anchors: Counter[str] = Counter()
        self._parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        self._parser.add_render_rule("fence", _fence)
        self._parser.add_render_rule("image", _image)

    def render(self, text: str, headings: bool = True) -> str:
        tokens = self._parser.parse(text)
        for child in (child for token in tokens for child in token.children or ()):
            for name in {"href", "src"} & child.attrs.keys():
                child.attrs[name] = self._relink(str(child.attrs[name]))
        parts, start = [], 0
        for index, token in enumerate(tokens):
            if headings and token.type == "heading_open" and token.level == 0:
                parts += [
                    self._html(tokens[start:index]),
                    self.heading(int(token.tag[1]), tokens[index + 1].content),
                ]
                start = index + 3
        return "\n\n".join([*parts, self._html(tokens[start:])])

    def heading(self, level: int, text: str) -> str:
        anchor = anchor_of(text)
        self._anchors[anchor] += 1
        repeat = f"-{self._anchors[anchor] - 1}" if self._anchors[anchor] > 1 else ""
        return f"{'#' * level} {text} {{#{anchor}{repeat}}}"

    def _html(self, tokens: list[Any]) -> str:
        html = self._parser.renderer.render(tokens, self._parser.options, {})
        return f'<div class="prose">\n{html}</div>' if html else ""


def picture_html(address: str, description: str) -> str:
    """A tap opens the picture alone, where it can be zoomed."""
    address = escape(address)
    return f'<a href="{address}"><img src="{address}" alt="{escape(description)}"></a>'


def _image(renderer: object, tokens: list[Any], index: int, options: object, env: object) -> str:
    return picture_html(tokens[index].attrs["src"], tokens[index].content)


def _fence(renderer: object, tokens: list[Any], index: int, options: object, env: object) -> str:
    return code_html(tokens[index].content, tokens[index].info.strip())
