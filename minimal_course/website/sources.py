"""Turns lessons, briefs, examples and the files they link to into the builder's source files."""

import base64
import json
import posixpath
import re
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from minimal_agents._internal.files import decode
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError
from minimal_course.pages import cells_of, title_of
from minimal_course.website.markup import Markup, code_html, picture_html, text_html
from minimal_course.website.navigation import Contents, language_of

_OTHER_LANGUAGE = {"en": ("zh", "中文"), "zh": ("en", "English")}
_PICTURES = (".svg", ".png", ".jpg", ".jpeg", ".gif")


def source_files(contents: Contents) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    in_both = set(contents.pages)
    while waiting := [address for address in contents.pages if f"{address}.md" not in files]:
        for address in waiting:  # a page adds one for each file that it links to
            files[f"{address}.md"] = _Page(contents, address, files).text(address in in_both).encode()
    return files


class _Page:
    def __init__(self, contents: Contents, address: str, files: dict[str, bytes]) -> None:
        self._contents, self._address, self._public, self._files = contents, address, contents.public, files
        self._workspace, self._source = contents.workspace, contents.pages[address]
        self._markup = Markup(self._relink)

    def text(self, has_twin: bool) -> str:
        source, name = self._source, self._workspace.relative(self._source)
        if source.is_dir():
            shown = sorted(
                path for path in self._public if path.is_relative_to(source) and path.suffix == ".py"
            )
            parts = [self._markup.heading(1, f"`{name}`"), *(self._listing(path, 2) for path in shown)]
        elif source.suffix in (".md", ".ipynb"):
            parts = [self._cell(cell) for cell in cells_of(source)]
            briefed = [hw for hw in self._workspace.homework if source == hw.brief(self._contents.language)]
            parts += [self._listing(homework.template, 2) for homework in briefed]
        else:
            parts = [self._listing(source, 1)]
        body = "\n\n".join(parts)
        if self._address == "index":
            words, address = self._contents.words, escape(self._contents.source)
            button = f'<a class="md-button md-button--primary" href="{address}">{words["get"]}</a>'
            offer = f'\n\n<p class="get">{button} {words["then"]}</p>'
            body = re.sub(r"(?m)^# .*", lambda heading: heading[0] + offer, body, count=1)
        other, label = _OTHER_LANGUAGE[self._contents.language]
        twin = self._url(f"../{other}/{self._address if has_twin else 'index'}.html")
        switch = (
            "" if twin in body else f'<div class="twin"><a href="{twin}" lang="{other}">{label}</a></div>'
        )
        title = title_of(source) if source.suffix in (".md", ".ipynb") else name
        title = json.dumps(escape(title, quote=False), ensure_ascii=False)
        return f"---\ntitle: {title}\n---\n\n{switch}\n\n{body}\n"

    def _listing(self, path: Path, level: int) -> str:
        code = code_html(decode(self._public[path]), path.suffix[1:])
        return f"{self._markup.heading(level, f'`{path.name}`')}\n\n{code}"

    def _cell(self, cell: dict[str, Any]) -> str:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            return self._markup.render(source)
        outputs = "\n".join(self._output(output) for output in cell.get("outputs", ()))
        return code_html(source, "python") + (f'\n<div class="output">\n{outputs}\n</div>' if outputs else "")

    def _output(self, output: dict[str, Any]) -> str:
        data = {kind: "".join(value) for kind, value in output.get("data", {}).items()}
        for kind, ending in (("image/svg+xml", "svg"), ("image/png", "png"), ("image/jpeg", "jpg")):
            if kind in data:
                name = f"{self._address}-{len(self._files)}.{ending}"
                self._files[name] = data[kind].encode() if ending == "svg" else base64.b64decode(data[kind])
                return picture_html(self._url(name), self._contents.words["picture"])
        if "text/markdown" in data:
            return self._markup.render(data["text/markdown"], headings=False)
        return data.get("text/html") or text_html(
            data.get("text/plain") or "".join(output.get("text", output.get("evalue", "")))
        )

    def _relink(self, link: str) -> str:
        parts = urlsplit(link)
        if parts.scheme or parts.netloc or not parts.path:
            return link
        target = (self._source.parent / unquote(parts.path)).resolve()
        if not self._contents.is_public(target):
            page, link = self._workspace.relative(self._source), unquote(link)
            raise CourseError(
                localized(
                    f"{page} links to {link}, which is missing or is no part of the published course. "
                    "Mend the link.",
                    f"{page} 链接到了 {link}，但它不存在，或者不属于要发布的课程。请修改这个链接。",
                )
            )
        if target.suffix.lower() in _PICTURES:
            self._files[self._workspace.relative(target)] = target.read_bytes()
            return self._url(self._workspace.relative(target))
        address, language = self._contents.address(target), language_of(target)
        if language in (None, self._contents.language):
            self._contents.pages.setdefault(address, target)
        else:
            address = f"../{language}/{address}"
        return self._url(f"{address}.html") + (f"#{parts.fragment}" if parts.fragment else "")

    def _url(self, address: str) -> str:
        here = posixpath.dirname(f"/{self._contents.language}/{self._address}")
        return quote(posixpath.relpath(f"/{self._contents.language}/{address}", here))
