"""A copy takes only the files that belong to it."""

import json
from pathlib import Path

import pytest
from submissions import HALF, NAME, PLACE, RIGHT, zipped

FOLDER = "hw/chapter-9/greet/"


def test_strays_stay_behind_and_data_goes(course, homework, put, handout):
    marked = course.solution(homework).read_text("utf-8")
    filled = homework.template.read_text("utf-8").replace("todo(2)", "return 'b' + 'ye'")
    strays = {
        "answer_draft.py": marked,
        "mine.txt": RIGHT.encode("gbk"),
        "other.py": HALF,
        "README.md.bak": "",
        "a.txt~": "",
        "table - 副本 (2).csv": "",
        "helper copy.py": "",
        "prod.env": "KEY=sample",
        "marks/feedback/li.txt": "",
        "/hw/week1/journal.jsonl": "",
        "/hw/week1/grades.csv": "",
        f"/hw/class/张三/{NAME}": "",
        "/hw/class/张三/report.txt": "",
        "/hw/li.zip": zipped({PLACE: HALF}),
        "/hw/li.rar": "",
        "/examples/chapter-9/half.py": filled,
        "/lessons/en/09-a-checkpoint.ipynb": "{}",
        "/lessons/en/try.ipynb": json.dumps({"cells": [{"source": RIGHT.splitlines(True)}]}),
        "/docs/answers.md": f"```python\n{RIGHT}```",
    }
    data = {
        "helper.py": "def shout(text):\n    return text.upper()",
        "data/table.csv": "a,b",
        "data.zip": zipped({"a.txt": "a"}),
        "grades.csv": "a,b",
        "README.md": "Read `grades.csv`.",
        "/examples/chapter-9/demo.py": "def greet(name): ...",
    }
    before = handout("--no-solutions")[1].keys()
    put(strays | data)
    said, files = handout("--no-solutions")
    assert files.keys() - before == {name[1:] if name[0] == "/" else FOLDER + name for name in data}
    for told in (
        "answer_draft.py (it holds an answer)",
        "hw/class/ (",
        "marks/ (marks",
        "It has no solutions",
    ):
        assert told in said


def test_an_answer_that_a_check_needs_is_refused_unless_that_check_is_hidden(hide, put, handout):
    put({"reference.py": RIGHT})
    check = "import reference\n@check\ndef test_rare(attempt):\n    reference.part()\n"
    hide(check, key="hidden = false")
    assert "reference.py holds an answer" in handout("--no-solutions", code=2)[0]
    hide(check)
    assert FOLDER + "reference.py" not in handout("--no-solutions")[1]


def test_a_template_with_no_solution_is_not_vouched_for(course, homework, solve, handout):
    solve(homework)
    course.solution(homework).unlink()
    assert b"bye" not in handout("--no-solutions")[1][PLACE]  # its own markers make the template
    homework.template.write_text(RIGHT, "utf-8")  # which also answers the other homework
    assert "holds an answer" in handout("--no-solutions", code=2)[0]
    homework.template.write_text("def other(): return 1")
    said = handout("--no-solutions")[0]
    assert "copied as it is" in said and "It has no solutions" not in said


@pytest.mark.parametrize("name", [PLACE, "tried.py", ".env"])
def test_what_was_put_in_the_folder_is_kept_and_pointed_out(handout, name):
    handout("--no-solutions")
    (handout.root / name).write_text(RIGHT if name != ".env" else "KEY=sample", "utf-8")
    said, files = handout("--no-solutions")
    assert name in files and f"or a key:\n  {name}" in said and "It has no solutions" not in said


def test_init_leaves_a_handouts_launcher_alone(handout, cli, course, monkeypatch):
    launcher = handout("--no-solutions")[1]["course.py"]
    (handout.root / "minimal_course").mkdir()
    monkeypatch.chdir(handout.root)
    code, _, err = cli("init", ".", "--from", str(course.root))
    assert (code, "python course.py update --from" in err) == (2, True)
    assert Path("course.py").read_bytes() == launcher


def test_a_mend_made_only_in_the_template_is_pointed_out(homework, solve, handout):
    solve(homework)
    assert "If that is a mend" not in handout("--no-solutions")[0]
    homework.template.write_text(homework.template.read_text("utf-8").replace("part()", "part(x=1)"), "utf-8")
    assert "If that is a mend, make it in solutions/chapter-9/greet/" in handout("--no-solutions")[0]
