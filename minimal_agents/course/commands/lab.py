"""`lab`: open working copies of the lessons, so that running them never gets in the way of `git pull`."""

from minimal_agents._console import say
from minimal_agents._extras import require
from minimal_agents.course._copying import write_copies
from minimal_agents.course._language import language
from minimal_agents.course._programs import run_python
from minimal_agents.course._progress import Progress
from minimal_agents.course._workspace import Workspace

_COPIES = "my-lessons"  # as deep as lessons/, so that relative paths in a lesson still hold


def main(arguments: list[str]) -> int:
    workspace = Workspace.find()
    copy_lessons(workspace)
    require("lab", "jupyterlab")
    chapter = (Progress(workspace).next_unfinished() or workspace.homework[0]).chapter
    lesson = workspace.lesson(chapter, language())
    start = f"{_COPIES}/{lesson.parent.name}/{lesson.name}" if lesson else _COPIES
    say(f"Opening {start}. Leave this window open; Ctrl-C stops JupyterLab.")
    return run_python(
        "-P", "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{start}", *arguments, cwd=workspace.root
    )


def copy_lessons(workspace: Workspace) -> None:
    lessons = workspace.root / "lessons"
    files = {path.relative_to(lessons).as_posix(): path.read_bytes() for path in lessons.glob("*/[!.]*.*")}
    for name in write_copies(workspace.root / _COPIES, files, workspace.state / "lessons.json", "lessons/"):
        say(f"Kept your {_COPIES}/{name}. lessons/{name} is newer: rename your copy to get it.")
