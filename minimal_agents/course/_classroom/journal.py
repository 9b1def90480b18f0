"""What `grade` has done so far in a folder, so that it can resume. docs/formats.md describes the file."""

import hashlib
import json
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import minimal_agents
from minimal_agents._files import write_whole
from minimal_agents.course._errors import CourseError
from minimal_agents.course._homework import Homework
from minimal_agents.course._score import Score

VERSION = 1


class Journal:
    """A verdict is used again only for the same answer, checks, package, seed and memory limit."""

    def __init__(self, folder: Path, due: list[Homework], seed: str, memory: int) -> None:
        self._path = folder / "journal.jsonl"
        self._seed = seed
        self._lock = threading.Lock()
        package = _digest_files(Path(minimal_agents.__file__).parent.rglob("*.py"))
        self._conditions = {
            homework.id: f"{homework.id} {seed} {memory} {package} {_digest_files(_checks_of(homework))}\n"
            for homework in due
        }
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
        """Write a report. One that the teacher has edited since we wrote it is set aside first."""
        old = path.read_bytes() if path.exists() else None
        if old == data:
            return
        if old is not None and _digest(old) not in self._written:
            stamp = f"{time.strftime('%Y-%m-%d')}-{_digest(old)[:6]}"
            self.set_aside.append(path.replace(path.with_stem(f"{path.stem}.edited-{stamp}")))
        self._append(wrote=_digest(data))
        write_whole(path, data)

    def _key(self, homework: Homework, source: bytes) -> str:
        return _digest(self._conditions[homework.id].encode() + source)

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
                f"{self._path} was written by a later version of the course. Update, or choose another --out."
            )
        return entries


def _checks_of(homework: Homework) -> Iterable[Path]:
    """The files that can change a mark: all but the briefs and the teacher's own answer."""
    for path in homework.folder.rglob("*"):
        unread = path == homework.template or path.name in ("README.md", "README.zh.md")
        if path.is_file() and not unread and path.parent.name != "__pycache__":
            yield path


def _digest_files(paths: Iterable[Path]) -> str:
    return _digest(" ".join(f"{path.name!a} {_digest(path.read_bytes())}" for path in sorted(paths)).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
