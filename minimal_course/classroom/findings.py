"""What the book shows about the class, for the summary and the page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError, language
from minimal_course.classroom.book import Book, Entry, Person
from minimal_course.classroom.entering import digest_of_code
from minimal_course.classroom.gradebook import Gradebook
from minimal_course.classroom.marking import digest_of_checks
from minimal_course.workspace import Workspace, without_markers

_MOST_FAILED = 10
_SCRATCH = re.compile(r"minimal-agents-\w+[\\/]+tmp\w+")  # each check's folder has another name


class Failure(NamedTuple):
    homework: str
    title: str
    failed: int
    among: int
    message: str  # the most usual
    alike: int  # how many got that message


class Findings:
    def __init__(
        self, book: Book, workspace: Workspace, gradebook: Gradebook | None, news: list[str]
    ) -> None:
        self.book, self.news, self._workspace = book, news, workspace
        self.course = {homework.id: homework for homework in workspace.homework}
        self.people = sorted(book.people.values(), key=lambda person: person.label)
        self.due = [
            name
            for name, column in book.columns.items()
            if column.is_set or any(name in person.own for person in self.people)
        ]
        self.most_failed = sorted(self._failures(), key=lambda failure: -failure.failed)[:_MOST_FAILED]
        alike = defaultdict(list)  # a missing library is one reason for the whole class
        for label, names, reason in self._blanks():
            alike[names, reason].append(label)
        self.blanks = [(_listed(labels), *why) for why, labels in alike.items()]
        self.missing = list(self._missing(gradebook))
        self.late = [
            titled(name, _listed(late))
            for name in self.due
            if (late := [person.label for person, entry in self.entries(name) if entry.late])
        ]
        doubts = list(self._doubts(gradebook.places if gradebook else {}))
        self.in_doubt = bool(doubts or (gradebook and len(gradebook.places) < len(book.people)))
        self.attention = [
            *book.unread.values(),
            *doubts,
            *(gradebook.told if gradebook else []),
            *[_how_to_settle()] * self.in_doubt,
            *self._unanswered(),
            *self._changed_checks(),
            *(line for person in self.people for line in self._about(person)),
        ]

    def heading(self, name: str) -> str:
        homework = self.course.get(name)
        return f"{homework.number}  {name}  {homework.title[language()]}" if homework else f"0.0  {name}  -"

    def entries(self, homework: str) -> list[tuple[Person, Entry]]:
        return [(person, person.entries[homework]) for person in self.people if homework in person.entries]

    def points(self, homework: str) -> list[float]:
        """The marks that count, of those who answered."""
        marks = (self.book.mark(person, homework) for person in self.people if person.work(homework))
        return [mark for mark in marks if isinstance(mark, int | float)]

    def same_answers(self, name: str) -> Iterator[tuple[bool, list[str]]]:
        """Each set of students with the same code, and whether that is the solution's."""
        solution = template = ""
        if homework := self.course.get(name):
            with suppress(CourseError):  # a handout has no solution
                template = digest_of_code((self._workspace.fresh_template(homework) or "").encode())
                solution = digest_of_code(without_markers(self._workspace.solution(homework)).encode())
        by_code = defaultdict(list)
        for person, entry in self.entries(name):
            if entry.code not in ("", template):
                by_code[entry.code].append(person.label)
        for code, labels in sorted(by_code.items(), key=lambda item: (item[0] != solution, -len(item[1]))):
            if code == solution or len(labels) > 1:
                yield code == solution, labels

    def _failures(self) -> Iterator[Failure]:
        for name in self.due:
            entries = [entry for _, entry in self.entries(name) if entry.checks]
            for check in self.course[name].checks if name in self.course else ():
                said = (entry.failed[check.name] for entry in entries if check.name in entry.failed)
                messages = [_SCRATCH.sub("…", message) for message in said]
                if check.points and messages:
                    [(usual, alike)] = Counter(messages).most_common(1)
                    title = titled(f"TODO {check.todo}", check.title[language()])
                    yield Failure(name, title, len(messages), len(entries), usual, alike)

    def _blanks(self) -> Iterator[tuple[str, str, str]]:
        """Who, which homework, and why. One reason for several homework is told once."""
        for person in self.people:
            reasons = defaultdict(list)
            for name, entry in person.entries.items():
                if entry.state == "blank" and name not in person.own:
                    before = entry.before
                    earlier = localized(f" Their earlier mark was {before}.", f"此前的分数是 {before}。")
                    reasons[entry.note + earlier * (before is not None)].append(name)
            for name, own in person.own.items():
                if isinstance(self.book.mark(person, name), str):
                    text = own.text
                    reason = localized(
                        f"You gave {text}, which is not a number, so there is no total.",
                        f"你填的“{text}”不是数字，所以没有计算总分。",
                    )
                    reasons[reason].append(name)
            yield from ((person.label, _listed(names), reason) for reason, names in reasons.items())

    def _missing(self, gradebook: Gradebook | None) -> Iterator[str]:
        if gradebook and (listed := localized("; ", "、").join(gradebook.nothing)):
            yield localized(f"In the roster, with no work at all: {listed}", f"名单里从未提交过的：{listed}")
        for name in self.due:
            lacking = [p for p in self.people if name not in p.own and not p.work(name)]
            if listed := _listed(p.label for p in lacking if self.book.mark(p, name) is None):
                yield localized(
                    f"{name}, blank since they were in no download of it (type 0 to count it so): {listed}",
                    f"{name}，下载的作业里没有他们，分数留空（要记零分请填 0）：{listed}",
                )
            if listed := _listed(p.label for p in lacking if name in p.entries):
                yield localized(
                    f"{name}, 0 since what they handed in has no answer to it: {listed}",
                    f"{name}，交来的文件里没有这份作业，记 0 分：{listed}",
                )

    def _doubts(self, places: dict[str, int]) -> Iterator[str]:
        for person in self.people:
            others = (other.label for other in map(self.book.person, person.maybe) if other)
            # Two rows of the roster are two people.
            open_ones = (each for each in others if not (each in places and person.label in places))
            label = person.label
            if not person.same_as and (listed := _listed(each for each in open_ones if each != label)):
                yield localized(
                    f"{label} has a row of their own, but may be the same student as: {listed}.",
                    f"{label} 已单列一行，但可能与 {listed} 是同一个学生。",
                )

    def _unanswered(self) -> Iterator[str]:
        if names := _listed(name for name in self.due if not self.book.is_answered(name)):
            yield localized(
                f"Nobody has answered {names}. Is that the right --homework for this download? "
                "Until somebody has, its zeros go into no roster.",
                f"还没有人交 {names}。--homework 和这次下载的作业对得上吗？"
                "在有人交之前，它的 0 分不会填进名单。",
            )

    def _changed_checks(self) -> Iterator[str]:
        for name in self.due:
            now = digest_of_checks(self.course[name]) if name in self.course else ""
            old = [
                (p, e)
                for p, e in self.entries(name)
                if now and e.checks not in ("", now) and name not in p.own
            ]
            if listed := _listed(person.label for person, entry in old if entry.tried == now):
                yield localized(
                    f"The checks of {name} have changed, and today's could not mark these answers, "
                    f"so they keep their earlier marks: {listed}",
                    f"{name} 的检查改动过，现在的检查无法给这些学生的答案评分，所以沿用原来的分数：{listed}",
                )
            if listed := _listed(person.label for person, entry in old if entry.tried != now):
                yield localized(
                    f"The checks of {name} have changed since these were marked. To mark them by today's, "
                    f"grade their download again: {listed}",
                    f"{name} 的检查在给这些学生评分之后改动过。要按现在的检查计分，"
                    f"请把那次下载的作业再评一遍：{listed}",
                )

    def _about(self, person: Person) -> Iterator[str]:
        who = person.label
        for name, own in person.own.items():
            entry, given, most = person.entries.get(name), own.text, self.book.columns[name].most
            if entry and person.work(name) not in ("", own.over):
                points = "?" if entry.points is None else entry.points
                yield localized(
                    f"{who} has handed in new work for {name} since you gave {given}. The checks give it "
                    f"{points}. Your mark stands until you empty its cell.",
                    f"你给 {who} 的 {name} 打了 {given} 分之后，又收到了新的提交，自动评分为 {points}。"
                    "目前仍以你给的为准；清空那个单元格即可改用自动评分。",
                )
            if isinstance(mark := self.book.mark(person, name), int | float) and not 0 <= mark <= most:
                yield localized(
                    f"You gave {who} {given} for {name}, which is out of {most}.",
                    f"你给 {who} 的 {name} 打了 {given} 分，而这份作业的满分是 {most}。",
                )
        for name, entry in person.entries.items():
            if name in person.own:
                continue
            if (rival := entry.rival) is not None:
                yield localized(
                    f"A download has an answer of {who}'s to {name} that seems older than the one marked, "
                    f"so the mark is unchanged. If they did go back to it, type {rival} in grades.csv.",
                    f"{who} 的 {name} 又出现了一份答案，看起来比已评分的那份更早，所以分数没有改动。"
                    f"如果学生确实改回了那份答案，请在 grades.csv 里填 {rival}。",
                )
            if entry.cut_short:
                yield localized(
                    f"{who}: {name} hung, crashed or hit a limit.", f"{who}：{name} 卡住、崩溃或超出了限制。"
                )
            elif entry.points == 0 and len(entry.failed) > 1 and len(set(entry.failed.values())) == 1:
                why = next(iter(entry.failed.values())).partition("\n")[0]
                yield localized(
                    f"{who} has 0 for {name}, since one fault stops every check: {why}",
                    f"{who} 的 {name} 得了 0 分，所有检查都卡在同一个问题上：{why}",
                )
        yield from (titled(who, note) for note in person.notes)
        if not person.own and not any(map(person.work, person.entries)):
            yield localized(f"{who}: no answer was found.", f"{who}：没有找到任何答案。")


def handed_in(entry: Entry) -> str:
    """What the platform said of the attempt that was marked."""
    attempt = entry.attempt.lstrip("0")
    words = [localized("Late.", "迟交。")] if entry.late else []
    if attempt:
        words.append(localized(f"Latest attempt: {attempt}.", f"最后一次提交：{attempt}。"))
    return " ".join(words)


def _how_to_settle() -> str:
    return localized(
        'To say who someone is, fill in their "same as" cell in grades.csv with the other row\'s student, '
        "or their id in the roster. Type - if they are nobody else, or delete to drop the row. "
        "Then run the command again.",
        "要指明某一行是谁，请在 grades.csv 的 same as 一列填上另一行的 student，或名单里的学号；"
        "确实是另一个人就填 -，要去掉这一行就填“删除”。保存后再运行一次。",
    )


def titled(title: str, text: str) -> str:
    return localized(f"{title}: {text}", f"{title}：{text}")


def _listed(names: Iterable[str]) -> str:
    return localized(", ", "、").join(dict.fromkeys(names))
