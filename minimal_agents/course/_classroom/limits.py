"""A Grader for other people's code. docs/grading.md says how far this goes: it is not a sandbox."""

import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from minimal_agents._settings import read_settings
from minimal_agents.course._grader import Grader
from minimal_agents.course._homework import Homework
from minimal_agents.course._score import Score
from minimal_agents.toolkits._find_browser import SETTING as BROWSER_SETTING

# A key can have any name, so the child gets only what Python and a browser need.
_NEEDED = (
    "PATH HOME LANG LC_ALL LC_CTYPE TZ TMPDIR TEMP TMP LD_LIBRARY_PATH PYTHONPATH PYTHONHOME PYTHONUSERBASE "
    "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES "
    "PROGRAMFILES(X86) MINIMAL_AGENTS_OFFLINE MINIMAL_AGENTS_LANG PYTEST_DISABLE_PLUGIN_AUTOLOAD "
    "PYDANTIC_DISABLE_PLUGINS"
).split()
_FOR_A_BROWSER = 1024  # MB, on top of the limit
_LOOK_EVERY = 0.1  # seconds


class LimitedGrader(Grader):
    """Runs each answer in a process of its own, which may use `memory` MB.

    On Linux that process is a fork of the child, so libraries load once for a whole class. Elsewhere
    it is the child itself, and the grader is used up after one answer.
    """

    _forks = sys.platform == "linux"  # macOS has fork, but its system libraries crash in one
    # Windows would pass the teacher's Ctrl-C to the answer too, and its lost marks would go in the journal.
    _creation_flags = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)

    def __init__(self, imports: Iterable[str], memory: int) -> None:
        self._memory = memory
        self._over = 0  # the limit that the last answer passed, if it did
        self._seen: set[psutil.Process] = set()
        super().__init__(imports if self._forks else ())
        self._process = psutil.Process(self._child.pid)

    def grade_source(self, homework: Homework, source: bytes, seed: str) -> Score:
        answer = self._scratch / homework.template.name
        answer.write_bytes(source)
        self._over, ended = 0, threading.Event()
        limit = self._memory + (_FOR_A_BROWSER if homework.needs_browser else 0)
        watcher = threading.Thread(target=self._watch, args=(limit, ended))
        watcher.start()
        try:
            score = self.grade(homework, answer, seed)
            if score.reason and self._over:
                return score._replace(reason=f"Its libraries alone need over {limit} MB. Raise --memory.")
            return score
        finally:
            ended.set()
            watcher.join()
            self._stop_descendants()
            if not self._forks:
                self.kill()
                self._child.wait()
            shutil.rmtree(self._scratch, ignore_errors=True)  # nothing is left for the next student
            self._scratch.mkdir(mode=0o700, exist_ok=True)

    def kill(self) -> None:
        self._stop_descendants()
        super().kill()

    def _watch(self, limit: int, ended: threading.Event) -> None:
        while not ended.wait(_LOOK_EVERY):
            running = self._descendants() + ([] if self._forks else [self._process])
            if sum(map(_own_memory, running)) > limit * 2**20:
                self._over = limit
                self._stop_descendants() if self._forks else self.kill()

    def _descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            self._seen = self._seen | set(self._process.children(recursive=True))
        return list(self._seen)  # remembered, since one whose parent has ended is no longer a descendant

    def _stop_descendants(self) -> None:
        for process in self._descendants():
            with suppress(psutil.Error):
                process.kill()
        self._seen = set()

    def _cause_of_death(self, homework: Homework, answer: Path, code: int) -> str:
        if self._over:
            return f"Your code hit the memory limit of {self._over} MB. Does a list or text grow without end?"
        return super()._cause_of_death(homework, answer, code)

    def _environment(self) -> dict[str, str]:
        kept = {name: value for name, value in super()._environment().items() if name.upper() in _NEEDED}
        return kept | {
            BROWSER_SETTING: read_settings().get(BROWSER_SETTING, ""),
            "_MINIMAL_AGENTS_NO_ENV_FILE": "1",
            "PYTHON_DOTENV_DISABLED": "1",
            "PYTHONHASHSEED": "0",  # the order of a set must not change a mark
        }


def _own_memory(process: psutil.Process) -> int:
    """In bytes, without the libraries that it shares with others, where the system tells them apart."""
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
