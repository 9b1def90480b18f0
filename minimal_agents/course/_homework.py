"""One homework, as its folder and `homework.toml` describe it. docs/formats.md gives the format."""

import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from minimal_agents._extras import how_to_install
from minimal_agents.course._errors import CourseError
from minimal_agents.course._language import LANGUAGES

FORMAT = 1
Translated = dict[str, str]  # by language: {"en": ..., "zh": ...}


class Check(NamedTuple):
    name: str  # of its test function
    title: Translated
    todo: int
    points: int  # 0 makes it part of an optional extension


class Homework(NamedTuple):
    folder: Path
    template: Path
    order: int
    title: Translated
    checks: list[Check]
    hints: list[Translated]
    imports: list[str]  # loaded before the clock starts; without them the homework cannot be graded
    off_limits: list[str]  # the package's finished versions of what the student is to write
    time_limit: float  # seconds for each check
    needs_browser: bool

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
            from minimal_agents.toolkits._find_browser import BrowserNotFound, find_browser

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
        table = {"imports": [], "off_limits": [], "time_limit": 10, "needs_browser": False} | table
        checks = [
            Check(_get(c, "name", str), _translated(c, "title"), _get(c, "todo", int), _get(c, "points", int))
            for c in _get(table, "checks", list)
        ]
        if not any(c.points for c in checks):
            raise ValueError("it needs at least one of its [[checks]] to have points")
        if len({c.name for c in checks}) < len(checks) or any(c.points < 0 for c in checks):
            raise ValueError("each of its [[checks]] needs a name of its own and 0 or more points")
        return Homework(
            folder=folder,
            template=folder / _get(table, "template", str),
            order=_get(table, "order", int),
            title=_translated(table, "title"),
            checks=checks,
            hints=[_translated({"hints": hint}, "hints") for hint in _get(table, "hints", list)],
            imports=_get(table, "imports", list),
            off_limits=_get(table, "off_limits", list),
            time_limit=_get(table, "time_limit", int | float),
            needs_browser=_get(table, "needs_browser", bool),
        )
    except (OSError, ValueError) as error:
        problem = "it is not saved as UTF-8" if isinstance(error, UnicodeError) else error
        raise CourseError(f"Cannot read {path}: {problem}. Correct it, or restore it with git.") from None


def _get(table: Any, key: str, kind: Any) -> Any:
    if not isinstance(table, dict) or not isinstance(table.get(key), kind):
        raise ValueError(f"{key!r} is missing or has the wrong type")
    return table[key]


def _translated(table: Any, key: str) -> Translated:
    texts = _get(table, key, dict)
    if not all(isinstance(texts.get(language), str) for language in LANGUAGES):
        raise ValueError(f"{key!r} needs a text for each of {' and '.join(LANGUAGES)}")
    return {language: texts[language].strip() for language in LANGUAGES}
