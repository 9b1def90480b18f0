"""What a teacher types into grades.csv, and then saves from a spreadsheet."""

import os
from pathlib import Path

import pytest
from submissions import HALF, PLACE, RIGHT
from term import ONE, SECOND, TWO, WRONG


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8-sig", ","), ("gbk", ","), ("utf-16", "\t"), ("cp1252", ";")]
)
@pytest.mark.parametrize(
    "names",
    [("张三", "李小四"), ("0042", "0043"), ("042", "0042"), ("лΰ", "li"), ("202301010001", "202301010002")],
)
def test_a_mark_and_a_comment_outlast_a_regrade(term, encoding, delimiter, names):
    one, other = names
    term.grade("w1", {f"{one}/{PLACE}": HALF, f"{other}/{PLACE}": HALF})
    typed = {(one, ONE): "2,5" if delimiter == ";" else "2.5", (one, "comment"): "Well argued"}
    term.type_in(typed, encoding=encoding, delimiter=delimiter)
    for _ in range(2):
        assert "Not all of your" not in term.grade("w1")
        assert term.marks == {one: ["2.5", "2.5"], other: ["2", "2"]}
    assert "Well argued" in term.feedback(one) and "which counts: 2.5" in term.feedback(one)
    assert "Well argued" not in term.feedback(other)


def test_new_work_under_a_mark_is_told_and_an_empty_cell_takes_the_mark_back(term):
    term.grade("w1", {f"li/{PLACE}": WRONG})
    term.type_in({("li", ONE): "2", ("li", "private"): "ask her"})
    assert "new work" not in term.grade("w1")
    assert "since you gave 2. The checks give it 3" in term.grade("w1", {f"li/{PLACE}": RIGHT})
    assert term.table()[1] == ["li", "2", "2", "ask her"]
    assert "ask her" not in term.feedback("li")
    term.type_in({("li", ONE): "", ("li", "private"): ""})
    assert "taken back" in term.grade("w1")
    assert term.table()[1] == ["li", "3", "3"]


def test_an_earlier_mark_can_be_typed_back(term):
    term.grade("w1", {f"li/{PLACE}": RIGHT})
    term.grade("w1", {f"li/{PLACE}": HALF})
    term.type_in({("li", ONE): "3"})
    term.grade("w1")
    assert term.marks == {"li": ["3", "3"]}


def test_a_table_left_open_since_last_week_does_not_bring_old_marks_back(term):
    term.grade("w1", {f"li/{PLACE}": HALF, f"wu/{PLACE}": HALF})
    in_excel = Path("out/grades.csv").read_bytes()
    term.grade("w2", {f"li/{PLACE}": RIGHT, f"li/{SECOND}": RIGHT}, due="9")
    Path("out/grades.csv").write_bytes(in_excel)
    term.type_in({("wu", ONE): "1"})
    assert "the marks of an earlier run" in term.grade("w2", due="9")
    assert term.marks == {"li": ["3", "3", "6"], "wu": ["1", "", ""]}


def test_a_newcomers_whole_row_can_be_changed(term):
    term.grade("w1", {f"li/{PLACE}": RIGHT, f"li/{SECOND}": RIGHT}, due="9")
    term.grade("late", {f"wu/{SECOND}": RIGHT}, due="9")
    term.type_in({("wu", ONE): "1", ("wu", TWO): "2", ("wu", "total"): "3.5"})
    term.grade("late", due="9")
    assert term.marks == {"li": ["3", "3", "6"], "wu": ["1", "2", "3"]}


def test_old_marks_count_when_they_are_typed_once_more(term):
    Path("list.csv").write_text("Name\nli\n")
    term.grade("w1", {f"li/{PLACE}": HALF, f"li/{SECOND}": HALF}, "--roster", "list.csv", due="9")
    term.grade("w1", {f"li/{PLACE}": RIGHT, f"li/{SECOND}": RIGHT}, due="9")
    for marks in (["3", "3", "6"], ["2", "2", "4"]):
        term.type_in({("li", ONE): "2", ("li", TWO): "2"}, "gradebook.csv")
        assert "type them once more" in term.grade("w1", due="9")  # until the kept copy is deleted
        assert term.marks == {"li": marks}


def test_a_gradebook_left_open_does_not_undo_one_late_mark(term):
    Path("list.csv").write_text("Name\nli\nwu\n")
    term.grade("w1", {f"li/{PLACE}": HALF, f"wu/{PLACE}": HALF}, "--roster", "list.csv")
    in_excel = Path("out/gradebook.csv").read_bytes()
    term.grade("late", {f"li/{PLACE}": RIGHT})
    Path("out/gradebook.csv").write_bytes(in_excel)
    term.type_in({("wu", ONE): "1"}, "gradebook.csv")
    assert "the marks of an earlier run" in term.grade("late")
    assert term.marks == {"li": ["3", "3"], "wu": ["1", "1"]}


def test_a_table_saved_as_xlsx_is_pointed_out(term):
    term.grade("w1", {f"li/{PLACE}": HALF})
    os.utime("out/grades.csv", (0, 0))
    Path("out/grades.xlsx").touch()
    assert "save it as CSV over grades.csv" in term.grade("w1")


def test_a_table_that_excel_has_locked_is_written_by_the_next_run(term, cli, monkeypatch):
    term.grade("w1", {f"li/{PLACE}": HALF, f"wu/{PLACE}": HALF})
    Path(f"w1/li/{PLACE}").write_text(RIGHT, "utf-8")
    replace = Path.replace

    def locked(self, target):
        if target.name == "grades.csv":
            raise PermissionError
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)
        code, _, err = cli("grade", "w1", "--out", "out", "--homework", "9.1")
    assert (code, "open in Excel" in err) == (2, True)
    term.type_in({("wu", ONE): "1"})
    term.grade("w1")
    assert term.marks == {"li": ["3", "3"], "wu": ["1", "1"]}


def test_an_edit_whose_row_cannot_be_told_goes_to_nobody_and_is_kept(term):
    term.grade("w1", {f"张三/{PLACE}": HALF, f"李四/{PLACE}": HALF})
    term.type_in({("张三", ONE): "3"}, encoding="cp1252")  # both are now ??
    for _ in range(2):
        assert "no telling whose the row ?? is" in term.grade("w1")
    assert term.marks == {"张三": ["2", "2"], "李四": ["2", "2"]}
    [copy] = Path("out").glob("grades.edited-*")
    assert b"??,3" in copy.read_bytes()
    copy.unlink()
    assert "no telling" not in term.grade("w1")


def test_a_word_a_new_row_and_a_total(term):
    term.grade("w1", {f"li/{PLACE}": HALF, f"wu/{PLACE}": HALF, f"xu/{PLACE}": HALF})
    term.type_in({("li", ONE): "=EX", ("wu", "total"): "9", ("xu", ONE): "30"})
    with open("out/grades.csv", "a") as file:
        file.write("on paper,1,\n")
    out = term.grade("w1")
    assert term.marks == {"li": ["'=EX", ""], "on paper": ["1", "1"], "wu": ["2", "2"], "xu": ["30", "30"]}
    assert "The total of wu is worked out" in out and "which is out of 3" in out and "not a number" in out
