"""Grades a homework by running its pytest checks in a child process.

Only a check that the child reports as passed earns points, so however the child ends, it gains nothing.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minimal_agents._internal.closing import Closes
from minimal_agents._internal.secrets import is_secret_name
from minimal_agents._internal.settings import localized
from minimal_agents.course.answer import Answer
from minimal_agents.course.homework import CourseError, Homework, language
from minimal_course.score import Score, lacks_hidden_checks
from minimal_course.workspace import Workspace

if TYPE_CHECKING:
    from psutil import Process

_TIME_TO_START = 120  # seconds: the first import of a large library on a slow disk
_MOST_TO_READ = 2**20
_FOR_A_BROWSER = 1024  # MB, on top of the limit
_LOOK_EVERY = 0.1  # seconds


def no_room(error: OSError) -> str:
    return localized(
        f"The temporary folder {tempfile.gettempdir()} cannot be written to ({error.strerror}), "
        "which is no fault of the answer. Free some disk space, and run the command again.",
        f"无法写入临时文件夹 {tempfile.gettempdir()}（{error.strerror}），这不是答案的问题。"
        "请腾出一些磁盘空间，再运行一次。",
    )


def template_of(homework: Homework) -> str:
    with suppress(CourseError):
        return Workspace(homework.folder.parents[2]).fresh_template(homework) or ""
    return ""


def grade(homework: Homework, answer: Path | None = None, seed: str | None = None) -> Score:
    """Grade in a process of its own."""
    with Grader(homework.imports) as grader:
        return grader.grade(homework, answer, seed)


class Grader(Closes):
    """A child process, which starts loading `imports` at once.

    Make one ahead of time and the verdict comes without that wait. Give it a student's work only once:
    each answer is loaded afresh, but it could change a library for the next. The course's own solutions
    do no such thing, so their proofs share one Grader and import LangChain once.
    """

    _forks = False
    _creation_flags = 0
    _memory = 2048  # MB

    def __init__(self, imports: Iterable[str] = ()) -> None:
        self._over = 0  # the limit on memory that the last answer passed, if it did
        self._seen: set[Process] = set()
        self._worker = 0  # its process id. On Windows, a .venv's python.exe only starts the real one.
        self._scratch = Path(tempfile.mkdtemp(prefix="minimal-agents-"))
        self._child = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("worker.py"), *imports],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self._environment(),
            start_new_session=True,  # so that whatever it starts can be stopped with it
            creationflags=self._creation_flags,
        )

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._child:  # closes the pipes and waits
            pass
        shutil.rmtree(self._scratch, ignore_errors=True)

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def grade(self, homework: Homework, answer: Path | None = None, seed: str | None = None) -> Score:
        """Grade `answer`, which is the homework's own template unless another file is given."""
        seed = seed or os.environ.get("MINIMAL_AGENTS_SEED") or str(int.from_bytes(os.urandom(4)) % 1_000_000)
        answer = (answer or homework.template).resolve()
        if homework.withheld and answer != homework.template.resolve():  # a mark, which would be too low
            return Score(homework, seed, {}, lacks_hidden_checks())
        if (reason := homework.what_is_missing()) or not homework.checks:
            return Score(homework, seed, {}, reason)

        try:
            with self._watching(self._memory + (_FOR_A_BROWSER if homework.needs_browser else 0)):
                code = self._run(homework, answer, seed)
            score = self._score(homework, answer, seed, code)
            if not score.is_full:  # a full disk fails a right answer too, in any number of ways
                with tempfile.TemporaryFile(dir=self._scratch) as probe:
                    probe.write(bytes(4 * 2**20))
        except OSError as error:
            return Score(homework, seed, {}, no_room(error))
        return score

    def _score(self, homework: Homework, answer: Path, seed: str, code: int) -> Score:
        reports = self._reports()
        problems = {r["finished"]: r["problem"] for r in reports if {"finished", "problem"} <= r.keys()}
        started = [report["started"] for report in reports if "started" in report]
        if not started and self._over:
            reason = localized(
                f"Its libraries alone need over {self._over} MB. Raise --memory.",
                f"仅它用到的库就需要超过 {self._over} MB 内存。请调大 --memory。",
            )
            return Score(homework, seed, {}, reason)
        if not started:
            causes = [report["broken"] for report in reports if "broken" in report]
            cause = causes[0] if causes else localized("no check ran", "没有任何检查运行")
            if any(check.hidden for check in homework.checks):  # the error's words may be of its data
                cause = re.split("[:：]", cause)[0] + localized(
                    "; pytest shows the rest", "；详情可用 pytest 查看"
                )
            reason = localized(
                f"Its autograder could not start ({cause}). Restore its test files with git.",
                f"评分程序无法启动（{cause}）。请用 git 恢复它的测试文件。",
            )
            return Score(homework, seed, {}, reason)
        blamed = {
            r["finished"]: int(r["todo"])
            for r in reports
            if "finished" in r and r.get("todo", "").isdecimal()
        }
        if "done" in reports[-1]:
            not_run = localized(
                "Not run: the check is missing from the test file, or pytest was stopped before it.",
                "未运行：测试文件里没有这项检查，或者 pytest 提前停止了。",
            )
        else:
            not_run = localized(
                "Not run, because an earlier check never finished.", "未运行：前面有一项检查没能结束。"
            )
            problems.setdefault(started[-1], self._cause_of_death(homework, answer, code))
        problems = {check.name: problems.get(check.name, not_run) for check in homework.checks}
        return Score(homework, seed, problems, cut_short="done" not in reports[-1], blamed=blamed)

    def _run(self, homework: Homework, answer: Path, seed: str) -> int:
        """Hand over the job, and return the exit code of the process that ran it."""
        assert self._child.stdin and self._child.stdout
        (self._scratch / "pytest.ini").write_bytes(b"[pytest]\n")  # so that no other configuration applies
        (self._scratch / "reports.jsonl").write_bytes(b"")
        template, hidden, private = template_of(homework), [c.name for c in homework.checks if c.hidden], []
        (self._scratch / "template.txt").write_bytes(template.encode("utf-8", "replace"))
        if hidden:
            from minimal_course.handout.hiding import private_files  # a student's check need not load this

            private = private_files(homework, template)
        job = {
            "folder": str(homework.folder),
            "tests": sorted(path.name for path in homework.folder.glob("test_*.py")),
            "answer": str(answer),
            "template": str(self._scratch / "template.txt"),
            "checks": [check.name for check in homework.checks],
            "hidden": hidden,
            "private": private,
            "language": language(),
            "seed": seed,
            "imports": homework.imports,
            "time_limit": homework.time_limit,
            "fork": self._forks,
            "config": str(self._scratch / "pytest.ini"),
            "reports": str(self._scratch / "reports.jsonl"),
            "stack_dump": str(self._scratch / "stack.txt"),
        }
        # The child stops itself at each check's limit. This timer is for when it cannot.
        backstop = threading.Timer(_TIME_TO_START + homework.time_limit * len(homework.checks), self.kill)
        backstop.start()
        try:
            with suppress(OSError):  # it has died already, and reading will show that
                self._child.stdin.write(json.dumps(job).encode() + b"\n")
                self._child.stdin.flush()
            while line := self._child.stdout.readline(1000):
                if ended := re.fullmatch(rb"ended (-?\d+) (\d+)\s*", line):  # Python may print as it starts
                    self._worker = int(ended[2])
                    return int(ended[1])
            self.kill()
            return self._child.wait()
        finally:
            backstop.cancel()

    def _read(self, name: str) -> str:
        with suppress(OSError), open(self._scratch / name, encoding="ascii", errors="replace") as file:
            return file.read(_MOST_TO_READ)
        return ""

    def _reports(self) -> list[dict[str, Any]]:
        reports = []
        for line in self._read("reports.jsonl").splitlines():
            with suppress(ValueError, TypeError):  # cut off, or written there by the answer
                reports.append({key: str(value) for key, value in dict(json.loads(line)).items()})
        return reports

    def _cause_of_death(self, homework: Homework, answer: Path, code: int) -> str:
        if self._over:
            return localized(
                f"Your code hit the memory limit of {self._over} MB. Does a list or text grow without end?",
                f"你的代码用完了 {self._over} MB 的内存上限。是不是有列表或文本在无限增长？",
            )
        dump = self._read("stack.txt")
        lines = re.findall(rf'{re.escape(answer.name)}", line (\d+)', dump)
        if dump.startswith("Timeout"):
            cause = localized(
                f"Your code hit the time limit of {homework.time_limit:g} s. Is there an endless loop?",
                f"你的代码超过了 {homework.time_limit:g} 秒的时限。是不是有死循环？",
            )
        else:
            cause = localized(
                f"Python crashed or was stopped in your code (exit code {code}).",
                f"Python 在运行你的代码时崩溃或被终止了（退出码 {code}）。",
            )
        return cause + Answer(answer, template_of(homework)).quote(list(map(int, lines)))

    @contextmanager
    def _watching(self, limit: int) -> Iterator[None]:
        """Stop the answer if it takes over `limit` MB, with all that it has started."""

        def watch() -> None:
            while not ended.wait(_LOOK_EVERY):
                running = [each for each in self._family() if not self._forks or each.pid != self._child.pid]
                if sum(map(_own_memory, running)) > limit * 2**20:
                    self._over = limit
                    self._stop_descendants() if self._forks else self.kill()

        self._over, ended = 0, threading.Event()
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()

    def _family(self) -> list["Process"]:
        """The child and its descendants. They are remembered, since an orphan is no longer a descendant."""
        import psutil  # not sooner, so that a quick check does not wait for it

        with suppress(psutil.Error):
            if self._child.returncode is None:
                child = psutil.Process(self._child.pid)
                self._seen = self._seen | {child, *child.children(recursive=True)}
        return list(self._seen)

    def _stop_descendants(self) -> None:
        import psutil

        # Suspended first, or one could start another between the listing and the kill.
        for stop in (psutil.Process.suspend, psutil.Process.kill):
            strays = [each for each in self._family() if each.pid not in (self._child.pid, self._worker)]
            for process in strays:
                with suppress(psutil.Error):
                    stop(process)
            if not strays:
                break
        self._seen = set()

    def kill(self) -> None:
        self._worker = 0
        self._stop_descendants()
        if self._child.returncode is not None:  # its number may belong to another process by now
            return
        if sys.platform == "win32":
            self._child.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)

    def _environment(self) -> dict[str, str]:
        """Ours, without keys or pytest options, and with temporary files where we will clear them up."""
        unwanted = ("PYTEST_", "LLM_", "OPENAI_", "LANGSMITH_", "PYTHONDONTWRITEBYTECODE")
        kept = {k: v for k, v in os.environ.items() if not k.startswith(unwanted) and not is_secret_name(k)}
        return kept | {
            "MINIMAL_AGENTS_OFFLINE": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYDANTIC_DISABLE_PLUGINS": "1",
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._scratch)),
        }


def _own_memory(process: "Process") -> int:
    """In bytes, without the libraries that it shares with others, where the system tells them apart."""
    import psutil

    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
