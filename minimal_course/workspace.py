"""The course's folder, and what is in it. Nothing is listed by hand: the folders are the catalogue."""

import hashlib
import itertools
import json
import os
import re
import sys
import time
from functools import cached_property
from pathlib import Path
from typing import Any

from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import CHECKOUT, localized
from minimal_agents.course.homework import CourseError, Homework, read_homework
from minimal_course.contents import SOLUTIONS


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.state = self.root / ".course"  # the student's own: progress and backups

    @classmethod
    def find(cls, remind: bool = True) -> "Workspace":
        """The course that the launcher belongs to; else the one we are in; else the one we came with."""
        named = os.environ.get("MINIMAL_AGENTS_WORKSPACE")
        for folder in [Path(named)] if named else [Path.cwd(), *Path.cwd().parents, CHECKOUT]:
            if any(folder.glob("hw/chapter-*/*/homework.toml")):
                if (
                    remind and (folder / ".course/behind").is_dir()
                ):  # here, so that no command is silent about it
                    from minimal_course.updating.outdated import remind_of_changes

                    remind_of_changes(folder)
                return cls(folder)
        raise CourseError(
            localized(
                f"Found no hw/ folder in {named or Path.cwd()}. Run this inside the course's folder, "
                "or write one with: minimal-agents init my-course",
                f"在 {named or Path.cwd()} 里没有找到 hw/ 文件夹。请在课程文件夹里运行，"
                "或者新建一份：minimal-agents init my-course",
            )
        )

    @cached_property
    def homework(self) -> list[Homework]:
        folders = [path.parent for path in self.root.glob("hw/chapter-*/*/homework.toml")]
        found = [
            read_homework(folder) for folder in folders if re.fullmatch(r"chapter-\d+", folder.parent.name)
        ]
        return sorted(found, key=lambda homework: (homework.chapter, homework.order, homework.id))

    @property
    def counted(self) -> list[Homework]:
        return [homework for homework in self.homework if not homework.is_optional]

    def select(self, name: str) -> list[Homework]:
        """The homework meant by `chapter-3/tool`, `3.1`, `tool`, a path, a chapter, or `all`."""
        wanted = (
            name.replace("\\", "/")
            .replace("。", ".")
            .strip("/ ")
            .lower()
            .removeprefix("./")
            .removeprefix("hw/")
        )
        found = [hw for hw in self.homework if wanted in _names(hw)]
        if len(found) > 1 and all(wanted in (hw.number, hw.folder.name.lower()) for hw in found):
            # A new chapter may take the number or name of a teacher's own homework. Theirs keeps it.
            found = [hw for hw in found if not self._is_in_a_lesson(hw)] or found
        if not found and name.strip():
            path = Path(name).resolve()
            found = [hw for hw in self.homework if path.is_relative_to(hw.folder) or path == hw.folder.parent]
        if not found:
            missing = localized(f"There is no homework {name!r}. ", f"没有作业 {name!r}。")
            raise CourseError(missing + self._suggest(wanted))
        return found

    def _is_in_a_lesson(self, homework: Homework) -> bool:
        lesson = self.lesson(homework.chapter, "en")
        return lesson is not None and f"hw/{homework.id}/".encode() in lesson.read_bytes()

    def select_all(self, names: list[str]) -> list[Homework]:
        """The homework meant by any of `names`, in the course's order. With none, all that counts."""
        chosen = {hw.id for listed in names for name in re.split("[,，]", listed) for hw in self.select(name)}
        return [homework for homework in self.homework if homework.id in chosen] if names else self.counted

    def _suggest(self, name: str) -> str:
        import difflib

        by_name = {key: hw for hw in self.homework for key in (hw.id, hw.folder.name, hw.number)}
        close = [by_name[key] for key in difflib.get_close_matches(name, by_name, n=3)]
        listed = ", ".join(dict.fromkeys(f"{hw.id} ({hw.number})" for hw in close or self.homework))
        if close:
            return localized(f"Did you mean {listed}?", f"你是不是想找 {listed}？")
        return localized(f"Choose from: {listed}.", f"可选的有：{listed}。")

    def solution(self, homework: Homework) -> Path:
        places = [self.root / folder / homework.id / homework.template.name for folder in SOLUTIONS]
        return next((place for place in places if place.is_file()), places[0])

    def spare_template(self, homework: Homework) -> Path:
        """Where a copy without solutions keeps the template as it was handed out."""
        return self.root / ".templates" / homework.id / homework.template.name

    def fresh_template(self, homework: Homework) -> str | None:
        if self.solution(homework).is_file():
            return template_from(self.solution(homework))
        spare = self.spare_template(homework)
        return plain(spare.read_bytes()) if spare.is_file() else None

    def remember_templates(self) -> None:
        """So that an answer can be known as written on this template, after it has been mended."""
        for homework in self.homework:
            if template := self.fresh_template(homework):
                name = f"{hashlib.sha256(template.encode()).hexdigest()[:12]}.txt"
                if not (path := self.state / "templates" / homework.id / name).exists():
                    write_whole(path, template.encode())

    def earlier_templates(self, homework: Homework) -> set[str]:
        kept = (self.state / "templates" / homework.id).glob("*.txt")
        return {plain(path.read_bytes()) for path in kept} - {self.fresh_template(homework)}

    def is_untouched(self, homework: Homework) -> bool:
        template = homework.template
        return template.is_file() and plain(template.read_bytes()) == self.fresh_template(homework)

    def lesson(self, chapter: int, language: str) -> Path | None:
        return next((self.root / "lessons" / language).glob(f"{chapter:02}-*.ipynb"), None)

    def examples(self, chapter: int) -> list[Path]:
        """A file or a folder whose name starts with _ is a helper, and is not run."""
        folder = self.root / "examples" / f"chapter-{chapter}"
        return sorted(p for p in folder.rglob("*.py") if "/_" not in f"/{p.relative_to(folder).as_posix()}")

    def new_backup(self, name: str) -> Path:
        """A folder named after the time, which no earlier backup has."""
        parent, stamp = self.state / "backups" / name, time.strftime("%Y-%m-%d_%H-%M-%S")
        names = itertools.chain([stamp], (f"{stamp}_{n}" for n in itertools.count(2)))
        folder = next(parent / each for each in names if not (parent / each).exists())
        folder.mkdir(parents=True)
        return folder

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def _names(homework: Homework) -> set[str]:
    own = {homework.id, homework.folder.name, f"{homework.id}/{homework.template.name}", homework.number}
    own |= {str(homework.chapter), homework.folder.parent.name}
    return {name.lower() for name in own} | (set() if homework.is_optional else {"all", "hw"})


# A template is its solution with the answers taken out. In a solution, an answer stands between markers:
#
#     # BEGIN SOLUTION: text = todo(1)
#     text = path.read_text(encoding="utf-8")
#     # END SOLUTION
#
# What follows the colon is the line that takes its place in the template.

_ANSWER = re.compile(
    r"^(?P<indent> *)# BEGIN SOLUTION: (?P<stub>[^\n]+)\n"
    r"(?P<code>(?:(?! *# BEGIN SOLUTION)[^\n]*\n)*?)"
    r" *# END SOLUTION\n",
    re.MULTILINE,
)
_STUB = r"\g<indent>\g<stub>\n"


def template_from(solution: Path) -> str:
    return _rewrite(solution, _STUB)


def blanked(solution: str) -> str:
    """The template that a solution's text gives."""
    return _ANSWER.sub(_STUB, solution)


def without_markers(solution: Path) -> str:
    return _rewrite(solution, r"\g<code>")


def plain(source: bytes) -> str:
    """A file's text without the BOM and line ends that an editor may have given it, for comparing."""
    return source.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def _rewrite(solution: Path, replacement: str) -> str:
    if not solution.is_file():
        raise CourseError(
            localized(
                f"This copy of the course has no solution for {solution.name}. "
                "Try `hint`, or ask your teacher.",
                f"这份课程里没有 {solution.name} 的答案。可以试试 `hint`，或者问老师。",
            )
        )
    text, count = _ANSWER.subn(replacement, solution.read_text("utf-8-sig"))
    if not count or re.search("# (BEGIN|END) SOLUTION", text):
        raise CourseError(
            localized(
                f"In {solution}, put each answer between '# BEGIN SOLUTION: todo(n)' and '# END SOLUTION'.",
                f"请把 {solution} 里的每段答案放在 '# BEGIN SOLUTION: todo(n)' 和 '# END SOLUTION' 之间。",
            )
        )
    return text


# The versioned JSON files under `.course/`. docs/formats.md describes them.

VERSION = 1


def read_state(path: Path) -> dict[str, dict[str, Any]]:
    """The file's entries. A damaged file is set aside; one from a later version is left alone."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        record = None
    match record:
        case {"version": int(version)} if version > VERSION:
            raise CourseError(
                localized(
                    f"{path} was written by a later version of the course. Update this copy to use it.",
                    f"{path} 是更新版本的课程写的。请先更新这份课程。",
                )
            )
        case {"version": 1, "entries": dict(entries)} if all(isinstance(e, dict) for e in entries.values()):
            return entries
    aside = path.with_name(f"{path.name}.damaged-{os.urandom(3).hex()}")
    path.replace(aside)
    print(
        localized(
            f"{path.name} could not be read, so it was set aside as {aside}. Your answers are untouched.",
            f"{path.name} 已损坏，已改名为 {aside}。你的答案没有受影响。",
        ),
        file=sys.stderr,
    )
    return {}


def update_state(path: Path, key: str, **values: Any) -> None:
    """Change one entry. The file is read again first, since `watch` may be running in another terminal."""
    entries = read_state(path)
    entries[key] = entries.get(key, {}) | values
    write_state(path, entries)


def write_state(path: Path, entries: dict[str, dict[str, Any]]) -> None:
    write_whole(path, state_file(entries))


def state_file(entries: dict[str, dict[str, Any]]) -> bytes:
    return json.dumps({"version": VERSION, "entries": entries}, indent=2).encode()
