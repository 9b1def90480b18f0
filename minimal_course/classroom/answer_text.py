"""The Python in a student's file, whether it was saved in another encoding or as a notebook."""

import ast
import json
import re
from collections import Counter
from dataclasses import dataclass

from minimal_agents._internal.files import checked, decode

_DEFINITION = re.compile(r"^(?:async +def|def|class) +(\w+)", re.MULTILINE)
_DECLARED_ENCODING = re.compile(r"\A((?:[ \t]*(?:#.*)?\n)??[ \t]*#.*?coding[:=][ \t]*)[-\w.]+")
_TODO = re.compile(r"\btodo\(")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Statements = list[tuple[ast.stmt | None, str]]  # each with its text; None if it does not parse


def text_of(data: bytes) -> str:
    """Ready to be saved as UTF-8, so a first line that names another encoding is corrected."""
    return _DECLARED_ENCODING.sub(r"\1utf-8", re.sub(r"\r\n?", "\n", decode(data)))


def defined_in(text: str) -> set[str]:
    """Its functions and classes, found even if it has a syntax error."""
    return set(_DEFINITION.findall(text)) - {"main"}


def quoted_in(words: str) -> set[str]:
    """The functions and classes whose code stands among other words."""
    return set(re.findall(r"\b(?:def|class) +(\w+) *[(:]", words))


def to_write_in(template: str) -> set[str]:
    return _with_todo(template) or defined_in(template)


def written_in(text: str) -> set[str]:
    return defined_in(text) - _with_todo(text)


def _with_todo(text: str) -> set[str]:
    return {name for name, body in _bodies(text) if _TODO.search(body)} - {"main"}


def _bodies(text: str) -> list[tuple[str, str]]:
    _, *pieces = _DEFINITION.split(text)
    return list(zip(pieces[::2], pieces[1::2], strict=True))


def imported_by(text: str) -> set[str]:
    """Every part of each module's name."""
    names = []
    for node in ast.walk(_parsed(text) or ast.Module([], [])):
        if isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names += [each.name for each in node.names]
    return {part for name in names for part in name.split(".")}


def completed(text: str, template: str) -> str:
    """Functions that were copied out of the template, with the supplied lines that stayed behind."""
    tree, given = _parsed(text), _parsed(template)
    if not (tree and given) or "minimal_agents.course" in text:  # it is the template, filled in
        return text
    bound, imports = _changed_by(tree), list(filter(_is_import, given.body))
    missing = [n for n in given.body if not _is_import(n) and _changed_by(n) and not _changed_by(n) & bound]
    lacking = _changed_by(ast.Module(missing, [])) - _with_todo(template) - {"main"}
    if not (lacking or (_used_by(tree) - bound) & _changed_by(given)):
        return text
    first, last = _around(missing, bound)
    future = r"(?m)^from __future__ .*\n"  # it must stay at the top
    before, after = (ast.unparse(ast.Module(nodes, [])) for nodes in (imports + first, last))
    return "".join(re.findall(future, text)) + f"{before}\n{re.sub(future, '', text)}\n{after}\n"


def _around(supplied: list[ast.stmt], own: set[str]) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """What can go before the student's code, which may need it as it loads, and what must follow."""
    first: list[ast.stmt] = []
    last: list[ast.stmt] = []
    for node in supplied:
        (last if _used_by(node) & own else first).append(node)
        own = own.union(*map(_changed_by, last[-1:]))
    return first, last


@dataclass
class _Cell:
    cell_type: str
    source: str | list[str] = ""


@dataclass
class _Notebook:
    cells: list[_Cell]


def cells_of(text: str) -> list[str]:
    """A notebook's code, without IPython's own commands. Raises ValueError if it is no notebook."""
    cells = (cell for cell in checked(_Notebook, json.loads(text)).cells if cell.cell_type == "code")
    return [without_magics("".join(cell.source).replace("\r\n", "\n")) for cell in cells]


def without_magics(code: str) -> str:
    """Only where it is not Python as it stands: a line in a string may start with % too."""
    plain = re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", code)
    return code if plain == code or _parsed(code) else plain


def words_of(text: str) -> str:
    """A notebook's other cells."""
    cells = checked(_Notebook, json.loads(text)).cells
    return "\n".join("".join(cell.source) for cell in cells if cell.cell_type != "code")


def program_from(cells: list[str], template: str) -> str:
    """The definitions, and what they need. A cell that tries something out could fail here."""
    given = _parsed(template) or ast.Module([], [])
    statements = _with_supplied(_statements(cells, defined_in(template)), given)
    needed = {"*"}.union(*(_changed_by(node) for node in given.body if not _is_import(node)))
    kept = {index for index, (node, _) in enumerate(statements) if node is None}
    while more := {
        index: node
        for index, (node, _) in enumerate(statements)
        if node and index not in kept and _changed_by(node) & needed
    }:
        kept |= more.keys()
        needed = needed.union(*map(_used_by, more.values())) - {"__file__"}
    return "".join(f"{statements[index][1]}\n" for index in sorted(kept))


def disturbed(program: str, template: str) -> list[str]:
    """The template's names that a notebook sets and then changes, as a cell that tries something out may."""

    def changes(text: str) -> Counter[str]:
        body = (_parsed(text) or ast.Module([], [])).body
        plain = {ast.unparse(n): n for n in body if not (isinstance(n, _Definition) or _is_import(n))}
        return Counter(name for node in plain.values() for name in _changed_by(node))

    own, bodies = changes(program), _bodies(program)
    written = {name for name, body in bodies if not _TODO.search(body)}
    undone = [name for name, body in dict(bodies).items() if name in written and _TODO.search(body)]
    return [name for name, times in changes(template).items() if own[name] > times] + undone


def _statements(cells: list[str], wanted: set[str]) -> _Statements:
    statements: _Statements = []
    for cell in cells:
        defined = defined_in(cell)
        # A cell with a syntax error counts only until a later one mends it.
        statements = [(node, text) for node, text in statements if node or not defined_in(text) <= defined]
        if tree := _parsed(cell):
            lines = cell.split("\n")
            for node in tree.body:
                first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
                whole = "\n".join(lines[first - 1 : node.end_lineno])
                statements.append((node, whole if isinstance(node, _Definition) else ast.unparse(node)))
        elif defined & wanted:
            statements.append((None, cell))
    return statements


def _with_supplied(statements: _Statements, template: ast.Module) -> _Statements:
    """The template's own lines for what the notebook left out, and for its paths: it has no `__file__`."""
    paths = [node for node in template.body if isinstance(node, ast.Assign) and "__file__" in _used_by(node)]
    places: set[str] = set().union(*map(_changed_by, paths))
    own = [(node, text) for node, text in statements if not (node and _changed_by(node) & places)]
    bound = places.union(*(_changed_by(node) for node, _ in own if node))
    missing = [node for node in template.body if not (_is_import(node) or _changed_by(node) & bound)]
    before = [*filter(_is_import, template.body), *paths]
    own = [(node, text) for node, text in own if text not in map(ast.unparse, before)]
    first, last = _around(missing, bound - places)
    return [(n, ast.unparse(n)) for n in before + first] + own + [(n, ast.unparse(n)) for n in last]


def _parsed(code: str) -> ast.Module | None:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _changed_by(node: ast.AST) -> set[str]:
    """The names that a statement binds, or whose objects it may change, as `tools.append(x)` does."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.alias(name, other):
            return {other or name.partition(".")[0]}
        case ast.Name(name, ast.Store()):
            return {name}
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
            return {name} - {"asyncio"}
        case ast.Attribute(ast.Name(name), _, ast.Store()) | ast.Subscript(ast.Name(name), _, ast.Store()):
            return {name}
        case ast.comprehension():
            return set()
    return set().union(*map(_changed_by, ast.iter_child_nodes(node)))


def _used_by(node: ast.AST) -> set[str]:
    """The names that it takes from outside itself."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    used: set[str] = set().union(*map(_used_by, ast.iter_child_nodes(node)))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        own = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        inside = [each for statement in node.body for each in ast.walk(statement)]
        own |= {each.id for each in inside if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        own -= {name for each in inside if isinstance(each, ast.Global) for name in each.names}
        return (used - own).union(*map(_used_by, (node.args, *node.decorator_list)))
    return used
