"""What `grade` writes: a table of marks, feedback for each student, and a summary for the teacher."""

import csv
import io
import re
import textwrap
from collections import Counter
from collections.abc import Iterable

from minimal_agents.course._classroom.marking import Mark, Result
from minimal_agents.course._homework import Homework
from minimal_agents.course._report import score_lines
from minimal_agents.display._text import not_a_formula, visible

_MOST_FAILED = 10


def grades_csv(due: list[Homework], results: list[Result]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["student", *(homework.id for homework in due), "total"])
    for result in results:
        writer.writerow([not_a_formula(result.student), *(m.points for m in result.marks), result.total])
    return table.getvalue().encode("utf-8-sig")  # without the BOM, Excel reads Chinese names as ANSI


def feedback_names(students: Iterable[str]) -> dict[str, str]:
    """A file name for each that is legal on any system, and differs from the rest in more than case."""
    names: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for student in students:
        name = re.sub(r'[\x00-\x1f<>:"/\\|?*~]', "_", student)[:60]
        taken[name.casefold()] += 1
        names[student] = name + (f"~{taken[name.casefold()]}" if taken[name.casefold()] > 1 else "") + ".txt"
    return names


def feedback(result: Result, language: str) -> str:
    most = sum(mark.answer.homework.max_score for mark in result.marks)
    lines = [f"{result.student}: {result.total}/{most}", *result.notes]
    for mark in result.marks:
        homework = mark.answer.homework
        lines += ["", f"{homework.number}  {homework.id}  {homework.title[language]}", mark.answer.note]
        if mark.score:
            lines += ["".join(text for text, _ in line) for line in score_lines(mark.score, language)]
        else:
            lines.append("Not graded." if mark.points is None else f"Score: 0/{homework.max_score}")
    return visible("\n".join(lines)) + "\n"


def summary(due: list[Homework], results: list[Result], strays: list[str], language: str) -> str:
    widest = max(len(homework.id) for homework in due)
    lines = [f"{'Homework':{widest}}  Answered  Full marks  Mean of those answered"]
    for index, homework in enumerate(due):
        points = [r.marks[index].points or 0 for r in results if _was_graded(r.marks[index])]
        mean = f"{sum(points) / len(points):.1f}/{homework.max_score}" if points else "-"
        answered = f"{len(points)}/{len(results)}"
        lines.append(f"{homework.id:{widest}}  {answered:>8}  {points.count(homework.max_score):>10}  {mean}")
    if failed := _most_failed(results, language):
        lines += ["", "The checks that most students failed:", *failed]
    if attention := _attention(results, strays):
        lines += ["", "For you to look at:", *(textwrap.indent(line, "  ") for line in attention)]
    return visible("\n".join(lines)) + "\n"


def _was_graded(mark: Mark) -> bool:
    return mark.score is not None and not mark.score.reason


def _most_failed(results: list[Result], language: str) -> list[str]:
    scores = [mark.score for result in results for mark in result.marks if mark.score and _was_graded(mark)]
    answered = Counter(score.homework.id for score in scores)
    failed = Counter(
        (score.homework.id, f"TODO {check.todo}: {check.title[language]}")
        for score in scores
        for check in score.homework.checks
        if check.points and score.problems[check.name]
    )
    return [
        f"{count:>5} of {answered[homework]}  {homework}  {title}"
        for (homework, title), count in failed.most_common(_MOST_FAILED)
    ]


def _attention(results: list[Result], strays: list[str]) -> list[str]:
    lines = []
    for result in results:
        for mark in result.marks:
            if mark.score and mark.score.reason:
                lines.append(f"{mark.answer.homework.id} was not graded. {mark.score.reason}")
            elif mark.answer.undecided:
                lines.append(f"{result.student} has a blank mark. {mark.answer.note}")
            elif mark.answer.maybe_misnamed:
                lines.append(f"{result.student} has 0 for {mark.answer.homework.id}. {mark.answer.note}")
            elif mark.score and mark.score.cut_short:
                lines.append(f"{result.student}: {mark.answer.homework.id} hung, crashed or hit a limit.")
        if result.notes and not any(mark.answer.undecided for mark in result.marks):
            lines.append(f"{result.student}: some files were not read. The feedback names them.")
        if not any(mark.score or mark.answer.undecided for mark in result.marks):
            lines.append(f"{result.student}: no answer was found.")
    if len(results) == 1 and any(mark.answer.undecided for mark in results[0].marks):
        lines.append(f"If {results[0].student} holds the whole class, grade that folder instead.")
    lines += [f"{name} was passed over: it is neither a student's folder nor a zip." for name in strays]
    return list(dict.fromkeys(lines))
