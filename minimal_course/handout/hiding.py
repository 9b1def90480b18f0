"""What students may not have of one homework: its hidden checks, all that only those use, and some hints."""

import ast
import re
import tomllib
from collections import Counter
from contextlib import suppress
from fnmatch import fnmatch
from functools import lru_cache
from typing import NamedTuple

from minimal_agents._internal.files import decode
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError, Homework
from minimal_course.contents import files_in
from minimal_course.handout.parts import (
    Files,
    Part,
    closeness,
    named_files,
    parts_of,
    reach,
    without,
    words_in,
)

BRIEFS = ("README.md", "README.zh.md")
SETTINGS = "homework.toml"
_LISTING = {"glob", "rglob", "iterdir", "listdir", "scandir", "walk", "copytree"}


class Hiding(NamedTuple):
    """Paths are within the homework's folder."""

    rewritten: Files
    dropped: set[str]
    needed: set[str]  # by the visible checks, the template or the brief
    shared: list[str]  # data that hidden checks use, and that students get all the same
    texts: set[str]  # the strings that only hidden code has


def hide(homework: Homework, files: Files, template: str) -> Hiding:
    """Work out what becomes of the folder's `files`, or refuse if the hidden checks cannot be parted."""
    prose = [decode(files[name]) for name in BRIEFS if name in files]
    prose += [text for hint in homework.hints for text in hint.values()]
    own = {name: data for name, data in files.items() if name not in (*BRIEFS, SETTINGS)}
    own[homework.template.name] = template.encode("utf-8", "replace")  # not somebody's answer
    checks = tuple((check.name, check.hidden) for check in homework.checks)
    try:
        return _hide(tuple(own.items()), checks, homework.template.name, "\n".join(prose))
    except CourseError as error:
        lead = localized("{}: its hidden checks cannot be kept out. ", "{}：无法把隐藏检查分离出来。")
        raise CourseError(lead.format(homework.id) + str(error)) from None


def private_files(homework: Homework, template: str) -> list[str]:
    """What a visible check's scratch folder must lack, or its message could quote a hidden check's data."""
    folder = homework.folder
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files_in(folder, ["."])}
    private = {name for name in files if fnmatch(name, "test_*.py*") and "/" not in name}
    with suppress(CourseError):  # that stops a handout, but need not stop the marking
        private |= hide(homework, files, template).dropped
    return sorted(private)


@lru_cache(16)  # a class asks again for each student
def _hide(
    items: tuple[tuple[str, bytes], ...], checks: tuple[tuple[str, bool], ...], template: str, prose: str
) -> Hiding:
    files, told = dict(items), words_in(prose)
    parts = parts_of(files)
    hidden = _defining(parts, {name for name, is_hidden in checks if is_hidden}, template)
    for name in {name for name, is_hidden in checks if is_hidden} - {n for p in hidden for n in p.defines}:
        raise CourseError(
            localized(
                f"No test file defines {name} at its top level. "
                "Correct the name in homework.toml, or the file if it has a syntax error.",
                f"测试文件的顶层没有定义 {name}。请改正 homework.toml 里的名字；"
                "如果测试文件有语法错误，请先改好。",
            )
        )
    # A student may call anything in a module that the template or the brief names.
    public = named_files(told, files) | {p.file for p in reach(p for p in parts if p.file == template)}
    homes = {part.file for part in hidden}
    public -= homes
    roots = _defining(parts, {name for name, is_hidden in checks if not is_hidden}, template)
    roots |= {part for part in parts if part.file in public}
    # One that homework.toml does not list earns nothing yet, and may be the next hidden one.
    tests = {p for p in parts if p.file in homes and any(name.startswith("test_") for name in p.defines)}
    visible, used = reach(roots), reach(hidden | (tests - roots))
    _refuse_if_tied(hidden, roots, visible)

    gone = used - visible
    while more := {p for p in parts if p.statement and any(map(_tells, p.needs & gone))} - gone - visible:
        gone = reach(gone | more) - visible  # what is built on a secret would break without it, or tell it
    kept = visible | reach(part for part in parts if part.statement and part not in gone)
    gone -= kept

    dropped = {part.file for part in gone if not part.statement}
    shared = {name for part in used & kept if part.is_data for name in part.defines}
    needed = {part.file for part in visible}
    given = {word for word in told if "/" in word}  # a plain word is no path, though a file may share it
    given |= {text for part in visible if part.file in public for text in part.texts}
    open_texts = given | {text for part in kept if part.statement for text in part.texts}
    secret_texts = {text for part in gone if part.statement for text in part.texts}
    lists = any((part.names | part.attributes) & _LISTING for part in kept)
    for name in files.keys() - {template} - {part.file for part in visible | hidden if part.statement}:
        secretly, openly = closeness(secret_texts, name), closeness(open_texts, name)
        if name in needed or (openly >= secretly and name not in dropped):
            shared |= {name} if secretly else set()
            needed |= {name} if openly else set()
        elif openly and (lists or closeness(given, name)):
            raise CourseError(
                localized(
                    f"Only a hidden check names {name}, but the visible checks or the template may read it "
                    "with its neighbours. Move it to a folder that only hidden checks name. "
                    "If students may have it, name it in the brief.",
                    f"只有隐藏检查点名用到 {name}，但公开的检查或模板可能会连同旁边的文件一起读它。"
                    "请把它移到只有隐藏检查才用的文件夹里；如果可以发给学生，请在作业说明里写出它的名字。",
                )
            )
        else:
            dropped.add(name)
    changed = {part.file for part in gone} - dropped
    return Hiding(
        {name: _cut(name, files[name], gone, kept) for name in changed},
        dropped,
        needed,
        sorted(shared),
        secret_texts - open_texts,
    )


def _defining(parts: list[Part], names: set[str], template: str) -> set[Part]:
    return {part for part in parts if part.defines & names and part.file != template}


def _tells(part: Part) -> bool:
    """Everything does, but the import of a library."""
    return not part.alias or any(need.file != part.file for need in part.needs)


def _refuse_if_tied(hidden: set[Part], roots: set[Part], visible: set[Part]) -> None:
    """Refuse if what students get needs a hidden check, or holds its data for no visible check's sake."""
    data = {part for part in reach(hidden, False) - reach(roots, False) if part.is_data}
    tied = [(user, need) for user in visible - hidden - data for need in user.needs & (hidden | data)]
    tied += [(part, part) for part in hidden & visible]
    for user, need in sorted(tied, key=lambda pair: (pair[0] is pair[1], _where(pair[0]))):
        name = ", ".join(sorted(need.defines))
        raise CourseError(
            localized(
                f"{_where(user)} goes to students, and uses {name}, which must not. "
                "Move that use into a hidden check, or give the code that both need a function of its own.",
                f"{_where(user)}的代码要发给学生，却用到了不能发出去的 {name}。"
                "请把这处用法移进隐藏检查，或者把双方都需要的代码单独写成一个函数。",
            )
        )


def _where(part: Part) -> str:
    line = part.statement.lineno if part.statement else 1
    return localized(f"Line {line} of {part.file}", f"{part.file} 第 {line} 行")


def _cut(name: str, source: bytes, gone: set[Part], kept: set[Part]) -> bytes:
    leaving = {part for part in gone if part.file == name}
    staying = [part.statement for part in kept if part.file == name and part.statement]
    for part in leaving:
        if (own := part.statement) and any(
            other is not own and (other.end_lineno == own.lineno or other.lineno == own.end_lineno)
            for other in staying
        ):
            raise CourseError(
                localized(
                    f"{_where(part)} has several statements. Give each a line of its own.",
                    f"{_where(part)}写了不止一条语句。请每条单独写一行。",
                )
            )
    return without(source, leaving)


def settings_for_students(homework: Homework, hints: int | None) -> bytes:
    """homework.toml without the hidden checks, and with at most `hints` hints on each TODO."""
    path = homework.folder / SETTINGS
    table = tomllib.loads(path.read_text("utf-8-sig"))
    changes: dict[str, object] = {}
    if hidden := [check for check in homework.checks if check.hidden]:
        changes["checks"] = [entry for entry in table["checks"] if not entry.get("hidden")]
        changes["withheld"] = table.get("withheld", []) + [
            {"todo": c.todo, "points": c.points} for c in hidden
        ]
    if hints is not None:
        seen, left = Counter[int](), []
        for hint, todo in zip(table.get("hints", []), homework.hint_todos, strict=True):
            seen[todo] += 1
            left += [hint] if seen[todo] <= hints else []
        if len(left) < len(homework.hints):
            changes |= {"hints": left, "hint_limit": hints}
    if not changes:
        return path.read_bytes()
    import tomlkit

    return tomlkit.dumps(table | changes).encode()  # with no comments, since any may speak of what is gone


class HiddenCode:
    """Knows a hidden check again in any file: a backup, a page, or an earlier handout."""

    def __init__(self, homework: Homework, files: Files) -> None:
        self.homework, self._checks = homework, dict[str, set[str]]()
        names = {check.name for check in homework.checks if check.hidden}
        for data in (data for name, data in files.items() if fnmatch(name, "test_*.py")):
            with suppress(SyntaxError, ValueError):
                for node in ast.parse(data).body:
                    if isinstance(node, ast.FunctionDef) and node.name in names:
                        body = decode(data).splitlines()[node.lineno : node.end_lineno]
                        self._checks[node.name] = lines_in("\n".join(body))

    def found_in(self, name: str, text: str) -> str | None:
        """The check that the file holds. Beside its homework, an older version counts too."""
        for check, body in self._checks.items():
            if re.search(rf"\bdef {check}\(", text) and (
                f"/{self.homework.id}/" in name or 2 * len(body & lines_in(text)) > len(body)
            ):
                return check
        return None


def lines_in(text: str) -> set[str]:
    """Its lines of code, in a form that indenting, spacing and the kind of quotation mark do not change."""
    lines = ("".join(line.split()).replace("'", '"') for line in text.splitlines())
    return {line for line in lines if len(line) > 5 and not line.startswith("#")}
