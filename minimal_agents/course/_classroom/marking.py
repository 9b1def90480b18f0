"""Grades students side by side, one on each core."""

import threading
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from minimal_agents.course._classroom.answers import Answer, Finder
from minimal_agents.course._classroom.journal import Journal
from minimal_agents.course._classroom.limits import LimitedGrader
from minimal_agents.course._homework import Homework
from minimal_agents.course._score import Score
from minimal_agents.course._workspace import Workspace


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


class Marker:
    def __init__(
        self, workspace: Workspace, due: list[Homework], seed: str, memory: int, journal: Journal | None
    ) -> None:
        self._finder = Finder(workspace, due)
        self._imports = list(dict.fromkeys(name for homework in due for name in homework.imports))
        self._seed, self._memory, self._journal = seed, memory, journal
        self._graders: dict[int, LimitedGrader] = {}  # by thread
        self._lock = threading.Lock()
        self._stopped = False

    def mark_all(self, students: dict[str, list[Path]], jobs: int) -> Generator[Result, None, None]:
        """Each student's result, as it comes."""
        with ExitStack() as cleanup:
            cleanup.callback(self._close)
            pool = cleanup.enter_context(ThreadPoolExecutor(jobs))
            cleanup.callback(self._stop, pool)  # first, so that Ctrl-C waits for nobody's endless loop
            waiting = {pool.submit(self._mark, *student) for student in students.items()}
            while waiting:  # in short waits, since Ctrl-C does not end one on Windows
                done, waiting = wait(waiting, timeout=0.2, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)

    def _mark(self, student: str, sources: list[Path]) -> Result:
        answers, notes = self._finder.answers(sources)
        return Result(student, [Mark(answer, self._score(answer)) for answer in answers], notes)

    def _score(self, answer: Answer) -> Score | None:
        if answer.source is None:
            return None
        if self._journal and (known := self._journal.recall(answer.homework, answer.source)):
            return known
        score = self._grader().grade_source(answer.homework, answer.source, self._seed)
        if self._stopped:  # we may have ended it ourselves, and that is no fault of the student's
            raise CancelledError
        if self._journal and not score.reason:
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
