"""One homework, as its folder and `homework.toml` describe it. docs/formats.md gives the format."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

from minimal_agents._internal.files import checked
from minimal_agents._internal.settings import how_to_install, preferred_language


class CourseError(Exception):
    """Something the user can put right. The command line prints it without a traceback."""


LANGUAGES = ("en", "zh")


def language() -> str:
    """MINIMAL_AGENTS_LANG if it is set, else Chinese on a Chinese system, else English."""
    chosen = preferred_language()
    if chosen.lower()[:2] not in LANGUAGES:
        raise CourseError(f"MINIMAL_AGENTS_LANG is {chosen!r}. Set it to en or zh, or remove it.")
    return chosen.lower()[:2]


FORMAT = 1
Translated = dict[str, str]  # by language: {"en": ..., "zh": ...}


@dataclass(frozen=True)
class Check:
    name: str  # of its test function
    title: Translated
    todo: int
    points: int  # 0 makes it part of an optional extension


@dataclass(frozen=True)
class Homework:
    __pydantic_config__: ClassVar = {"str_strip_whitespace": True}

    folder: Path
    template: Path
    order: int
    title: Translated
    checks: list[Check]
    hints: list[Translated]
    imports: Sequence[str] = ()  # loaded before the clock starts; without them it cannot be graded
    off_limits: Sequence[str] = ()  # the package's finished versions of what the student is to write
    time_limit: float = 10  # seconds for each check
    needs_browser: bool = False

    def __post_init__(self) -> None:
        if not any(check.points for check in self.checks):
            raise ValueError("it needs at least one of its [[checks]] to have points")
        if len({c.name for c in self.checks}) < len(self.checks) or any(c.points < 0 for c in self.checks):
            raise ValueError("each of its [[checks]] needs a name of its own and 0 or more points")
        for text in (self.title, *self.hints, *(check.title for check in self.checks)):
            if not text.keys() >= set(LANGUAGES):
                raise ValueError(f"each title and hint needs a text for each of {' and '.join(LANGUAGES)}")

    @property
    def id(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def chapter(self) -> int:
        return int(self.folder.parent.name.removeprefix("chapter-"))

    @property
    def number(self) -> str:
        return f"{self.chapter}.{self.order}"

    @property
    def max_score(self) -> int:
        return sum(check.points for check in self.checks)

    def what_is_missing(self) -> str | None:
        """Why it cannot be graded in this environment, if it cannot."""
        packages = dict.fromkeys(name.partition(".")[0] for name in self.imports)
        if missing := [name for name in packages if not find_spec(name)]:
            extra = "course,browser" if self.needs_browser else "course"
            return f"It needs {', '.join(missing)}. {how_to_install(extra)}"
        if self.needs_browser:
            from minimal_agents.toolkits.find_browser import BrowserNotFound, find_browser

            try:
                find_browser()
            except BrowserNotFound as error:
                return str(error)
        return None

    def brief(self, language: str) -> Path:
        return self.folder / ("README.md" if language == "en" else f"README.{language}.md")


def read_homework(folder: Path) -> Homework:
    path = folder / "homework.toml"
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        if table.get("format") != FORMAT:
            raise ValueError(f"this version reads format = {FORMAT}, not {table.get('format')!r}")
        homework = checked(Homework, table | {"folder": folder})
        return replace(homework, template=folder / homework.template)
    except (OSError, ValueError) as error:
        problem = "it is not saved as UTF-8" if isinstance(error, UnicodeError) else error
        raise CourseError(f"Cannot read {path}: {problem}. Correct it, or restore it with git.") from None
