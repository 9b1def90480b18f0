"""Notices an answer that stands on an older template, for the student and for whoever marks it."""

import ast
import re
import shutil
import sys
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from minimal_agents._internal.console import visible
from minimal_agents._internal.files import decode
from minimal_agents._internal.settings import localized
from minimal_course.updating.merging import TODO, Function, is_behind

# BEHIND/chapter-3/tool/ is there while a student has that template's changes to make by hand. It holds
# NAME.diff to read, NAME.new, and NAME.old if the template that they began with is known.
BEHIND = ".course/behind"


@lru_cache(maxsize=512)  # an update reads each template several times, and detecting an encoding is slow
def text_of(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode(data))


def outdated(template: str, source: bytes, folder: Path | None = None) -> str | None:
    """Why a low mark for `source` cannot be trusted, if its supplied code is not that of `template`.

    Layout, comments, printing, and what the student added are not compared. Nor is `main`, if the
    checks in the homework's `folder` never run it.
    """
    try:
        supplied, answer = dict(_supplied(template)), _parts(ast.parse(text_of(source)))
    except (SyntaxError, ValueError, RecursionError):
        return None  # it fails on any template
    if not any("minimal_agents.course" in line for line in answer[""]):
        return None  # it was not written in a template at all
    if folder and not any(re.search(rb"\.main\b", path.read_bytes()) for path in folder.glob("test_*.py")):
        supplied.pop("main", None)
    words = {word for lines in answer.values() for line in lines for word in re.findall(r"\w+", line)}
    for name, lines in supplied.items():
        given, own = [line for line in lines if not TODO.match(line)], answer.get(name, [])
        rest = iter(own)  # in a function the order counts
        differing = [line for line in given if line not in (rest if name else own)]
        differing = [line for line in differing if name or not _is_import(line) or line.split()[-1] in words]
        if name and given == lines:  # it has no TODO, so nothing in it is the student's
            differing += Counter(own) - Counter(given)
        if differing:
            line = visible(differing[0].strip()[:100])
            return localized(
                f"Its supplied code is not that of today's template, at `{line}`. "
                "It was written in an older template, or the student changed that part.",
                f"这份答案里题目给定的代码和现在的模板不一致，见 `{line}`。"
                "可能是在旧模板上写的，也可能是学生改了这部分。",
            )
    return None


@lru_cache  # a class asks again for each student
def _supplied(template: str) -> dict[str, list[str]]:
    return _parts(ast.parse(template))


def _parts(tree: ast.Module) -> dict[str, list[str]]:
    """The lines of each function and class, as Python would write them. The rest go under ""."""
    parts: dict[str, list[str]] = {"": []}
    for node in tree.body[ast.get_docstring(tree) is not None :]:
        lines = [line.rstrip() for line in ast.unparse(node).split("\n")]
        lines = [line for line in lines if line and not line.lstrip().startswith("print(")]
        if isinstance(node, Function | ast.ClassDef):
            parts[node.name] = lines
        elif isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""  # English only: code
            parts[""] += [f"{start}import {ast.unparse(name)}" for name in node.names]
        elif not (isinstance(node, ast.If) and "__main__" in lines[0]):
            parts[""] += lines
    return parts


def _is_import(line: str) -> bool:
    return line.startswith(("import ", "from "))  # English only: code


def is_written_on(old: str, new: str, source: bytes) -> bool:
    """Whether the answer lacks a change to the template's code, in any layout, or has all of the old text."""
    work = text_of(source)
    with suppress(SyntaxError, ValueError, RecursionError):
        if is_behind(*map(_bare_code, (old, new, work))):
            return True
    return is_behind(old, new, work) and not is_behind(new, old, work)


def _bare_code(text: str) -> str:
    """As Python would write it, without the docstrings and a function's types, which students often drop."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        if isinstance(node, Function):
            node.returns = None
        if isinstance(node, Function | ast.ClassDef | ast.Module) and ast.get_docstring(node) is not None:
            del node.body[0]
    return "\n".join(line for lines in _parts(tree).values() for line in lines)


def lags(old: str | None, new: str, source: bytes) -> bool:
    return bool(outdated(new, source)) if old is None else is_behind(old, new, text_of(source))


def still_behind(root: Path) -> list[tuple[Path, Path]]:
    """Each answer that has changes still to be made by hand, with the file that shows them."""
    found = []
    for new in sorted((root / BEHIND).glob("*/*/*.new")):
        answer = root / "hw" / new.relative_to(root / BEHIND).with_suffix("")
        old, changes = new.with_suffix(".old"), new.with_suffix(".diff")
        with suppress(OSError):  # an editor may be saving the answer just now
            began_with = text_of(old.read_bytes()) if old.exists() else None
            if not lags(began_with, text_of(new.read_bytes()), answer.read_bytes()):
                shutil.rmtree(new.parent)
            elif changes.exists():
                found.append((answer, changes))
    return found


def remind_of_changes(root: Path) -> None:
    for answer, changes in still_behind(root):
        name, shown = (path.relative_to(root).as_posix() for path in (answer, changes))
        print(
            localized(
                f"{name} is still on an older template, so a right answer in it may fail. "
                f"Make the changes in {shown}. If you mean to do without them, delete that file.",
                f"{name} 用的还是旧模板，答案写对了也可能通不过。"
                f"请照着 {shown} 修改；如果确定不需要改，删掉这个 .diff 文件即可。",
            ),
            file=sys.stderr,
        )
