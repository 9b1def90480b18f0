"""The pages of one language's site, and their order. Both languages use the same addresses."""

import json
import re
from pathlib import Path
from typing import Any

from minimal_agents.course._errors import CourseError
from minimal_agents.course._workspace import Workspace

_WORDS = {
    "en": {
        "home": "Start here",
        "lesson": "Lesson",
        "examples": "Examples",
        "manual": "Manual",
        "picture": "The picture that this cell draws",
    },
    "zh": {
        "home": "从这里开始",
        "lesson": "课文",
        "examples": "示例",
        "manual": "参考手册（英文）",
        "picture": "这个单元格画出的图",
    },
}
Nav = list[dict[str, Any]]


class Contents:
    def __init__(self, workspace: Workspace, language: str) -> None:
        self.workspace, self.language, self.words = workspace, language, _WORDS[language]
        self.pages: dict[str, Path] = {}  # the file or folder that each page is made from, by address
        root, suffix = workspace.root, "" if language == "en" else f".{language}"
        chapters = dict.fromkeys(homework.chapter for homework in workspace.homework)
        manual = [entry for path in sorted(root.glob("docs/*.md")) for entry in self._entry(path)]
        self.nav: Nav = [
            *self._entry(root / f"README{suffix}.md", self.words["home"]),
            *(self._chapter(chapter) for chapter in chapters),
            *self._entry(root / "lessons" / language / "glossary.md"),
            *self._entry(root / f"TEACHERS{suffix}.md"),
            *([{self.words["manual"]: manual}] if manual else []),
        ]

    def _chapter(self, chapter: int) -> dict[str, Nav]:
        lesson = self.workspace.lesson(chapter, self.language)
        entries = self._entry(lesson, self.words["lesson"]) if lesson else []
        entries += self._entry(self.workspace.root / f"examples/chapter-{chapter}", self.words["examples"])
        for homework in self.workspace.select(str(chapter)):
            title = f"{homework.number} {homework.title[self.language]}"
            entries += self._entry(homework.brief(self.language), title)
        heading = title_of(lesson) if lesson else ""
        return {re.sub(r"^(Chapter |第 ?)(\d+)( ?章)?[.:：\s]*", r"\2. ", heading) or str(chapter): entries}

    def _entry(self, source: Path, title: str = "") -> Nav:
        if not source.exists():
            return []
        self.pages[self.address(source)] = source
        return [{title or title_of(source): f"{self.address(source)}.md"}]

    def address(self, source: Path) -> str:
        """Where the page for a file or folder is, without its ending."""
        name = re.sub(r"^lessons/(en|zh)/", "lessons/", self.workspace.relative(source))
        if source.is_dir():
            return f"{name}/index"
        if source.suffix not in (".md", ".ipynb"):
            return re.sub(r"(^|/)\.", r"\1", name).replace(".", "-")  # a hidden file would not be published
        return re.sub(r"README$", "index", re.sub(r"(\.zh)?\.\w+$", "", name)).replace("TEACHERS", "teachers")


def language_of(source: Path) -> str | None:
    """The language of a file that has a twin in the other one."""
    if source.name.endswith(".zh.md") or source.parent.name == "zh":
        return "zh"
    return "en" if source.parent.name == "en" or source.with_suffix(".zh.md").exists() else None


def title_of(source: Path) -> str:
    text = cells_of(source)[0]["source"]
    return next(iter(re.findall(r"^# (.+)", "".join(text), re.MULTILINE)), source.stem).replace("`", "")


def cells_of(source: Path) -> list[dict[str, Any]]:
    """A notebook's cells. A Markdown file counts as one."""
    try:
        text = source.read_text("utf-8-sig")
        cells = json.loads(text)["cells"] if source.suffix == ".ipynb" else []
    except (ValueError, KeyError):
        raise CourseError(
            f"{source} is damaged, or is not saved as UTF-8. Open it and save it again."
        ) from None
    return cells or [{"cell_type": "markdown", "source": text}]
