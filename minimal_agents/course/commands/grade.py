"""`grade`: mark a folder of submissions. docs/grading.md says what it takes and writes."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from minimal_agents._console import say
from minimal_agents._settings import read_settings
from minimal_agents.course._classroom import reports
from minimal_agents.course._classroom.files import find_students
from minimal_agents.course._classroom.journal import Journal
from minimal_agents.course._classroom.marking import Marker, Result
from minimal_agents.course._errors import CourseError
from minimal_agents.course._language import language
from minimal_agents.course._workspace import Workspace
from minimal_agents.display._text import visible


def main(folder: str, out: str, names: list[str], seed: str, memory: int, jobs: int | None) -> int:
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

    summary = reports.summary(due, results, strays, chosen)
    file_names = reports.feedback_names(students)
    for result in results:
        text = reports.feedback(result, chosen)
        journal.write(target / "feedback" / file_names[result.student], text.encode())
    journal.write(target / "summary.txt", summary.encode())
    journal.write(target / "grades.csv", reports.grades_csv(due, results))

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
