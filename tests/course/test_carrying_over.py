"""Carrying answers into a changed template, and noticing an answer that is still on the old one."""

import pytest
from support import COURSE

from minimal_course.updating.merging import is_behind, merge
from minimal_course.updating.outdated import is_written_on, outdated
from minimal_course.workspace import template_from, without_markers

OLD = """import json

from minimal_agents.course import todo

LIMIT = 3


def clip(text):
    return text[:LIMIT]


def first(word):
    word = word.strip()
    # TODO 1: Clip it.
    todo(1)
    return short


def second(items):
    # TODO 2: Count them.
    todo(2)


def main():
    first("demo")
"""
ONE, TWO = "short = clip(word)", "return len(items)"
WORK = OLD.replace("todo(1)", ONE).replace("todo(2)", TWO)
CHANGES = [
    ("LIMIT = 3", "LIMIT = 4"),
    ("return short", "return short.upper()"),
    ("    return short", "    short += '!'\n    return short"),
    ("word.strip()", "word.lower()"),
    ("    word = word.strip()\n", ""),
    ("def clip(text)", "def clip(text, end='')"),
    ("def second(items)", "def count(items)"),
    ("import json", "import json\nimport re"),
]


@pytest.mark.parametrize(("old", "new"), [*CHANGES, ("Clip it", "Shorten it")])
def test_answers_are_carried_once(old, new):
    template, expected = OLD.replace(old, new), WORK.replace(old, new)
    assert merge(OLD, template, WORK) == expected
    assert merge(OLD, template, expected) == expected


@pytest.mark.parametrize("line", ["    return 0\n", "        return 0\n"])
def test_a_change_is_not_taken_for_made_because_the_answer_has_such_a_line(line):
    old = OLD.replace("    return text[", "    if text:\n        pass\n            \n    return text[")
    new = old.replace("            \n", line)
    work = old.replace("todo(1)", ONE).replace(
        "    todo(2)", "    if not items:\n        return 0\n    return 0"
    )
    assert is_behind(old, new, work) and outdated(new, work.encode())
    assert merge(old, new, work) == work.replace("            \n", line)


def test_a_line_that_is_only_indented_anew_is_a_change():
    old = OLD.replace("    return text[", "    for _ in text:\n        pass\n        return text[")
    new, work = old.replace("        return text[", "    return text["), old.replace("todo(1)", ONE)
    assert is_behind(old, new, work) and outdated(new, work.encode())
    assert merge(old, new, work) == new.replace("todo(1)", ONE)


def test_spaces_at_the_ends_of_lines_are_no_edit():
    merged = merge(OLD, OLD.replace("= 3", "= 4"), WORK.replace("\n", " \n"))
    assert merged.replace(" \n", "\n") == WORK.replace("= 3", "= 4")


def test_the_students_other_edits_come_along():
    def edit(text):
        return text.replace("    # TODO 2: Count them.\n", "").replace("json", "json, os") + "# 笔记\n"

    assert merge(OLD, OLD.replace("= 3", "= 4"), edit(WORK)) == edit(WORK).replace("= 3", "= 4")


def test_an_answer_follows_its_todo_when_that_is_moved_renumbered_or_indented():
    def change(text, one):
        start, end = text.index("def first"), text.index("def second")
        text = text[:start] + "def zero():\n    todo(0)\n\n\n" + text[end:] + "\n\n" + text[start:end]
        for number in (2, 1, 0):
            text = text.replace(f"todo({number})", f"todo({number + 1})")
        return text.replace(
            f"    # TODO 1: Clip it.\n    {one}", f"    if word:\n        # TODO 1: Clip it.\n        {one}"
        )

    assert merge(OLD, change(OLD, "todo(2)"), WORK) == change(WORK, ONE)


@pytest.mark.parametrize(
    ("old", "new", "work"),
    [
        ("word", "term", WORK),  # a name that the answer uses is gone
        ("return short", "return clipped", WORK),
        ("def clip(text)", "def clip(size, text)", WORK),
        ("def clip(text)", "async def clip(text)", WORK),
        ("todo(2)", "return 0", WORK),
        ("LIMIT = 3", "LIMIT = 4", WORK.replace("= 3", "= 5")),
        ("LIMIT = 3", "LIMIT = 4", WORK.replace(TWO, "return len(")),
        ("LIMIT = 3", "LIMIT = 3\nSIZE = 1", WORK + "SIZE = 2\n"),
        ("    todo(2)", "    if items:\n        todo(2)", WORK.replace(TWO, 'return """a\n    b"""')),
    ],
)
def test_what_would_not_be_sound_is_left_to_the_student(old, new, work):
    assert merge(OLD, OLD.replace(old, new), work) is None


@pytest.mark.parametrize(
    ("old", "new"), [*CHANGES[:4], *CHANGES[5:7], ("    return text[:LIMIT]", "    pass")]
)
def test_an_answer_on_an_older_template_is_noticed(old, new):
    assert "older template" in outdated(OLD.replace(old, new), WORK.encode())
    assert outdated(OLD.replace(old, new), WORK.replace(old, new).encode()) is None


def test_a_students_own_touches_are_not_taken_for_an_older_template(tmp_path):
    work = (
        WORK.replace("import json\n", "").replace('"demo"', "'mine'").replace("[:LIMIT]", "[ : LIMIT ]  # 注")
    )
    work = work.replace("(text):\n", "(text):\n    print(text)\n") + "def helper():\n    pass\n"
    assert outdated(OLD, work.replace("\n", "\r\n").encode("gbk"), tmp_path) is None
    (tmp_path / "test_it.py").write_text("attempt.code.main()")
    assert "first('demo')" in outdated(OLD, work.encode(), tmp_path)
    assert outdated(OLD, b"def broken(") is outdated(OLD, b"print(1)") is None


def test_no_bundled_solution_is_taken_for_outdated():
    for solution in map(COURSE.solution, COURSE.homework):
        assert outdated(template_from(solution), without_markers(solution).encode()) is None, solution


@pytest.mark.parametrize(
    "style",
    [
        lambda code: code,
        lambda code: code.replace('"', "'").replace(": ", ":").replace("{", "{\n    "),
        lambda code: code.replace(" -> int", "").replace('    """Its price."""\n', ""),
    ],
)
def test_an_earlier_template_is_known_in_any_layout(style):
    old = 'PRICES = {"tea": 1}\ndef cost(name) -> int:\n    """Its price."""\n    todo(1)\n'
    for new in (old.replace("1}", '1, "juice": 5}'), old.replace("(name)", "(name, n=1)")):
        for template, is_old in ((old, True), (new, False)):
            answer = style(template.replace("todo(1)", "return PRICES[name]"))
            assert is_written_on(old, new, answer.encode()) == is_old
