"""`lab`: opens the student's own copies of the lessons, and each brief as a notebook that can grade."""

import hashlib
import json
import os
import posixpath
import re
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt

from minimal_agents._internal.console import say
from minimal_agents._internal.settings import localized, require
from minimal_agents.course.homework import LANGUAGES, Homework, language
from minimal_course.contents import COPIES
from minimal_course.handout.folder import write_copies
from minimal_course.pages import anchor_of, cells_of, headings_of
from minimal_course.progress import Progress
from minimal_course.terminal import run_python
from minimal_course.workspace import Workspace, read_state, write_state

_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
_STEPS = {
    "en": [
        "## Grade it here\n\nOpen [{name}]({link}), write your code, and **save it** with Ctrl-S. "
        "Drag its tab to the right to see both at once. Then run a cell with Shift-Enter.",
        "Stuck? Each run of this cell gives one more hint, on the TODO that fails now.",
        "This one runs your file, so that you see what it prints.",
    ],
    "zh": [
        "## 在这里评分\n\n打开 [{name}]({link})，写好代码，按 Ctrl-S **保存**。"
        "把它的标签页拖到右边，就能两边对照着看。然后按 Shift-Enter 运行下面的单元格。",
        "卡住了？这个单元格每运行一次，就针对现在没通过的 TODO 多给一条提示。",
        "这个单元格会运行你的文件，让你看到它打印了什么。",
    ],
}


def lab_command(arguments: list[str]) -> int:
    workspace = Workspace.find()
    require("lab", "jupyterlab")
    copy_lessons(workspace)
    _trust(workspace)
    chapter = (Progress(workspace).next_unfinished() or workspace.homework[0]).chapter
    lesson = workspace.lesson(chapter, language())
    start = f"{COPIES}/{lesson.parent.name}/{lesson.name}" if lesson else COPIES
    say(
        localized(
            f"Opening {start}. Leave this window open; Ctrl-C stops JupyterLab.",
            f"正在打开 {start}。请不要关闭这个窗口；按 Ctrl-C 可以停止 JupyterLab。",
        )
    )
    # So that `python` in Lab's terminal is the course's, whatever the system calls its own.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    options = [
        f"--LabApp.default_url=/lab/tree/{start}",
        f"--LabApp.app_settings_dir={Path(__file__).parent}",
        "--ServerApp.contents_manager_class=minimal_course.lab.server.Files",
        "--TerminalsExtensionApp.terminal_manager_class=minimal_course.lab.server.Terminals",
    ]
    return run_python("-P", "-m", "jupyterlab", *options, *arguments, cwd=workspace.root)


def copy_lessons(workspace: Workspace) -> None:
    """A copy is refreshed unless its cells were edited. One that was opened or run is backed up first."""
    files, record = _copies(workspace), workspace.state / "lessons.json"
    written = read_state(record)
    for name, data in files.items():
        copy, last = workspace.root / COPIES / name, written.get(f"lessons/{name}", {})
        held = copy.read_bytes() if copy.is_file() else data
        if (
            last.get("sha256") not in (_digest(data), _digest(held))
            and held != data
            and _is_unedited(held, last)
        ):
            copy.replace(workspace.new_backup(f"{COPIES}/{copy.parent.name}") / copy.name)
    for name in write_copies(workspace.root / COPIES, files, record, "lessons/"):
        say(
            localized(
                f"Kept your {COPIES}/{name}, which you have edited. To get the newer one, rename yours.",
                f"你改过 {COPIES}/{name}，所以没有动它。想要新版，请先给你的这份改个名字。",
            )
        )
    written = read_state(record)
    for name, data in files.items():
        if (entry := written.get(f"lessons/{name}", {})).get("sha256") == _digest(data):
            entry["cells"] = _digest_of_cells(data)
    write_state(record, written)


def _is_unedited(copy: bytes, last: dict[str, Any]) -> bool:
    if last.get("cells"):
        return bool(_digest_of_cells(copy) == last["cells"])
    with suppress(ValueError, TypeError):  # an older record has only the file's digest: undo what Lab adds
        return _digest(_as_bytes(json.loads(copy) | {"metadata": _METADATA})) == last.get("sha256")
    return False


def _digest_of_cells(notebook: bytes) -> str | None:
    with suppress(ValueError, KeyError, TypeError):
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(notebook)["cells"]]
        return _digest(json.dumps([cell for cell in cells if cell[1].strip()]).encode())
    return None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _trust(workspace: Workspace) -> None:
    """Jupyter shows stored diagrams only in a signed notebook. Sign those that are just as we wrote them."""
    import nbformat
    from nbformat.sign import NotebookNotary

    notary, written = NotebookNotary(), read_state(workspace.state / "lessons.json")
    for path in (workspace.root / COPIES).glob("*/*.ipynb"):
        entry = written.get(f"lessons/{path.parent.name}/{path.name}", {})
        if entry.get("sha256") == _digest(path.read_bytes()):
            notary.sign(nbformat.read(path, as_version=4))


# What the copies hold.


def _copies(workspace: Workspace) -> dict[str, bytes]:
    lessons, links, files = workspace.root / "lessons", _Links(workspace), {}
    for path in lessons.glob("*/[!.]*.*"):
        data = path.read_bytes()
        if path.suffix == ".md":
            data = links.rewritten(cells_of(path)[0]["source"], path).encode()
        elif path.suffix == ".ipynb":
            cells = cells_of(path)
            for cell in (cell for cell in cells if cell["cell_type"] == "markdown"):
                cell["source"] = links.rewritten("".join(cell["source"]), path)
            data = _as_bytes(json.loads(data) | {"cells": _cut_at_headings(cells)})
        files[path.relative_to(lessons).as_posix()] = data
    for homework in workspace.homework:
        for chosen in (each for each in LANGUAGES if homework.brief(each).is_file()):
            files[_sheet_name(homework, chosen)] = _sheet(homework, chosen, links)
    return files


def _sheet_name(homework: Homework, chosen: str) -> str:
    return f"{chosen}/homework-{homework.number}-{homework.folder.name}.ipynb"


def _sheet(homework: Homework, chosen: str, links: "_Links") -> bytes:
    brief, name = homework.brief(chosen), homework.template.name
    texts = [step.format(name=name, link=quote(name)) for step in _STEPS[chosen]]
    cells: list[dict[str, Any]] = [{"source": links.rewritten(cells_of(brief)[0]["source"], brief)}]
    for text, command in zip(texts, ("check", "hint", "run"), strict=True):
        # English only: it is code
        code = f'from minimal_course.lab import course\n\ncourse("{command} {homework.number}", "{chosen}")'
        cells.append({"source": links.rewritten(text, brief)})
        cells.append({"cell_type": "code", "source": code, "execution_count": None, "outputs": []})
    cells = [{"cell_type": "markdown", "id": f"cell-{n}", "metadata": {}} | c for n, c in enumerate(cells)]
    cells = _cut_at_headings(cells)
    return _as_bytes({"cells": cells, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5})


def _cut_at_headings(cells: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Give each section a cell to link to. Lab finds no Chinese heading, nor any in a file still opening."""
    cut: list[dict[str, Any]] = []
    parser, taken = MarkdownIt(), set()
    for cell in cells:
        if cell["cell_type"] != "markdown":
            cut.append(cell)
            continue
        starts = {0: cell}
        for token, title in pairwise(parser.parse(cell["source"])):
            is_heading = token.type == "heading_open" and token.level == 0
            if is_heading and token.map and (name := _cell_id(anchor_of(title.content))) not in taken:
                starts[token.map[0]] = cell | {"id": name}
                taken.add(name)
        lines = cell["source"].split("\n")
        for start, end in pairwise([*starts, len(lines)]):
            cut.append(starts[start] | {"source": "\n".join(lines[start:end]).strip("\n")})
    return cut


def _cell_id(anchor: str) -> str:
    return f"section-{_digest(anchor.encode())[:8]}"


def _as_bytes(notebook: dict[str, Any]) -> bytes:
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


class _Links:
    """Makes links lead to the copies, and to sections as JupyterLab names them."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._sheets = {
            homework.brief(chosen): f"{COPIES}/{_sheet_name(homework, chosen)}"
            for homework in workspace.homework
            for chosen in reversed(LANGUAGES)
        }

    def rewritten(self, text: str, source: Path) -> str:
        def relink(found: re.Match[str]) -> str:
            return f"]({self._address(found[1], source)})" if found[1] else found[0]

        return re.sub(r"```.*?```|`[^`\n]*`|\]\((?!\w+:)([^)\s]+)\)", relink, text, flags=re.DOTALL)

    def _address(self, link: str, source: Path) -> str:
        path, _, anchor = unquote(link).partition("#")
        target = (source.parent / path).resolve() if path else source
        if not target.is_relative_to(self._root):
            return link
        name = re.sub("^lessons(?=/.*/)", COPIES, target.relative_to(self._root).as_posix())
        name = self._sheets.get(target, name)
        address = quote(posixpath.relpath(name, f"{COPIES}/language"))
        if anchor and name.startswith(COPIES) and name.endswith(".ipynb"):
            return f"{address}#cell-id={_cell_id(anchor)}"
        if anchor and target.suffix in (".md", ".ipynb") and target.is_file():
            heading = next((each for each in headings_of(target) if anchor_of(each) == anchor), anchor)
            anchor = re.sub("[`*]", "", heading).replace(" ", "-")
        return address + (f"#{quote(anchor)}" if anchor else "")
