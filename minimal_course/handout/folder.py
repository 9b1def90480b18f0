"""Writes a copy into a folder, which may hold an earlier copy and somebody's edits."""

import hashlib
import os
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError
from minimal_course.contents import SOLUTIONS
from minimal_course.handout.copies import Copy, is_within
from minimal_course.handout.hiding import SETTINGS
from minimal_course.handout.parts import Files
from minimal_course.handout.strays import Answers, has_markers, is_leftover, text_of
from minimal_course.workspace import Workspace, read_state, write_state

_CACHES = ("__pycache__", ".pytest_cache")  # they hold a test file's code and names, and are made again


class Folder:
    """What `target` holds before `copy` is written there."""

    def __init__(self, target: Workspace, copy: Copy) -> None:
        self._root, self._copy, self._record = target.root, copy, target.state / "init.json"
        self._written = read_state(self._record)
        self._untouched: set[str] = set()  # as an earlier run wrote them, and now out of date
        self._others: dict[str, str] = {}  # the text of each file that somebody edited or put there
        self._caches: list[Path] = []
        for path in (
            self._walk() if copy.secret or not copy.has_solutions else map(self._root.joinpath, self._written)
        ):
            name = target.relative(path)
            if path.is_file() and (data := path.read_bytes()) != copy.files.get(name):
                if digest(data) == self._written.get(name, {}).get("sha256"):
                    self._untouched.add(name)
                else:
                    self._others[name] = text_of(name, data)
        self.held_secrets = any(map(self._held_more, self._untouched & copy.secret))

    def _walk(self) -> Iterator[Path]:
        for folder, inner, names in os.walk(self._root):
            self._caches += [Path(folder, name) for name in inner if name in _CACHES]
            inner[:] = [name for name in inner if name not in (".venv", ".git", *_CACHES)]
            yield from (Path(folder, name) for name in names)

    def _held_more(self, name: str) -> bool:
        """Whether the earlier copy's file has what is now kept back, and is not merely mended since."""
        if name not in self._copy.files:
            return True
        text = text_of(name, (self._root / name).read_bytes())
        if name.endswith(SETTINGS):
            before, now = (tomllib.loads(each) for each in (text, text_of(name, self._copy.files[name])))
            return len(before.get("hints", [])) > len(now.get("hints", []))
        return any(code.found_in(name, text) for code in self._copy.hidden)

    def unfit(self) -> list[str]:
        """The files that init may not touch, and that are not for students' eyes."""
        course, found = self._copy.course, []
        templates = {course.relative(homework.template) for homework in course.homework}
        answers = Answers(course)
        for name, text in sorted(self._others.items()):
            is_answer = name in templates or has_markers(name, text) or answers.found_in(text)
            if is_answer or is_leftover(name) or any(is_within(name, place) for place in self._copy.left_out):
                found.append(name)
        return found

    def write(self) -> list[str]:
        """Return the edited files that have a newer version."""
        copy = self._copy
        if stuck := [
            name
            for name, text in sorted(self._others.items())
            if name in copy.secret or any(code.found_in(name, text) for code in copy.hidden)
        ]:
            listed = "".join(f"\n  {self._root / name}" for name in stuck)
            raise CourseError(
                localized(
                    "These may hold checks or hints that are now kept back, and init changes only "
                    "what is as it wrote it. Move them out of the folder, or name a new folder. "
                    f"Nothing was written.{listed}",
                    "下面的文件里可能有现在不再公开的检查或提示，而 init 只改动它自己写入且没人动过的文件。"
                    f"请把它们移出这个文件夹，或者指定一个新文件夹。这次没有写入任何内容。{listed}",
                )
            )
        for cache in self._caches:
            if not cache.relative_to(self._root).parts[0].startswith("minimal_"):
                shutil.rmtree(cache)
        # Beside an installed package, homework that this course lacks may be from another one, and stays.
        ours = [f"{top}/{hw.id}/" for hw in copy.course.homework for top in ("hw", *SOLUTIONS)] + [
            *copy.left_out
        ]
        for name in self._untouched - copy.files.keys():
            if not copy.has_solutions or any(is_within(name, place) for place in ours):
                (self._root / name).unlink()
                with suppress(OSError):  # it still holds something
                    os.removedirs((self._root / name).parent)
        if gone := {n for n in self._written.keys() - copy.files.keys() if not (self._root / n).exists()}:
            write_state(
                self._record, {name: each for name, each in self._written.items() if name not in gone}
            )
        return write_copies(self._root, copy.files, self._record)


def write_copies(folder: Path, files: Files, record: Path, prefix: str = "") -> list[str]:
    """Write what is missing, and refresh a file only if it is exactly as we last wrote it.

    `record` knows each file by `prefix` and its name. Return the edited files that have a newer version.
    """
    written, held_back = read_state(record), []
    try:
        for name, data in files.items():
            copy, fresh, last = folder / name, digest(data), written.get(prefix + name, {}).get("sha256")
            current = digest(copy.read_bytes()) if copy.exists() else None
            if current in (None, last, fresh):
                if current != fresh:
                    write_whole(copy, data)
                written[prefix + name] = {"sha256": fresh}
            elif last != fresh:
                held_back.append(name)
    finally:
        write_state(record, written)
    return held_back


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
