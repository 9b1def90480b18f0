"""The pages of one language's site, and their order. Both languages use the same addresses."""

import re
from html import escape
from pathlib import Path
from typing import Any

from minimal_agents.course.homework import LANGUAGES
from minimal_course.handout.copies import without_solutions
from minimal_course.handout.parts import Files
from minimal_course.pages import title_of
from minimal_course.workspace import Workspace

_WORDS = {  # in the order of LANGUAGES
    "home": ("Start here", "从这里开始"),
    "lesson": ("Lesson", "课文"),
    "examples": ("Examples", "示例"),
    "manual": ("Manual", "参考手册（英文）"),
    "picture": ("The picture that this cell draws", "这个单元格画出的图"),
    "get": ("Get the course", "获取课程"),
    "then": (
        "Unpack it, and run the commands below in its folder.",
        "解压后，在它的文件夹里运行下面的命令。",
    ),
}
HANDOUT = "minimal-agents-course.zip"
Nav = list[dict[str, Any]]


class Contents:
    def __init__(
        self, workspace: Workspace, language: str, source: str | None = None, files: Files | None = None
    ) -> None:
        # Only what a handout holds, and as it holds it, so that no link can publish a secret.
        handout = {
            workspace.root / name: data for name, data in (files or without_solutions(workspace)).items()
        }
        self.public = {path: data for path, data in handout.items() if path.parent.is_dir()}
        self._folders = {folder for path in self.public for folder in path.parents}
        self.workspace, self.language, self.source = workspace, language, source or f"../{HANDOUT}"
        self.words = {key: texts[LANGUAGES.index(language)] for key, texts in _WORDS.items()}
        self.pages: dict[str, Path] = {}  # the file or folder that each page is made from, by address
        root, suffix = workspace.root, "" if language == "en" else f".{language}"
        chapters = dict.fromkeys(homework.chapter for homework in workspace.homework)
        manual = [entry for path in sorted(root.glob("docs/*.md")) for entry in self._entry(path)]
        self.nav: Nav = [
            *self._entry(root / f"README{suffix}.md", self.words["home"]),
            *(self._chapter(chapter) for chapter in chapters),
            *self._entry(root / f"project/README{suffix}.md"),
            *self._entry(root / "lessons" / language / "your-own-application.md"),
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
        return {
            re.sub(r"^(Chapter |第 ?)(\d+)( ?章)?[.:：\s]*", r"\2. ", escape(heading, quote=False))
            or str(chapter): entries
        }

    def _entry(self, source: Path, title: str = "") -> Nav:
        if not self.is_public(source):
            return []
        self.pages[self.address(source)] = source
        return [{escape(title or title_of(source), quote=False): f"{self.address(source)}.md"}]

    def is_public(self, path: Path) -> bool:
        return path in self.public or path in self._folders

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
