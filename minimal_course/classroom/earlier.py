"""A folder that `grade` wrote before it kept marks.json: its marks are read back from the reports.

The feedback says what the checks gave. Where grades.csv says otherwise, the teacher has typed it.
"""

import re
from pathlib import Path, PurePosixPath

from minimal_agents._internal.files import decode
from minimal_agents.course.homework import Homework
from minimal_course.classroom.archives import Item
from minimal_course.classroom.book import Book, Column, Entry, Person, Shown
from minimal_course.classroom.edits import GRADES, STUDENT, TOTAL, is_mangled, place_rows
from minimal_course.classroom.entering import who_is
from minimal_course.classroom.marking import Journal
from minimal_course.classroom.platforms import name_of
from minimal_course.classroom.sheets import loosely, number, read_sheet, typed
from minimal_course.classroom.students import Student, Upload, students_from

_Entries = dict[str, Entry]


def book_from_reports(folder: Path, course: dict[str, Homework], journal: Journal) -> Book:
    book, path = Book(), folder / GRADES
    data = path.read_bytes() if path.is_file() else b""
    try:
        sheet = read_sheet(data, STUDENT.__eq__)
    except ValueError:
        sheet = None
    records = sheet.records() if sheet else []
    columns = [name for name in (sheet.header if sheet else []) if re.fullmatch(r"chapter-\d+/.+", name)]
    most = {name: homework.max_score for name, homework in course.items()}
    graded = dict(
        _from_feedback(file, most) for file in sorted(folder.glob("feedback/*.txt")) if _is_ours(file)
    )
    if journal.wrote(data):  # not edited, so it stands in for any feedback that is gone
        graded = {
            (label := typed(record[STUDENT])): graded.get(label)
            or {name: _entry(number(record[name]), most.get(name, 0)) for name in columns}
            for record in records
        }
    elif records:  # feedback is never deleted, so some may be of a submission that was
        labels = list(graded)
        rows = place_rows(Shown([STUDENT], [[label] for label in labels], labels, [STUDENT], {}), records)
        lost = {loosely(record[STUDENT]) for row, record in enumerate(records) if row not in rows}
        if not any(map(is_mangled, lost)):
            kept = {labels[row] for row in rows.values()}
            graded = {label: graded[label] for label in labels if label in kept or loosely(label) in lost}
    graded.pop("", None)
    for name in dict.fromkeys([*columns, *(name for entries in graded.values() for name in entries)]):
        theirs = [entries[name] for entries in graded.values() if name in entries]
        is_set = not theirs or any(entry.state == "graded" for entry in theirs)
        book.columns[name] = Column(theirs[0].most if theirs else most.get(name, 0), is_set)
    table, first = [], dict[str, Person]()
    for label, entries in graded.items():
        marks = [entries[name].points if name in entries else None for name in columns]
        table.append([label, *("" if m is None else str(m) for m in marks), str(sum(filter(None, marks)))])
        person = book.add(label, who_is(_student(label)))
        person.entries = {
            name: entry
            for name, entry in entries.items()
            if book.columns[name].is_set or entry.state == "blank"
        }
        if (other := first.setdefault(person.who.labels[0], person)) is not person:
            book.join(other, person)  # each of a platform's files once had a row
    if data:
        shown = Shown(
            [STUDENT, *columns, TOTAL], table, list(graded), [STUDENT], {n: (n, 1) for n in columns}
        )
        book.show(GRADES, shown)
    return book


def _is_ours(feedback: Path) -> bool:
    return ".edited-" not in feedback.name


def _student(label: str) -> Student:
    """What today's reading of a download would make of this name."""
    item = Item(PurePosixPath(label.replace("/", "_")), None, is_folder=True)
    [student], _ = students_from([Upload(item, name_of(item))])
    return student if student.uploads[0].name.platform else student._replace(label=label)


def _from_feedback(path: Path, most: dict[str, int]) -> tuple[str, _Entries]:
    text = decode(path.read_bytes()).replace("\r\n", "\n")
    head, *parts = re.split(r"\n\n\d+\.\d+  (chapter-\d+/.+?)  .*\n", text)
    entries = {}
    for name, part in zip(parts[::2], parts[1::2], strict=True):
        note, _, verdict = part.strip("\n").partition("\n")
        score = re.search(r"^(?:Score: |得分：)(\d+)/(\d+)(.*)", verdict, re.MULTILINE)
        entry = entries[name] = (
            _entry(int(score[1]), int(score[2])) if score else _entry(None, most.get(name, 0))
        )
        entry.note = note
        if score and not score[3]:  # with no seed beside it, nothing was run
            entry.state = "absent"
        elif score:
            entry.verdict = verdict[: score.end()]
    label = re.search(r"^(.+): \S+/\d+$", head, re.MULTILINE)
    return (label[1] if label and entries else ""), entries


def _entry(points: float | None, most: int) -> Entry:
    return Entry("blank" if points is None else "graded", points, most)
