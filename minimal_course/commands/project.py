"""`project`: copy the project's starter into a new folder, with the library that it needs."""

import io
import zipfile
from pathlib import Path

from minimal_agents._internal.console import say
from minimal_agents._internal.settings import CHECKOUT, localized
from minimal_agents.course.homework import CourseError
from minimal_course.contents import PACKAGES, STARTER, files_in
from minimal_course.handout.copies import own_course
from minimal_course.terminal import command, flag, quoted


@flag(
    "folder",
    metavar="DIR",
    help=localized("a new folder, such as ../my-agent", "一个新文件夹，例如 ../my-agent"),
)
def project_command(folder: str) -> int:
    target = Path(folder).expanduser().resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        example = command("project ../another-agent")
        raise CourseError(
            localized(
                f"{target} is already in use, so nothing was written. Name a new folder: {example}",
                f"{target} 里已经有东西了，所以什么也没有写入。请指定一个新文件夹：{example}",
            )
        )
    for name, data in _files(own_course().root).items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        with (target / name).open("xb") as file:
            file.write(data)
    say(localized(f"Your project is in {quoted(target)}", f"你的项目已写入 {quoted(target)}"), "bold")
    say(
        localized(
            'Open a terminal there, and follow "Run it" in README.md.',
            "请在那个文件夹里打开终端，照着 README.zh.md 的“运行”一节做。",
        )
    )
    return 0


def _files(course: Path) -> dict[str, bytes]:
    starter = course / STARTER
    if not (starter / "pyproject.toml").is_file():
        raise CourseError(
            localized(
                f"{starter} is missing. Restore it, or get a fresh copy of the course.",
                f"找不到 {starter}。请恢复这个文件夹，或者重新获取一份课程。",
            )
        )
    paths = files_in(starter, [".", ".gitignore"])
    settings = (course / ".env.example").read_bytes()
    return {path.relative_to(starter).as_posix(): path.read_bytes() for path in paths} | {
        ".env.example": settings.replace(b"python course.py", b"minimal-agents"),
        "vendor/LICENSE": (course / "LICENSE").read_bytes(),
        "vendor/constraints.txt": (course / "requirements.txt").read_bytes(),
        "vendor/minimal-agents.zip": _library(course),
    }


def _library(course: Path) -> bytes:
    """The package's source, for pip to install by path. Its name in an index may be a stranger's.

    With this, a project runs for someone who has no course. It holds no lessons and no solutions.
    """
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for root, parts in ((CHECKOUT, PACKAGES), (course, ["pyproject.toml", "README.md", "LICENSE"])):
            for path in files_in(root, parts):
                archive.write(path, f"minimal-agents/{path.relative_to(root).as_posix()}")
    return data.getvalue()
