"""Reading back what the teacher typed into grades.csv or gradebook.csv, however it was then saved."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from minimal_agents._internal.settings import localized
from minimal_course.classroom.book import Book, Own, Person, Shown, about
from minimal_course.classroom.people import Who
from minimal_course.classroom.roster import Roster, identity
from minimal_course.classroom.sheets import (
    in_ascii,
    is_rounded,
    is_unchanged,
    loosely,
    number,
    read_sheet,
    tidy,
    typed,
)

GRADES, GRADEBOOK = "grades.csv", "gradebook.csv"
STUDENT, TOTAL, SAME_AS, KEY = "student", "total", "same as", "key"  # English only: columns
_Record = dict[str, str]


class _Comparison(NamedTuple):
    base: Shown
    rows: dict[int, int]  # the row of `base` that each of the file's is
    changes: list[tuple[int, str, str]]  # the row of `base`, the column, and what it now holds
    distance: int


def place_rows(base: Shown, records: list[_Record]) -> dict[int, int]:
    """Never by position, since they may have been sorted: only by what is unique on both sides."""
    ours = dict(enumerate(dict(zip(base.header, row, strict=True)) for row in base.rows))
    theirs, found = dict(enumerate(records)), {}
    forms: list[Callable[[str], str]] = [typed, loosely, in_ascii]
    for form in forms:
        for columns in (base.keys, *([key] for key in base.keys)):
            sides: dict[tuple[str, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
            for side, rows in enumerate((theirs, ours)):
                for row, record in rows.items():
                    sides[tuple(form(record.get(column, "")) for column in columns)][side].append(row)
            for key, (here, there) in sides.items():
                if (
                    any(key)
                    and len(here) == len(there) == 1
                    and _agree(ours[there[0]], theirs[here[0]], base)
                ):
                    found[here[0]] = there[0]
                    del theirs[here[0]], ours[there[0]]
    return found


def _agree(ours: _Record, theirs: _Record, base: Shown) -> bool:
    """Two rows of one class are not one student for that. `key` is there for names that get mangled."""
    if KEY in base.keys and ours[KEY] == theirs.get(KEY):
        return True
    return all(is_unchanged(ours[key], theirs[key]) for key in base.keys if key in theirs)


def _compare(base: Shown, header: list[str], records: list[_Record]) -> _Comparison:
    rows = place_rows(base, records)
    columns = [column for column in header if column not in base.keys]
    changes = []
    for here, there in rows.items():
        old, new = dict(zip(base.header, base.rows[there], strict=True)), records[here]
        changes += [(there, c, typed(new[c])) for c in columns if not is_unchanged(old.get(c, ""), new[c])]
    apart = len(records) + len(base.rows) - 2 * len(rows) + len(set(header) ^ set(base.header))
    return _Comparison(base, rows, changes, len(changes) + apart)


def _may_be(old: _Comparison, latest: _Comparison, header: list[str]) -> bool:
    """A table with a student or a homework that came later was not saved from that older one."""
    came_later = latest.base.marks.keys() - old.base.marks.keys()
    return len(old.rows) >= len(latest.rows) and came_later.isdisjoint(header)


class Edits:
    """Takes edits into the book. `told` says what was taken, and `unread` what was not, by file."""

    def __init__(self, book: Book, folder: Path) -> None:
        self._book = book
        self.told: list[str] = []
        self.unread: dict[str, list[str]] = defaultdict(list)
        self._marks: dict[tuple[str, str], str] = {}
        self._same_as: list[tuple[Person, str]] = []
        for file in (GRADES, GRADEBOOK):
            if book.shown.get(file) and (folder / file).is_file():
                self._read(file, (folder / file).read_bytes())
        self._settle()

    def _read(self, file: str, data: bytes) -> None:
        versions = self._book.shown[file]
        try:
            sheet = read_sheet(data, {key for version in versions for key in version.keys}.__contains__)
        except ValueError:
            sheet = None
        if sheet is None:
            self.unread[file].append(localized("Its header was not found.", "找不到它的表头。"))
            return
        header = sheet.header
        records = [record for record in sheet.records() if "".join(record.values()).strip()]
        latest = found = _compare(versions[-1], header, records)
        if latest.distance:
            older = (_compare(version, header, records) for version in versions[-2::-1])
            found = min([latest, *(old for old in older if _may_be(old, latest, header))], key=_distance)
        is_stale = found is not latest and not self._book.writing
        if is_stale:
            self._saved_from_older(file, latest)
        read = replace(self._take(file, header, records, found), is_stale=is_stale or found.base.is_stale)
        if found.distance or found is not latest:  # so that they are taken once, even if no table is written
            self._book.show(file, read)

    def _saved_from_older(self, file: str, latest: _Comparison) -> None:
        """Its old marks are not the teacher's. Should they be, typing them again must work."""
        self._book.shown[file] = []
        if any(column in latest.base.marks for _, column, _ in latest.changes):
            self.unread[file].append(
                localized(
                    "It has the marks of an earlier run, as if it had been open since, so those were not "
                    "taken as yours. Your other changes were. If you meant them, type them once more.",
                    "里面是早先某次评分的分数，像是从那时起就一直开着，所以没有当作你改的分，其他改动都已记下。"
                    "如果确实想改回那些分数，请再填一次。",
                )
            )

    def _take(self, file: str, header: list[str], records: list[_Record], found: _Comparison) -> Shown:
        base = found.base
        columns = list(dict.fromkeys([*base.header, *header]))
        table = [dict(zip(base.header, row, strict=True)) for row in base.rows]
        labels, changes = list(base.labels), list(found.changes)
        values = [column for column in header if column not in base.keys]
        placed = set(found.rows.values())
        left = [record for row, record in enumerate(table) if row not in placed]
        untouched = Counter(_cells(record, values) for record in left)
        for record in (record for row, record in enumerate(records) if row not in found.rows):
            name = " ".join(typed(record.get(key, "")) for key in base.keys if key != KEY).strip()
            if untouched[_cells(record, values)] > 0:
                untouched[_cells(record, values)] -= 1
            elif file == GRADES and name and not left and not is_mangled(name):  # handed in on paper
                labels.append(self._book.add(name, Who(names=[name], labels=[name])).label)
                table.append({STUDENT: name})
                changes += [(len(table) - 1, c, typed(record[c])) for c in values if record[c].strip()]
            elif name:
                self.unread[file].append(
                    localized(
                        f"There is no telling whose the row {name} is.", f"看不出“{name}”这一行是谁的。"
                    )
                )
        marked = {row for row, column, _ in changes if column in base.marks}
        for row, column, text in changes:
            old, table[row][column] = table[row].get(column, ""), text
            if not labels[row]:
                labels[row] = self._enrol(identity({key: table[row][key] for key in base.keys}))
            if not (person := self._book.person(labels[row])):
                continue
            if column in base.marks:
                self._mark(person, *base.marks[column], text)
            elif file == GRADEBOOK:
                self._roster_cell(person, column, old, text)
            elif column == SAME_AS:
                self._same_as.append((person, text))
            elif column != TOTAL:
                person.remarks = {k: v for k, v in (person.remarks | {column: text}).items() if v}
            elif row not in marked:
                label = person.label
                self.unread[file].append(
                    localized(
                        f"The total of {label} is worked out from the marks: change one of those.",
                        f"{label} 的总分是由各项分数算出来的，请改其中的某一项。",
                    )
                )
        rows = [[record.get(column, "") for column in columns] for record in table]
        return replace(base, header=columns, rows=rows, labels=labels)

    def _enrol(self, who: Who) -> str:
        """Give a row to one of the roster who has handed nothing in."""
        name = " ".join([*who.names[:1], *who.ids[:1]])
        return self._book.add(name, replace(who, group="")).label if name else ""

    def _mark(self, person: Person, homework: str, scale: float, text: str) -> None:
        label, entry = person.label, person.entries.get(homework)
        if (value := number(text)) is not None:
            text = str(tidy(value / scale))
        if (other := self._marks.setdefault((label, homework), text)) != text:
            text = " | ".join(filter(None, (other, text)))  # each table has another, so neither counts
        is_put_back = (
            homework in person.own and entry and entry.state == "graded" and entry.points == number(text)
        )
        if text and not is_put_back:
            person.own[homework] = Own(text, person.work(homework))
            kept = localized(f"your mark, {text}, is kept.", f"已记下你给的分数 {text}。")
            self.told.append(about(label, homework, kept))
        elif person.own.pop(homework, None):
            self.told.append(
                about(label, homework, localized("your mark is taken back.", "已撤销你给的分数。"))
            )

    def _roster_cell(self, person: Person, column: str, old: str, text: str) -> None:
        over = person.roster_cells.pop(column, Own("", old)).over
        if text != over:
            person.roster_cells[column] = Own(text, over)

    def _settle(self) -> None:
        """Do as the column `same as` says."""
        book = self._book
        if not self._same_as:
            return
        by_id: dict[str, set[str]] = defaultdict(set)
        for person in book.people.values():
            for each in (person.label, *person.who.ids):
                by_id[loosely(each)].add(person.label)
        students = Roster(book.roster).students if book.roster else []
        in_roster = {loosely(each) for who, _ in students for each in who.ids}
        for typed_for, text in self._same_as:
            if not (found := book.person(typed_for.label)):
                continue
            label = found.label
            named = [text] if book.person(text) else by_id[loosely(text)] - {label}
            others = {other.label: other for other in map(book.person, named) if other}
            if re.fullmatch(r"delete|删除", text, re.IGNORECASE):
                del book.people[label]
                self.told.append(localized(f"The row {label} is deleted.", f"已删除 {label} 这一行。"))
            elif text in ("", "-"):
                found.same_as = text
            elif len(others) == 1 and label not in others:
                [(name, other)] = others.items()
                found.maybe = []
                book.join(other, found)
                self.told.append(localized(f"{label} is now part of {name}.", f"已把 {label} 并入 {name}。"))
            elif loosely(text) in in_roster:
                found.same_as = text
            elif label not in others:
                self.unread[GRADES].append(
                    localized(
                        f"{text}, beside {label}, names no one row there, and no id in the roster.",
                        f"{label} 旁边填的“{text}”既不能确定是表里的哪个学生，也不是名单里的学号。",
                    )
                )


def is_mangled(name: str) -> bool:
    return is_rounded(name) or bool(re.search(r"[?\ufffd]|^#", name))


def _cells(record: _Record, columns: list[str]) -> tuple[object, ...]:
    cells = (record.get(column, "") for column in columns)
    return tuple(in_ascii(cell) if (value := number(cell)) is None else value for cell in cells)


def _distance(comparison: _Comparison) -> int:
    return comparison.distance
