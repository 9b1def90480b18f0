import shutil

import pytest
from support import COURSE, ROOT

from minimal_course.cli import main
from minimal_course.workspace import Workspace, template_from

CONFIG = """
format = 1
order = {order}
template = "greet_homework_template.py"
title = {{ en = "Greetings", zh = "问候" }}
time_limit = 5
off_limits = ["string.capwords"]
hints = [{{ en = "First.", zh = "其一" }}, {{ en = "Second.", zh = "其二" }}, {{ en = "Third.", zh = "三" }}]
checks = [
    {{ name = "test_greets", todo = 1, points = 2, title = {{ en = "greets", zh = "打招呼" }} }},
    {{ name = "test_parts", todo = 2, points = 1, title = {{ en = "parts", zh = "道别" }} }},
]
"""
CHECKS = """
from minimal_agents.course.checks import check, expect_equal

@check
def test_greets(attempt):
    name = attempt.word()
    expect_equal(attempt.code.greet(name), f"你好 {name}", "the greeting")

@check
def test_parts(attempt):
    expect_equal(attempt.code.part(), "bye", "the farewell")
"""
SOLUTION = """from minimal_agents.course import todo
def greet(name):
    # BEGIN SOLUTION: todo(1)
    return f"你好 {name}"
    # END SOLUTION
def part():
    # BEGIN SOLUTION: todo(2)
    return "bye"
    # END SOLUTION
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course of our own, in an awkward path. Its homework (9.1 and 9.2) exists only as folders."""
    root = tmp_path / "我的 course [1]"
    for order, name in enumerate(["greet", "again"], 1):
        folder, answers = root / "hw/chapter-9" / name, root / "solutions/chapter-9" / name
        folder.mkdir(parents=True)
        answers.mkdir(parents=True)
        (folder / "homework.toml").write_text(CONFIG.format(order=order), encoding="utf-8")
        (folder / "test_greet.py").write_text(CHECKS, encoding="utf-8")
        (answers / "greet_homework_template.py").write_text(SOLUTION, encoding="utf-8")
        template = template_from(answers / "greet_homework_template.py")
        (folder / "greet_homework_template.py").write_bytes(template.encode())
    monkeypatch.chdir(root)
    return Workspace(root)


@pytest.fixture
def homework(course):
    return course.homework[0]


@pytest.fixture
def solve(course):
    return lambda homework: shutil.copyfile(course.solution(homework), homework.template)


@pytest.fixture
def cli(course, capfd):
    """Run a command, and return its exit code, stdout and stderr."""
    return lambda *words: (main(list(words)), *capfd.readouterr())


@pytest.fixture
def real_course(tmp_path):
    """The real homework and examples with fresh templates, whatever the student has done to hw/."""
    root = tmp_path / "real"
    for part in ("hw", "examples", "solutions"):
        shutil.copytree(ROOT / part, root / part, ignore=shutil.ignore_patterns("__pycache__"))
    for homework in COURSE.homework:
        (root / COURSE.relative(homework.template)).write_bytes(
            template_from(COURSE.solution(homework)).encode()
        )
    shutil.copy(ROOT / "pyproject.toml", root)
    return root


@pytest.fixture
def hand_in(course):
    def write(members):
        for name, data in members.items():
            path = course.root / "class" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())

    return write
