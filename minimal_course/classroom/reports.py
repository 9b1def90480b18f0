"""What `grade` writes from the book: the table of marks, each student's feedback, and the summary."""

import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable

from rich.cells import set_cell_size

from minimal_agents._internal.console import visible
from minimal_agents._internal.settings import localized
from minimal_course.classroom.book import Book, Person, Shown
from minimal_course.classroom.edits import KEY, SAME_AS, STUDENT, TOTAL
from minimal_course.classroom.findings import Findings, handed_in, titled
from minimal_course.classroom.sheets import csv_bytes, loosely

_FOR_THE_STUDENT = re.compile(r"comment|feedback|评语|反馈", re.IGNORECASE)
# What a spreadsheet takes for a long number, a date or a time, and saves as something else.
_GETS_MANGLED = re.compile(
    r"\d{12,}|\d+([-/.:eE]\d+)+|\d+%|(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ]?\d+)"
)


def grades_table(book: Book, in_doubt: bool) -> tuple[bytes, Shown]:
    """The columns after `total` are there only when there is a use for them."""
    people = sorted(book.people.values(), key=lambda person: person.label)
    remarks = list(dict.fromkeys(column for person in people for column in person.remarks))
    labels = [person.label for person in people]
    asks = in_doubt or any(person.same_as for person in people)
    needs_key = any(map(_GETS_MANGLED.fullmatch, labels)) or len(set(map(loosely, labels))) < len(labels)
    header = [STUDENT, *book.columns, TOTAL, *remarks, *[SAME_AS] * asks, *[KEY] * needs_key]
    rows = [
        [
            person.label,
            *(book.mark(person, homework) for homework in book.columns),
            book.total(person),
            *(person.remarks.get(column, "") for column in remarks),
            *[person.same_as] * asks,
            *[f"[{ascii(person.label)[1:-1]}]"] * needs_key,
        ]
        for person in people
    ]
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    marks = {homework: (homework, 1.0) for homework in book.columns}
    return csv_bytes([header, *rows]), Shown(header, cells, labels, [STUDENT, *[KEY] * needs_key], marks)


def feedback_names(students: Iterable[str]) -> dict[str, str]:
    """A file name for each that is legal on any system, and differs from the rest in more than case."""
    names: dict[str, str] = {}
    taken: Counter[str] = Counter()
    encoding = sys.getfilesystemencoding()
    for student in students:
        spelt = student.encode(encoding, "replace").decode(encoding)
        name = re.sub(r'[\x00-\x1f<>:"/\\|?*~]', "_", spelt)[:60]
        name = re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?![^.])", r"\1_", name)  # Windows' devices
        taken[name.casefold()] += 1
        names[student] = name + (f"~{taken[name.casefold()]}" if taken[name.casefold()] > 1 else "") + ".txt"
    return names


def feedback(findings: Findings, person: Person) -> str:
    book = findings.book
    total, most = book.total(person), sum(column.most for column in book.columns.values())
    lines = [f"{person.label}: {'?' if total is None else total}/{most}", *person.notes]
    remarks = person.remarks | {column: own.text for column, own in person.roster_cells.items()}
    lines += [
        titled(column, text) for column, text in remarks.items() if text and _FOR_THE_STUDENT.search(column)
    ]
    for homework, column in book.columns.items():
        entry, own = person.entries.get(homework), person.own.get(homework)
        lines += ["", findings.heading(homework)]
        if own and not (entry and entry.state == "graded"):  # the reason for a blank is settled
            lines.append(_own_mark(own.text))
            continue
        lines.append(entry.note if entry else localized("Nothing was handed in.", "没有提交。"))
        if entry and (when := handed_in(entry)):
            lines.append(when)
        points = entry.points if entry else None if column.is_set else 0
        most = entry.most if entry else column.most
        if entry and entry.verdict:
            lines.append(entry.verdict)
        elif points is None:
            lines.append(localized("Not graded.", "未评分。"))
        else:
            lines.append(localized(f"Score: {points}/{most}", f"得分：{points}/{most}"))
        if own:
            lines.append(_own_mark(own.text))
    return visible("\n".join(lines)) + "\n"


def _own_mark(given: str) -> str:
    return localized(f"Your teacher's mark, which counts: {given}", f"老师给的分数（以此为准）：{given}")


def summary(findings: Findings) -> str:
    book = findings.book
    widest = max(map(len, book.columns))
    columns = localized(
        "  Answered  Full marks  Mean of those answered", "  作答人数    满分人数  作答者的平均分"
    )
    lines = [set_cell_size(localized("Homework", "作业"), widest) + columns]
    for homework in findings.due:
        points, most = findings.points(homework), book.columns[homework].most
        mean = f"{sum(points) / len(points):.1f}/{most}" if points else "-"
        answered = f"{len(points)}/{len(book.people)}"
        lines.append(f"{homework:{widest}}  {answered:>8}  {points.count(most):>10}  {mean}")
    if findings.most_failed:
        lines += ["", localized("The checks that most students failed:", "没通过的人数最多的检查：")]
    for homework, title, count, among, _, _ in findings.most_failed:
        lines.append(
            localized(
                f"{count:>5} of {among}  {homework}  {title}", f"{count:>5}/{among} 人  {homework}  {title}"
            )
        )
    blanks = [
        localized(f"{label} has a blank mark for {homework}. ", f"{label} 的 {homework} 分数留空。") + reason
        for label, homework, reason in findings.blanks
    ]
    for heading, said in (
        (localized("For you to look at:", "需要你看一下："), [*blanks, *findings.attention]),
        (localized("Nothing handed in:", "没有提交："), findings.missing),
        (localized("Late:", "迟交："), findings.late),
        (localized("In this run:", "本次运行："), findings.news),
    ):
        if said:
            lines += ["", heading, *(textwrap.indent(line, "  ") for line in said)]
    return visible("\n".join(lines)) + "\n"
