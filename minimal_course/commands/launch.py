"""The commands that start another program: an example, JupyterLab, or the tests."""

import re
from pathlib import Path

from minimal_agents._internal.console import say
from minimal_agents._internal.settings import require
from minimal_agents.course.homework import CourseError, language
from minimal_course.commands.init import write_copies
from minimal_course.progress import Progress
from minimal_course.terminal import flag, offline_flag, run_python
from minimal_course.workspace import Workspace

# `run`: a chapter's examples, a homework's template, or any file.

_EXTRAS = {
    "course": "langchain langchain_classic langchain_community langchain_core langchain_openai "
    "langchain_tavily langgraph mcp",
    "browser": "playwright",
}


@flag("target", nargs="?", metavar="CHAPTER_OR_FILE", help="default: the chapter you are on")
@flag("words", nargs="*", metavar="ARGUMENT", help="passed on to the file")
@offline_flag
def run_command(target: str | None, words: list[str], offline: bool) -> int:
    if target and Path(target).is_file():
        if Path(target).suffix == ".ipynb":
            raise CourseError(f"{target} is a notebook. Open the lessons with the lab command.")
        return _run(Path(target).resolve(), words, offline)
    workspace = Workspace.find()
    for path in _files(workspace, target):
        say(f"=== {workspace.relative(path)} ===", "bold")
        if code := _run(path, words, offline):
            return code
        say()
    return 0


def _run(path: Path, words: list[str], offline: bool) -> int:
    imported = re.findall(r"^(?:from|import) (\w+)", path.read_text("utf-8", errors="replace"), re.MULTILINE)
    for extra, modules in _EXTRAS.items():
        require(extra, *(module for module in modules.split() if module in imported))
    return run_python(path, *words, offline=offline)


def _files(workspace: Workspace, target: str | None) -> list[Path]:
    if target is None:
        target = str((Progress(workspace).next_unfinished() or workspace.homework[-1]).chapter)
    if chapter := re.fullmatch(r"(?:examples[/\\])?(?:chapter-)?(\d+)[/\\]?", target):
        if examples := workspace.examples(int(chapter[1])):
            return examples
        chapters = ", ".join(dict.fromkeys(str(homework.chapter) for homework in workspace.homework))
        raise CourseError(f"There are no examples for chapter {chapter[1]}. The chapters are {chapters}.")
    if target.endswith(".py"):
        if (workspace.root / target).is_file():
            return [workspace.root / target]
        raise CourseError(
            f"There is no file {target} in {Path.cwd()}. Check the path, or name a chapter, such as 3."
        )
    return [Progress(workspace).choose(target).template]


# `lab`: open working copies of the lessons, so that running them never gets in the way of `git pull`.

_COPIES = "my-lessons"  # as deep as lessons/, so that relative paths in a lesson still hold


def lab_command(arguments: list[str]) -> int:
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


# `test`: the project's own tests, lessons included. A student's answers play no part in them.

# The core, and whatever else needs no large library, browser or child process.
_QUICK = """agents/test_agent.py agents/test_registry.py agents/test_tool.py agents/test_run.py agents/react
agents/llm agents/gateway agents/display agents/offline/test_model.py test_layout.py""".split()


@flag("--quick", action="store_true", help="only those that a change to the library needs first")
def test_command(quick: bool, arguments: list[str]) -> int:
    root = Workspace.find().root
    if not (root / "tests/conftest.py").is_file():
        raise CourseError(
            "The project's own tests are only in its repository. To grade homework, use `check`."
        )
    require("course,test", "xdist", "nbval", "hypothesis", "langchain")
    options = ["-n", "auto", "--maxprocesses=8", "--dist=worksteal"]
    options += [f"tests/{part}" for part in _QUICK if quick]
    return run_python("-P", "-m", "pytest", *options, *arguments, cwd=root, offline=True)
