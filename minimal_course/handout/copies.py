"""Copies the course: for a student to work in, for a teacher to hand out, or for an autograder."""

import hashlib
import sys
from pathlib import Path

from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import CHECKOUT, localized
from minimal_course.contents import BUNDLE, MATERIAL, PACKAGES, SET_UP, SOLUTIONS, files_in
from minimal_course.workspace import Workspace, plain, read_state, write_state

Files = dict[str, bytes]  # by path within the copy
_PACKAGE = CHECKOUT / "minimal_course"
_SHORTCUT = '''\
"""Lets `python course.py X`, as the lessons write it, run the installed `minimal-agents X`."""

import sys

try:
    from minimal_course.cli import main
except ImportError:
    sys.exit(
        "This Python has no minimal-agents. Activate the environment that you installed it in.\\n"
        "这个 Python 里没有 minimal-agents。请先激活安装了它的那个环境。"
    )
sys.exit(main())
'''
_PYTEST_SETTINGS = "[pytest]\naddopts = --import-mode=importlib -p no:langsmith_plugin\ntestpaths = hw\n"


def own_course() -> Workspace:
    """The course that came with this package: its copy in a wheel, or else the clone around it."""
    return Workspace(_PACKAGE / BUNDLE if (_PACKAGE / BUNDLE).is_dir() else CHECKOUT)


def for_a_student(course: Workspace) -> Files:
    """Everything to work with, beside an installed package."""
    helpers = {"course.py": _SHORTCUT.encode(), "pytest.ini": _PYTEST_SETTINGS.encode()}
    return _material(course, with_solutions=True) | helpers


def without_solutions(course: Workspace) -> Files:
    """A copy that sets itself up as a clone does, since the wheel would give the solutions away."""
    package = _read(CHECKOUT, PACKAGES)
    return _material(course, with_solutions=False) | _read(own_course().root, SET_UP) | package


def _material(course: Workspace, with_solutions: bool) -> Files:
    files = _read(course.root, MATERIAL + (SOLUTIONS if with_solutions else []))
    for homework in course.homework:
        fresh = course.fresh_template(homework)  # not the file in hw/, which may hold somebody's answer
        if fresh is None:
            fresh = plain(homework.template.read_bytes())
            warning = localized(
                f"{homework.id} has no solution to make a template from, so its file is copied as it is.",
                f"{homework.id} 没有可用来生成模板的答案，所以原样复制了它的文件。",
            )
            print(warning, file=sys.stderr)
        files[course.relative(homework.template)] = fresh.encode()
        if course.relative(course.solution(homework)) not in files:
            files[course.relative(course.spare_template(homework))] = fresh.encode()
    return files


def _read(root: Path, parts: list[str]) -> Files:
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files_in(root, parts)}


def write_copies(folder: Path, files: Files, record: Path, prefix: str = "") -> list[str]:
    """Write what is missing, and refresh a file only if it is exactly as we last wrote it.

    `record` knows each file by `prefix` and its name. Return the edited files that have a newer version.
    """
    written, held_back = read_state(record), []
    try:
        for name, data in files.items():
            copy, fresh, last = folder / name, _digest(data), written.get(prefix + name, {}).get("sha256")
            current = _digest(copy.read_bytes()) if copy.exists() else None
            if current in (None, last, fresh):
                if current != fresh:
                    write_whole(copy, data)
                written[prefix + name] = {"sha256": fresh}
            elif last != fresh:
                held_back.append(name)
    finally:
        write_state(record, written)
    return held_back


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
