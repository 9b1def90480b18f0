"""Marks over a term: adding up, one row for each student, and older folders."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from submissions import HALF, PLACE, RIGHT, zipped
from support import ROOT
from term import ONE, SECOND, TWO, WRONG, QuickGrader

from minimal_course.score import Score
from minimal_course.workspace import without_markers


def test_weeks_add_up_and_regrading_one_student_leaves_the_rest(term):
    term.grade("w1", {f"li/{PLACE}": HALF, f"wu/{PLACE}": RIGHT})
    term.grade("w2", {f"li/{SECOND}": RIGHT, f"wu/{SECOND}": WRONG}, due="9.2")
    assert "li, chapter-9/greet: was 2, now 3" in term.grade("again", {f"li/{PLACE}": RIGHT})
    assert term.table()[0] == ["student", ONE, TWO, "total"]
    assert term.marks == {"li": ["3", "3", "6"], "wu": ["3", "1", "4"]}
    assert term.feedback("wu").startswith("wu: 4/6") and "Score: 3/3" in term.feedback("wu")


@pytest.mark.parametrize("due", ["", "9"])
def test_a_later_download_without_an_earlier_homework_changes_nothing(term, homework, due):
    in_doubt = {f"wu/a/{PLACE}": HALF, f"wu/b/{PLACE}": RIGHT}
    term.grade("w1", {f"li/{PLACE}": RIGHT, **in_doubt}, due=due)
    untouched = {f"li/{PLACE}": homework.template.read_bytes()}
    term.grade("w2", {f"li/{SECOND}": HALF, f"wu/{SECOND}": HALF, **untouched}, due=due)
    assert term.marks == {"li": ["3", "2", "5"], "wu": ["", "2", ""]}


def test_a_damaged_zip_blanks_only_its_own_week(term):
    term.grade("w1", {f"li/{PLACE}": RIGHT, f"wu/{PLACE}": RIGHT}, due="")
    assert term.marks["li"] == ["3", "0", "3"]
    term.grade("w2", {"li.zip": "damaged", f"xu/{SECOND}": HALF}, due="")
    assert term.marks == {"li": ["3", "", ""], "wu": ["3", "", ""], "xu": ["", "2", ""]}
    assert "Their earlier mark was 3" in term.grade("w2")
    assert term.marks["li"] == ["", "", ""]


def test_a_zipped_download_shows_lateness_and_keeps_the_latest_attempt(term):
    Path("late.zip").write_bytes(zipped({"doejan_LATE_101_9002_hw.zip": zipped({PLACE: RIGHT})}))
    assert "Late:\n  chapter-9/greet: doejan_101" in term.grade("late.zip")
    assert "Late. Latest attempt: 9002." in term.feedback("doejan_101")
    assert "older than the one marked" in term.grade("w1", {"doejan_101_9001_hw.zip": zipped({PLACE: HALF})})
    assert term.marks == {"doejan_101": ["3", "3"]}


def test_a_replaced_answer_does_not_win_again(term):
    term.grade("w1", {f"li/{PLACE}": HALF})
    term.grade("again", {f"li/{PLACE}": RIGHT})
    for _ in range(2):
        assert "type 2 in grades.csv" in term.grade("w1").partition("For you to look at:")[2]
        assert term.marks == {"li": ["3", "3"]}
    term.type_in({("li", ONE): "2"})
    assert "type 2" not in term.grade("w1")
    assert term.marks == {"li": ["2", "2"]}


def test_a_blank_that_was_settled_does_not_come_back(term):
    week = {"2023001-张三.pdf": "%PDF", f"2023002-李四/{PLACE}": HALF}
    term.grade("w1", week)
    term.grade("mail", {f"2023001-张三/{PLACE}": RIGHT})
    assert "the mark stays 3" in term.grade("w1 (1)", week)
    assert term.marks["2023001-张三"] == ["3", "3"]
    assert "was 3, now blank" in term.grade("w1", {"2023001-张三.pdf": "%PDF, and more"})


@pytest.mark.parametrize("late", [{f"li/{SECOND}": HALF, f"wu/{PLACE}": HALF}, {f"wu/{SECOND}": HALF}])
def test_a_report_on_other_homework_leaves_an_earlier_mark(term, late):
    term.grade("w1", {f"li/{PLACE}": RIGHT})
    term.grade("w2", {"li/report.docx": "x", **late}, due="9")
    assert term.marks["li"][0] == "3"


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_an_answer_just_begun_does_not_replace_the_finished_one(term, order):
    answers = {"a": RIGHT, "b": HALF + "def more():\n    todo(2)\n"}
    for each in order:
        term.grade(each, {moodle("Ann Lee", ord(each), PLACE): answers[each]})
    assert term.marks == {"Ann Lee": ["3", "3"]}


def test_forgetting_the_homework_once_adds_no_column(term):
    term.grade("w1", {f"li/{PLACE}": HALF})
    term.grade("again", {f"li/{PLACE}": RIGHT}, due="")
    assert term.table() == [["student", ONE, "total"], ["li", "3", "3"]]


def test_a_zero_from_one_fault_is_pointed_out(term, monkeypatch):
    problems = dict.fromkeys(["test_greets", "test_parts"], "Your code called input().\nline 9")
    monkeypatch.setattr(QuickGrader, "grade_source", lambda self, hw, source, seed: Score(hw, seed, problems))
    assert "one fault stops every check: Your code called input().\n" in term.grade(
        "w1", {f"li/{PLACE}": RIGHT}
    )


def test_a_later_attempt_may_go_back_to_the_first_answer(term):
    for attempt, mark in zip((1, 2, 1, 3, 1, 2), "233222", strict=True):
        out = term.grade(f"w{attempt}", {f"doejan_101_{attempt}_hw/{PLACE}": RIGHT if attempt == 2 else HALF})
        assert term.marks == {"doejan_101": [mark, mark]} and "go back" not in out


def moodle(name, number, place):
    return f"{name}_{number}_assignsubmission_file/{place}"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"2023001-张三/{PLACE}", f"张三_2023001_作业2/{SECOND}"),
        (f"2023001-张三/{PLACE}", moodle("张三", 71, SECOND)),
        (moodle("Jan Doe", 11, PLACE), moodle("Jan Doe", 52, SECOND)),
        (f"doejan_101_9001_hw/{PLACE}", moodle("Jan Doe", 52, SECOND)),
        (f"2023001-张三/{PLACE}", f"HW_2023001_attempt_2027-02-01-10-00-00_hw/{SECOND}"),
    ],
)
def test_one_student_is_one_row_across_weeks_and_platforms(term, first, second):
    term.grade("w1", {first: RIGHT})
    term.grade("w2", {second: HALF}, due="9.2")
    assert list(term.marks.values()) == [["3", "2", "5"]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([f"2023001-张伟/{PLACE}"], f"2023002-张伟/{SECOND}"),
        ([f"2023001-张伟/{PLACE}", f"2023002-张伟/{PLACE}"], f"张伟/{SECOND}"),
        ([f"doejan_99_9001_hw/{PLACE}"], f"doejan_101_9002_hw/{SECOND}"),
        ([moodle("Li Wei", 11, PLACE), moodle("Li Wei", 12, PLACE)], moodle("Li Wei", 51, SECOND)),
        ([f"计科1班/张伟/{PLACE}"], f"计科2班/张伟/{SECOND}"),
        ([f"2023001-张三/{PLACE}"], f"2023001-李四/{SECOND}"),
        ([f"007/{PLACE}"], f"7/{SECOND}"),
        ([moodle("Wei Li", 11, PLACE)], moodle("Li Wei", 21, SECOND)),
        ([f"li/{PLACE}"], f"li2/{SECOND}"),
    ],
)
def test_namesakes_stay_apart_and_it_says_so(term, first, second):
    term.grade("w1", dict.fromkeys(first, RIGHT))
    for _ in range(2):
        assert "may be the same student as" in term.grade("w2", {second: HALF}, due="9.2")
        assert sorted(term.marks.values()) == [["", "2", ""], *[["3", "", ""]] * len(first)]


def test_each_class_may_have_a_download_of_its_own(term):
    term.grade("计科1班第1周", {f"王伟/{PLACE}": RIGHT})
    term.grade("计科2班第1周", {f"王伟/{PLACE}": HALF})
    term.grade("第2周作业-计科2班", {f"王伟/{SECOND}": WRONG}, due="9.2")
    assert term.marks == {"王伟": ["3", "", ""], "王伟 (2)": ["2", "1", "3"]}


def test_numbered_folders_are_not_one_name(term):
    term.grade("w1", {f"student-1/{PLACE}": RIGHT})
    term.grade("w2", {f"student-2/{PLACE}": HALF})
    assert term.marks == {"student-1": ["3", "3"], "student-2": ["2", "2"]}


def test_the_teacher_settles_who_is_who(term):
    term.grade("w1", {f"2023001-张伟/{PLACE}": RIGHT, f"2023002-张伟/{PLACE}": HALF, f"test/{PLACE}": HALF})
    term.grade("w2", {f"张伟/{SECOND}": WRONG}, due="9.2")
    term.type_in({("张伟", "same as"): "2023002", ("test", "same as"): "delete"})
    for _ in range(2):
        assert "may be the same" not in term.grade("w2", due="9.2")
        assert term.marks == {"2023001-张伟": ["3", "", ""], "2023002-张伟": ["2", "1", "3"]}
    assert len(list(Path("out/feedback").iterdir())) == 2


def test_joining_two_rows_with_different_marks_leaves_a_blank(term):
    term.grade("w1", {f"li/{PLACE}": RIGHT, f"lee/{PLACE}": HALF})
    term.type_in({("lee", "same as"): "li"})
    assert "Two submissions got different marks" in term.grade("w1")
    assert term.marks == {"li": ["", ""]}


def test_it_says_when_the_checks_have_changed_since_a_mark(term, homework):
    term.grade("w1", {f"li/{PLACE}": RIGHT})
    (homework.folder / "data.txt").write_text("new")
    assert f"The checks of {ONE} have changed" in term.grade("w2", {f"li/{SECOND}": RIGHT}, due="9.2")
    assert "have changed" not in term.grade("w1")


def test_it_does_not_ask_for_the_regrade_that_has_just_failed(term, homework, monkeypatch):
    term.grade("w1", {f"li/{PLACE}": HALF})
    (homework.folder / "data.txt").write_text("new")
    monkeypatch.setattr(QuickGrader, "grade_source", lambda _, hw, __, seed: Score(hw, seed, {}, "Too old."))
    out = term.grade("w1")
    assert "keep their earlier marks: li" in out and "Too old." in out and "download again" not in out
    assert term.marks == {"li": ["2", "2"]}


def test_a_kill_at_any_write_loses_no_mark_and_invents_none(term, cli, monkeypatch):
    term.grade("w1", {f"li/{PLACE}": HALF, f"wu/{PLACE}": HALF})
    term.type_in({("wu", ONE): "1"})
    shutil.copytree("out", "before")
    term.grade("w2", {f"li/{PLACE}": RIGHT, f"li/{SECOND}": RIGHT}, due="9")
    expected, replace, kills = term.marks, Path.replace, 0
    assert expected == {"li": ["3", "3", "6"], "wu": ["1", "", ""]}
    while True:
        shutil.rmtree("out")
        shutil.copytree("before", "out")
        allowed = iter(range(kills))

        def die(self, target, allowed=allowed):
            if next(allowed, None) is None:
                raise KeyboardInterrupt
            return replace(self, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", die)
            if cli("grade", "w2", "--out", "out", "--homework", "9")[0] == 0:
                break
        assert "Not all of your" not in term.grade("w2", due="9")
        assert term.marks == expected
        assert json.loads(Path("out/marks.json").read_bytes())["people"]["li"]["own"] == {}
        kills += 1
    assert kills >= 7


@pytest.mark.parametrize(("stored", "message"), [('{"version": 2}', "later version"), ("{", "is damaged")])
def test_a_book_that_cannot_be_read_is_left_alone(term, cli, stored, message):
    term.grade("w1", {f"li/{PLACE}": RIGHT, f"wu/{PLACE}": RIGHT})
    term.type_in({("wu", ONE): "1"})
    term.grade("w1")
    Path("out/marks.json").write_text(stored)
    code, _, err = cli("grade", "w1", "--out", "out")
    assert (code, message in err, Path("out/marks.json").read_text()) == (2, True, stored)
    Path("out/marks.json").unlink()  # as the message advises
    term.grade("w1")
    assert term.marks == {"li": ["3", "3"], "wu": ["1", "1"]}


@pytest.mark.parametrize("release", ["first", "second"])
@pytest.mark.parametrize("edited", [False, True])
def test_a_folder_of_a_released_grade_carries_on(term, release, edited):
    shutil.copytree(ROOT / "tests/released/marks" / release, "out")
    if edited:
        term.type_in({("0042", ONE): "2.5", ("0042", "comment"): "看过了"}, encoding="gbk")
    week = {f"0042/{SECOND}": RIGHT, f"张三_2023001/{SECOND}": RIGHT, moodle("Jan Doe", 52, SECOND): HALF}
    term.grade("w2", week, due="")
    assert term.marks == {
        "0042": ["2.5", "3", "5.5"] if edited else ["2", "3", "5"],
        "2023001-张三": ["3", "3", "6"],
        "Jan Doe_11_assignsubmission_file": ["3", "2", "5"],
        "broken": ["", "", ""],
    }
    assert "0/1  TODO 2" in term.feedback("0042")
    assert "new work" not in term.grade("w1", {f"0042/{PLACE}": HALF, f"2023001-张三/{PLACE}": WRONG})
    assert (term.marks["0042"][0], term.marks["2023001-张三"][0]) == ("2.5" if edited else "2", "1")


def test_a_mistyped_homework_leaves_no_zeros_behind(term):
    term.grade("w1", {f"li/{PLACE}": RIGHT, f"wu/{PLACE}": RIGHT}, due="9.2")
    term.grade("w1")
    term.grade("w2", {f"li/{SECOND}": RIGHT}, due="9.2")
    assert term.marks == {"li": ["3", "3", "6"], "wu": ["3", "", ""]}


def test_the_first_answer_to_a_homework_leaves_the_others_zeros(term):
    term.grade("w1", {f"li/{PLACE}": RIGHT, f"wu/{PLACE}": RIGHT}, due="9")
    term.grade("late", {f"li/{SECOND}": RIGHT}, due="9")
    assert term.marks == {"li": ["3", "3", "6"], "wu": ["3", "0", "3"]}


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_clone_knows_an_earlier_template_from_its_history(term, course, homework):
    solution, answers = course.solution(homework), {}
    text = solution.read_text("utf-8").replace('"bye"', "WORD")
    for student, word in ("old", "ciao"), ("new", "bye"):
        solution.write_text(f'{text}WORD = "{word}"\n', "utf-8")
        answers[f"{student}/{PLACE}"] = without_markers(solution)
        for words in ["init"], ["add", "solutions"], ["commit", "-m", word]:
            named = ["-c", "user.name=teacher", "-c", "user.email=teacher@example.com"]
            subprocess.run(["git", *named, *words], check=True, capture_output=True)
    answers[f"own/{PLACE}"] = answers[f"new/{PLACE}"].replace("bye", "adios")
    assert "earlier template" in term.grade("w1", answers)
    assert term.marks == {"new": ["3", "3"], "old": ["", ""], "own": ["2", "2"]}
