"""`grade`: mark a download, and add it to the term's marks. docs/grading.md says what it takes and writes."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from minimal_agents._internal.console import say, visible
from minimal_agents._internal.settings import localized, read_settings
from minimal_agents.course.homework import CourseError, language
from minimal_course.classroom.book import Book, open_book
from minimal_course.classroom.downloads import open_download
from minimal_course.classroom.earlier import book_from_reports
from minimal_course.classroom.edits import GRADEBOOK, GRADES, Edits
from minimal_course.classroom.entering import enter
from minimal_course.classroom.findings import Findings
from minimal_course.classroom.gradebook import fill_in
from minimal_course.classroom.handed_in import Sorter
from minimal_course.classroom.marking import Journal, Marker, Result
from minimal_course.classroom.page import page
from minimal_course.classroom.reports import feedback, feedback_names, grades_table, summary
from minimal_course.classroom.roster import read_roster
from minimal_course.terminal import flag, positive
from minimal_course.workspace import Workspace

_DUE = localized(
    "what is due, such as 3, 4.1 or chapter-5/bind (default: all)",
    "要评分的作业，例如 3、4.1 或 chapter-5/bind（默认：全部）",
)
due_flag = flag("--homework", dest="names", nargs="+", action="extend", default=[], help=_DUE)
seed_flag = flag(
    "--seed",
    default="1",
    help=localized("decides everyone's data (default: 1)", "决定所有人的测试数据（默认：1）"),
)


@flag(
    "folder",
    metavar="DIR",
    help=localized("the download, as a folder or a zip", "下载的作业，文件夹或 zip 均可"),
)
@flag(
    "--out",
    metavar="DIR",
    required=True,
    help=localized("for the term's marks; use the same one each week", "存放整个学期的成绩；每周都用同一个"),
)
@flag(
    "--jobs",
    metavar="N",
    type=positive,
    help=localized("students at a time (default: all cores)", "同时评几个学生（默认：CPU 核数）"),
)
@flag(
    "--roster",
    metavar="FILE",
    help=localized(
        "the platform's CSV or xlsx of the class, to fill in as gradebook.csv",
        "教学平台导出的名单（CSV 或 xlsx），填好分数后存为 gradebook.csv",
    ),
)
@due_flag
@seed_flag
@flag(
    "--memory",
    metavar="MB",
    type=positive,
    default=1024,
    help=localized("for each answer (default: 1024)", "每份答案可用的内存（默认：1024）"),
)
def grade_command(
    folder: str,
    out: str,
    names: list[str],
    seed: str,
    memory: int,
    jobs: int | None,
    roster: str | None = None,
) -> int:
    workspace, target = Workspace.find(), Path(out)
    due = workspace.select_all(names)
    read_settings()  # so that the keys in .env are known, and hidden should any reach a feedback file
    _check_paths(Path(folder), target, roster)
    sheet = read_roster(Path(roster)) if roster else None
    open_book(target)  # a fault in it should show before the wait
    with _language_fixed():
        with open_download(Path(folder), target, Sorter(workspace, due).is_named_answer) as (
            students,
            strays,
        ):
            if not students:
                nothing = localized(
                    f"Found no submission in {folder}. It should be your platform's download, "
                    "or hold a folder or a zip for each student.",
                    f"在 {folder} 里没有找到任何提交。它应该是从教学平台下载的作业，"
                    "或者里面每个学生一个文件夹或一个 zip。",
                )
                raise CourseError(visible("\n".join([nothing, *strays[:5]])))
            target.mkdir(parents=True, exist_ok=True)
            journal = Journal(target, due, seed, memory)
            jobs = min(jobs or _cores(), len(students))
            print(
                localized(
                    f"Students: {len(students)}. Homework due: {len(due)}. Grading {jobs} at a time.",
                    f"学生 {len(students)} 人，作业 {len(due)} 份。每次同时评 {jobs} 人。",
                ),
                file=sys.stderr,
            )
            marker = Marker(workspace, due, seed, memory, journal)
            with closing(marker.mark_all({student.label: student for student in students}, jobs)) as coming:
                results = {result.student: result for result in _with_progress(coming, len(students))}

        # Only now, since the teacher may have saved a table while they waited.
        book, news = _book_with_edits(target, workspace, journal)
        if sheet:
            book.roster, book.worksheet = sheet, due[0].id if len(due) == 1 else ""
        news += enter(book, due, bool(names), students, results)
        _write(target, workspace, book, journal, [*strays, *news])
    _say_what_was_written(target, book, journal, seed)
    return 0


def _check_paths(download: Path, out: Path, roster: str | None) -> None:
    if download.resolve() == out.resolve():
        raise CourseError(
            localized(
                "--out is the folder of submissions. Name another one.",
                "--out 不能是存放提交的那个文件夹。请另选一个。",
            )
        )
    if roster and Path(roster).resolve() in ((out / name).resolve() for name in (GRADES, GRADEBOOK)):
        raise CourseError(
            localized(
                f"`grade` writes {roster} itself. Keep the platform's export under another name, "
                "or leave --roster out to use the last one again.",
                f"{roster} 是 `grade` 要生成的文件。请把平台导出的名单改个名字；"
                "如果想沿用上一次的名单，不写 --roster 即可。",
            )
        )


@contextmanager
def _language_fixed() -> Iterator[None]:
    """Or each of a large class's many sentences would read .env again to choose its language."""
    name = "MINIMAL_AGENTS_LANG"
    before = os.environ.get(name)
    os.environ[name] = language()
    try:
        yield
    finally:
        os.environ.pop(name)
        os.environ.update({} if before is None else {name: before})


def _book_with_edits(target: Path, workspace: Workspace, journal: Journal) -> tuple[Book, list[str]]:
    book, news = open_book(target), []
    if book is None:
        book = book_from_reports(target, {homework.id: homework for homework in workspace.homework}, journal)
        for path in sorted(target.glob("grades.edited-*.csv")):
            news.append(
                localized(
                    f"{path.name} holds older edits of yours. Type any that still count into grades.csv.",
                    f"{path.name} 里有你早先的改动。仍然有效的，请重新填进 grades.csv。",
                )
            )
    for table in (target / GRADES, target / GRADEBOOK):
        twin = table.with_suffix(".xlsx")
        if table.exists() and twin.exists() and twin.stat().st_mtime > table.stat().st_mtime:
            news.append(
                localized(
                    f"{twin.name} is not read. For its changes to count, save it as CSV over {table.name}.",
                    f"{twin.name} 不会被读取。要让其中的改动生效，请把它另存为 CSV，覆盖 {table.name}。",
                )
            )
    edits = Edits(book, target)
    book.unread = {copy: why for copy, why in book.unread.items() if (target / copy).exists()}
    for file, reasons in edits.unread.items():
        copy = journal.keep_copy(target / file).name
        book.unread[copy] = "\n".join(
            [
                localized(
                    f"Not all of your {file} could be taken in. It is kept as {copy}: "
                    "type what is missing again, and delete that copy.",
                    f"你在 {file} 里的改动没能全部读入，原文件已另存为 {copy}。"
                    "请把缺的重新填一遍，再删掉这个副本。",
                ),
                *dict.fromkeys(reasons),
            ]
        )
    return book, news + edits.told


def _write(target: Path, workspace: Workspace, book: Book, journal: Journal, news: list[str]) -> None:
    """The book goes first, so that whatever stops the rest, the next run can write it."""
    course = {homework.id: homework for homework in workspace.homework}
    book.columns = {name: book.columns[name] for name in course if name in book.columns} | book.columns
    gradebook = fill_in(book, course) if book.roster else None
    findings = Findings(book, workspace, gradebook, news)
    tables = {GRADES: grades_table(book, findings.in_doubt)}
    if gradebook:
        tables[GRADEBOOK] = gradebook.data, gradebook.shown
    for file, (_, shown) in tables.items():
        book.show(file, shown)
    names = feedback_names(book.people)
    former = set(book.feedback) - set(names.values())
    book.feedback, book.writing = list(names.values()), True
    book.save(target)

    for path in (target / "feedback" / Path(name).name for name in former):
        if path.is_file() and journal.wrote(path.read_bytes()):
            path.unlink()
    for label, person in book.people.items():
        journal.write(target / "feedback" / names[label], feedback(findings, person).encode())
    text = summary(findings)
    journal.write(target / "summary.txt", text.encode())
    journal.write(target / "report.html", page(findings).encode())
    say("\n" + text)
    for file, (data, _) in tables.items():
        try:
            journal.write(target / file, data)
        except PermissionError:
            raise CourseError(
                localized(
                    f"{target / file} is out of date, since it cannot be replaced. If it is open in Excel, "
                    "close it, and run the command again. No mark is lost.",
                    f"无法更新 {target / file}，其中还是旧的分数。如果它正在 Excel 或 WPS 里打开，"
                    "请关掉后再运行一次。分数都已保存，不会丢失。",
                )
            ) from None
    book.writing = False
    book.shown = {file: [each for each in kept if not each.is_stale] for file, kept in book.shown.items()}
    book.save(target)


def _say_what_was_written(target: Path, book: Book, journal: Journal, seed: str) -> None:
    if journal.resumed:
        say(
            localized(
                f"{journal.resumed} unchanged answers kept their marks from an earlier run.",
                f"有 {journal.resumed} 份答案没有改动，沿用了之前的分数。",
            )
        )
    for path in journal.set_aside:
        kept = localized(
            f"You had edited a report. Your version is kept as {path}",
            f"你改过一份报告。你的版本已另存为 {path}",
        )
        say(visible(kept), "yellow")
    report = target / "report.html"
    files = localized(", ", "、").join([GRADES, *([GRADEBOOK] if book.roster else []), "summary.txt"])
    say(
        localized(
            f"Wrote {files} and feedback/ in {target} (seed {seed}). To see it all, open {report}",
            f"已在 {target} 里生成 {files} 和 feedback/（随机种子 {seed}）。全班情况见 {report}",
        )
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _with_progress(results: Iterator[Result], count: int) -> Iterator[Result]:
    try:
        for done, result in enumerate(results, 1):
            total = "?" if any(mark.points is None for mark in result.marks) else result.total
            print(f"[{done}/{count}] {visible(result.student)}: {total}", file=sys.stderr, flush=True)
            yield result
    except KeyboardInterrupt:
        print(
            localized(
                "\nStopped. Run the same command again to go on from here.",
                "\n已停止。再运行一次同样的命令，就会从这里继续。",
            ),
            file=sys.stderr,
        )
        raise
