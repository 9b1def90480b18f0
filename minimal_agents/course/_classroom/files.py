"""Lists what a student handed in. Zips are read in place, so nothing of theirs is ever unpacked."""

import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

MOST_BYTES = 200 * 2**20  # what one student's zips may hold, unpacked
MOST_ENTRIES = 20_000
LARGEST_ANSWER = 2**20
_DEEPEST_ZIP = 2  # platforms put the student's zip inside their own
OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tar.gz", ".tgz")
# The course's own answers and the leavings of tools, which a zip of a whole clone holds too.
_NEVER_AN_ANSWER = re.compile(
    r"(^|/)(\.[^/]+|__MACOSX|__pycache__|site-packages|node_modules|tests/solutions)(/|$)", re.IGNORECASE
)


class Refused(Exception):
    """The submission cannot be opened, or must not be."""


class Submission:
    """One student's Python files, by path. `notes` say what was passed over."""

    def __init__(self, sources: list[Path]) -> None:
        self.files: list[tuple[PurePosixPath, bytes]] = []
        self.notes: list[str] = []
        self.has_unopened = False  # so an answer that is not found may have been handed in all the same
        self._bytes = self._entries = 0
        for source in sources:
            try:
                for path, name in _walk(source):
                    self._add_file(path, name)
            except OSError as error:
                raise Refused(f"{readable(source.name)} cannot be read: {error.strerror}.") from None

    def _add_file(self, path: Path, name: PurePosixPath) -> None:
        if path.is_symlink():
            self._pass_over_link(name)
        elif self._wanted(name) and path.is_file():
            self._count(name, path.stat().st_size if _is_python(name) else 0)
            with path.open("rb") as file:
                self._add(name, file, depth=0)

    def _pass_over_link(self, name: PurePosixPath) -> None:
        self.notes.append(f"Passed over {name}: it is a link, not a file.")

    def _wanted(self, name: PurePosixPath) -> bool:
        if name.name.lower().endswith(OTHER_ARCHIVES):
            self.notes.append(f"Could not open {name}: only zip archives are read.")
            self.has_unopened = True
        return _is_python(name) or name.suffix.lower() == ".zip"

    def _add(self, name: PurePosixPath, file: IO[bytes], depth: int) -> None:
        if _is_python(name):
            self.files.append((name, file.read(LARGEST_ANSWER + 1)))
        elif depth >= _DEEPEST_ZIP:
            self.notes.append(f"Did not open {name}: it lies within {_DEEPEST_ZIP} zips already.")
            self.has_unopened = True
        else:
            try:
                with zipfile.ZipFile(io.BytesIO(file.read(MOST_BYTES)) if depth else file) as archive:
                    self._add_zip(name, archive, depth + 1)
            except Refused:
                raise
            except Exception:  # zipfile raises all kinds, and one bad zip must not stop the class
                raise Refused(f"{name} is damaged, or is not a zip. Hand it in again.") from None

    def _add_zip(self, name: PurePosixPath, archive: zipfile.ZipFile, depth: int) -> None:
        members = [(_member_name(member), member) for member in archive.infolist()]
        for inner, member in members:
            if re.match(r"/|[a-zA-Z]:", inner) or ".." in inner.split("/"):
                raise Refused(f"{name} is refused: its entry {inner!r} points outside its own folder.")
            self._count(name, member.file_size)
        for inner, member in members:
            path = name / inner
            if member.is_dir() or _NEVER_AN_ANSWER.search(str(PurePosixPath(inner))):
                continue
            if stat.S_ISLNK(member.external_attr >> 16):
                self._pass_over_link(path)
                continue
            if not self._wanted(path):
                continue
            if member.flag_bits & 1:
                raise Refused(f"{name} has a password. Hand it in without one.")
            # zipfile can stop at a given size only for these two methods.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refused(f"{name} uses an unusual compression. Zip it again with the default one.")
            with archive.open(member) as file:
                self._add(path, file, depth)

    def _count(self, name: PurePosixPath, size: int) -> None:
        self._bytes += size
        self._entries += 1
        if self._bytes > MOST_BYTES or self._entries > MOST_ENTRIES:
            raise Refused(
                f"{name} is refused: a submission may hold at most {MOST_BYTES // 2**20} MB unpacked, "
                f"in {MOST_ENTRIES:,} files. Hand in the hw folder alone, without .venv."
            )


def find_students(folder: Path, ignore: Path) -> tuple[dict[str, list[Path]], list[str]]:
    """Each student's folder or archive, by name; and the names of the files that are neither."""
    students: dict[str, list[Path]] = {}
    strays = []
    for path in sorted(folder.iterdir()):
        name = readable(path.name)
        if _NEVER_AN_ANSWER.search(name) or path.resolve() == ignore.resolve():
            continue
        ending = next((end for end in (".zip", *OTHER_ARCHIVES) if name.lower().endswith(end)), "")
        if path.is_dir() or ending:
            students.setdefault(name if path.is_dir() else name[: -len(ending)], []).append(path)
        else:
            strays.append(name)
    return dict(sorted(students.items())), strays


def readable(name: str) -> str:
    """A file's name. On Linux, one unpacked from a Chinese Windows' zip may still be GBK bytes."""
    return _decode(name.encode("utf-8", "surrogateescape"))


def _member_name(member: zipfile.ZipInfo) -> str:
    # Without the UTF-8 flag, zipfile reads the name as cp437. It is UTF-8 from a Mac, or GBK from Windows.
    raw = member.orig_filename.encode("utf-8" if member.flag_bits & 0x800 else "cp437")
    return _decode(raw).replace("\\", "/")  # afterwards: a GBK character may end in a backslash's byte


def _decode(raw: bytes) -> str:
    try:
        text = raw.decode("utf-8")
    except UnicodeDecodeError:
        return raw.decode("gb18030", "backslashreplace")
    if _is_jumble(text):
        with suppress(UnicodeDecodeError):
            return raw.decode("gb2312")
    return unicodedata.normalize("NFC", text)


def _is_jumble(text: str) -> bool:
    """Some GBK names are valid UTF-8 too, but mix alphabets there: 谢伟 is a Cyrillic and a Greek letter."""
    letters = [letter for letter in text if not letter.isascii()]
    alphabets = {unicodedata.name(letter, "?").split()[0] for letter in letters}
    return len(alphabets) > 1 and "\u0180" <= max(letters) < "\u0800"  # not Western, and not Chinese


def _walk(source: Path) -> Iterator[tuple[Path, PurePosixPath]]:
    """Each file with its path from the class's folder. Links are listed, but not followed."""
    pending = [(source.resolve(), PurePosixPath(readable(source.name)))]
    while pending:
        path, name = pending.pop()
        if path.is_symlink() or not path.is_dir():
            yield path, name
            continue
        for child in sorted(os.listdir(path), reverse=True):
            if not _NEVER_AN_ANSWER.search(str(name / child)):
                pending.append((path / child, name / readable(child)))


def _is_python(name: PurePosixPath) -> bool:
    return name.name.lower().endswith((".py", ".py.txt"))  # Notepad adds .txt
