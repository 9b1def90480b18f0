"""Turns a page's bytes into its title and its main text, without menus, scripts and footers."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from minimal_agents import ToolError
from minimal_agents.toolkits._service import clip
from minimal_agents.toolkits.files._text import NotText
from minimal_agents.toolkits.web._encoding import decode

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_LOOKS_LIKE_HTML = re.compile(r"<(!doctype html|html|head|body|p|div)[\s>]", re.IGNORECASE)
_XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_NEVER_MAIN = ("title", "nav", "footer", "style", "script")
# What parts each kind of element from the text after it.
_AFTER = dict.fromkeys("p div li tr pre dd h1 h2 h3 h4".split(), "\n\n") | {"td": " ", "th": " ", "br": " "}
_MOST_ELEMENTS = 10_000  # with more, trafilatura can take minutes, so all of the page's text is taken instead
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def is_text_type(content_type: str) -> bool:
    kind = _kind(content_type)
    return not kind or kind.startswith("text/") or bool(re.fullmatch(r"application/(.+\+)?(json|xml)", kind))


def read_page(body: bytes, content_type: str) -> tuple[str, str]:
    """The title, and the text with a blank line after each paragraph."""
    kind = _kind(content_type)
    if not is_text_type(kind):
        raise ToolError(f"That is a file of type {clip(kind, 60)}, not a page. Look for an HTML version.")
    try:
        text = _CONTROL.sub(" ", decode(body, content_type))
    except NotText:
        raise ToolError("That is a binary file, not a page. Look for an HTML version.") from None
    is_html = kind in _HTML_TYPES or (not kind and _LOOKS_LIKE_HTML.search(text[:2_000]))
    title, text = _from_html(text) if is_html else ("", text)
    if not text.strip():
        raise ToolError("The page has no text. It may need JavaScript or a login. Use another page.")
    return title, text


def _kind(content_type: str) -> str:
    return re.split("[;,]", content_type)[0].strip().lower()


def _from_html(html: str) -> tuple[str, str]:
    # Importing trafilatura warns that its own downloader lacks SOCKS. We do not use that downloader.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura  # slow to import, so wait until it is needed

    html = _XML_DECLARATION.sub("", html)
    # trafilatura takes a fragment for "not HTML", but a browser shows it.
    tree = trafilatura.load_html(html if "<html" in html[:2_000].lower() else f"<html>{html}</html>")
    if tree is None:
        return "", ""
    title = clip(tree.findtext(".//title") or tree.xpath("string(//h1)"), 200)
    for element in list(tree.iter(*_NEVER_MAIN)):  # on a short page trafilatura would keep the menu
        element.clear(keep_tail=True)
    if tree.xpath("count(//*)") <= _MOST_ELEMENTS:
        return title, (trafilatura.extract(tree, include_comments=False) or "").replace("\n", "\n\n")
    return title, "".join(_all_text(tree))


def _all_text(element: Any) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        yield from _all_text(child)
        yield _AFTER.get(child.tag, "") + (child.tail or "")
