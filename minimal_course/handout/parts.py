"""A homework's folder as parts, with what each one needs. It is read, and never run."""

import ast
import re
import symtable
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from minimal_agents._internal.files import decode

Files = dict[str, bytes]  # by path, with forward slashes
_LONGEST_LIST = 100_000  # bytes of a data file that may be a list of other files


@dataclass(eq=False)
class Part:
    """A file, a statement at the top level of one, or one name of an import."""

    file: str
    statement: ast.stmt | None = None
    alias: ast.alias | None = None
    defines: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # the globals that it reads
    attributes: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)  # its strings and imports, any of which may name a file
    needs: set["Part"] = field(default_factory=set)
    effects: set["Part"] = field(default_factory=set)  # a file's statements that run for their effect

    @property
    def is_data(self) -> bool:
        is_assignment = isinstance(self.statement, ast.Assign | ast.AnnAssign | ast.AugAssign)
        return is_assignment and any(isinstance(node, ast.Constant) for node in _nodes(self))


def parts_of(files: Files) -> list[Part]:
    whole = {name: Part(name) for name in files}
    inside = {name: _statements(whole[name], data) for name, data in files.items()}
    for part in [*whole.values(), *(part for parts in inside.values() for part in parts)]:
        part.needs |= {whole[name] for name in named_files(part.texts, files)}
    for name, parts in inside.items():
        whole[name].effects = {p for p in parts if not p.defines and not isinstance(p.statement, ast.Assert)}
        for part in parts:
            names = part.names | (part.texts if "globals" in part.names else set())
            part.needs |= {each for each in parts if each.defines & names}
    abroad = {}
    for name, parts in inside.items():
        own = {defined for part in parts for defined in part.defines}
        starred = {part for part in whole[name].effects if isinstance(part.statement, ast.ImportFrom)}
        for part in parts:  # `x.greet` is a module's greet only if this part has that module to hand
            modules = {each.file for each in reach({part} | starred, False)} - {name}
            wanted = part.attributes | part.texts | (part.names - own)
            abroad[part] = {each for module in modules for each in inside[module] if each.defines & wanted}
    for part, needs in abroad.items():
        part.needs |= needs | {whole[part.file]}
    return [*whole.values(), *(part for parts in inside.values() for part in parts)]


def reach(start: Iterable[Part], with_effects: bool = True) -> set[Part]:
    """These parts, and all that they need."""
    found, waiting = set(), list(start)
    while waiting:
        if (part := waiting.pop()) not in found:
            found.add(part)
            waiting += part.needs | part.effects if with_effects else part.needs
    return found


def _statements(file: Part, data: bytes) -> list[Part]:
    with suppress(SyntaxError, ValueError):  # then it is data, whatever its name
        if file.file.endswith(".py"):
            parts = [part for statement in ast.parse(data).body for part in _split(file.file, statement)]
            variables = {name for part in parts if not part.alias for name in part.defines}
            for part in parts:
                part.defines |= set(_changed_by(part.statement)) & variables
            return parts
    file.texts = words_in(decode(data)) if len(data) < _LONGEST_LIST else set()
    return []


def _split(file: str, statement: ast.stmt) -> Iterator[Part]:
    if isinstance(statement, ast.Import | ast.ImportFrom) and statement.names[0].name != "*":
        for alias in statement.names:
            defines = {alias.asname or alias.name.partition(".")[0]}
            yield Part(file, statement, alias, defines, set(), {alias.name}, _modules(statement, [alias]))
        return
    part, top = Part(file, statement), symtable.symtable(ast.unparse(statement), file, "exec")
    part.defines = {each.get_name() for each in top.get_symbols() if each.is_assigned() or each.is_imported()}
    part.names = {each.get_name() for each in top.get_symbols() if each.is_referenced()}
    scopes = top.get_children()
    for scope in scopes:
        part.names |= {each.get_name() for each in scope.get_symbols() if each.is_global()}
        scopes += scope.get_children()
    part.attributes = {node.attr for node in _nodes(part) if isinstance(node, ast.Attribute)}
    for node in _nodes(part):
        if isinstance(node, ast.Import | ast.ImportFrom):
            part.attributes |= {alias.name for alias in node.names}
            part.texts |= _modules(node, node.names)
    part.texts |= set(_strings(statement))
    yield part


def _nodes(part: Part) -> Iterable[ast.AST]:
    return ast.walk(part.statement) if part.statement else ()


def _modules(statement: ast.Import | ast.ImportFrom, aliases: list[ast.alias]) -> set[str]:
    """The files that an import may load."""
    paths = [
        f"{getattr(statement, 'module', '') or ''}.{each.name}".strip(".").split(".") for each in aliases
    ]
    folders = {"/".join(path[: end + 1]) for path in paths for end in range(len(path))}
    return {folder + ending for folder in folders for ending in (".py", "/__init__.py")}


def _changed_by(node: ast.AST | None) -> Iterator[str]:
    """The variables that it fills, as `CASES.append(...)` and `CASES["a"] = ...` do."""
    match node:
        case None | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return
        case (
            ast.Expr(ast.Call(ast.Attribute(owner)))
            | ast.Subscript(owner, ctx=ast.Store())
            | ast.Attribute(owner, ctx=ast.Store())
        ):
            while isinstance(owner, ast.Attribute | ast.Subscript):
                owner = owner.value
            yield getattr(owner, "id", "")
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _changed_by(child)


def _strings(node: ast.AST) -> Iterator[str]:
    """Each string. A path is joined up, and an f-string has * for each value."""
    match node:
        case ast.Expr(ast.Constant()):  # a docstring opens no file
            return
        case ast.Constant(str(text)):
            yield text
        case ast.BinOp(ast.BinOp(left, ast.Div(), ast.Constant(str(a))), ast.Div(), ast.Constant(str(b))):
            yield from _strings(ast.BinOp(left, ast.Div(), ast.Constant(f"{a}/{b}")))
        case ast.JoinedStr(pieces):
            pattern = "".join(str(each.value) if isinstance(each, ast.Constant) else "*" for each in pieces)
            if re.match(r"[^.]*[^.*/]", pattern):  # f"{name}.txt" says nothing of which file it means
                yield pattern
            yield from (
                text for each in pieces if isinstance(each, ast.FormattedValue) for text in _strings(each)
            )
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _strings(child)


def words_in(text: str) -> set[str]:
    """All in prose that could be a file's name. Chinese runs on into one with no space."""
    found = re.findall(r"[\w./-]+", text) + re.findall(r"[\w./-]+", text, re.ASCII)
    return {word.rstrip(".") for word in found}


def named_files(texts: set[str], files: Iterable[str]) -> set[str]:
    """The files that one of the texts names beyond doubt."""
    found = set()
    for text in map(_as_path, texts):
        meant = [name for name in files if _ends(name.lower(), text) or _ends(text, name.lower())]
        found |= {name for name in meant if len(meant) == 1 or name.lower() == text}
    return found


def closeness(texts: set[str], name: str) -> float:
    """How nearly the texts point at a file: not at all, by a pattern, by a folder, by its stem or by name."""
    path, best = PurePosixPath(name.lower()), 0.0
    places = [*reversed(path.parents[:-1]), path.with_suffix("")]
    for text in filter(None, map(_as_path, texts)):
        if text == str(path):
            return len(places) + 1
        folder = re.sub(r"/[^/]*\*.*", "", text)
        best = max([best, *(depth for depth, place in enumerate(places, 1) if _ends(str(place), folder))])
        if _ends(str(path), text) or (("/" in text or len(places) == 1) and _fits(path, text)):
            best = max(best, 0.5)
    return best


def _fits(path: PurePosixPath, pattern: str) -> bool:
    return "*" in pattern and any(map(str.isalnum, pattern)) and path.match(pattern)


def _as_path(text: str) -> str:
    return text.lower().replace("\\", "/").removeprefix("./").strip("/")  # as Windows would find it


def _ends(path: str, end: str) -> bool:
    return f"/{path}".endswith(f"/{end}")


def without(source: bytes, gone: set[Part]) -> bytes:
    """A module without these parts, and without loose comments: one may be an old check."""
    lines, body = source.splitlines(keepends=True), ast.parse(source).body
    places = {_place(part.alias or part.statement) for part in gone}
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            left = [alias for alias in statement.names if _place(alias) not in places]
            if not left:
                places.add(_place(statement))
            elif left != statement.names:
                statement.names, span = left, _span(statement)
                lines[span.start : span.stop] = [ast.unparse(statement).encode() + b"\n"] + [b""] * (
                    len(span) - 1
                )
    goes = [_place(statement) in places for statement in body]
    for index, statement in enumerate(body):
        if index and isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            goes[index] = any(goes[index - 1 : index + 2])  # a string that serves as a comment

    def end_of_body(gap: range) -> int:
        return max((n + 1 for n in gap if re.match(rb"[ \t]+#", lines[n])), default=gap.start)

    spans, dropped = [range(0), *map(_span, body), range(len(lines), len(lines))], set[int]()
    for before, span, after, is_gone in zip(spans, spans[1:], spans[2:], goes, strict=False):
        above, below = range(before.stop, span.start), range(span.stop, after.start)
        stop = below.stop  # a comment stays only where it clings to a statement that stays
        while after and stop > below.start and lines[stop - 1].startswith(b"#"):
            stop -= 1
        while after and stop > below.start and not lines[stop - 1].strip():
            stop -= 1
        dropped |= set(range(end_of_body(above if is_gone else below), stop))
    dropped -= {n for n, line in enumerate(lines[:2]) if re.match(rb"#.*coding[:=]", line)}
    return b"".join(line for number, line in enumerate(lines) if number not in dropped)


def _place(node: ast.stmt | ast.alias | None) -> tuple[bool, int, int] | None:
    return (isinstance(node, ast.alias), node.lineno, node.col_offset) if node else None


def _span(statement: ast.stmt) -> range:
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
    return range(first - 1, statement.end_lineno or first)
