"""gradebook.csv: the roster in its own shape, with the marks filled in."""

import re
from collections import Counter
from typing import NamedTuple

from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import Homework
from minimal_course.classroom.book import Book, Person, Shown, about
from minimal_course.classroom.roster import Roster
from minimal_course.classroom.sheets import csv_bytes, is_rounded, is_unchanged, number, tidy

# Blackboard's words for a cell that awaits a mark. An earlier attempt's may follow in brackets.
_AWAITED = re.compile(
    r"(?i)\A(?:needs (?:grading|marking)|in progress|需要评分|正在进行中?|进行中)\s*(?:[(（](.*)[)）])?\Z"
)


class Gradebook(NamedTuple):
    data: bytes
    shown: Shown
    told: list[str]  # what the teacher should know
    nothing: list[str]  # who in the roster has handed nothing in
    places: dict[str, int]  # each matched person's place in the roster, by label


def fill_in(book: Book, course: dict[str, Homework]) -> Gradebook:
    assert book.roster
    sheet, roster = book.roster, Roster(book.roster)
    owners, left, told = roster.match(book)
    waiting = {place for person, maybe in left if any(map(person.work, book.columns)) for place in maybe}
    marks = _columns(book, roster, course, told)
    added = [*marks, *(heading for person in owners.values() for heading in person.roster_cells)]
    header = list(dict.fromkeys([*roster.header, *added]))
    if roster.possible is not None:
        for heading in marks.keys() - roster.header:
            roster.possible[heading] = str(book.columns[marks[heading][0]].most)
    labels, nothing = {}, []
    over = {name for name, column in book.columns.items() if column.is_named and book.is_answered(name)}
    for place, (_, rows) in enumerate(roster.students):
        person = owners.get(place)
        if place not in waiting and not (person and (person.own or any(map(person.work, book.columns)))):
            nothing.append(roster.name(place))
        for row in rows:
            labels[row] = person.label if person else ""
            if person:
                _fill_row(book, person, roster.records[row], marks, over, told)
    if any(is_rounded(record[key]) for record in roster.records for key in roster.keys):
        told.append(
            localized(
                "A spreadsheet has rounded the roster's long ids, as in 2.02301E+11, so names were used. "
                "Export it again before you upload, and do not save it from a spreadsheet.",
                "名单里较长的学号已被表格软件改成了 2.02301E+11 这种形式，只能按姓名对应。"
                "上传前请重新导出名单，不要再用表格软件保存。",
            )
        )
    unnamed = [name for name, _ in marks.values() if not book.columns[name].is_named]
    if any(n in p.entries and not p.work(n) and n not in p.own for p in owners.values() for n in unnamed):
        told.append(
            localized(
                "A missing answer is blank in gradebook.csv, not 0, until --homework says that it is due.",
                "没有用 --homework 指明的作业可能还没到截止时间，"
                "所以未作答的在 gradebook.csv 里留空，不记 0 分。",
            )
        )
    if tab := sheet.tab:
        told.append(
            localized(
                f"The roster has several sheets. Only {tab} was read: put the whole class in one.",
                f"名单里有多张工作表，只读取了“{tab}”。请把所有学生放在同一张表里。",
            )
        )
    table = [[record.get(heading, "") for heading in header] for record in roster.records]
    given = sheet.rows[sheet.top]
    top = [*sheet.rows[: sheet.top], [*given, *header[len(given) :]]]
    return Gradebook(
        csv_bytes([*top, *table], sheet.delimiter, sheet.encoding),
        Shown(header, table, [labels.get(row, "") for row in range(len(table))], roster.keys, marks),
        told,
        nothing,
        {person.label: place for place, person in owners.items()},
    )


def _columns(
    book: Book, roster: Roster, course: dict[str, Homework], told: list[str]
) -> dict[str, tuple[str, float]]:
    """By heading: the homework, and what its marks must be multiplied by."""
    due = [name for name, column in book.columns.items() if column.is_set]
    found = {name: roster.columns_for(course[name]) if name in course else [] for name in due}
    if roster.worksheet and book.worksheet in found:
        found[book.worksheet] = [roster.worksheet[0]]
    claims = Counter(heading for headings in found.values() for heading in headings)
    marks = {}
    for name, headings in found.items():
        heading = headings[0] if len(headings) == 1 and claims[headings[0]] == 1 else name
        ours, theirs = book.columns[name].most, roster.most(heading)
        marks[heading] = name, theirs / ours if theirs and ours else 1.0
        if theirs and theirs != ours:
            told.append(
                localized(
                    f"{name} is out of {ours}, and the column {heading} out of {theirs}: "
                    "its marks are scaled in gradebook.csv.",
                    f"{name} 满分 {ours}，而“{heading}”一列满分 {theirs}，gradebook.csv 里已按比例换算。",
                )
            )
        if headings and heading not in headings:
            listed = localized("; ", "、").join(headings)
            told.append(
                localized(
                    f"{name} has a new column in gradebook.csv, since it is not clear that it belongs in: "
                    f"{listed}. To use one, head it {name} in the roster.",
                    f"无法确定 {name} 该不该填在这些列里：{listed}。gradebook.csv 为它新加了一列。"
                    f"如果要用其中一列，请在名单里把那一列的标题改成 {name}。",
                )
            )
    return marks


def _fill_row(
    book: Book,
    person: Person,
    record: dict[str, str],
    marks: dict[str, tuple[str, float]],
    over: set[str],
    told: list[str],
) -> None:
    """A missing answer is a 0 only for homework that is `over`."""
    for heading, own in list(person.roster_cells.items()):
        if record.get(heading, "") in (own.over, own.text):
            record[heading] = own.text
        else:  # the platform has a later word
            del person.roster_cells[heading]
    for heading, (homework, scale) in marks.items():
        theirs, entry = _AWAITED.sub(r"\1", record.get(heading, "").strip()), person.entries.get(homework)
        mark, is_own = book.mark(person, homework), homework in person.own
        if entry and entry.most and not is_own:  # it may have been marked out of another number
            scale *= book.columns[homework].most / entry.most
        uploaded = (
            [round(n * scale, 2) for n in (entry.before, entry.points) if n is not None] if entry else []
        )
        is_theirs = theirs not in ("", "-") and number(theirs) not in uploaded
        label = person.label
        if is_theirs and not is_own:
            if not entry or entry.state != "graded":
                continue
            if number(theirs) is None:  # such as Canvas' EX, for excused
                stays = localized(
                    f"the roster has {theirs}, which stays in gradebook.csv.",
                    f"名单里填的是“{theirs}”，gradebook.csv 里保持不变。",
                )
                told.append(about(label, homework, stays))
                continue
        if mark is None or not (is_own or person.work(homework) or homework in over):
            if number(theirs):  # an earlier mark of ours
                record[heading] = ""
            continue
        text = record[heading] = mark if isinstance(mark, str) else str(tidy(round(mark * scale, 2)))
        if is_theirs and not is_unchanged(text, theirs):
            replaced = localized(
                f"the roster had {theirs}, and gradebook.csv has {text}. To keep {theirs}, type it there.",
                f"名单里原来是 {theirs}，gradebook.csv 里现在是 {text}。如果要保留 {theirs}，请直接改回去。",
            )
            told.append(about(label, homework, replaced))
