"""Folders and zips as one kind of tree. Zips are read in place, so nothing in them is ever unpacked."""

import os
import re
import shutil
import stat
import threading
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO

from minimal_agents._internal.files import decode, encoding_of
from minimal_agents._internal.settings import localized

MOST_BYTES = 200 * 2**20  # what one student's zips may hold, unpacked
MOST_ENTRIES = 20_000
DEEPEST_ZIP = 3  # the platform's, around the student's, around the one that `submit` wrote
OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tar.gz", ".tgz")
CODE = (".py", ".py.txt", ".ipynb")  # Notepad adds .txt
TABLES = (".csv", ".tsv", ".xls", ".xlsx", ".ods")
_NOT_ZIPS = (*CODE, *TABLES, ".docx", ".pptx", ".odt", ".pages", ".whl", ".npz", ".md", ".toml", ".json")
# The leavings of tools, and where the course once kept its answers. A hidden .py may be a student's.
_PASSED_OVER = re.compile(
    r"(^|/)(\.(?![^\W_][^/]*\.py$)[^/]+|~\$[^/]+|__MACOSX|__pycache__|site-packages|node_modules"
    r"|[^/]+\.egg-info|Thumbs\.db|desktop\.ini|tests/solutions)(/|$)",
    re.IGNORECASE,
)


class Refused(Exception):
    """The submission cannot be opened, or must not be."""


@dataclass(eq=False)
class Item:
    """A file, a folder or a link, on disk or in a zip."""

    path: PurePosixPath  # from the top of the download
    place: Path | None = None  # if it is on disk
    size: int = 0
    packed: int = 0
    copy: Callable[[IO[bytes], int], None] | None = None  # writes out a zip's member, up to a size
    members: dict[str, "Item"] = field(default_factory=dict)  # of a folder in a zip
    is_folder: bool = False
    is_link: bool = False

    def ends(self, *endings: str) -> bool:
        return not self.is_folder and self.path.name.lower().endswith(endings)

    @cached_property
    def is_zip(self) -> bool:
        """By its first bytes too, since students rename a zip to get it past a platform."""
        if self.is_folder or self.is_link or self.ends(*_NOT_ZIPS):
            return False
        with suppress(Refused):
            return self.ends(".zip") or self.read(4) == b"PK\x03\x04"
        return False

    def read(self, most: int) -> bytes:
        with _reading(self), self.place.open("rb") if self.place else SpooledTemporaryFile() as file:
            if self.copy:
                self.copy(file, most)
                file.seek(0)
            return bytes(file.read(most))


def on_disk(place: Path, path: PurePosixPath) -> Item:
    item = Item(path, place)
    with suppress(OSError):  # reading it will say what is wrong
        about = place.lstat()
        item.is_folder = stat.S_ISDIR(about.st_mode)
        item.is_link = not item.is_folder and not stat.S_ISREG(about.st_mode)  # a pipe would never end
        item.size = item.packed = about.st_size
    return item


def children(item: Item, stack: ExitStack) -> list[Item]:
    """What is directly in a folder or a zip. A zip's members can be read until `stack` closes."""
    with _reading(item):
        if not item.is_folder:
            found = list(_open_zip(item, stack).members.values())
        elif item.place:
            paths = {name: item.path / readable(name) for name in os.listdir(item.place)}
            found = [on_disk(item.place / name, path) for name, path in paths.items()]
            found = [child for child in found if not _PASSED_OVER.search("/".join(child.path.parts[-2:]))]
        else:
            found = list(item.members.values())
    return sorted((child for child in found if not _is_environment(child)), key=lambda child: child.path)


def _is_environment(item: Item) -> bool:
    on_the_disk = item.is_folder and item.place and os.path.exists(item.place / "pyvenv.cfg")
    return bool(on_the_disk) or "pyvenv.cfg" in item.members


class Walk:
    """Goes through one student's files, within the limits. Links are listed, but not followed."""

    def __init__(self) -> None:
        self._bytes = self._entries = 0

    def files(self, items: Iterable[Item], depth: int = 0) -> Iterator[Item]:
        """Each can be read until the next is asked for. A zip among them lay too deep to be opened."""
        pending = list(items)[::-1]
        while pending:
            item = pending.pop()
            is_zip = item.is_zip
            self._count(item, is_zip)
            with ExitStack() as stack:
                if item.is_folder:
                    pending += children(item, stack)[::-1]
                elif is_zip and depth < DEEPEST_ZIP:
                    yield from self.files(children(item, stack), depth + 1)
                else:
                    yield item

    def _count(self, item: Item, is_zip: bool) -> None:
        if item.copy or item.ends(*CODE):
            self._bytes += _weight(item) if is_zip else item.size
        self._entries += not item.is_folder
        if self._bytes > MOST_BYTES or self._entries > MOST_ENTRIES:
            raise _too_large(item)


def _weight(inner_zip: Item) -> int:
    """Most of a large zip is a .venv that we never read, so what counts is how far it swells."""
    return max(inner_zip.size - inner_zip.packed, inner_zip.size // 20)


def _too_large(item: Item) -> Refused:
    return Refused(
        localized(
            f"{item.path} is refused: a submission may hold at most {MOST_BYTES // 2**20} MB unpacked, "
            f"in {MOST_ENTRIES:,} files. Hand in the zip that `submit` writes.",
            f"不接受 {item.path}：一份提交解压后最多 {MOST_BYTES // 2**20} MB、{MOST_ENTRIES:,} 个文件。"
            "请改交 `submit` 生成的 zip。",
        )
    )


@contextmanager
def _reading(item: Item) -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except Exception as error:  # zipfile raises all kinds, and one bad zip must not stop the class
        if isinstance(error, OSError) and error.errno not in (None, 22):  # 22: a seek that a bad zip asks for
            why = localized(f"cannot be read: {error.strerror}.", f"无法读取：{error.strerror}。")
        else:
            why = localized(
                "is damaged, or is not a zip. Unpack it in its place if you can, or ask for it again.",
                "已损坏，或者不是 zip。如果你能打开它，请用解压出的文件夹替换它；否则请学生重新提交。",
            )
        raise Refused(f"{item.path} {why}") from None


def _open_zip(item: Item, stack: ExitStack) -> Item:
    file: IO[bytes] = (
        stack.enter_context(item.place.open("rb"))
        if item.place
        else stack.enter_context(SpooledTemporaryFile(16 * 2**20))  # noqa: SIM115
    )
    if item.copy:
        if _weight(item) > MOST_BYTES:
            raise _too_large(item)
        item.copy(file, -1)
    archive, lock = stack.enter_context(zipfile.ZipFile(file)), threading.Lock()

    def copy(member: zipfile.ZipInfo, target: IO[bytes], most: int) -> None:
        _check_readable(item, member)
        with lock, archive.open(member) as source:
            if most < 0:
                shutil.copyfileobj(source, target)
            else:
                target.write(source.read(most))

    top = Item(item.path, is_folder=True)
    for member, name in named_members(archive):
        if re.match(r"/|[a-zA-Z]:", name) or ".." in name.split("/"):
            raise Refused(
                localized(
                    f"{item.path} is refused: its entry {name!r} points outside its own folder.",
                    f"不接受 {item.path}：其中的 {name!r} 指向了它所在的文件夹之外。",
                )
            )
        parts, folder = [part for part in name.split("/") if part not in ("", ".")], top
        if not parts or _PASSED_OVER.search("/".join(parts)):
            continue
        for part in parts if name.endswith("/") else parts[:-1]:
            if f"{part}/" not in folder.members:
                folder.members[f"{part}/"] = Item(folder.path / part, is_folder=True)
            folder = folder.members[f"{part}/"]
        if not name.endswith("/"):
            # A zip may hold two files of one name, and neither may hide the other.
            key = f"{parts[-1]}/{len(folder.members)}" if parts[-1] in folder.members else parts[-1]
            folder.members[key] = Item(
                folder.path / parts[-1],
                size=member.file_size,
                packed=member.compress_size,
                copy=partial(copy, member),
                is_link=stat.S_ISLNK(member.external_attr >> 16),
            )
    return top


def _check_readable(archive: Item, member: zipfile.ZipInfo) -> None:
    if member.flag_bits & 1:
        raise Refused(
            localized(
                f"{archive.path} has a password. Hand it in without one.",
                f"{archive.path} 有密码。请去掉密码后重新提交。",
            )
        )
    # zipfile can stop at a given size only for these two methods.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused(
            localized(
                f"{archive.path} uses an unusual compression. Zip it again with the default one.",
                f"{archive.path} 用了不常见的压缩方式。请用默认方式重新压缩。",
            )
        )


def readable(name: str) -> str:
    """A file's name. On Linux, one unpacked from a Chinese Windows' zip may still be GBK bytes."""
    raw = name.encode("utf-8", "surrogateescape")
    return name if raw.isascii() else unicodedata.normalize("NFC", decode(raw))


def named_members(archive: zipfile.ZipFile) -> Iterator[tuple[zipfile.ZipInfo, str]]:
    """zipfile reads an unmarked name as cp437. It is UTF-8 from a Mac, or GBK from Windows."""
    unmarked = (
        each for each in archive.infolist() if not (each.flag_bits & 0x800 or each.orig_filename.isascii())
    )
    raw = {member: member.orig_filename.encode("cp437") for member in unmarked}
    encoding = raw and encoding_of(b"\n".join(raw.values()))  # together: 谢伟 alone is valid UTF-8 too
    for member in archive.infolist():
        name = raw[member].decode(encoding or "utf-8", "replace") if member in raw else member.orig_filename
        # The backslashes go afterwards, since a GBK character may end in that byte.
        yield member, unicodedata.normalize("NFC", name).replace("\\", "/")
