"""The term's marks, kept in marks.json between runs of `grade`. docs/formats.md describes the file."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from minimal_agents._internal.console import visible
from minimal_agents._internal.files import checked, write_whole
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError
from minimal_course.classroom.people import Who
from minimal_course.classroom.sheets import Sheet, number, tidy

VERSION = 1
FILE = "marks.json"


@dataclass
class Entry:
    """What the checks made of one student's homework."""

    state: Literal["graded", "blank", "absent"]
    points: float | int | None
    most: int
    note: str = ""  # which file was graded, or why none was
    verdict: str = ""  # as the student reads it
    failed: dict[str, str] = field(default_factory=dict)  # each check's message, by its name
    answer: str = ""  # a digest of the file
    code: str = ""  # a digest of it without comments and layout
    checks: str = ""  # a digest of the checks
    late: bool = False
    attempt: str = ""
    cut_short: bool = False
    before: float | int | None = None  # the mark that this one replaced
    seen: dict[str, str] = field(default_factory=dict)  # each answer's latest attempt; the last one counts
    rival: float | int | None = None  # the mark of an answer that came afterwards, but seems the older
    todos: int = 0  # how many the answer has left
    doubts: list[str] = field(default_factory=list)  # a digest of each upload that has got a blank
    tried: str = ""  # a digest of later checks, which could not mark this answer


@dataclass
class Own:
    """What the teacher typed, and what lay under it then."""

    text: str
    over: str


@dataclass
class Person:
    label: str
    who: Who
    entries: dict[str, Entry] = field(default_factory=dict)  # by homework
    own: dict[str, Own] = field(default_factory=dict)  # by homework
    remarks: dict[str, str] = field(default_factory=dict)  # by the column that the teacher added
    roster_cells: dict[str, Own] = field(default_factory=dict)  # by the gradebook's column
    notes: list[str] = field(default_factory=list)  # on their last submission as a whole
    maybe: list[str] = field(default_factory=list)  # the labels of rows that may be theirs too
    same_as: str = ""  # the teacher's word: their id in the roster, or "-" for nobody else

    def work(self, homework: str) -> str:
        """Changes when they hand in something new."""
        entry = self.entries.get(homework)
        return (entry.answer or entry.state) if entry and entry.state != "absent" else ""


@dataclass
class Column:
    most: int
    is_set: bool = False  # named in --homework, or answered by someone. Else it may be weeks away.
    is_named: bool = False  # only then is a missing answer surely a 0 to upload: one student may be ahead
    is_astray: bool = False  # first named for a download that answered nothing due, and unanswered since


@dataclass
class Shown:
    """A table as we wrote it or last read it, so that what the teacher typed since can be told."""

    header: list[str]
    rows: list[list[str]]
    labels: list[str]  # whose each row is; empty for one of the roster's that has no marks
    keys: list[str]  # the columns that say who it is
    marks: dict[str, tuple[str, float]]  # by column: its homework, and what its marks were multiplied by
    is_stale: bool = False  # it had old marks, and the teacher has been told


@dataclass
class Book:
    version: int = VERSION
    columns: dict[str, Column] = field(default_factory=dict)
    people: dict[str, Person] = field(default_factory=dict)
    joined: dict[str, str] = field(default_factory=dict)  # the label that each former row went to
    roster: Sheet | None = None
    worksheet: str = ""  # the homework that the roster is for, if it has room for only one
    shown: dict[str, list[Shown]] = field(default_factory=dict)  # by file, the latest last
    writing: bool = False  # so the tables on disk may be the latest in `shown`, or the ones before
    feedback: list[str] = field(default_factory=list)  # the files, so that a former row's can be removed
    unread: dict[str, str] = field(default_factory=dict)  # why, by the copy kept of an edited table

    def person(self, label: str) -> Person | None:
        while label in self.joined:
            label = self.joined[label]
        return self.people.get(label)

    def add(self, label: str, who: Who) -> Person:
        labels = (visible(f"{label} ({n})" if n > 1 else label) for n in count(1))
        label = next(each for each in labels if each not in self.people and each not in self.joined)
        self.people[label] = Person(label, who)
        return self.people[label]

    def mark(self, person: Person, homework: str) -> float | str | None:
        """The teacher's own, which may be a word; else the checks'. None is a blank."""
        if own := person.own.get(homework):
            return own.text if (value := number(own.text)) is None else value
        if entry := person.entries.get(homework):
            return entry.points
        return None if self.columns[homework].is_set else 0

    def is_answered(self, homework: str) -> bool:
        entries = (person.entries.get(homework) for person in self.people.values())
        return any(entry and (entry.answer or entry.state == "graded") for entry in entries)

    def total(self, person: Person) -> float | None:
        """Blank if any mark is: the sum of the rest would pass for the whole."""
        marks = [self.mark(person, homework) for homework in self.columns]
        numbers = [mark for mark in marks if isinstance(mark, int | float)]
        return tidy(sum(numbers)) if len(numbers) == len(marks) else None

    def join(self, person: Person, other: Person) -> None:
        """Make `other`'s row part of `person`'s."""
        for homework, entry in other.entries.items():
            person.entries[homework] = either(person.entries.get(homework), entry)
        for homework, own in other.own.items():
            mine = person.own.setdefault(homework, own)
            mine.text = _both(mine.text, own.text)
        for column, text in other.remarks.items():
            person.remarks[column] = _both(person.remarks.get(column, text), text)
        person.roster_cells = other.roster_cells | person.roster_cells
        person.notes = _united(person.notes, other.notes)
        person.maybe = _united(person.maybe, other.maybe)
        person.same_as = person.same_as or other.same_as
        learn(person.who, other.who)
        del self.people[other.label]
        self.joined[other.label] = person.label

    def show(self, file: str, table: Shown) -> None:
        """A few are kept, since a spreadsheet that was left open saves an older one."""
        self.shown[file] = [*(old for old in self.shown.get(file, []) if old != table), table][-3:]

    def save(self, folder: Path) -> None:
        write_whole(folder / FILE, json.dumps(self, default=vars).encode())


def about(label: str, homework: str, sentence: str) -> str:
    return localized(f"{label}, {homework}: {sentence}", f"{label} 的 {homework}：{sentence}")


def either(one: Entry | None, other: Entry) -> Entry:
    """One student's mark from two submissions. If they disagree, it is the teacher's to choose."""
    if one is None or one.state == "absent":
        return other
    if other.state == "absent" or one.points == other.points:
        return one
    first, second = (f"{'?' if e.points is None else e.points}/{e.most}" for e in (one, other))
    note = localized(
        f"Two submissions got different marks: {first} and {second}. Type the one that counts. ",
        f"两份提交的分数不同，分别是 {first} 和 {second}。请填上应该算数的那个。",
    )
    return Entry("blank", None, one.most, f"{note}{one.note} {other.note}")


def learn(who: Who, more: Who) -> None:
    who.ids, who.names = _united(who.ids, more.ids), _united(who.names, more.names)
    who.labels, who.group = _united(who.labels, more.labels), who.group or more.group


def _united(some: Iterable[str], more: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*some, *more]))


def _both(one: str, other: str) -> str:
    return one if one == other else f"{one} | {other}"


def open_book(folder: Path) -> Book | None:
    path = folder / FILE
    if not path.exists():
        return None
    try:
        stored = json.loads(path.read_bytes())
        match stored:
            case {"version": int(version)} if version > VERSION:
                raise CourseError(
                    localized(
                        f"{path} was written by a later version of the course. "
                        "Update, or choose another --out.",
                        f"{path} 是更新版本的课程写的。请更新课程，或者给 --out 换一个文件夹。",
                    )
                )
            case {"version": 1, "people": _}:
                return checked(Book, stored)
        raise ValueError(localized("it holds no marks", "里面没有成绩"))
    except ValueError as error:
        raise CourseError(
            localized(
                f"{path} is damaged ({error}). Put back a copy of it. Or move it away, and the marks "
                "will be read from grades.csv and feedback/.",
                f"{path} 已损坏（{error}）。请用备份恢复；也可以把它移走，"
                "分数会从 grades.csv 和 feedback/ 里重新读出。",
            )
        ) from None
