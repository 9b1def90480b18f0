"""Reads a newer course from a folder or a zip."""

import os
import re
import stat
import tempfile
import zipfile
from pathlib import Path

from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError
from minimal_course.classroom.archives import named_members, readable
from minimal_course.contents import COPIES, PACKAGES, SET_UP
from minimal_course.handout.copies import without_solutions
from minimal_course.handout.parts import Files
from minimal_course.workspace import Workspace

HOMEWORK = re.compile(r"hw/(chapter-\d+/[^/]+)/homework\.toml")
MOST_BYTES = 500 * 2**20
# What belongs to whoever used that copy, and what their tools left in it.
_PRIVATE = re.compile(
    rf"^({COPIES}|build|dist|site|trained|reinforced|eval-results|research-results|autograder\.zip)(/|$)"
    r"|(^|/)(__MACOSX|__pycache__|node_modules|site-packages|[^/]+\.egg-info|thumbs\.db|desktop\.ini"
    r"|\.(?!(templates|github|ci|gitignore|gitattributes|env\.example)(/|$))[^/]+)(/|$)",
    re.IGNORECASE,
)


def is_private(name: str) -> bool:
    return bool(_PRIVATE.search(name))


def is_machinery(name: str) -> bool:
    """The package, the launcher and the pins, which work only as a set."""
    return name in SET_UP or name.partition("/")[0] in PACKAGES


def files_under(root: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder, inner, names in os.walk(root):
        here = Path(folder).relative_to(root)
        inner[:] = [
            name
            for name in inner
            if not is_private((here / name).as_posix()) and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        found |= {(here / name).as_posix(): Path(folder, name) for name in names}
    return {name: path for name, path in found.items() if not is_private(name) and path.is_file()}


def read_course(source: Path) -> Files:
    if not source.exists():
        raise CourseError(
            localized(
                f"There is no {source}. Give the folder or the zip that your teacher sent.",
                f"找不到 {source}。请给出老师发来的文件夹或 zip。",
            )
        )
    files = _read_folder(source) if source.is_dir() else _read_zip(source)
    if "minimal_agents/__init__.py" in files and "minimal_course/commands/update.py" not in files:
        raise CourseError(
            localized(
                f"{source} is older than this course, or parts of it are missing. Ask for the latest one.",
                f"{source} 比你现在的课程还旧，或者缺了一部分。请向老师要最新的一份。",
            )
        )
    return files


def _read_folder(source: Path) -> Files:
    found = (path for depth in range(3) for path in source.glob("*/" * depth + "hw/*/*/homework.toml"))
    root = source / _wrapper([path.relative_to(source).as_posix() for path in found], source)
    return {
        readable(name): path.read_bytes() for name, path in files_under(root).items() if not path.is_symlink()
    }


def _read_zip(source: Path) -> Files:
    with source.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _unpack(archive, source)
        except CourseError:
            raise
        except Exception:  # zipfile raises all kinds
            raise CourseError(
                localized(
                    f"{source} is damaged, has a password, or is not a zip. "
                    "Download it again, or unpack it and give the folder.",
                    f"{source} 已损坏、带有密码，或者不是 zip。请重新下载，或者解压后给出文件夹。",
                )
            ) from None


def _unpack(archive: zipfile.ZipFile, source: Path) -> Files:
    members = {name.removeprefix("./"): member for member, name in named_members(archive)}
    for name in members:
        if re.search(r"^/|(^|/)([a-zA-Z]:|\.\.(/|$))", name):
            raise CourseError(
                localized(
                    f"{source} is refused: its entry {name!r} points outside its folder. Ask for another.",
                    f"不接受 {source}：其中的 {name!r} 指向了它所在的文件夹之外。请向老师重新要一份。",
                )
            )
    wrapper = _wrapper(list(members), source)
    inside = {name.removeprefix(wrapper): each for name, each in members.items() if name.startswith(wrapper)}
    wanted = {
        name: member
        for name, member in inside.items()
        if name[-1:] not in ("", "/")
        and not is_private(name)
        and not stat.S_ISLNK(member.external_attr >> 16)
    }
    if sum(member.file_size for member in wanted.values()) > MOST_BYTES:
        raise CourseError(
            localized(
                f"{source} holds over {MOST_BYTES // 2**20} MB. Unpack it and give the course's folder.",
                f"{source} 解压后超过 {MOST_BYTES // 2**20} MB。如果它确实是课程，请先解压，再给出文件夹。",
            )
        )
    return {name: archive.read(member) for name, member in wanted.items()}


def _wrapper(names: list[str], source: Path) -> str:
    """The folders around the course, such as "handout/", or ""."""
    matches = (re.fullmatch(f"(|.*/){HOMEWORK.pattern}", name) for name in names)
    found = {match[1] for match in matches if match and not re.search(r"(^|/)(\.|__MACOSX/)", match[1])}
    outermost = sorted(each for each in found if not any(each.startswith(other) for other in found - {each}))
    if len(outermost) > 1:
        listed = ", ".join(outermost)
        raise CourseError(
            localized(
                f"{source} holds more than one course: {listed}. Give the folder of the one you mean.",
                f"{source} 里不止一份课程：{listed}。请指明其中一份的文件夹。",
            )
        )
    if not outermost:
        raise CourseError(
            localized(
                f"{source} is not a course: it has no hw/ folder. Give the folder or zip that has one.",
                f"{source} 不是课程：里面没有 hw/ 文件夹。请给出含有 hw/ 的文件夹或 zip。",
            )
        )
    return outermost[0]


def as_handout(files: Files) -> Files:
    """A full course as `init --no-solutions` would hand it out, with that course's own package."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        handout = without_solutions(Workspace(Path(folder)))
    material = {name: data for name, data in handout.items() if not is_machinery(name)}
    return material | {name: data for name, data in files.items() if is_machinery(name)}
