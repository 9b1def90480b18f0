"""A platform's list of the class: whose each row is, and which columns are for our homework."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError, Homework
from minimal_course.classroom.book import Book, Person, learn
from minimal_course.classroom.people import Directory, Match, Who, names_differ, participant, share_a_name
from minimal_course.classroom.sheets import Sheet, is_rounded, number, read_sheet, typed

_HEADINGS = {
    "id": re.compile(
        r"(sis)?(user|login|student|integration)?id(number)?|student(number|no)|username|login|netid"
        r"|email(address)?|(学生)?(学号|学工号|学籍号|[账帐]号)(工号|[账帐]号)?|工号(学号)?|用户名|学生编号"
        r"|(电子)?邮[件箱](地址)?|學號"
    ),
    "name": re.compile(r"student|(student|full)?name|学生|(学生|真实)?姓名"),
    "first": re.compile(r"(first|given)name|名字?"),
    "last": re.compile(r"(last|family|sur)name|姓氏?"),
    "group": re.compile(r"section|class|groups?|班级(名称)?|[行教][政学]班级?"),
    "participant": re.compile(r"identifier|标识符?|识别码"),  # in Moodle's worksheet
}
_POSSIBLE = re.compile(r"pointspossible|满分|可能的?[得分][分数]")
_NOBODY = re.compile(r"studenttest|teststudent|total|average|测试学生|[合总]计|平均分?")
# What Canvas, Blackboard and Moodle put around the name that the teacher gave a column.
_WRAPPING = re.compile(
    r"\(\d+\)$|\[[^\]]*\]\s*(\|\s*\d+)?$|\((real|实数|分数|[^()]*\d+ ?分)\)$|^assignment:|^作业:"
)
_HOMEWORK = re.compile(r"homework|assignment|hw|作业")
_NOT_A_MARK = re.compile(
    r"feedback|comment|late|time|date|status|percent|letter|quiz|bonus|评语|反馈|备注|时间|状态|迟交|百分|等级"
)
_MOST = re.compile(r"(?:total pts|总分|满分):? *(?:up to )?(\d+(?:[.,]\d+)?)|\((\d+) ?分\)")


def _key(cell: str) -> str:
    return "".join(filter(str.isalnum, _folded(cell)))


def _folded(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().strip()


def _kind(heading: str) -> str:
    key = _key(re.sub(r"\(.*\)", "", _folded(heading)))
    return next((kind for kind, pattern in _HEADINGS.items() if pattern.fullmatch(key)), "")


def read_roster(path: Path) -> Sheet:
    if not path.is_file():
        raise CourseError(
            localized(
                f"There is no file {path}. Give --roster the CSV or xlsx that your platform exported.",
                f"找不到文件 {path}。--roster 后面应该是教学平台导出的 CSV 或 xlsx 文件。",
            )
        )
    try:
        sheet = read_sheet(path.read_bytes(), lambda cell: _kind(cell) not in ("", "group", "participant"))
    except ValueError as error:
        raise CourseError(
            localized(
                f"Cannot read {path}: {error}. Save it again as xlsx or CSV.",
                f"无法读取 {path}：{error}。请把它另存为 xlsx 或 CSV。",
            )
        ) from None
    if sheet is None or not Roster(sheet).students:
        raise CourseError(
            localized(
                f"Found no students in {path}. It needs a column headed Student ID or Name, with a row for "
                "each below it. If it has, open it in a spreadsheet and save it again as xlsx or CSV.",
                f"在 {path} 里没有找到学生。表里要有“学号”或“姓名”一列，下面每个学生一行。"
                "如果确实有，请用表格软件打开，另存为 xlsx 或 CSV。",
            )
        )
    return sheet


def identity(record: dict[str, str]) -> Who:
    """Who a row of a roster is."""
    cells = defaultdict(list)
    for heading, cell in record.items():
        if typed(cell) not in ("", "-") and not is_rounded(cell):
            cells[_kind(heading)].append(re.sub(r"(?<=\d)\.0+\Z", "", typed(cell)))
    names = cells["name"] or [" ".join(cells["first"] + cells["last"])]
    labels = [participant(names[0], n) for n in re.findall(r"\d+", " ".join(cells["participant"]))]
    return Who(cells["id"], [name for name in names if name], labels, "".join(cells["group"][:1]))


class Roster:
    def __init__(self, sheet: Sheet) -> None:
        self.header, self.records = sheet.header, sheet.records()
        self.keys = [heading for heading in self.header if _kind(heading)]
        self.possible: dict[str, str] | None = None  # Canvas' row of each column's full marks
        self.students: list[tuple[Who, list[int]]] = []  # with their rows: one for each of their sections
        rows: dict[object, list[int]] = {}
        for row, record in enumerate(self.records):
            who = identity({key: record[key] for key in self.keys})
            name = _key("".join(who.names))
            title = name or _key("".join(who.ids))
            if _POSSIBLE.fullmatch(title):
                self.possible = record
            elif title and not _NOBODY.fullmatch(title) and not _is_print(record, self.keys):
                is_seat = all(re.fullmatch(r"\d{1,3}", each) for each in who.ids)  # each class has an 02
                key = (*who.ids, name, who.group * is_seat) if who.ids else row
                if key not in rows:
                    self.students.append((who, rows.setdefault(key, [])))
                rows[key].append(row)
        self._directory = Directory([who for who, _ in self.students], by_group=False)

    @property
    def worksheet(self) -> tuple[str, str] | None:
        """The columns for the mark and for full marks, in the sheet that Moodle has for one assignment."""
        by_key = {_key(heading): heading for heading in self.header}
        mark, most = (
            by_key.get("grade", by_key.get("成绩")),
            by_key.get("maximumgrade", by_key.get("最高成绩")),
        )
        return (mark, most) if mark and most else None

    def columns_for(self, homework: Homework) -> list[str]:
        return [heading for heading in self.header if heading not in self.keys and _is_for(heading, homework)]

    def most(self, heading: str) -> float | None:
        """A column's full marks, where the platform gives them."""
        if self.worksheet and heading == self.worksheet[0]:
            return number(self.records[self.students[0][1][0]][self.worksheet[1]])
        if self.possible:
            return number(self.possible.get(heading, ""))
        given = _MOST.search(_folded(heading))
        return number(given[1] or given[2]) if given else None

    def find(self, who: Who, same_as: str = "") -> Match:
        who = Who([same_as]) if same_as not in ("", "-") else who
        match = self._directory.find(who)
        if match.place is None and not match.maybe and not who.ids:  # a folder named after a login
            return self._directory.find(Who(who.labels))
        return match

    def has_namesakes(self, who: Who) -> bool:
        """Whether it could be two students, whom no class's folder would keep apart."""
        groups = [self.students[place][0].group for place in self.find(who).maybe]
        return len(groups) > 1 and (not who.group or (len(set(groups)) == 1 and all(groups)))

    def match(self, book: Book) -> tuple[dict[int, Person], list[tuple[Person, Sequence[int]]], list[str]]:
        """Who in the book each of `students` is; the rest, with who they may be; and sentences on both.

        It joins rows that prove one.
        """
        claims: dict[int, list[tuple[bool, Person]]] = defaultdict(list)
        owners: dict[int, Person] = {}
        left, told = [], []
        for person in book.people.values():
            match = self.find(person.who, person.same_as)
            if match.place is None:
                left.append((person, match.maybe))
                continue
            listed = self.students[match.place][0]
            if is_participant := bool(set(listed.labels) & set(person.who.labels)):
                learn(person.who, Who(listed.ids))  # the next worksheet will have other numbers
            claims[match.place].append((match.by_id or is_participant, person))
        for place, rivals in claims.items():
            listed = self.students[place][0]
            everyone = [person for _, person in rivals]
            sure = [person for by_id, person in rivals if by_id]
            settled = [person for person in sure if person.same_as not in ("", "-")]
            named = [person for person in sure if share_a_name(person.who, listed)]
            # Beside a classmate's name, the id may be a slip of the finger.
            proven = [p for p in sure if p in named or not self._directory.knows_the_name(p.who)]
            chosen = next((some for some in (everyone, sure, named) if _can_be_one(some, proven)), [])
            chosen = chosen + [person for person in settled if person not in chosen]
            left += [(person, [place]) for person in everyone if person not in chosen]
            for person in chosen:
                if names_differ(person.who, listed) and person not in settled:
                    label, name, given = person.label, self.name(place), person.who.names[0]
                    told.append(
                        localized(
                            f"{label} has the id of {name} in the roster, and was taken for them, "
                            f"though the names differ: the download says {given}.",
                            f"{label} 与名单里的 {name} 学号或账号相同，已算作同一人，"
                            f"但提交时用的姓名是“{given}”。",
                        )
                    )
                if owners.setdefault(place, person) is not person:
                    book.join(owners[place], person)
        unmatched = [_unmatched(person, [self.name(place) for place in maybe[:5]]) for person, maybe in left]
        return owners, left, unmatched + told

    def name(self, place: int) -> str:
        who = self.students[place][0]
        return " ".join([*who.names[:1], *([max(who.ids, key=_is_school_number)] if who.ids else [])])


def _is_school_number(text: str) -> int:
    return len(text) if text.isdecimal() else 0


def _is_print(record: dict[str, str], keys: list[str]) -> bool:
    """The header, which a list of several classes repeats, or a line such as "Signed:" below."""
    is_header = all(record[key].strip() == key for key in keys)
    return is_header or any(record[key].strip().endswith((":", "：")) for key in keys)


def _can_be_one(people: list[Person], proven: list[Person]) -> bool:
    """An id each makes them one. Without, they must not be namesakes, nor have answered the same homework."""
    return not any(
        "-" in (one.same_as, other.same_as)
        or (other.label in one.maybe and not share_a_name(one.who, other.who))
        or (
            not (one in proven and other in proven)
            and (
                names_differ(one.who, other.who)
                or share_a_name(one.who, other.who)
                or any(one.work(homework) and other.work(homework) for homework in one.entries)
            )
        )
        for one, other in permutations(people, 2)
    )


def _unmatched(person: Person, maybe: list[str]) -> str:
    label, listed = person.label, localized("; ", "、").join(maybe)
    if maybe:
        return localized(
            f"{label} is not in gradebook.csv: there is no telling whether it is {listed}.",
            f"{label} 的分数没有填进 gradebook.csv：无法确定是不是名单里的 {listed}。",
        )
    return localized(
        f"{label} matches nobody in the roster, so is not in gradebook.csv.",
        f"名单里找不到 {label}，其分数没有填进 gradebook.csv。",
    )


def _is_for(heading: str, homework: Homework) -> bool:
    """Only if it is clear: "Homework 3.1" is for 3.1, but "Quiz 3.1" and "Homework 3" may not be."""
    name = _WRAPPING.sub("", _folded(heading)).strip()
    titles = [_key(title) for title in homework.title.values()]
    mention = rf"(?<![\d.]){re.escape(homework.number)}(?!\.?\d)|{re.escape(homework.id.casefold())}(?![\w-])"
    rest, mentions = re.subn(mention, " ", name)
    if _key(_HOMEWORK.sub("", rest)) in (*titles, *([""] if mentions else [])) or _key(rest) in titles:
        return True
    return bool(
        mentions and _HOMEWORK.search(rest) and not _NOT_A_MARK.search(rest) and not re.search(r"\d", rest)
    )
