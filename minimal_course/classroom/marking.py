"""Marking a class: side by side, within limits, and with a journal to resume from."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Generator, Iterable, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import CHECKOUT, localized, read_settings
from minimal_agents.course.answer import Answer as Source
from minimal_agents.course.homework import CourseError, Homework, language
from minimal_agents.toolkits.find_browser import SETTING as BROWSER_SETTING
from minimal_course.classroom.students import Student, listed
from minimal_course.classroom.submissions import Answer, Finder
from minimal_course.classroom.tame import is_tame
from minimal_course.classroom.templates import Templates
from minimal_course.contents import PACKAGES
from minimal_course.grader import Grader, no_room, template_of
from minimal_course.score import Score
from minimal_course.updating.outdated import outdated
from minimal_course.workspace import Workspace

# A Grader for other people's code. docs/grading.md says how far this goes: it is not a sandbox.

# A key can have any name, so the child gets only what Python and a browser need.
_NEEDED = (
    "PATH HOME LANG LC_ALL LC_CTYPE TZ TMPDIR TEMP TMP LD_LIBRARY_PATH PYTHONPATH PYTHONHOME PYTHONUSERBASE "
    "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES "
    "PROGRAMFILES(X86) MINIMAL_AGENTS_OFFLINE MINIMAL_AGENTS_LANG PYTEST_DISABLE_PLUGIN_AUTOLOAD "
    "PYDANTIC_DISABLE_PLUGINS"
).split()
_MOST_IN_A_PROCESS = 60  # so that what libraries remember never counts against the limit on memory


class LimitedGrader(Grader):
    """Runs each answer in a process that no other has changed, and which may use `memory` MB.

    On Linux that is a fork of the child, so libraries load once for a whole class. Elsewhere it is
    the child itself, and the first answer that is not tame uses the grader up.
    """

    _forks = sys.platform == "linux"  # macOS has fork, but its system libraries crash in one
    # Windows would pass the teacher's Ctrl-C to the answer too, and its lost marks would go in the journal.
    _creation_flags = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)

    def __init__(self, imports: Iterable[str], memory: int) -> None:
        super().__init__(imports if self._forks else ())
        self._memory, self._graded = memory, 0

    def grade_source(self, homework: Homework, source: bytes, seed: str) -> Score:
        answer, is_clean = self._scratch / homework.template.name, self._forks
        self._graded += 1
        try:
            answer.write_bytes(source)
            may_go_on = not (self._forks or homework.needs_browser) and self._graded < _MOST_IN_A_PROCESS
            tame = may_go_on and is_tame(Source(answer, template_of(homework)))
            score = self.grade(homework, answer, seed)
            is_clean |= tame and not (score.cut_short or score.reason)
            return score
        except OSError as error:
            return Score(homework, seed, {}, no_room(error))
        finally:
            self._stop_descendants()
            if not is_clean:
                self.kill()
                self._child.wait()
            shutil.rmtree(self._scratch, ignore_errors=True)  # nothing is left for the next student
            self._scratch.mkdir(mode=0o700, exist_ok=True)

    def _environment(self) -> dict[str, str]:
        kept = {name: value for name, value in super()._environment().items() if name.upper() in _NEEDED}
        return kept | {
            BROWSER_SETTING: read_settings().get(BROWSER_SETTING, ""),
            "_MINIMAL_AGENTS_NO_ENV_FILE": "1",
            "PYTHON_DOTENV_DISABLED": "1",
            "PYTHONHASHSEED": "0",  # the order of a set must not change a mark
        }


# What `grade` has done so far in a folder, so that it can resume. docs/formats.md describes the file.

VERSION = 1


class Journal:
    """A verdict is used again only for the same answer, checks, package, seed, memory and language."""

    def __init__(self, folder: Path, due: list[Homework], seed: str, memory: int) -> None:
        self._path = folder / "journal.jsonl"
        self._seed = seed
        self._lock = threading.Lock()
        package = _digest_files(path for name in PACKAGES for path in (CHECKOUT / name).rglob("*.py"))
        shared = f"{seed} {memory} {language()} {package}"
        self._conditions = {hw.id: f"{hw.id} {shared} {digest_of_checks(hw)}\n" for hw in due}
        entries = self._read()
        self._verdicts = {entry["answer"]: entry for entry in entries if "problems" in entry}
        self._written = {entry["wrote"] for entry in entries if "wrote" in entry}
        self._from_before = set(self._verdicts)
        self.resumed = 0
        self.set_aside: list[Path] = []

    def recall(self, homework: Homework, source: bytes) -> Score | None:
        key = self._key(homework, source)
        with self._lock:
            self.resumed += key in self._from_before
        known = self._verdicts.get(key)
        return Score(homework, self._seed, known["problems"], cut_short=known["cut_short"]) if known else None

    def remember(self, source: bytes, score: Score) -> None:
        key = self._key(score.homework, source)
        self._verdicts[key] = {"answer": key, "problems": score.problems, "cut_short": score.cut_short}
        self._append(**self._verdicts[key])

    def write(self, path: Path, data: bytes) -> None:
        """Write a report. Of one that the teacher has edited since we wrote it, a copy is kept first."""
        old = path.read_bytes() if path.exists() else None
        if old == data:
            return
        if old is not None and not self.wrote(old):
            self.set_aside.append(self.keep_copy(path))
        self._append(wrote=digest(data))
        write_whole(path, data)

    def wrote(self, data: bytes) -> bool:
        return digest(data) in self._written

    def keep_copy(self, path: Path) -> Path:
        """A copy, not a move: if we are killed now, the report is still in its place."""
        data = path.read_bytes()
        copy = path.with_stem(f"{path.stem}.edited-{time.strftime('%Y-%m-%d')}-{digest(data)[:6]}")
        if not copy.exists():
            write_whole(copy, data)
        return copy

    def _key(self, homework: Homework, source: bytes) -> str:
        return digest(self._conditions[homework.id].encode() + source)

    def _append(self, **entry: Any) -> None:
        with self._lock, self._path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps({"version": VERSION, **entry}))  # the last line may be half there

    def _read(self) -> list[dict[str, Any]]:
        entries = []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else []:
            with suppress(ValueError, TypeError):  # cut off by a crash: that answer is graded again
                entries.append(dict(json.loads(line)))
        if any(entry.get("version") != VERSION for entry in entries):
            raise CourseError(
                localized(
                    f"{self._path} was written by a later version of the course. "
                    "Update, or choose another --out.",
                    f"{self._path} 是更新版本的课程写的。请更新课程，或者给 --out 换一个文件夹。",
                )
            )
        return entries


def digest_of_checks(homework: Homework) -> str:
    return _digest_files(_checks_of(homework))


def _checks_of(homework: Homework) -> Iterable[Path]:
    """The files that can change a mark: all but the briefs and the teacher's own answer."""
    for path in homework.folder.rglob("*"):
        unread = path == homework.template or path.name in ("README.md", "README.zh.md")
        if path.is_file() and not unread and path.parent.name != "__pycache__":
            yield path


def _digest_files(paths: Iterable[Path]) -> str:
    return digest(" ".join(f"{path.name!a} {digest(path.read_bytes())}" for path in sorted(paths)).encode())


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


# Grades students side by side, one on each core.


class Mark(NamedTuple):
    answer: Answer
    score: Score | None = None  # None if nothing was run

    @property
    def points(self) -> int | None:
        """None means not graded, which is not the same as 0."""
        if self.score:
            return self.score.points
        return None if self.answer.undecided else 0


class Result(NamedTuple):
    student: str
    marks: list[Mark]
    notes: list[str]

    @property
    def total(self) -> int:
        return sum(mark.points or 0 for mark in self.marks)


def _lacks_a_module(score: Score, source: bytes) -> str:
    """The student's computer may have it. A wrong name within a library that is here is their own slip."""
    names = re.findall(r"No module named '(\w+)'", "\n".join(score.problems.values()))
    missing = listed(name for name in names if name.encode() in source)
    return missing and localized(
        f"It imports {missing}, which the grading computer lacks. "
        "Install that or take the import out, and grade it again. Or the teacher can give a mark.",
        f"这份答案导入了 {missing}，但评分的电脑上没有。"
        "请安装它，或者删掉这行导入，再重新评分；也可以由老师直接给分。",
    )


class Marker:
    def __init__(
        self,
        workspace: Workspace,
        due: list[Homework],
        seed: str,
        memory: int,
        journal: Journal | None,
        blanks: bool = True,
    ) -> None:
        """Without `blanks`, as on a platform that would show one as 0, a mark in doubt stands with a note."""
        self._blanks = blanks
        self._finder = Finder(workspace, due)
        self._templates = {homework.id: Templates(workspace, homework) for homework in due}
        self._imports = list(dict.fromkeys(name for homework in due for name in homework.imports))
        self._seed, self._memory, self._journal = seed, memory, journal
        self._graders: dict[int, LimitedGrader] = {}  # by thread
        self._lock = threading.Lock()
        self._stopped = False

    def mark_all(
        self, students: Mapping[str, Student | list[Path]], jobs: int
    ) -> Generator[Result, None, None]:
        """Each student's result, as it comes."""
        with ExitStack() as cleanup:
            cleanup.callback(self._close)
            pool = cleanup.enter_context(ThreadPoolExecutor(jobs))
            cleanup.callback(self._stop, pool)  # first, so that Ctrl-C waits for nobody's endless loop
            done, waiting = SimpleQueue[Future[Result]](), len(students)
            for student in students.items():
                pool.submit(self._mark, *student).add_done_callback(done.put)
            while waiting:
                try:
                    future = done.get(timeout=0.2)  # in short waits, since Ctrl-C does not end one on Windows
                except Empty:
                    continue
                waiting -= 1
                yield future.result()

    def _mark(self, label: str, student: Student | list[Path]) -> Result:
        answers, notes = self._finder.answers(student)
        return Result(label, [self._fairly(answer, self._score(answer), notes) for answer in answers], notes)

    def _fairly(self, answer: Answer, score: Score | None, notes: list[str]) -> Mark:
        """Points lost to our change of the template, or to how we run an answer, are not the student's."""
        if not (score and answer.source) or score.reason or score.is_full:
            return Mark(answer, score)
        homework, templates = answer.homework, self._templates[answer.homework.id]
        reason = answer.doubt or _lacks_a_module(score, answer.source)
        difference = outdated(templates.today, answer.source, homework.folder)
        if templates.is_earlier_in(answer.source, bool(difference)):
            reason = localized(
                "It seems to be written on an earlier template, so today's checks may fail it unfairly. "
                "The student can run `update` and hand it in again, or the teacher can give a mark.",
                "这份答案似乎是在旧模板上写的，按现在的检查评分可能不公平。"
                "可以请学生运行 `update` 后重新提交，也可以由老师直接给分。",
            )
        if reason and self._blanks:
            return Mark(answer, Score(homework, self._seed, {}, reason))
        if reason:
            notes.append(f"{homework.id}: {reason}")
        if difference:
            notes.append(f"{homework.id}: {difference}")
        return Mark(answer, score)

    def _score(self, answer: Answer) -> Score | None:
        if answer.source is None:
            return None
        if self._journal and (known := self._journal.recall(answer.homework, answer.source)):
            return known
        score = self._grader().grade_source(answer.homework, answer.source, self._seed)
        if self._stopped:  # we may have ended it ourselves, and that is no fault of the student's
            raise CancelledError
        if self._journal and not (score.reason or _lacks_a_module(score, answer.source)):
            self._journal.remember(answer.source, score)
        return score

    def _grader(self) -> LimitedGrader:
        with self._lock:
            if self._stopped:
                raise CancelledError
            grader = self._graders.get(threading.get_ident())
            if grader and grader.is_alive:
                return grader
            if grader:
                grader.close()
            grader = self._graders[threading.get_ident()] = LimitedGrader(self._imports, self._memory)
            return grader

    def _stop(self, pool: ThreadPoolExecutor) -> None:
        pool.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._stopped = True
            for grader in self._graders.values():
                grader.kill()

    def _close(self) -> None:
        for grader in self._graders.values():
            grader.close()
