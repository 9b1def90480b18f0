"""Carries a student's edits from an old template to a new one.

A merge by lines alone gives up when the line beside an answer changes. This one follows each TODO to its new
place, and hands back only what it can show to be sound.
"""

import ast
import builtins
import re
import symtable
from collections.abc import Iterator
from difflib import SequenceMatcher

TODO = re.compile(r"^[^#]*\btodo\(\d+\)")
Function = ast.FunctionDef | ast.AsyncFunctionDef
_Edit = tuple[int, int, list[str]]  # these lines take the place of those from a start to an end


def merge(old: str, new: str, work: str, is_python: bool = True) -> str | None:
    """`new`, with the edits that turned `old` into `work`. None if that takes a person."""
    if old == new or work == new:
        return work
    before, after, own = old.split("\n"), new.split("\n"), work.split("\n")
    if _has_every_change(before, after, own):
        return work
    places = _places(before, after, is_python)
    merged, written, done = [], [], 0
    edits = [_moved(edit, before, after, places) for edit in _edits(before, own, is_python)]
    for start, end, lines in sorted(filter(None, edits), key=lambda edit: edit[:2]):
        if start < done:
            return None
        merged += after[done:start] + lines
        written += lines
        done = end
    text = "\n".join(merged + after[done:])
    return text if all(edits) and (not is_python or _is_sound(old, new, work, text, written)) else None


def is_behind(old: str, new: str, work: str) -> bool:
    """Whether `work` lacks some change that turned the code of `old` into that of `new`."""
    return not _has_every_change(*(_code_of(text) for text in (old, new, work)))


def _code_of(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n") if _is_code(line) and not TODO.match(line)]


def _has_every_change(before: list[str], after: list[str], own: list[str]) -> bool:
    """`own` has each line that was put in, and none that was taken out, where the change has them."""
    stayed, were_there = _matched(before, after)
    put_in = {
        i for i, line in enumerate(after) if i not in were_there and line.strip() and not TODO.match(line)
    }
    taken_out = {i for i, line in enumerate(before) if i not in stayed and line.strip()}
    return put_in <= _matched(after, own)[0] and not taken_out & _matched(before, own)[0]


def _matched(some: list[str], others: list[str]) -> tuple[set[int], set[int]]:
    """The indexes, in each, of the lines that they share."""
    blocks = SequenceMatcher(None, some, others, False).get_matching_blocks()
    return {i + n for i, _, size in blocks for n in range(size)}, {
        j + n for _, j, size in blocks for n in range(size)
    }


def _is_code(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _edits(before: list[str], own: list[str], is_python: bool) -> Iterator[_Edit]:
    trim = str.rstrip if is_python else str  # spaces at a line's end are no edit to code
    matcher = SequenceMatcher(None, list(map(trim, before)), list(map(trim, own)), False)
    return ((i, j, own[k:m]) for change, i, j, k, m in matcher.get_opcodes() if change != "equal")


def _places(before: list[str], after: list[str], is_python: bool) -> dict[int, int]:
    """For each old line that the new text still has, its index there. It may have moved or been indented."""
    places = _todo_places(before, after) if is_python else {}
    for least in (1, 2):  # what is left after the first round has moved, and one line alone would be chance
        taken = set(places.values())
        old = [i for i, line in enumerate(before) if i not in places and not TODO.match(line)]
        new = [i for i, line in enumerate(after) if i not in taken and not TODO.match(line)]
        matcher = SequenceMatcher(
            None, [before[i].strip() for i in old], [after[i].strip() for i in new], False
        )
        for i, j, size in matcher.get_matching_blocks():
            places.update(zip(old[i : i + size], new[j : j + size], strict=True) if size >= least else ())
    return places


def _todo_places(before: list[str], after: list[str]) -> dict[int, int]:
    """A TODO is known by its function and its words sooner than by its number, which a new TODO shifts."""
    old, new = _todo_signs(before), _todo_signs(after)
    places: dict[int, int] = {}
    for kind in range(4):
        for index, signs in old.items():
            twins = [i for i in old if old[i][kind] == signs[kind]]
            found = [i for i in new if new[i][kind] == signs[kind]]
            if len(twins) == len(found) == 1 and index not in places and found[0] not in places.values():
                places[index] = found[0]
    return {i: j for i, j in places.items() if _unnumbered(before[i]) == _unnumbered(after[j])}


def _todo_signs(lines: list[str]) -> dict[int, tuple[object, ...]]:
    todos = [index for index, line in enumerate(lines) if TODO.match(line)]
    homes = {i: "".join(re.findall(r"(?m)^ *(?:async )?def (\w+)", "\n".join(lines[:i]))[-1:]) for i in todos}
    signs: dict[int, tuple[object, ...]] = {}
    for index in todos:
        start = next((i + 1 for i in reversed(range(index)) if not lines[i].lstrip().startswith("#")), 0)
        words = [_unnumbered(line) for line in lines[start:index]]
        siblings = [i for i in todos if homes[i] == homes[index]]
        home = homes[index]
        signs[index] = (
            (home, words),
            (home, lines[index].strip(), len(siblings)),
            (home, siblings.index(index), len(siblings)),
            (words, lines[index].strip()),  # its function has a new name
        )
    return signs


def _unnumbered(line: str) -> str:
    return re.sub(r"(?i)(todo[ (])\d+", r"\1", line.strip())


def _moved(edit: _Edit, before: list[str], after: list[str], places: dict[int, int]) -> _Edit | None:
    """The same edit, made to the new text. None if the code that it replaces has changed there."""
    start, end, lines = edit
    if code := [i for i in range(start, end) if _is_code(before[i])]:
        found = [places.get(i, -1) for i in code]
        first, last = found[0], found[-1] + 1
        if -1 in found or found != [i for i in range(first, last) if _is_code(after[i])]:
            return None
        shifts = {_indent(after[places[i]]) - _indent(before[i]) for i in code}
        # The comments that the student took out stay out, unless they have been reworded.
        low, high = code[0], code[-1] + 1
        while low > start and places.get(low - 1) == first - 1:
            low, first = low - 1, first - 1
        while high < end and places.get(high) == last:
            high, last = high + 1, last + 1
    else:
        above = next((i for i in reversed(range(start)) if i in places or _is_code(before[i])), None)
        below = next((i for i in range(end, len(before)) if i in places or _is_code(before[i])), None)
        if end > start and _are_together([places.get(i, -2) for i in range(start, end)]):
            first, last = places[start], places[end - 1] + 1
        elif above is None or above in places:
            first = last = 0 if above is None else places[above] + 1
        elif below is None or below in places:
            first = last = len(after) if below is None else places[below]
        else:
            return None
        near = [i for i in (above, below) if i in places and i is not None and before[i].strip()]
        level = [
            i for i in near if _indent(before[i]) <= min(map(_indent, filter(_is_code, lines)), default=0)
        ]
        shifts = {_indent(after[places[i]]) - _indent(before[i]) for i in level} or {0}
    known = set(places.values())
    beside = [after[i] for i in (first - 1, last) if 0 <= i < len(after) and i not in known]
    if len(shifts) > 1 or {line.strip() for line in beside if _is_code(line)} & {x.strip() for x in lines}:
        return None  # the second: both have added the same line, and it would run twice
    shift = shifts.pop()
    return first, last, [_shifted(line, shift) for line in lines]


def _are_together(indexes: list[int]) -> bool:
    return indexes[0] >= 0 and indexes == list(range(indexes[0], indexes[0] + len(indexes)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _shifted(line: str, shift: int) -> str:
    return " " * max(0, _indent(line) + shift) + line.lstrip(" ") if line.strip() else line


def _is_sound(old: str, new: str, work: str, merged: str, written: list[str]) -> bool:
    """It compiles, and each name and text in the student's lines still means what it did."""
    try:
        compile(merged, "merged", "exec", dont_inherit=True)
        before, after, own, result = map(ast.parse, (old, new, work, merged))
        if _undefined(merged) - _undefined(work):
            return False
    except (SyntaxError, ValueError):
        return False
    used = set(re.findall(r"\w+", "\n".join(filter(_is_code, written))))
    was, now = _functions(before), _functions(after)
    return not (
        (_texts(own) - _texts(before)) - _texts(result)  # indenting a text of several lines changes it
        or (_defined(own) - _defined(before)) & (_defined(after) - _defined(before))
        or any(not _takes_the_same(was[name], now[name]) for name in used & was.keys() & now.keys())
    )


def _undefined(source: str) -> set[str]:
    top = symtable.symtable(source, "merged", "exec")
    scopes, wanted = [top], set()
    for scope in scopes:
        scopes += scope.get_children()
        wanted |= {
            each.get_name() for each in scope.get_symbols() if each.is_global() and each.is_referenced()
        }
    return wanted - {each.get_name() for each in top.get_symbols() if each.is_local()} - set(dir(builtins))


def _texts(tree: ast.Module) -> set[str]:
    values = (str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {re.sub(r"[ \t]+\n", "\n", value) for value in values}


def _defined(tree: ast.Module) -> set[str]:
    """The names that its top level gives a meaning of its own, as an import does not."""
    names = {node.name for node in tree.body if isinstance(node, Function | ast.ClassDef)}
    assigned = [
        part for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign) for part in ast.walk(node)
    ]
    return names | {
        node.id for node in assigned if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }


def _functions(tree: ast.Module) -> dict[str, Function]:
    return {node.name: node for node in ast.walk(tree) if isinstance(node, Function)}


def _takes_the_same(old: Function, new: Function) -> bool:
    """Whether a call that suited the old function suits the new one."""
    was, now = ([each.arg for each in one.args.posonlyargs + one.args.args] for one in (old, new))
    return (
        type(old) is type(new)
        and now[: len(was)] == was
        and len(now) - len(new.args.defaults) <= len(was) - len(old.args.defaults)
        and new.args.kw_defaults.count(None) <= old.args.kw_defaults.count(None)
        and {each.arg for each in old.args.kwonlyargs} <= {each.arg for each in new.args.kwonlyargs}
    )
