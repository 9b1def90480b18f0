"""`run`: a chapter's examples, a homework's template, or any file."""

import re
from pathlib import Path

from minimal_agents._console import say
from minimal_agents._extras import require
from minimal_agents.course._errors import CourseError
from minimal_agents.course._programs import run_python
from minimal_agents.course._progress import Progress
from minimal_agents.course._workspace import Workspace

_EXTRAS = {
    "course": "langchain langchain_classic langchain_community langchain_core langchain_openai "
    "langchain_tavily langgraph mcp",
    "browser": "playwright",
}


def main(target: str | None, words: list[str], offline: bool) -> int:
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
