"""One student's files, sorted into what answers which homework, and what might but cannot be graded."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError, Homework
from minimal_course.classroom.answer_text import (
    cells_of,
    completed,
    defined_in,
    program_from,
    quoted_in,
    text_of,
    to_write_in,
    without_magics,
    words_of,
    written_in,
)
from minimal_course.classroom.archives import CODE, DEEPEST_ZIP, OTHER_ARCHIVES, TABLES, Item, Refused, Walk
from minimal_course.classroom.manifest import MANIFEST
from minimal_course.classroom.platforms import Name, is_receipt
from minimal_course.classroom.students import Student, Upload
from minimal_course.workspace import Workspace

LARGEST_ANSWER = 2**20
_LARGEST_NOTEBOOK = 50 * 2**20  # its outputs may hold pictures
_TEXT = (".txt", ".md", ".html", ".htm")
_DATA = (*TABLES, ".json", ".jsonl", ".toml", ".ini", ".log", ".lock", ".db", ".sqlite", ".env")
# In a copy of the whole course, these hold code much like the homework's.
_COURSES_OWN = (
    "docs examples lessons minimal_agents minimal_course my-lessons project site tests tools".split()
)
_NO_TEXT = "There is no student submission text data"  # English only: Blackboard's receipt says it


class File(NamedTuple):
    """`code` is Python, and `text` other words. `closed` may hold any files, and `opaque` any words."""

    path: PurePosixPath
    upload: Upload
    kind: Literal["code", "text", "closed", "opaque"]
    text: str = ""
    why: str = ""  # it was not read
    owners: tuple[Homework, ...] = ()  # the homework that it answers; several if that cannot be told
    cells: list[str] | None = None  # of a notebook
    words: str = ""  # its other cells
    size: int = 0  # of one that was not read

    def program(self, template: str) -> str:
        return completed(self.text, template) if self.cells is None else program_from(self.cells, template)

    def is_just(self, template: str) -> bool:
        if self.cells is None:
            return self.text == template
        return self.program(template) == program_from([template], template)


class Sorter:
    def __init__(self, workspace: Workspace, due: list[Homework]) -> None:
        self._all = workspace.homework
        self.templates = {hw.id: _template(workspace, hw, hw in due) for hw in self._all}
        self.to_write = {name: to_write_in(text) for name, text in self.templates.items()}
        self._defined = {name: defined_in(text) for name, text in self.templates.items()}
        self._given = {path.name for hw in self._all for path in hw.folder.rglob("*")} | {"conftest.py"}
        self._given -= {hw.template.name for hw in self._all}
        self._at_the_top = {path.name for path in workspace.root.iterdir()} | {"course.py", "setup.py"}
        self._quoted: dict[str, set[str]] = defaultdict(set)  # by the course's own pages of each name
        for folder in (workspace.root, *(hw.folder for hw in self._all)):
            for page in folder.glob("*.md"):
                self._quoted[page.name] |= quoted_in(text_of(page.read_bytes()))

    def is_named_answer(self, item: Item, name: Name) -> bool:
        """Whether a loose file is an answer, with more in its name than what the homework is called."""
        with suppress(Refused):
            if name.person and item.ends(*CODE) and (file := self._read(item, Upload(item, name))):
                titles = " ".join(f"{hw.folder.name} {hw.template.stem}" for hw in file.owners).lower()
                return bool(titles and set(name.person.lower().split()) - set(re.split(r"[\W_]", titles)))
        return False

    def files_of(self, student: Student) -> list[File]:
        walk, files = Walk(), []
        for upload in student.uploads:
            try:
                if upload.refusal:
                    raise Refused(upload.refusal)
                files += [file for item in walk.files([upload.item]) if (file := self._read(item, upload))]
            except Refused as refusal:
                files = [file for file in files if file.upload is not upload]
                files.append(
                    File(upload.item.path, upload, "closed", why=str(refusal), size=upload.item.size)
                )
        words = [File(file.path, file.upload, "text", file.words) for file in files if file.words]
        files += filter(self._quotes_an_answer, words)
        tops = {f.path.parents[3] for f in files if re.search(r"/hw/chapter-\d+/[^/]+/[^/]+$", str(f.path))}
        files = [file for file in files if not self._came_with_the_course(file, tops)]
        unpacked = {folder for file in files if file.owners for folder in file.path.parents}
        placed = {file.text for file in files if len(file.owners) == 1}
        return [
            file
            for file in files
            if not (file.kind == "closed" and _unpacks_to(file.path) in unpacked)
            and not (len(file.owners) > 1 and file.text in placed)  # its copy says which homework it is
        ]

    def answers_it_too(self, file: File, homework: Homework) -> bool:
        """Whether a file that answers other homework has this one's code as well, under names of its own."""
        others, wanted = [hw for hw in file.owners if hw is not homework], self.to_write[homework.id]
        is_apart = others and not any(wanted & self._defined[hw.id] for hw in others)
        return bool(is_apart) and 2 * len(wanted & written_in(file.text)) > len(wanted)

    def _quotes_an_answer(self, file: File) -> bool:
        quoted = quoted_in(file.text) - self._quoted.get(file.path.name, set())
        return file.kind == "text" and any(quoted & names for names in self.to_write.values())

    def _came_with_the_course(self, file: File, tops: set[PurePosixPath]) -> bool:
        # A student may have a folder of that name too, so the course's own are told by their markers.
        if "solutions" in file.path.parts[1:] and "# BEGIN SOLUTION" in file.text:
            return True
        if self._named(file.path) or (file.kind == "closed" and not file.path.name.endswith(".zip")):
            return False
        is_theirs = bool(file.owners) or self._quotes_an_answer(file)
        for top in tops.intersection(file.path.parents):
            first, *rest = file.path.relative_to(top).parts
            if first in _COURSES_OWN or (first in self._at_the_top and not (rest or is_theirs)):
                return True
        return not is_theirs and (file.path.name in self._given or file.path.name.startswith("test_"))

    def _read(self, item: Item, upload: Upload) -> File | None:
        path = item.path

        def unread(kind: Literal["closed", "opaque"], english: str, chinese: str) -> File:
            why = f"{path} {localized(english, chinese)}"
            owners = self._owners(path, "") if item.ends(*CODE) else ()
            return File(path, upload, kind, why=why, owners=owners, size=item.size)

        if item.is_link:
            return unread(
                "opaque",
                "is a link, not a file. Hand in the file itself.",
                "是链接，不是文件。请提交文件本身。",
            )
        if item.is_zip:
            return unread(
                "closed",
                f"was not opened: it lies within {DEEPEST_ZIP} zips already. Unpack the outer one.",
                f"没有打开：它外面已经套了 {DEEPEST_ZIP} 层 zip。请先解压最外面一层。",
            )
        if item.ends(*OTHER_ARCHIVES):
            return unread(
                "closed",
                "was not opened, since only zips are read. Unpack it into a folder of its name, beside it.",
                "没有打开，因为只能读取 zip。请把它就地解压到同名的文件夹。",
            )
        if path.name == MANIFEST or item.ends(*_DATA) or not (item.size or item.ends(*CODE)):
            return None
        if not item.ends(*CODE, *_TEXT):
            return unread(
                "opaque",
                "cannot be read as code. If it holds the answer, ask for the .py file, or mark it yourself.",
                "无法当作代码读取。如果答案在里面，请让学生补交 .py 文件，或者手动给分。",
            )
        most = _LARGEST_NOTEBOOK if item.ends(".ipynb") else LARGEST_ANSWER
        if len(data := item.read(most + 1)) > most:
            return unread(
                "opaque",
                f"is over {most // 2**20} MB, so it was not read. Is it the right file?",
                f"超过了 {most // 2**20} MB，所以没有读取。是不是交错了文件？",
            )
        text, cells, words = text_of(data), None, ""
        if not item.ends(*CODE):
            is_empty = is_receipt(item, upload.name) and _NO_TEXT in text and "def " not in text
            return None if is_empty else File(path, upload, "text", text)
        if item.ends(".ipynb"):
            try:
                cells, words = cells_of(text), words_of(text)
                text = "\n".join(cells)
            except (ValueError, RecursionError):
                return unread(
                    "opaque", "is a damaged notebook. Ask for it again.", "已损坏。请让学生重新提交。"
                )
        else:
            text = without_magics(text)  # Colab leaves them in the .py that it writes
        return File(path, upload, "code", text, owners=self._owners(path, text), cells=cells, words=words)

    def _owners(self, path: PurePosixPath, text: str) -> tuple[Homework, ...]:
        """The homework whose answer this may be: by its name or what it defines, then by its folder."""
        defined = defined_in(text)
        alike = [
            hw for hw in self._all if 2 * len(defined & self.to_write[hw.id]) > len(self.to_write[hw.id])
        ]
        shared = {hw.id: defined & self._defined[hw.id] for hw in alike}
        alike = [hw for hw in alike if not any(shared[hw.id] < other for other in shared.values())]
        named = self._named(path)
        if own := [hw for hw in named if is_in_place(path, hw) and defined & self._defined[hw.id]]:
            return tuple(own)  # on an older template, it may look more like a sister homework's
        found = [hw for hw in named if hw in alike] or alike or named
        in_folder = [hw for hw in found if path.parent.name.lower() == hw.folder.name.lower()]
        return tuple([hw for hw in found if is_in_place(path, hw)] or in_folder or found)

    def _named(self, path: PurePosixPath) -> list[Homework]:
        name = path.name.lower()
        exactly = [hw for hw in self._all if name == hw.template.name.lower()]
        return exactly or [hw for hw in self._all if "_homework" in name and _resembles(name, hw)]


def _template(workspace: Workspace, homework: Homework, is_due: bool) -> str:
    try:
        return workspace.fresh_template(homework) or ""
    except CourseError:
        if is_due:
            raise
        return ""  # one that the teacher is still writing must not stop this week's marks


def _unpacks_to(archive: PurePosixPath) -> PurePosixPath:
    return archive.parent / re.sub(r"(?i)\.(rar|7z|tar|tar\.gz|tgz)$", "", archive.name)


def _resembles(name: str, homework: Homework) -> bool:
    """As "张三_tools_homework.py" and "tools_homework_template (1).py" do."""
    stem = homework.template.stem.lower().removesuffix("_template")
    return (
        stem in name
        and not name.startswith("test_")
        and bool(re.search(rf"(?<![a-z]){re.escape(stem)}", name))
    )


def is_in_place(path: PurePosixPath, homework: Homework) -> bool:
    return str(path).lower().endswith(f"/{homework.id}/{homework.template.name}".lower())
