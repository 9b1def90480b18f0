"""Files that lie among the course's and are no part of it: backups, answers, marks and submissions."""

import io
import json
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import PurePosixPath

from minimal_agents._internal.files import decode
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import Homework
from minimal_course.handout.hiding import BRIEFS, SETTINGS, lines_in
from minimal_course.handout.parts import Files
from minimal_course.workspace import Workspace, plain

_LEFTOVER = re.compile(
    r".*(~|\.(bak|backup|orig|rej|old|save|sw[op]|te?mp)[-.\d]*|\.py[co]|-checkpoint\.\w+|\.env)"
    r"|#.*#|~\$.*|thumbs\.db|desktop\.ini"
    r"|.+( - (副本|copy)|的副本| copy)[ (\d)]*(\.\w+)?",  # what a file manager calls a copy
    re.IGNORECASE,
)
_OF_A_CLASS = re.compile(r"marks|submissions?(\.zip)?|(grades|gradebook|roster)\.(csv|xlsx)", re.IGNORECASE)
_SEALED = (".rar", ".7z", ".tar", ".tgz", ".tar.gz")  # we do not look inside these
_PICTURES = (".svg", ".png", ".jpg", ".jpeg", ".gif")
_MARKER = re.compile(r"^\s*# (BEGIN|END) SOLUTION", re.MULTILINE)
_LONGEST = 2**21  # bytes of a file that are searched


def text_of(name: str, data: bytes, depth: int = 2) -> str:
    """What a file says, be it in a notebook's cells or in the files of a zip."""
    if name.lower().endswith(".ipynb"):
        with suppress(ValueError, LookupError, TypeError):
            return "\n".join("".join(cell["source"]) for cell in json.loads(data)["cells"])
    if name.lower().endswith(".zip") and depth:
        with (
            suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError),
            zipfile.ZipFile(io.BytesIO(data)) as archive,
        ):
            small = [member for member in archive.infolist() if member.file_size < _LONGEST]
            return "\n".join(
                f"{each.filename}\n{text_of(each.filename, archive.read(each), depth - 1)}" for each in small
            )
    return "" if name.lower().endswith(_PICTURES) else decode(data[:_LONGEST])


class Answers:
    """Knows an answer to any of a course's homework, with or without its markers."""

    def __init__(self, course: Workspace) -> None:
        self._known: list[tuple[Homework, set[str], set[str], set[str], int]] = []
        for homework in course.homework:
            template, solution = course.fresh_template(homework) or "", course.solution(homework)
            given = lines_in(template)
            answer = lines_in(plain(solution.read_bytes())) - given if solution.is_file() else set()
            bodies = re.split(r"\bdef ", template)[1:]
            asked = {body.partition("(")[0] for body in bodies if _todos(body)}
            self._known.append((homework, given, answer, asked, _todos(template)))

    def found_in(self, text: str) -> Homework | None:
        """The homework whose solution is in the text, or whose template is there with TODOs filled in."""
        lines, functions, todos = lines_in(text), _functions(text), _todos(text)
        for homework, given, answer, asked, wanted in self._known:
            is_copy = _share(answer, lines) >= 0.8 and (len(answer) > 3 or (asked and asked <= functions))
            is_filled = _share(given, lines) >= 0.6 and asked <= functions and todos < wanted
            if is_copy or is_filled:
                return homework
        return None

    def resembles(self, name: str, text: str) -> bool:
        """Whether it is, or has zipped, a file named as a template; or has the functions of one beside it."""
        return any(
            homework.template.stem.lower() in PurePosixPath(name).name.lower()
            or (name.lower().endswith(".zip") and homework.template.name in text)
            or (name.startswith(f"hw/{homework.id}/") and asked and asked <= _functions(text))
            for homework, _, _, asked, _ in self._known
        )


def _share(wanted: set[str], lines: set[str]) -> float:
    return len(wanted & lines) / len(wanted) if wanted else 0


def _functions(text: str) -> set[str]:
    return set(re.findall(r"\bdef (\w+)\(", text))


def _todos(text: str) -> int:
    return len(re.findall(r"(?m)^[^#\n]*\btodo\(\d+\)", text))


def has_markers(name: str, text: str) -> bool:
    return (
        bool(_MARKER.search(text)) and name != "docs/adding-a-chapter.md" and not name.startswith("TEACHERS")
    )


def is_leftover(name: str) -> bool:
    return any(_LEFTOVER.fullmatch(part) for part in name.split("/"))


class Strays:
    """Sorts the `files` of a course's lessons, examples, docs and homework."""

    def __init__(self, course: Workspace, files: Files) -> None:
        self.answers = Answers(course)
        self.texts = {name: text_of(name, data) for name, data in files.items()}
        self._folders = {f"hw/{homework.id}" for homework in course.homework}
        self._templates = {course.relative(homework.template) for homework in course.homework}
        # The files that make up each homework.
        self.own = {f"{folder}/{name}" for folder in self._folders for name in (*BRIEFS, SETTINGS)}
        self.own |= self._templates
        for homework in course.homework:
            checks = {check.name for check in homework.checks}
            tests = map(course.relative, homework.folder.glob("test_*.py"))
            self.own |= {name for name in tests if checks & _functions(self.texts.get(name, ""))}
        # What a file that may be an answer mentions is no sign that the course needs it.
        self._solved = {name for name in files.keys() - self.own if self._is_solved(name)}
        self._readers = [name for name in files if name in self.own or name.endswith(".py")]

    def reasons(self) -> dict[str, str]:
        """Why each stray is one. A folder that goes whole has a slash at its end."""
        found, needed = {}, self.needed_answers()
        for name, text in self.texts.items():
            path = PurePosixPath(name)
            if name in self.own or name in needed:
                continue
            if is_leftover(name) and not self.is_used(name):
                found[name] = localized("a backup, or a program's own file", "备份或程序留下的文件")
            elif place := self._of_a_class(path):
                found[place] = localized("marks or submissions", "成绩或学生提交的作业")
            elif name in self._solved or path.name == "proof.toml":
                found[self._heap(path)] = localized("it holds an answer", "里面有答案")
            elif self.answers.resembles(name, text) and not self.is_used(name):
                found[self._heap(path)] = localized("it looks like an answer", "看起来是一份答案")
            elif name.lower().endswith(_SEALED) and not self.is_used(name):
                found[name] = localized("an archive that nothing here uses", "没有任何地方用到的压缩包")
        return found

    def needed_answers(self) -> list[str]:
        """The files that give an answer away, though a homework would break without them."""
        marked = [name for name in self.own - self._templates if has_markers(name, self.texts.get(name, ""))]
        return sorted(marked + [name for name in self._solved if self.is_used(name, only_by_checks=True)])

    def is_used(self, name: str, only_by_checks: bool = False) -> bool:
        """Whether the code or brief in a folder above it imports it, or has its name in quotation marks."""
        path = PurePosixPath(name)
        mention = rf"""["'`/(]{re.escape(path.name)}["'`/)]"""
        if path.suffix == ".py":
            mention += rf"|^\s*(from|import) [\w., ]*\b{re.escape(path.stem)}\b"
        readers = [each for each in self._readers if each != name and each not in self._solved]
        if only_by_checks:
            readers = [each for each in readers if each in self.own and each.endswith(".py")]
        return name not in self._templates and any(
            re.search(mention, self.texts[reader], re.MULTILINE)
            for reader in readers
            if "/" in reader and PurePosixPath(reader).parent in path.parents
        )

    def _is_solved(self, name: str) -> bool:
        return has_markers(name, self.texts[name]) or bool(self.answers.found_in(self.texts[name]))

    def _of_a_class(self, path: PurePosixPath) -> str | None:
        for place in [*reversed(path.parents[:-2]), path]:
            was_graded = {f"{place}/journal.jsonl", f"{place}/grades.csv"} <= self.texts.keys()
            if (was_graded or _OF_A_CLASS.fullmatch(place.name)) and self._is_spare(place):
                return str(place) if place == path else f"{place}/"
        return None

    def _heap(self, path: PurePosixPath) -> str:
        """Under hw/, the folder that holds a student's answer holds the rest of what they handed in."""
        is_handed_in = path.suffix == ".zip" or self.answers.resembles(path.name, "")
        for place in reversed(path.parents[:-2]) if path.parts[0] == "hw" and is_handed_in else ():
            if self._is_spare(place):
                return f"{place}/"
        return str(path)

    def _is_spare(self, place: PurePosixPath) -> bool:
        holds_homework = any(f"{folder}/".startswith(f"{place}/") for folder in self._folders)
        return not holds_homework and not self.is_used(str(place))
