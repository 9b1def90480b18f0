"""Entering a download's results in the book: in whose row, and over which earlier mark."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator

from minimal_agents._internal.console import visible
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import Homework, language
from minimal_course.classroom.book import Book, Column, Entry, Person, about, either, learn
from minimal_course.classroom.marking import Mark, Result, digest, digest_of_checks
from minimal_course.classroom.people import (
    Directory,
    Match,
    Who,
    are_spelt_alike,
    names_differ,
    participant,
    share_a_name,
)
from minimal_course.classroom.platforms import is_date
from minimal_course.classroom.roster import Roster
from minimal_course.classroom.students import Student
from minimal_course.progress import score_lines
from minimal_course.updating.merging import TODO


def enter(
    book: Book, due: list[Homework], named: bool, students: list[Student], results: dict[str, Result]
) -> list[str]:
    """Returns what the teacher should know. `named` is whether --homework said what is due."""
    told: list[str] = []
    rows: dict[str, list[Student]] = defaultdict(list)
    for student, person in _rows_of(book, students, results, told):
        rows[person.label].append(student)
    for label, theirs in rows.items():
        book.people[label].notes = [visible(note) for each in theirs for note in results[each.label].notes]
    answered = {n for result in results.values() for n, mark in enumerate(result.marks) if mark.answer.source}
    for index, homework in enumerate(due):
        is_due = named or any(_answers(result, index) for result in results.values())
        if not is_due and homework.id not in book.columns and any(c.is_named for c in book.columns.values()):
            continue  # --homework was forgotten this once
        is_for_it = named and (index in answered or not answered)
        column = book.columns.setdefault(
            homework.id, Column(homework.max_score, is_astray=named and not answered)
        )
        column.is_set |= is_due
        column.is_named |= named
        if is_due:
            column.most = homework.max_score
        if index in answered and column.is_astray:
            column.is_astray = False
            _forget_zeros(book, homework.id)
        checks = digest_of_checks(homework)
        for label, theirs in rows.items():
            person, new = book.people[label], None
            old = person.entries.get(homework.id)
            for student in theirs:
                new = either(new, _entry(results[student.label].marks[index], student, checks, old))
            assert new
            if not column.is_set:  # only an archive that would not open can be holding it
                person.entries.pop(homework.id, None)
                if new.state == "blank":
                    person.entries[homework.id] = new
                continue
            is_beside = all(results[student.label].marks[index].answer.is_beside for student in theirs)
            if word := is_due and _put(person, homework.id, new, is_for_it and not is_beside, checks):
                told.append(about(label, homework.id, word))
    return told


def _forget_zeros(book: Book, homework: str) -> None:
    """They came from a download of other homework, as when --homework is mistyped."""
    for person in book.people.values():
        if homework in person.entries and person.entries[homework].state == "absent":
            del person.entries[homework]


def _answers(result: Result, index: int) -> bool:
    """A damaged zip leaves every homework in doubt, and so says nothing of which are due."""
    answer = result.marks[index].answer
    return answer.source is not None or (answer.undecided and any(m.answer.absent for m in result.marks))


def _put(person: Person, homework: str, new: Entry, is_for_it: bool, checks: str) -> str:
    """Enter `new` unless what is there has the better claim. Returns a sentence if that is news.

    `is_for_it` is whether the upload was surely meant for this homework.
    """
    old, word = person.entries.get(homework), ""
    seen, attempt = old.seen if old else {}, new.attempt
    if old and old.state != "absent":
        if new.state == "absent":
            kept = localized("nothing in this download, so it is left as it was.", "这次没有交，保持原样。")
            return kept if is_for_it else ""
        is_same_work, is_earlier = (
            bool(new.answer) and new.answer == old.answer,
            _is_earlier(new.attempt, old.attempt),
        )
        if is_earlier and not is_same_work:
            this, marked = new.attempt.lstrip("0"), old.attempt.lstrip("0")
            return localized(
                f"this attempt ({this}) is older than the one marked ({marked}), which stays.",
                f"这次提交（{this}）早于已评分的那次（{marked}），仍按后者计分。",
            )
        *replaced, last = seen or [""]
        is_unfinished = new.todos > old.todos and (new.points or 0) < (old.points or 0) and bool(old.answer)
        if (new.answer in replaced or is_unfinished) and not _is_earlier(seen.get(last, ""), new.attempt):
            is_old = _is_earlier(new.attempt, seen.get(last, ""))
            old.rival = None if is_old or new.points == old.points else new.points
            return ""
        is_settled = not new.answer and (not is_for_it or any(each in old.doubts for each in new.doubts))
        if new.points is None and old.points is not None and (is_same_work or is_settled):
            old.tried = checks if is_same_work else old.tried
            return localized(f"the mark stays {old.points}. ", f"仍为 {old.points} 分。") + new.note
        if is_same_work and not is_earlier and new.attempt != old.attempt:  # it first came in another week
            new.late, new.attempt = old.late, old.attempt
        if not old.answer and old.points == new.points and (own := person.own.get(homework)):
            own.over = new.answer or own.over  # an older `grade` kept no digest, so go by the mark
        is_changed = old.points is not None and new.points != old.points
        new.before = old.points if is_changed else old.before
        new.doubts = sorted({*old.doubts, *new.doubts})
        if is_changed and new.points is None:
            word = localized(f"was {old.points}, now blank.", f"原为 {old.points} 分，现已留空。")
        elif is_changed:
            word = localized(
                f"was {old.points}, now {new.points}.", f"原为 {old.points} 分，现为 {new.points} 分。"
            )
    if new.answer:
        known = seen.pop(new.answer, "")
        seen[new.answer] = known if _is_earlier(attempt, known) else attempt or known
    new.seen = seen
    person.entries[homework] = new
    return word


def _is_earlier(one: str, other: str) -> bool:
    """Only one platform's attempts can be compared, and those have one shape."""
    return re.sub(r"\d", "0", one) == re.sub(r"\d", "0", other) and one < other


def _entry(mark: Mark, student: Student, checks: str, old: Entry | None) -> Entry:
    answer, score = mark.answer, mark.score
    entry = Entry("graded", mark.points, answer.homework.max_score, visible(answer.note))
    if answer.absent:
        entry.state = "absent"
        return entry
    entry.late, entry.attempt = student.late, student.attempt
    if mark.points is None:
        entry.state, entry.doubts = "blank", [answer.among]
    if answer.source is not None:
        entry.todos = sum(bool(TODO.match(line)) for line in answer.source.decode().split("\n"))
        entry.answer = digest(answer.source)
        entry.code = old.code if old and old.answer == entry.answer else digest_of_code(answer.source)
    if score and score.reason:
        entry.note = localized("It was not graded. ", "未能评分。") + visible(score.reason)
    elif score:
        lines = ("".join(text for text, _ in line) for line in score_lines(score, language()))
        entry.verdict, entry.checks, entry.cut_short = visible("\n".join(lines)), checks, score.cut_short
        entry.failed = {name: visible(problem) for name, problem in score.problems.items() if problem}
    return entry


def digest_of_code(source: bytes) -> str:
    """The same for two files that differ only in comments and layout."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return digest(ascii(ast.unparse(ast.parse(source))).encode())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return digest(source)


def who_is(student: Student) -> Who:
    name, label, given = student.name, student.label, student.uploads[0].name
    if given.platform == "Moodle":
        label = participant(given.label, given.user)
    elif not student.ids and re.sub(r"[\W\d_]", "", name) in ("", re.sub(r"[\W\d_]", "", given.label)):
        # student-1 is not student-2, but a date beside a name tells nobody apart.
        name = re.sub(r"\d+", lambda n: "" if student.name and is_date(n[0]) else n[0], given.label)
    return Who(list(student.ids), [name] if name else [], [label], student.group)


def _name_is_enough(who: Who, person: Person, roster: Roster | None) -> bool:
    """The roster knows of namesakes who have handed nothing in yet, so its word comes first."""
    if roster:
        one, other = roster.find(who), roster.find(person.who, person.same_as)
        if all(match.place is not None or match.maybe for match in (one, other)):
            return one.place is not None and one.place == other.place
    return are_spelt_alike(who, person.who)


def _for_this_upload(who: Who, result: Result, roster: Roster | None) -> Who:
    """A bare name that two in the roster bear may mean the other one next week."""
    if roster and not who.ids and "#" not in who.labels[0] and roster.has_namesakes(who):
        who.labels = [participant(who.labels[0], result.marks[0].answer.among[:12])]
    return who


def _rows_of(
    book: Book, students: list[Student], results: dict[str, Result], told: list[str]
) -> Iterator[tuple[Student, Person]]:
    """Two of one download share a row only if they have done so before, which the teacher decided."""
    known = list(book.people.values())
    directory = Directory([person.who for person in known], by_group=True)
    roster = Roster(book.roster) if book.roster else None
    whos = [_for_this_upload(who_is(student), results[student.label], roster) for student in students]
    matches = [directory.find(who) for who in whos]
    for index, (who, match) in enumerate(zip(whos, matches, strict=True)):
        if match.place is None or match.by_id or who.labels[0] in known[match.place].who.labels:
            continue
        if not _name_is_enough(who, known[match.place], roster):
            matches[index] = Match(None, maybe=[match.place])
    claims: dict[int, list[int]] = defaultdict(list)
    for index, match in enumerate(matches):
        if match.place is not None:
            claims[match.place].append(index)
    granted: dict[int, Person] = {}
    for place, rivals in claims.items():
        person = known[place]
        by_id = [index for index in rivals if matches[index].by_id]
        named = [index for index in by_id if share_a_name(whos[index], person.who)]
        before = [index for index in rivals if whos[index].labels[0] in person.who.labels]
        best = named or by_id or rivals
        granted |= dict.fromkeys(before or (best if len(best) == 1 else []), person)
    for index, (student, who, match) in enumerate(zip(students, whos, matches, strict=True)):
        if found := granted.get(index):
            if names_differ(who, found.who):
                told.append(
                    localized(
                        f"{student.label} was taken for {found.label}, by id, though the names differ.",
                        f"{student.label} 和 {found.label} 的学号或账号相同，已算作同一人，但两者姓名不同。",
                    )
                )
            learn(found.who, who)
        else:
            found = book.add(student.label, who)
            found.maybe = [known[n].label for n in (match.maybe if match.place is None else [match.place])][
                :5
            ]
        yield student, found
