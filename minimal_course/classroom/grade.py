"""`grade`: mark a folder of submissions. docs/grading.md says what it takes and writes."""

import csv
import io
import os
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from minimal_agents._internal.console import not_a_formula, say, visible
from minimal_agents._internal.settings import read_settings
from minimal_agents.course.homework import CourseError, Homework, language
from minimal_course.classroom.marking import Journal, Mark, Marker, Result
from minimal_course.classroom.submissions import find_students
from minimal_course.progress import score_lines
from minimal_course.terminal import flag, positive
from minimal_course.workspace import Workspace

_DUE = "what is due, such as 3, 4.1 or chapter-5/bind (default: all)"
due_flag = flag("--homework", dest="names", nargs="+", action="extend", default=[], help=_DUE)
seed_flag = flag("--seed", default="1", help="decides everyone's data (default: 1)")


@flag("folder", metavar="DIR", help="holds a folder or a zip for each student")
@flag("--out", metavar="DIR", required=True, help="for the reports; a rerun resumes there")
@flag("--jobs", metavar="N", type=positive, help="students at a time (default: all cores)")
@due_flag
@seed_flag
@flag("--memory", metavar="MB", type=positive, default=1024, help="for each answer (default: 1024)")
def grade_command(folder: str, out: str, names: list[str], seed: str, memory: int, jobs: int | None) -> int:
    workspace, target, chosen = Workspace.find(), Path(out), language()
    due = workspace.select_all(names)
    students, strays = _students(Path(folder), target)
    read_settings()  # so that the keys in .env are known, and hidden should any reach a feedback file
    target.mkdir(parents=True, exist_ok=True)
    journal = Journal(target, due, seed, memory)

    jobs = min(jobs or _cores(), len(students))
    print(f"Students: {len(students)}. Homework due: {len(due)}. Grading {jobs} at a time.", file=sys.stderr)
    with closing(Marker(workspace, due, seed, memory, journal).mark_all(students, jobs)) as coming:
        results = sorted(_with_progress(coming, len(students)), key=lambda result: result.student)

    summary = summary_text(due, results, strays, chosen)
    file_names = feedback_names(students)
    for result in results:
        text = feedback(result, chosen)
        journal.write(target / "feedback" / file_names[result.student], text.encode())
    journal.write(target / "summary.txt", summary.encode())
    journal.write(target / "grades.csv", grades_csv(due, results))

    say("\n" + summary)
    if journal.resumed:
        say(f"{journal.resumed} unchanged answers kept their marks from an earlier run.")
    for path in journal.set_aside:
        say(visible(f"You had edited a report. Your version is kept as {path}"), "yellow")
    say(f"Wrote grades.csv, summary.txt and feedback/ in {target} (seed {seed}).")
    return 0


def _students(folder: Path, out: Path) -> tuple[dict[str, list[Path]], list[str]]:
    layout = "It should hold a folder or a zip for each student."
    if folder.is_file():
        raise CourseError(f"{folder} is a file. Unpack it, and name the folder. {layout}")
    if not folder.is_dir():
        raise CourseError(f"There is no folder {folder}. {layout}")
    if folder.resolve() == out.resolve():
        raise CourseError("--out is the folder of submissions. Name another one.")
    students, strays = find_students(folder, ignore=out)
    if not students:
        raise CourseError(f"Found no submission in {folder}. {layout}")
    return students, strays


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _with_progress(results: Iterator[Result], count: int) -> Iterator[Result]:
    try:
        for done, result in enumerate(results, 1):
            print(f"[{done}/{count}] {visible(result.student)}: {result.total}", file=sys.stderr, flush=True)
            yield result
    except KeyboardInterrupt:
        print("\nStopped. Run the same command again to go on from here.", file=sys.stderr)
        raise


# What `grade` writes: a table of marks, feedback for each student, and a summary for the teacher.

_MOST_FAILED = 10


def grades_csv(due: list[Homework], results: list[Result]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["student", *(homework.id for homework in due), "total"])
    for result in results:
        writer.writerow(
            [not_a_formula(visible(result.student)), *(m.points for m in result.marks), result.total]
        )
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


def summary_text(due: list[Homework], results: list[Result], strays: list[str], language: str) -> str:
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
