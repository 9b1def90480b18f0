"""The term that TEACHERS.md follows, from the first handout to the upload. The grader is the real one."""

import csv
import shutil
from pathlib import Path

import pytest
from submissions import zipped

ROSTER = "学号,姓名,班级,作业9.1,作业9.2,作业9.3\n" + "".join(
    f"{who},计科2班,,,\n" for who in ("0023001,张三", "0023002,李四", "0023003,王五")
)
HIDDEN = """
@check
def test_rare(attempt):
    expect_equal(attempt.code.greet("ZEBRA"), "你好 ZEBRA", "the greeting")
"""
LISTED = 'checks = [\n    { name = "test_rare", todo = 1, points = 4, title.en = "rare", hidden = true },'
RIGHT = {"todo(1)": 'return "你好 " + name', "todo(2)": 'return "bye"'}
CARELESS = RIGHT | {"todo(1)": 'return "你好 " + name.lower()'}  # only the hidden check has a capital


def edit(path, changes):
    text = path.read_text("utf-8")
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, "utf-8")


def rows(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.fixture
def run(cli, monkeypatch):
    def run(folder, *words):
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            code, out, err = cli(*map(str, words))
        assert code == 0, out + err
        return out

    return run


class Student:
    def __init__(self, run, handout, number, name):
        self.run, self.number, self.name = run, number, name
        self.root = shutil.copytree(handout, handout.with_name(name))

    def answer(self, homework, answers):
        edit(self.root / "hw/chapter-9" / homework / "greet_homework_template.py", answers)

    def submit(self, due):
        self.said = self.run(self.root, "submit", "--id", self.number, "--name", self.name, "--homework", due)
        return (self.root / f"submission-{self.number}.zip").read_bytes()


def test_a_whole_term(course, run, tmp_path):
    teacher, handout, marks = course.root, tmp_path / "handout", tmp_path / "marks"
    (tmp_path / "roster.csv").write_bytes(ROSTER.encode("gbk"))

    def hand_out():
        run(teacher, "init", handout, "--no-solutions", "--from", ".", "--hints", "1")
        return shutil.make_archive(tmp_path / "course", "zip", tmp_path, "handout")

    def grade(download, due, *more):
        (tmp_path / "download.zip").write_bytes(zipped(download))
        return run(teacher, "grade", tmp_path / "download.zip", "--out", marks, "--homework", due, *more)

    def gradebook():
        return {row[0]: row[3:] for row in rows(marks / "gradebook.csv")[1:]}

    # Before the term: a hidden check, and the handout.
    checks = teacher / "hw/chapter-9/greet/test_greet.py"
    checks.write_text(checks.read_text("utf-8") + HIDDEN, "utf-8")
    edit(checks.with_name("homework.toml"), {"checks = [": LISTED})
    hand_out()
    assert not [path for path in handout.rglob("*.*") if path.is_file() and b"ZEBRA" in path.read_bytes()]
    zhang, li = Student(run, handout, "0023001", "张三"), Student(run, handout, "0023002", "李四")

    # Week 1, on Canvas.
    zhang.answer("greet", RIGHT)
    li.answer("greet", CARELESS)
    canvas = {"张三_101_9001_hw.zip": zhang.submit("9.1"), "李四_LATE_102_9002_作业.zip": li.submit("9.1")}
    assert "3/3" in li.said and "hidden" in li.said
    assert "王五" in grade(canvas, "9.1", "--roster", tmp_path / "roster.csv")
    assert gradebook() == {"0023001": ["7", "", ""], "0023002": ["3", "", ""], "0023003": ["", "", ""]}
    feedback = (marks / "feedback/李四_102.txt").read_text("utf-8")
    assert "Late" in feedback and "zebra" not in feedback.lower()

    # Both begin the next homework. Then the teacher mends its template, and adds a third.
    for student in zhang, li:
        student.answer("again", RIGHT)
    for top in "hw", "solutions":
        shutil.copytree(teacher / top / "chapter-9/again", teacher / top / "chapter-9/third")
    edit(teacher / "hw/chapter-9/third/homework.toml", {"order = 2": "order = 3"})
    edit(teacher / "solutions/chapter-9/again/greet_homework_template.py", {"def part(": "def leave("})
    edit(teacher / "hw/chapter-9/again/test_greet.py", {"code.part(": "code.leave("})
    newer = hand_out()

    # Week 2, on Moodle. Only one has updated: the other's right answer gets a blank, and not a low mark.
    def moodle():
        folders = {zhang: "张三_31_assignsubmission_file", li: "李四_32_assignsubmission_file"}
        return {f"{folder}/work.zip": student.submit("9.2") for student, folder in folders.items()}

    run(zhang.root, "update", newer)
    assert "earlier template" in grade(moodle(), "9.2")
    assert (gradebook()["0023001"], gradebook()["0023002"]) == (["7", "3", ""], ["3", "", ""])
    run(li.root, "update", newer)
    grade(moodle(), "9.2")

    # The teacher's own mark, typed into the table, outlasts week 3 and a regrade of week 1.
    table = rows(marks / "grades.csv")
    [row] = [row for row in table if row[0] == "李四_102"]
    row[table[0].index("chapter-9/greet")] = "5"
    with open(marks / "grades.csv", "w", encoding="gbk", newline="") as file:
        csv.writer(file).writerows(table)

    # Week 3, on a Chinese platform. One hands in a bare file under a name of their own.
    zhang.answer("third", RIGHT)
    li.answer("third", RIGHT | {"todo(2)": 'return "ciao"'})
    bare = (li.root / "hw/chapter-9/third/greet_homework_template.py").read_text("utf-8").encode("gbk")
    grade(
        {
            "计科2班/0023001-张三.zip": zhang.submit("9.3"),
            "计科2班/0023002-李四.zip": zipped({"third/greet_homework_template.py": bare}),
        },
        "9.3",
    )
    grade(canvas, "9.1")

    # The upload is the roster, in its own shape.
    assert rows(marks / "gradebook.csv") == [
        ["学号", "姓名", "班级", "作业9.1", "作业9.2", "作业9.3"],
        ["0023001", "张三", "计科2班", "7", "3", "3"],
        ["0023002", "李四", "计科2班", "5", "3", "2"],
        ["0023003", "王五", "计科2班", "", "", ""],
    ]
    assert len(rows(marks / "grades.csv")) == 3


def test_changed_supplied_code_on_no_known_template_keeps_its_mark_with_a_note(course, run, hand_in):
    answer = course.homework[0].template
    edit(answer, RIGHT | {"def part(": "def depart("})
    hand_in({f"li/{course.relative(answer)}": answer.read_bytes()})
    said = run(course.root, "grade", "class", "--out", "marks", "--homework", "9.1")
    assert "not that of today's template, at `def part():`" in said
    assert rows("marks/grades.csv")[1] == ["li", "2", "2"]
