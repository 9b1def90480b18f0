"""Each layout, unpacked and zipped, gives a student one row: the right answer, or a blank and why."""

import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from submissions import HALF, NAME, PLACE, RIGHT, LegacyName, signed, zipped

from minimal_agents.course.homework import CourseError
from minimal_course.classroom.downloads import open_download
from minimal_course.classroom.handed_in import Sorter
from minimal_course.classroom.platforms import name_in
from minimal_course.classroom.submissions import Finder

GOOD, POOR, NOTHING = zipped({PLACE: RIGHT}), zipped({PLACE: HALF}), zipped({"hw/empty.txt": ""})
OTHER = zipped({PLACE.replace("greet/", "again/"): RIGHT})
FIRST, SECOND = "HW_3_li_attempt_2027-02-01-10-00-00", "HW_3_li_attempt_2027-02-03-09-00-00"
RECEIPT = (
    "Name: Li Lei (li)\nSubmission Field:\nThere is no student submission text data for this assignment."
)


class Blank:
    """Equal to a blank whose reason has these words."""

    def __init__(self, words):
        self.words = words

    def __eq__(self, other):
        return isinstance(other, tuple) and self.words in other[0]

    def __repr__(self):
        return f"Blank({self.words!r})"


@pytest.fixture(params=["unpacked", "zipped"])
def read(request, course, hand_in):
    """The students by label, what would be graded for each as homework 9.1, and the remarks."""

    def read(members):
        path = course.root / "class"
        if request.param == "zipped":
            path = course.root / "download.zip"
            path.write_bytes(zipped(members))
        else:
            hand_in(members)
        finder = Finder(course, course.homework[:1])
        with open_download(path, course.root / "class/out", Sorter(course, []).is_named_answer) as (
            students,
            remarks,
        ):
            answers = {student.label: finder.answers(student)[0][0] for student in students}
        assert len(answers) == len(students)
        assert all([a.absent, a.undecided, a.source is not None].count(True) == 1 for a in answers.values())
        found = {
            label: (a.note,) if a.undecided else a.source and a.source.decode()
            for label, a in answers.items()
        }
        return {student.label: student for student in students}, found, remarks

    return read


CLASSES = {
    "a folder for each class": (
        {
            "计科1班/2023001-张三.zip": GOOD,
            "计科2班/2023004-赵六.zip": GOOD,
            "计科2班/2023005-钱七.zip": POOR,
        },
        {"2023001-张三": RIGHT, "2023004-赵六": RIGHT, "2023005-钱七": HALF},
    ),
    "a zip for each class, in a wrapper": (
        {
            "第3周/A.zip": zipped({"2023001-张三.zip": GOOD, "2023002-李四.zip": POOR}, LegacyName),
            "第3周/B.zip": zipped({"B/2023003_li_lei.zip": GOOD, "B/2023004 Wang-Wu.zip": POOR}),
        },
        {"2023001-张三": RIGHT, "2023002-李四": HALF, "2023003_li_lei": RIGHT, "2023004 Wang-Wu": HALF},
    ),
    "a class of one": ({"计科2班/赵六.zip": GOOD, "class 3/li.zip": POOR}, {"赵六": RIGHT, "li": HALF}),
    "a class with no such word": (
        {"周二/张三.zip": GOOD, "周二/李四.zip": POOR},
        {"张三": RIGHT, "李四": HALF},
    ),
    "a wrapper": ({f"week 3/li/{PLACE}": RIGHT, "week 3/wang.zip": POOR}, {"li": RIGHT, "wang": HALF}),
    "wrappers in wrappers": (
        {f"export/hw3/a/{PLACE}": RIGHT, f"export/hw3/b/{PLACE}": HALF},
        {"a": RIGHT, "b": HALF},
    ),
    "a class or a student": (
        {"x/ann.zip": GOOD, "x/bob.zip": POOR},
        {"x": Blank('add " class" to its name')},
    ),
    "classes of pinyin and Western names": (
        {
            "周三下午/zhangwei.zip": GOOD,
            "周三下午/liuyang.zip": GOOD,
            "A/chenjie.py": RIGHT,
            "A/sunli.zip": NOTHING,
            f"周四/Ann Lee/{PLACE}": RIGHT,
            "周四/Bob Ray/readme.docx": "x",
        },
        dict.fromkeys(["zhangwei", "liuyang", "Ann Lee"], RIGHT)
        | {"chenjie": Blank("more than one homework"), "sunli": None, "Bob Ray": Blank("as code")},
    ),
    "what may be classes": (
        {
            "equal/ann.zip": GOOD,
            "equal/bob.zip": GOOD,
            f"paper/ann/{PLACE}": RIGHT,
            "paper/bob/a.docx": "x",
            "王老师/zhangwei.zip": GOOD,
            "王老师/liuyang.zip": OTHER,
        },
        dict.fromkeys(["equal", "paper", "王老师"], Blank('add " class" to its name')),
    ),
    "students, for all that": (
        {"2023001-li/foo.zip": GOOD, "2023001-li/bar.zip": GOOD, "wu/foo.zip": GOOD, "wu/pics/a.png": "x"},
        {"2023001-li": RIGHT, "wu": RIGHT},
    ),
    "loose answers under any person's name": (
        dict.fromkeys(["仉乐.py", "乜小-作业3.py", "3班/ann.py", "greet.py", NAME], RIGHT)
        | {"plot.py": "def plot(): pass"},
        dict.fromkeys(["仉乐", "乜小-作业3", "ann"], Blank("more than one homework")),
    ),
    "that class, renamed": ({"x class/li.zip": GOOD, "x class/wang.zip": POOR}, {"li": RIGHT, "wang": HALF}),
    "a wrapper with any name": ({f"CS101/{n}.zip": GOOD for n in "abc"}, dict.fromkeys("abc", RIGHT)),
    "a student's three zips": ({"li/a.zip": GOOD, "li/b.zip": NOTHING, "li/c.zip": NOTHING}, {"li": RIGHT}),
    "a class after the name": (
        {f"2023001-张三-计科2班/x/{PLACE}": RIGHT},
        {"2023001-张三-计科2班": RIGHT},
    ),
    "second tries in a folder": (
        {
            "张三.zip": POOR,
            "第二次提交/张三.zip": GOOD,
            "li.zip": POOR,
            "late/li.zip": GOOD,
            "补交/李四.zip": GOOD,
        },
        {"张三": Blank("Keep one"), "li": Blank("Keep one"), "李四": RIGHT},
    ),
    "a student's zips": ({"li/hw1.zip": GOOD, "li/hw2.zip": OTHER}, {"li": RIGHT}),
    "a student's zips, oddly named": ({"li/foo.zip": GOOD, "li/bar.zip": OTHER}, {"li": RIGHT}),
    "a student's zips, dated": (
        {"张三/20270201.zip": GOOD, "张三/张三_20270203.zip": OTHER},
        {"张三": RIGHT},
    ),
    "a student's homework folders": (
        {f"hw3/chapter-9/greet/{NAME}": RIGHT, f"hw3/chapter-9/again/{NAME}": HALF},
        {"hw3": RIGHT},
    ),
    "a student's second try": (
        {f"张三/{PLACE}": HALF, f"张三/第二次提交/{NAME}": RIGHT},
        {"张三": Blank("第二次提交")},
    ),
    "a class in a student's name": ({"计科2班-张三/作业.zip": GOOD}, {"计科2班-张三": RIGHT}),
    "one name in two classes": (
        {"1班/张三.zip": GOOD, "2班/张三.zip": POOR},
        {"1班/张三": RIGHT, "2班/张三": HALF},
    ),
    "one name with two numbers": (
        {"2023001-张三.zip": GOOD, "2023002-张三.zip": POOR},
        {"2023001-张三": RIGHT, "2023002-张三": HALF},
    ),
    "one number with two names": (
        {"2023001-张三.zip": GOOD, "2023001-李四.zip": POOR},
        dict.fromkeys(["2023001-张三", "2023001-李四"], Blank("all bear the id 2023001")),
    ),
    "one date in every name": (
        {"20270201-张三.zip": GOOD, "20270201-李四.zip": POOR},
        {"20270201-张三": RIGHT, "20270201-李四": HALF},
    ),
    "names that only look like Canvas'": (
        {"hw_3_2023001_li.zip": GOOD, "hw_3_2023002_wang.zip": POOR},
        {"hw_3_2023001_li": RIGHT, "hw_3_2023002_wang": HALF},
    ),
    "a zip beside its folder": ({"li.zip": GOOD, f"li/{PLACE}": RIGHT}, {"li": RIGHT}),
    "a class beside its zip": (
        {"1班.zip": zipped({"li.zip": GOOD, "wu.zip": POOR}), "1班/li.zip": GOOD, "1班/wu.zip": POOR},
        {"li": RIGHT, "wu": HALF},
    ),
    "a download unpacked where it lies": (
        {"submissions.zip": zipped({"li.zip": GOOD, "wu.zip": POOR}), "li.zip": GOOD, "wu.zip": POOR},
        {"li": RIGHT, "wu": HALF},
    ),
    "downloaded twice": ({"钱七.zip": GOOD, "钱七(1).zip": GOOD, "钱七 (2).zip": GOOD}, {"钱七": RIGHT}),
    "handed in twice": (
        {"钱七.zip": POOR, "钱七（1）.zip": GOOD},
        {"钱七": Blank("two students with one name")},
    ),
    "handed in twice, with a number": (
        {"2023005-钱七.zip": POOR, "2023005-钱七-最终版.zip": GOOD},
        {"2023005-钱七": Blank("Keep one")},
    ),
    "handed in again as a rar": ({"钱七.zip": POOR, "钱七(1).rar": "Rar!"}, {"钱七": Blank("a newer one")}),
    "a rar that the teacher unpacked": ({"钱七.rar": "Rar!", f"钱七/{PLACE}": RIGHT}, {"钱七": RIGHT}),
    "-1 with the same work": ({"hw.zip": GOOD, "hw-1.zip": GOOD}, {"hw": RIGHT}),
    "-1 with other work": ({"li.zip": GOOD, "li-1.zip": NOTHING}, {"li": Blank("several people's")}),
    "-1 and -2": (
        {"li-1.zip": GOOD, "li-2.zip": OTHER},
        {"li-1": RIGHT, "li-2": Blank("may be one student")},
    ),
    "a class and seats": (
        {"202301-1.zip": GOOD, "202301-2.zip": POOR, "2023-1.zip": NOTHING},
        {"202301-1": RIGHT, "202301-2": HALF, "2023-1": None},
    ),
    "loose files with a number": (
        {"2023001-张三.docx": "PK", "2023002-李四.7z": "7z", "2023003.pdf": "%PDF"},
        {"2023001-张三": Blank("as code"), "2023002-李四": Blank("not opened"), "2023003": Blank("as code")},
    ),
    "one student's own zip": ({PLACE: RIGHT}, None),
}
PLATFORMS = {
    "Canvas": (
        {
            "doejan_101_9001_hw.zip": GOOD,
            "doejan_101_9002_more.zip": OTHER,
            "doejan_LATE_102_9003_hw.zip": POOR,
            "roesam_103_text.html": "<p>See my repository</p>",
            "张三_104_9004_作业.pdf": "%PDF",
        },
        {
            "doejan_101": RIGHT,
            "doejan_102": HALF,
            "roesam_103": Blank("is text"),
            "张三_104": Blank("as code"),
        },
    ),
    "Canvas, again": ({"li_7_999_hw.zip": POOR, "li_7_1000_hw-1.zip": GOOD}, {"li_7": RIGHT}),
    "Canvas, two at once": ({"li_7_11_hw.zip": GOOD, "li_7_12_old.zip": POOR}, {"li_7": Blank("Keep one")}),
    "Canvas, with a report": ({"li_7_11_hw.zip": GOOD, "li_7_12_hw.pdf": "%PDF"}, {"li_7": RIGHT}),
    "Moodle": (
        {
            "Li Lei_31_assignsubmission_file/hw.zip": GOOD,
            "Li Lei_31_assignsubmission_onlinetext/onlinetext.html": "See the file",
            "Li Lei_32_assignsubmission_file_/hw.zip": POOR,
            "Wang Wu_33_assignsubmission_onlinetext/onlinetext.html": f"<pre>{RIGHT}</pre>",
            "Zhao-Liu_34_assignsubmission_file_hw.zip": OTHER,
            "Zhao-Liu_34_assignsubmission_onlinetext_onlinetext.html": "Only 9.2",
        },
        {"Li Lei (31)": RIGHT, "Li Lei (32)": HALF, "Wang Wu": Blank("is text"), "Zhao-Liu": None},
    ),
    "Blackboard": (
        {
            f"{FIRST}_a.zip": POOR,
            f"{FIRST}.txt": RECEIPT,
            f"{SECOND}_b.zip": GOOD,
            f"{SECOND}.txt": RECEIPT,
            FIRST.replace("li", "wang_li") + "_a.zip": POOR,
            FIRST.replace("li", "wu") + ".txt": "Name: Wu (wu)\nSubmission Field:\n" + RIGHT,
        },
        {"li": RIGHT, "wang_li": HALF, "wu": Blank("is text")},
    ),
    "Blackboard, with users that end alike": (
        {FIRST.replace("li", "a_li") + "_a.zip": GOOD, SECOND.replace("li", "b_li") + "_a.zip": POOR},
        {"a_li": RIGHT, "b_li": HALF},
    ),
    "Blackboard, with one such user": (
        {f"{FIRST}_a.zip": GOOD, f"{FIRST}.txt": RECEIPT.replace("(li)", "(3_li)")},
        {"3_li": RIGHT},
    ),
    "a later attempt without it": ({f"{FIRST}_a.zip": GOOD, f"{SECOND}_b.zip": OTHER}, {"li": RIGHT}),
    "a later attempt in a rar": ({f"{FIRST}_a.zip": POOR, f"{SECOND}_b.rar": "R"}, {"li": Blank("newer")}),
    "a later attempt in a pdf": ({f"{FIRST}_a.zip": POOR, f"{SECOND}_b.pdf": "P"}, {"li": Blank("newer")}),
    "an earlier attempt damaged": ({f"{FIRST}_a.zip": "PK", f"{SECOND}_b.zip": GOOD}, {"li": RIGHT}),
}
SIGNED = {
    "any name": (
        {"新建文件夹.zip": signed("007"), "whatever": signed("008", HALF), "IMG_123456.rar": signed("009")},
        {"007": RIGHT, "008": HALF, "009": RIGHT},
    ),
    "one file name for two": (
        {"hw.zip": signed("007"), "hw(1).zip": signed("008", HALF)},
        {"007": RIGHT, "008": HALF},
    ),
    "namesakes": (
        {"张三.zip": signed("007"), "张三(1).zip": signed("008", HALF)},
        {"007": RIGHT, "008": HALF},
    ),
    "in a class": ({"A/x.zip": signed("007"), "A/y.zip": signed("008", HALF)}, {"007": RIGHT, "008": HALF}),
    "twice": (
        {"submission-007.zip": signed("007", HALF), "final.zip": signed("007")},
        {"007": Blank("Keep one")},
    ),
    "wrapped twice": (
        {"1班/2023001-张三.zip": zipped({"附件.zip": zipped({"a.zip": signed("2023001")})})},
        {"2023001-张三": RIGHT},
    ),
    "another's number": (
        {"2023001-张三.zip": signed("2023001"), "2023002-李四.zip": signed("2023001")},
        {"2023001-张三": RIGHT, "2023002-李四": Blank("wrote it for 2023001")},
    ),
    "another's name": (
        {
            "doejan_1_11_a.zip": signed("007", name="Jan Doe"),
            "roesam_2_12_a.zip": signed("007", name="Jan Doe"),
        },
        {"doejan_1": RIGHT, "roesam_2": Blank("wrote it for 007 Jan Doe")},
    ),
    "nothing tells whose": (
        {"doejan_1_11_a.zip": signed("007"), "roesam_2_12_a.zip": signed("007")},
        dict.fromkeys(["doejan_1", "roesam_2"], Blank("all bear the id 007")),
    ),
    "copied under a plain name": (
        {"li.zip": signed("007", name="Li Lei"), "wang.zip": signed("007", name="Li Lei")},
        {"007": RIGHT, "wang": Blank("all bear the id 007")},
    ),
    "two in one upload": (
        {"li_1_11_a.zip": signed("007"), "li_1_12_b.zip": signed("008")},
        {"li_1": Blank("wrote it for 007, 008")},
    ),
    "an id mended": (
        {f"{FIRST}_a.zip": signed("070", HALF), f"{SECOND}_a.zip": signed("007")},
        {"li": RIGHT},
    ),
    "a later version": ({"a.zip": signed("007", version=2)}, {"a": Blank("later version")}),
    "a damaged one": ({"a.zip": signed(7), "b.zip": signed(" ")}, dict.fromkeys("ab", Blank("is damaged"))),
}
LAYOUTS = CLASSES | PLATFORMS | SIGNED


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_student_has_one_row(read, layout):
    members, expected = LAYOUTS[layout]
    found = read(members)[1]
    assert found == expected if expected else list(found.values()) == [RIGHT]


@pytest.mark.parametrize(
    ("name", "data", "label"),
    [
        ("2023002-李四.zip", zipped({NAME: RIGHT}), "2023002-李四"),
        ("2023002-李四.zip", zipped({f"mine/{NAME}": RIGHT}), "2023002-李四"),
        (f"2023004-赵六/{NAME}", RIGHT, "2023004-赵六"),
        (f"ann/{NAME}", RIGHT, "ann"),
        ("2023013-王伟.py", RIGHT, "2023013-王伟"),
        ("仉乐.py", RIGHT, "仉乐"),
        ("submission-007.zip", signed("007"), "007"),
        ("doejan_101_9001_hw.py", RIGHT, "doejan_101"),
        ("doejan_101_9001_hw.zip", zipped({NAME: RIGHT}), "doejan_101"),
        ("王老师.zip", zipped({"2023001-张三.zip": GOOD}), "2023001-张三"),
    ],
    ids=lambda value: value if isinstance(value, str) and value != RIGHT else "",
)
def test_one_students_upload_can_be_the_download(course, hand_in, name, data, label):
    hand_in({name: data})
    del course.homework[1:]
    path, is_answer = course.root / "class" / name.partition("/")[0], Sorter(course, []).is_named_answer
    with open_download(path, course.root / "out", is_answer) as ([student], _):
        [answer], _ = Finder(course, course.homework).answers(student)
    assert (student.label, answer.source) == (label, RIGHT.encode())


def test_a_long_number_is_a_students_unless_it_is_a_time():
    for number in ("202300412345678", "110101200501011234"):
        assert name_in(f"{number}-刘长_20270201103059").numbers == (number,)
    assert not name_in("刘长_20270201103059123_1801234567890123").numbers


def test_what_is_known_of_each_student(read):
    students = read(
        {
            "1班/0023001-张三.zip": GOOD,
            "2班/doejan_LATE_101_9001_a.zip": signed("007", name="Jan Doe"),
            "2班/Wang Wu_33_assignsubmission_file/a.zip": GOOD,
            f"2班/{FIRST}.txt": RECEIPT,
            f"2班/{SECOND}_a.zip": GOOD,
        }
    )[0]
    assert [student[:6] for student in students.values()] == [
        ("0023001-张三", ("0023001",), "张三", "1班", False, ""),
        ("Wang Wu", (), "Wang Wu", "2班", False, ""),
        ("doejan_101", ("007", "101"), "doejan", "2班", True, "000000009001"),
        ("li", ("li",), "Li Lei", "2班", False, "2027-02-03-09-00-00"),
    ]


@pytest.mark.parametrize("layout", ["another's number", "another's name", "copied under a plain name"])
def test_a_copied_zip_does_not_bring_its_id_along(read, layout):
    owner, copier = read(SIGNED[layout][0])[0].values()
    assert owner.ids[0] in ("007", "2023001")
    assert owner.ids[0] not in copier.ids
    assert copier.name != owner.name


def test_a_teachers_own_files_get_no_row(read):
    strays = ["2023级名单.xlsx", "成绩_20270201.pdf", "notes.py", "rubric/rubric.pdf", "marks/grades.csv"]
    members = dict.fromkeys([*strays, "marks/summary.txt", "~$名单.xlsx", "__MACOSX/a.zip"], "x")
    _, found, remarks = read(members | {"doejan_101_9001_hw.zip": GOOD, "by email, li.zip": POOR})
    assert found == {"doejan_101": RIGHT, "by email, li": HALF}
    assert len(remarks) == len(strays)
    assert all(stray.partition("/")[0] in "".join(remarks) for stray in strays)


def test_the_note_names_the_attempt_that_was_taken(course, hand_in):
    again = PLACE.replace("greet/", "again/")
    hand_in({f"{FIRST}_a.zip": zipped({PLACE: HALF, again: HALF}), f"{SECOND}_a.zip": GOOD})
    with open_download(course.root / "class", course.root / "out") as ([student], _):
        greet, again = Finder(course, course.homework).answers(student)[0]
    assert f"as an earlier attempt: {FIRST}" in greet.note
    assert "the latest has no answer to this homework" in again.note


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.rar", b"Rar!", "Unpack it"),
        ("a.zip", b"PK", "is damaged"),
        ("a.zip", zipped({"../a": ""}), "outside"),
    ],
)
def test_a_download_that_cannot_be_opened(tmp_path, name, data, words):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(CourseError, match=words), open_download(tmp_path / name, tmp_path / "out"):
        pass


def test_threads_share_a_download_and_a_larger_class_opens_no_more_for_each(course, monkeypatch):
    finder, real, opened = Finder(course, course.homework[:1]), zipfile.ZipFile._RealGetContents, []

    def entries_listed(count):
        answers = {f"{2023000 + n}-li": f"{RIGHT}# {n}\n" for n in range(count)}
        inner = zipped({f"{label}.zip": zipped({PLACE: text}) for label, text in answers.items()})
        (course.root / "all.zip").write_bytes(zipped({"1班.zip": inner}))
        opened.clear()
        with (
            open_download(course.root / "all.zip", course.root) as (students, _),
            ThreadPoolExecutor(8) as pool,
        ):
            found = [each[0][0].source.decode() for each in pool.map(finder.answers, students)]
        assert found == list(answers.values())
        return sum(opened)

    monkeypatch.setattr(
        zipfile.ZipFile, "_RealGetContents", lambda z: (real(z), opened.append(len(z.filelist)))
    )
    assert 0 < entries_listed(100) <= 10 * entries_listed(10)
