"""One homework, as its folder and `homework.toml` describe it. docs/formats.md gives the format."""

import sys
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from minimal_agents._internal.files import checked
from minimal_agents._internal.settings import how_to_install, localized, preferred_language


class CourseError(Exception):
    """Something the user can put right. The command line prints it without a traceback."""


LANGUAGES = ("en", "zh")


def language() -> str:
    """MINIMAL_AGENTS_LANG if it is set, else Chinese on a Chinese system, else English."""
    chosen = preferred_language()
    if chosen.lower()[:2] not in LANGUAGES:
        raise CourseError(  # in both, since we cannot tell which is wanted
            f"MINIMAL_AGENTS_LANG is {chosen!r}. Set it to en or zh, or remove it.\n"
            "请把 MINIMAL_AGENTS_LANG 设为 en 或 zh，或者删掉它。"
        )
    return chosen.lower()[:2]


FORMAT = 1
Translated = dict[str, str]  # by language: {"en": ..., "zh": ...}


@dataclass(frozen=True)
class Check:
    name: str  # of its test function
    title: Translated
    todo: int
    points: int  # 0 makes it part of an optional extension
    hidden: bool = False  # students get neither its code nor its message


@dataclass(frozen=True)
class Withheld:
    """All that a handout knows of a hidden check."""

    todo: int
    points: int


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
    hint_todos: Sequence[int] = ()  # the TODO that each hint is about; 0 if it is about them all
    withheld: Sequence[Withheld] = ()  # in a handout: the hidden checks, which are not among `checks`
    hint_limit: int | None = None  # in a handout that lacks some hints: how many each TODO kept

    def __post_init__(self) -> None:
        if not self.max_score and not any(check.points for check in self.withheld):
            raise ValueError(
                localized(
                    "it needs at least one of its [[checks]] to have points", "至少要有一个 [[checks]] 带分值"
                )
            )
        if len({c.name for c in self.checks}) < len(self.checks) or any(c.points < 0 for c in self.checks):
            raise ValueError(
                localized(
                    "each of its [[checks]] needs a name of its own and 0 or more points",
                    "每个 [[checks]] 的 name 不能重复，points 不能小于 0",
                )
            )
        for text in (self.title, *self.hints, *(check.title for check in self.checks)):
            if not (written := [text[name] for name in LANGUAGES if name in text]):
                raise ValueError(
                    localized("each title and hint needs en or zh", "每个标题和提示都要有 en 或 zh")
                )
            text.update(
                {name: written[0] for name in LANGUAGES if name not in text}
            )  # a teacher's may have one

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

    @property
    def todos(self) -> list[int]:
        return sorted({check.todo for check in self.checks} | {check.todo for check in self.withheld})

    @property
    def is_optional(self) -> bool:
        """Chapter 0's exercises count in no total."""
        return self.chapter == 0

    def hints_for(self, todo: int) -> list[Translated]:
        """The hints on this TODO, in order. If it has none, those on the homework as a whole."""
        about = list(zip(self.hints, self.hint_todos or [0] * len(self.hints), strict=True))
        return [hint for hint, n in about if n == todo] or [hint for hint, n in about if not n]

    def what_is_missing(self) -> str | None:
        """Why it cannot be graded in this environment, if it cannot."""
        packages = dict.fromkeys(name.partition(".")[0] for name in self.imports)
        if missing := [name for name in packages if not find_spec(name)]:
            extra = "course,browser" if self.needs_browser else "course"
            names = ", ".join(missing)
            return localized(f"It needs {names}. ", f"需要先安装 {names}。") + how_to_install(extra)
        if self.needs_browser:
            from minimal_agents.toolkits.find_browser import BrowserNotFound, find_browser

            try:
                find_browser()
            except BrowserNotFound as error:
                return str(error)
        return None

    def brief(self, language: str) -> Path:
        """In that language, or else in the one that it has."""
        briefs = [self.folder / name for name in ("README.md", "README.zh.md")][
            :: 1 if language == "en" else -1
        ]
        return next((path for path in briefs if path.is_file()), briefs[0])


def read_homework(folder: Path) -> Homework:
    path = folder / "homework.toml"
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        if table.get("format") != FORMAT:
            found = table.get("format")
            raise ValueError(
                localized(
                    f"this version reads format = {FORMAT}, not {found!r}",
                    f"当前版本只能读 format = {FORMAT}，而这里是 {found!r}",
                )
            )
        for warning in _unknown_keys(table, "", "homework"):
            _warn_once(f"{path}: {warning}")
        hints = table.setdefault("hints", [])
        todos = [h.pop("todo", 0) for h in hints if isinstance(h, dict)] if isinstance(hints, list) else []
        homework = checked(Homework, table | {"folder": folder, "hint_todos": todos})
        if any(not isinstance(entry.get("hidden", False), bool) for entry in table["checks"]):
            raise ValueError(  # pydantic alone would make a guess at "yes"
                localized(
                    "hidden must be true or false, with no quotation marks",
                    "hidden 只能写 true 或 false，不要加引号",
                )
            )
        return replace(homework, template=folder / homework.template)
    except (OSError, ValueError) as error:
        not_utf8 = localized("it is not saved as UTF-8", "它不是用 UTF-8 保存的")
        problem = not_utf8 if isinstance(error, UnicodeError) else error
        raise CourseError(
            localized(
                f"Cannot read {path}: {problem}. Correct it, or restore it with git.",
                f"无法读取 {path}：{problem}。请改正它，或用 git 恢复。",
            )
        ) from None


_KEYS = {
    "homework": {"format", *(field.name for field in fields(Homework))} - {"folder", "hint_todos"},
    "checks": {field.name for field in fields(Check)},
    "withheld": {field.name for field in fields(Withheld)},
    "hints": {"todo", *LANGUAGES},
    "title": set(LANGUAGES),
}


def _unknown_keys(table: Any, place: str, kind: str) -> Iterator[str]:
    """A warning for each. They are no errors, since a teacher may keep keys of their own."""
    for number, entry in enumerate(table, 1) if isinstance(table, list) else ():
        yield from _unknown_keys(entry, f"{place[:-1]}[{number}].", kind)
    for key in table if isinstance(table, dict) else ():
        if key not in _KEYS[kind]:
            from difflib import get_close_matches

            warning = localized(f"the unknown key {place}{key} is ignored.", f"不认识 {place}{key}，已忽略。")
            if near := get_close_matches(key.lower(), _KEYS[kind], 1):
                warning += localized(f" Did you mean {near[0]}?", f"是不是想写 {near[0]}？")
            elif get_close_matches(key.lower(), ["hidden"]):
                warning += localized(
                    " hidden belongs in one of the [[checks]].", "hidden 要写在某个 [[checks]] 里。"
                )
            yield warning
        elif key in _KEYS:
            yield from _unknown_keys(table[key], f"{place}{key}.", key)


@cache  # each check reads the file again
def _warn_once(warning: str) -> None:
    print(warning, file=sys.stderr)
