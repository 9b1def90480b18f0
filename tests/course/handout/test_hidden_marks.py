"""What a student is told of a hidden check, and of the hints that a handout lacks."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

from submissions import NAME, PLACE, RIGHT

from minimal_course.classroom import gradescope
from minimal_course.commands import homework as commands
from minimal_course.grader import grade
from minimal_course.progress import score_lines
from minimal_course.workspace import Workspace

RARE = """@check
def test_rare(attempt):
    expect_equal(attempt.code.greet(open("rare.txt").read()), "你好 ZEBRA", "the greeting")
"""
# It prints, raises and remembers what it is given, and quotes every file around it.
TALKATIVE = """from pathlib import Path
import builtins
seen = vars(builtins).setdefault("seen", [])
def greet(name):
    seen.append(name)
    print(name)
    if name.isupper():
        raise ValueError(name)
    return f"你好 {name}"
def part():
    return seen, [path.read_bytes()[:9] for path in Path().glob("*.txt")], list(Path().glob("test_*"))
"""


def test_a_student_hears_that_more_will_be_run(hide, put, handout, cli, monkeypatch):
    hide(RARE)
    put({"rare.txt": "ZEBRA"})
    handout("--no-solutions")
    monkeypatch.chdir(handout.root)
    Path(PLACE).write_text(RIGHT, "utf-8")
    more = "Your teacher will run more checks, which are hidden (checks: 1, points: 4)."
    code, out, _ = cli("check", "9.1")
    assert (code, more in out, "3/3" in out, "Full marks" in out) == (0, True, True, False)
    assert "every check that you can run here" in out
    assert more in cli("status")[1]
    row = json.loads(cli("status", "--json")[1])["homework"][0]
    assert (row["score"], row["max_score"], row["hidden_checks"], row["hidden_points"]) == (3, 3, 1, 4)

    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(commands, "_wait_for_save", stop)
    assert more in cli("watch", "9.1")[1]
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    plain = subprocess.run([sys.executable, "-m", "pytest", "hw/chapter-9/greet"], capture_output=True)
    assert (plain.returncode, b"2 passed" in plain.stdout) == (0, True)


def test_a_handout_gives_no_marks(hide, handout, cli, monkeypatch, course):
    hide(RARE)
    handout("--no-solutions")
    homework = Workspace(handout.root).homework[0]
    score = grade(homework, course.solution(homework))
    assert (score.points, "lacks the hidden checks" in score.reason) == (None, True)
    monkeypatch.chdir(handout.root)
    assert "lacks the hidden checks" in cli("gradescope")[2]


def test_every_check_may_be_hidden(put, handout, cli, monkeypatch):
    settings = Path("hw/chapter-9/greet/homework.toml").read_text("utf-8")
    put({"homework.toml": settings.replace("todo =", "hidden = true, todo =")})
    assert "hw/chapter-9/greet/test_greet.py" not in handout("--no-solutions")[1]
    monkeypatch.chdir(handout.root)
    assert "0 of 2 finished" in cli("status")[1] and "First." in cli("hint")[1]
    code, out, _ = cli("check", "9.1")
    assert (code, "checks: 2, points: 3" in out, "Nothing is checked here" in out) == (0, True, True)


def test_no_message_has_a_hidden_input(hide, put, course):
    hide(RARE)
    put({"rare.txt": "ZEBRA", NAME: TALKATIVE})
    score = grade(Workspace(course.root).homework[0])
    assert (score.points, "ZEBRA" in score.problems["test_rare"]) == (2, True)
    assert "[], [])" in score.problems["test_parts"]
    for in_full in (True, False):
        shown = str(list(score_lines(score, "en", in_full))) + str(score.as_json("en"))
        assert "ZEBRA" not in shown and "rare names (hidden)" in shown


def test_a_crash_in_a_hidden_check_costs_no_visible_one(hide, put, course):
    hide(RARE)
    crash = "(name):\n    if name.isupper(): import os; os.kill(os.getpid(), 9)"
    put({"rare.txt": "ZEBRA", NAME: RIGHT.replace("(name):", crash)})
    score = grade(Workspace(course.root).homework[0])
    assert (score.points, score.cut_short) == (3, True)
    assert "os.kill" not in str(list(score_lines(score, "en")))


def test_a_test_file_that_does_not_load_tells_no_input(hide, course):
    hide("A = {}['ZEBRA']\n" + RARE)
    reason = grade(Workspace(course.root).homework[0]).reason
    assert "KeyError" in reason and "ZEBRA" not in reason


def test_gradescope_runs_it_and_shows_no_input(hide, put, cli, hand_in, course, capfd):
    hide(RARE)
    put({"rare.txt": "ZEBRA", "answer_draft.py": RIGHT})
    out = cli("gradescope", "--homework", "9.1")[1]
    assert "points to 7" in out and "keep it from students" in out and "answer_draft.py" in out
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall("class/source")
    assert not list(Path("class").rglob("answer_draft.py"))
    hand_in({f"submission/greet/{NAME}": TALKATIVE})
    gradescope.main(course.root / "class/source", course.root / "class")
    text = Path("class/results/results.json").read_text("utf-8")
    results = json.loads(text)
    assert [test["visibility"] for test in results["tests"]] == ["after_published", "visible", "visible"]
    assert (results["score"], "ZEBRA" in text, results["stdout_visibility"]) == (2, False, "hidden")
    assert "ZEBRA" in capfd.readouterr().out


def test_a_teacher_chooses_how_many_hints(put, handout, cli, course, monkeypatch):
    settings = Path("hw/chapter-9/greet/homework.toml").read_text("utf-8")
    put({"homework.toml": settings.replace("hints = [", 'hints = [{ todo = 2, en = "On two." }, ')})

    def hints(*options):
        monkeypatch.chdir(course.root)
        text = handout("--no-solutions", *options)[1]["hw/chapter-9/greet/homework.toml"].decode()
        monkeypatch.chdir(handout.root)
        return [hint for hint in ("On two.", "First.", "Second.", "Third.") if hint in text]

    assert len(hints()) == 4
    assert hints("--hints", "2") == hints() == ["On two.", "First.", "Second."]  # the choice is remembered
    first, second = cli("hint", "9.1")[1], cli("hint", "9.1")[1]
    assert "Hint 1 of 2" in first and "gives the answer" not in first
    assert "all the hints that your teacher handed out" in second
    assert hints("--hints", "0") == []
    assert "without hints" in cli("hint", "9.1")[1]
    assert len(hints("--hints", "3")) == 4
