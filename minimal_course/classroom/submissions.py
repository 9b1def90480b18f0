"""Which of a student's files answers each homework. Where two could, it does not choose."""

import hashlib
import sys
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import Homework
from minimal_course.classroom.answer_text import (
    defined_in,
    disturbed,
    imported_by,
    program_from,
    quoted_in,
    written_in,
)
from minimal_course.classroom.downloads import one_student
from minimal_course.classroom.handed_in import File, Sorter, is_in_place
from minimal_course.classroom.platforms import name_in, name_of
from minimal_course.classroom.students import Student, is_later, listed
from minimal_course.workspace import Workspace

_PICTURES = (".png", ".jpg", ".jpeg", ".gif")


class Answer(NamedTuple):
    """With no `source` there is nothing to run: the homework is `absent`, or the teacher must decide."""

    homework: Homework
    note: str
    source: bytes | None = None
    undecided: bool = False
    absent: bool = False  # nothing was handed in for it, or only the untouched template
    doubt: str = ""  # why points that it loses may not be the student's fault
    among: str = ""  # a digest of all that the student handed in, the same in any download
    is_beside: bool = False  # undecided only for a report or the like, beside the code of other homework


class Finder:
    """It keeps nothing of one student for the next, so threads may share it."""

    def __init__(self, workspace: Workspace, due: list[Homework]) -> None:
        self._due = due
        self._sorter = Sorter(workspace, due)
        self._earlier = {homework.id: workspace.earlier_templates(homework) for homework in due}
        self._folders = {homework.folder.name.lower() for homework in workspace.homework}

    def answers(self, student: Student | list[Path]) -> tuple[list[Answer], list[str]]:
        """An Answer for each homework that is due, and notes on the submission as a whole."""
        if isinstance(student, list):
            student = one_student("", student)
        files = [] if student.doubt else self._sorter.files_of(student)
        among = _digest_of(student, files)
        if doubt := student.doubt or self._if_several_people(student, files):
            return [Answer(homework, doubt, undecided=True, among=among) for homework in self._due], []
        answers = [self._answer(homework, student, files)._replace(among=among) for homework in self._due]
        unread = [] if all(answer.source for answer in answers) else [file.why for file in files if file.why]
        notes = [why for why in unread if not any(why in answer.note for answer in answers)][:5]
        parts = [part for part, own in self._by_part(student, files).items() if any(f.owners for f in own)]
        if len(parts) > 1:
            notes.append(_class_or_student(student, parts))
        return answers, notes

    def _edited(self, homework: Homework, files: list[File]) -> list[File]:
        templates = {self._sorter.templates[homework.id], *self._earlier[homework.id]}
        return [
            file
            for file in files
            if file.kind == "code" and homework in file.owners and not any(map(file.is_just, templates))
        ]

    def _versions(self, homework: Homework, files: list[File]) -> set[str]:
        template = self._sorter.templates[homework.id]
        if any(file.cells is not None for file in files):  # a notebook and its own .py are one answer
            return {program_from(file.cells or [file.text], template) for file in files}
        return {file.text for file in files}

    def _by_part(self, student: Student, files: list[File]) -> dict[PurePosixPath, list[File]]:
        """The files in each thing that would be a student, were this folder a class."""
        return {
            part: [file for file in files if file.path.is_relative_to(part)]
            for upload in student.uploads
            for part in upload.parts
            if part.stem.lower() not in self._folders
        }

    def _if_several_people(self, student: Student, files: list[File]) -> str:
        parts = self._by_part(student, files)
        inside = [file for own in parts.values() for file in own]
        if len(parts) > 1 and any(len(self._versions(hw, self._edited(hw, inside))) > 1 for hw in self._due):
            differ = localized("Their answers differ: keep one of them.", "它们的答案不同，请只保留一份。")
            return (
                _class_or_student(student, list(parts)) + localized(" If it is not: ", "如果不是：") + differ
            )
        names = [name_of(upload.item) for upload in student.uploads]
        if not any(name.is_numbered and name.person for name in names) and _may_be_classmates(parts):
            return _class_or_student(student, list(parts)) + localized(
                " If it is not, name it with the student's number and name.",
                "如果不是，请把它改名为“学号-姓名”。",
            )
        if any(upload.maybe_another for upload in student.uploads):
            each = [[file for file in files if file.upload is upload] for upload in student.uploads]
            work = [[self._versions(hw, self._edited(hw, own)) for hw in self._due] for own in each]
            if any(other != work[0] for other in work):
                paths = listed(upload.item.path for upload in student.uploads)
                return localized(
                    f"{paths} differ, and may be one student's or several people's. "
                    "Keep the one that counts, or name each after its student.",
                    f"{paths} 内容不同，可能是同一个人交的，也可能不是。"
                    "请只保留算数的那份，或者分别改成各自的姓名或学号。",
                )
        return ""

    def _answer(self, homework: Homework, student: Student, files: list[File]) -> Answer:
        edited = self._edited(homework, files)
        shared = [] if any(len(file.owners) == 1 for file in edited) else self._shared(homework, files)
        edited = shared or edited
        latest = [file for file in edited if not any(is_later(other.upload, file.upload) for other in edited)]
        sure = [file for file in latest if len(file.owners) == 1]
        if latest and (
            not sure or len(self._versions(homework, latest)) > len(self._versions(homework, sure))
        ):
            paths = listed(file.path for file in latest if len(file.owners) > 1)
            note = localized(
                f"{paths} could answer more than one homework. "
                f"If it is this one's, move it into a folder named {homework.folder.name}, where it lies.",
                f"看不出 {paths} 是哪份作业的答案。"
                f"如果是这一份的，请就地新建一个 {homework.folder.name} 文件夹，把它放进去。",
            )
            return Answer(homework, note, undecided=True)
        if len(self._versions(homework, sure)) > 1:
            return Answer(homework, _which_one(student, sure), undecided=True)
        rivals = [file for file in files if self._may_hold_it(homework, file, files, sure)]
        reasons = " ".join(_why_not(homework, file) for file in rivals[:3])
        if sure:
            chosen = min(sure, key=lambda f: (f.cells is not None, not is_in_place(f.path, homework)))
            if not rivals:
                program = chosen.program(self._sorter.templates[homework.id])
                note = _graded(homework, student, chosen, edited, files)
                if chosen.cells is None and program != chosen.text:
                    note += localized(
                        " The template supplied the lines that it left out.",
                        "其中缺少的给定代码已用模板补上。",
                    )
                doubt = self._if_spread_out(homework, chosen, files) or self._if_mixed(
                    homework, chosen, program, bool(shared)
                )
                return Answer(homework, note, program.encode("utf-8", "replace"), doubt=doubt)
            note = localized(
                f"{chosen.path} is an answer, but there may be a newer one. {reasons} If not, remove it.",
                f"{chosen.path} 是一份答案，但可能还有更新的。{reasons}如果与答案无关，请把它移走。",
            )
            return Answer(homework, note, undecided=True)
        name = homework.template.name
        note = localized(f"{name} is missing.", f"缺少 {name}。")
        for file in [file for file in files if file.kind == "code" and homework in file.owners][:1]:
            note = localized(
                f"{file.path} is the template, unchanged.", f"{file.path} 还是模板，没有改动过。"
            )
        if reasons := reasons or student.elsewhere:
            is_report = all(file.kind == "opaque" and not file.owners for file in rivals)
            is_beside = is_report and not student.elsewhere and any(file.owners for file in files)
            return Answer(homework, f"{note} {reasons}", undecided=True, is_beside=is_beside)
        return Answer(homework, note, absent=True)

    def _shared(self, homework: Homework, files: list[File]) -> list[File]:
        """The files that hold its answer among others, as a notebook for the whole week does."""
        found = (file for file in files if self._sorter.answers_it_too(file, homework))
        return [file._replace(owners=(homework,)) for file in found]

    def _if_mixed(self, homework: Homework, chosen: File, program: str, is_shared: bool) -> str:
        if is_shared:
            return localized(
                f"{chosen.path} answers several homework, whose code may clash. Give each a file of its own.",
                f"{chosen.path} 里有好几份作业的答案，代码可能互相干扰。请把每份作业单独存成一个文件。",
            )
        template = self._sorter.templates[homework.id]
        names = "" if chosen.cells is None else listed(disturbed(program, template))
        return names and localized(
            f"A later cell of {chosen.path} changes {names}. If it was only a trial, delete that cell.",
            f"{chosen.path} 后面的单元格又改动了 {names}。如果只是随手试验，请删掉那个单元格。",
        )

    def _if_spread_out(self, homework: Homework, chosen: File, files: list[File]) -> str:
        """Only one file is run, but it may import another, or leave a function to it."""
        current = [file for file in files if file is not chosen and not is_later(chosen.upload, file.upload)]
        template = self._sorter.templates[homework.id]
        modules = {file.path.stem for file in current if file.path.stem in chosen.text}
        if modules:  # parsing is slow in a large class
            modules &= imported_by(chosen.text) - imported_by(template) - sys.stdlib_module_names
        unwritten = self._sorter.to_write[homework.id] - written_in(chosen.text)

        def has_a_part(file: File) -> bool:
            if file.kind == "code" and file.path.suffix == ".py" and file.path.stem in modules:
                return True
            written = written_in if file.kind == "code" else quoted_in
            return not file.owners and bool(unwritten & written(file.text))

        paths = listed(file.path for file in current if has_a_part(file))
        return paths and localized(
            f"Part of the answer seems to be in {paths}, but only {chosen.path} is run. "
            "Put all the code in that one file.",
            f"答案似乎有一部分在 {paths} 里，但评分时只运行 {chosen.path}。请把代码都放进这一个文件。",
        )

    def _may_hold_it(self, homework: Homework, file: File, files: list[File], found: list[File]) -> bool:
        """Whether a file that cannot be graded may be the answer, or a newer one than that `found`."""
        if any(is_later(answer.upload, file.upload) for answer in found):
            return False
        if file.kind == "closed" or (file.why and homework in file.owners):
            return True
        # A report or a screenshot beside an answer casts no doubt on it. One handed in afterwards does.
        if file.owners or not all(is_later(file.upload, answer.upload) for answer in found):
            return False
        to_write = self._sorter.to_write[homework.id]
        if file.kind == "opaque" or to_write & defined_in(file.text):
            return True
        if file.kind == "text" and any(name in file.text for name in to_write):
            return True
        with_it = [other for other in files if not is_later(file.upload, other.upload)]
        if file.kind == "text":  # "See the attachment" is no answer, but a link to one may be all that came
            return not any(other.owners for other in with_it)
        is_beside = file.path.parent.name.lower() == homework.folder.name.lower()
        return bool(file.text.strip()) and (is_beside or not any(homework in f.owners for f in with_it))


def _digest_of(student: Student, files: list[File]) -> str:
    known = [(file.path.name, file.size, file.text) for file in files]
    known += [(upload.item.path.name, upload.item.size, "") for upload in student.uploads if not files]
    return hashlib.sha256(ascii(sorted(known)).encode()).hexdigest()


def _may_be_classmates(parts: dict[PurePosixPath, list[File]]) -> bool:
    """The parts of one student's work answer different homework, and are not named after people."""
    answered = [{hw.id for file in own for hw in file.owners} for own in parts.values()]
    if not any(answered):
        return False
    people = {name.person for name in (name_in(part.stem) for part in parts) if name.looks_personal}
    in_other_form = any(
        not found and any(file.path.suffix.lower() not in _PICTURES for file in own)
        for found, own in zip(answered, parts.values(), strict=True)
    )
    times = Counter(homework for found in answered for homework in found)
    return len(people) > 1 or in_other_form or max(times.values()) > 1


def _why_not(homework: Homework, file: File) -> str:
    name = homework.template.name
    if file.kind == "text":
        return localized(
            f"{file.path} is text. If it holds the answer, save the code beside it as {name}.",
            f"{file.path} 是文字内容。如果答案在里面，请把代码另存为 {name}，和它放在一起。",
        )
    return file.why or localized(
        f"If {file.path} is the answer, name it {name}.", f"如果 {file.path} 就是答案，请把它改名为 {name}。"
    )


def _which_one(student: Student, files: list[File]) -> str:
    paths = listed(file.path for file in files)
    note = localized(
        f"These differ, and any could be the answer: {paths}. Keep one of them.",
        f"这几个文件内容不同，都可能是答案：{paths}。请只保留一个。",
    )
    if student.ids or len({file.upload.item for file in files}) == 1:
        return note
    return note + localized(
        " If they are from two students with one name, put each one's id in the name of their upload.",
        "如果是两个同名的学生，请在各自提交的文件名里加上学号。",
    )


def _class_or_student(student: Student, parts: list[PurePosixPath]) -> str:
    return localized(
        f"{listed(parts)} were taken for one student's. "
        f'If {student.label} is a class, add " class" to its name.',
        f"{listed(parts)} 被当成了同一个学生的作业。"
        f"如果 {student.label} 是一个班，请在它的名字后面加上“班”字。",
    )


def _graded(homework: Homework, student: Student, chosen: File, edited: list[File], files: list[File]) -> str:
    path, place = chosen.path, f"hw/{homework.id}/{homework.template.name}"
    note = localized(f"Graded {path}.", f"评分的文件是 {path}。")
    if not is_in_place(path, homework):
        note = localized(f"Graded {path}, taken for {place}.", f"评分的文件是 {path}，把它当作 {place}。")
    if chosen.cells is not None:
        note += localized(
            " Only the notebook's definitions were run, with what they need.",
            "只运行了笔记本里的定义及其用到的代码。",
        )
    earlier = [file for file in edited if is_later(chosen.upload, file.upload)]
    if earlier:
        paths = listed(file.path for file in earlier)
        note += localized(f" Passed over, as an earlier attempt: {paths}.", f"更早提交的 {paths} 已跳过。")
    elif all(any(is_later(upload, file.upload) for upload in student.uploads) for file in edited):
        note += localized(
            " It is from an earlier attempt: the latest has no answer to this homework.",
            "它来自较早的一次提交：最后一次提交里没有这份作业的答案。",
        )
    if paths := listed(f.path for f in files if f.owners == (homework,) and not (f.why or f in edited)):
        note += localized(f" Passed over, as unchanged: {paths}.", f"以下文件没有改动，已跳过：{paths}。")
    return note
