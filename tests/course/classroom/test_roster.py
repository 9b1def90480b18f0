"""--roster: each platform's export, filled in."""

from pathlib import Path

import pytest
from submissions import HALF, PLACE, RIGHT, signed
from term import ONE, SECOND, TWO, WRONG

from minimal_course.classroom.roster import Roster
from minimal_course.classroom.sheets import Sheet

CHINESE = (
    "2027 春 点名册\n教师,王老师\n\n序号,学号,姓名,备注\n"
    "1,0023002,李四,=1+1\n2,0023001,张三,\n3,0023003,王五,休学\n"
)
WORK = {f"0023001-张三/{PLACE}": RIGHT, f"0023002-李四/{PLACE}": HALF}


def fill(term, roster, files, encoding="utf-8", due="9.1"):
    Path("list.csv").write_bytes(roster.encode(encoding))
    return term.grade("w1", files, "--roster", "list.csv", due=due)


def test_canvas(term):
    roster = (
        "Student,ID,SIS User ID,SIS Login ID,Section,Homework 9.1 (77),Quiz 9.2 (78),Current Score\n"
        ",,,,,Manual Posting,,\n"
        "    Points Possible,,,,,30.00,5.00,(read only)\n"
        '"Roe, Al",102,0023002,aroe,A,,4.00,80\n"Doe, Jan",101,0023001,jdoe,A,,,\n'
        '"Poe, Ed",103,0023003,epoe,A,EX,,\n"Moe, Bo",104,0023004,bmoe,A,,,\n"Student, Test",9,,f00,A,,,\n'
    )
    files = {f"doejan_101_1_hw/{PLACE}": RIGHT, f"doejan_101_1_hw/{SECOND}": WRONG, f"roeal/{PLACE}": HALF}
    out = fill(term, roster, files | {f"poeed_103_2_hw/{PLACE}": HALF, f"stranger/{PLACE}": RIGHT}, due="9")
    assert [row[2:] for row in term.table("gradebook.csv")] == [
        [
            "SIS User ID",
            "SIS Login ID",
            "Section",
            "Homework 9.1 (77)",
            "Quiz 9.2 (78)",
            "Current Score",
            TWO,
        ],
        ["", "", "", "Manual Posting", "", "", ""],
        ["", "", "", "30.00", "5.00", "(read only)", "3"],
        ["0023002", "aroe", "A", "20", "4.00", "80", "0"],
        ["0023001", "jdoe", "A", "30", "", "", "1"],
        ["0023003", "epoe", "A", "EX", "", "", "0"],
        ["0023004", "bmoe", "A", "", "", "", ""],
        ["", "f00", "A", "", "", "", ""],
    ]
    assert "no work at all: Moe, Bo 0023004\n" in out and "stranger matches nobody" in out and "scaled" in out


def test_moodle(term):
    roster = (
        '"First name","Last name","ID number","Email address","Assignment: HW 9.1 (Real)",'
        '"Assignment: HW 9.1 (Feedback)"\nJosé,Núñez,,jn@example.edu,-,\nAl,Roe,,ar@example.edu,-,\n'
    )
    fill(term, roster, {f"Jose Nunez_5_assignsubmission_file/{PLACE}": HALF})
    assert [row[4:] for row in term.table("gradebook.csv")[1:]] == [["2", ""], ["-", ""]]


def test_moodles_worksheet_for_one_assignment(term):
    roster = "Identifier,Full name,Status,Grade,Maximum Grade\nParticipant 5,Al Roe,Submitted,,100.00\n"
    fill(term, roster, {f"Al Roe_5_assignsubmission_file/{PLACE}": HALF})
    assert term.table("gradebook.csv")[1] == ["Participant 5", "Al Roe", "Submitted", "66.67", "100.00"]


def test_blackboard(term):
    roster = '"Last Name"\t"First Name"\t"Username"\t"HW 9.1 [Total Pts: 3 Score] |551"\n'
    roster += '"Doe"\t"Jan"\t"jdoe"\t""\n'
    fill(term, roster, {f"HW_jdoe_attempt_2027-02-01-10-00-00_hw/{PLACE}": HALF}, "utf-16")
    assert Path("out/gradebook.csv").read_text("utf-16") == roster.replace('""', '"2"')


@pytest.mark.parametrize(
    ("encoding", "delimiter", "zeros"), [("gbk", ",", "00"), ("utf-8-sig", ";", "00"), ("utf-16", "\t", "")]
)
def test_a_chinese_roster_however_it_was_saved(term, encoding, delimiter, zeros):
    out = fill(term, CHINESE.replace(",00", f",{zeros}").replace(",", delimiter), WORK, encoding)
    assert term.table("gradebook.csv", delimiter) == [
        ["2027 春 点名册"],
        ["教师", "王老师"],
        [],
        ["序号", "学号", "姓名", "备注", ONE],
        ["1", f"{zeros}23002", "李四", "'=1+1", "2"],
        ["2", f"{zeros}23001", "张三", "", "3"],
        ["3", f"{zeros}23003", "王五", "休学", ""],
    ]
    assert "no work at all: 王五" in out


def test_a_workbook(term):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["说明"])
    sheet = book.create_sheet()
    for row in (["点名册"], ["学号", "姓名", "合计"], [23001, "张三", "=SUM(1,2)"], [23002.0, None, 1.5]):
        sheet.append(row)
    sheet["A3"].number_format = "0000000"
    book.save("list.xlsx")
    term.grade("w1", WORK, "--roster", "list.xlsx")
    assert term.table("gradebook.csv")[2:] == [
        ["0023001", "张三", "'=SUM(1,2)", "3"],
        ["23002", "", "1.5", "2"],
    ]


def test_ids_come_before_names_and_a_namesake_gets_nobodys_mark(term):
    roster = "学号,姓名\n2023001,张伟\n2023002,张伟\n2023003,李四\n2023004,王五\n2023005,赵六\n"
    files = {f"2023002-张伟/{PLACE}": HALF, f"张伟/{PLACE}": RIGHT, f"2023003-李思/{PLACE}": WRONG}
    out = fill(term, roster, files | {f"2023999-赵六/{PLACE}": RIGHT})
    assert [row[2] for row in term.table("gradebook.csv")[1:]] == ["", "2", "1", "", ""]
    assert "张伟 is not in gradebook.csv" in out and "though the names differ" in out
    term.type_in({("张伟", "same as"): "2023001", ("2023999-赵六", "same as"): "2023005"})
    term.grade("w1")
    assert [row[2] for row in term.table("gradebook.csv")[1:]] == ["3", "2", "1", "", "3"]


def test_rounded_ids_are_not_matched(term):
    roster = "学号,姓名\n2.02301E+11,张三\n2.02301E+11,李四\n合计,\n"
    out = fill(term, roster, {f"202301000000-李四/{PLACE}": HALF})
    assert "rounded" in out and "no work at all: 张三\n" in out
    assert [row[2] for row in term.table("gradebook.csv")[1:]] == ["", "2", ""]


def test_the_roster_is_remembered_and_joins_a_students_two_ids(term):
    fill(term, "Name,ID,Username\nJan Doe,101,jd7\n", {f"doejan_101_1_hw/{PLACE}": RIGHT})
    for _ in range(2):
        term.grade("w2", {f"HW_jd7_attempt_2027-02-01-10-00-00_hw/{SECOND}": HALF}, due="9.2")
        assert term.marks == {"doejan_101": ["3", "2", "5"]}
        assert term.table("gradebook.csv")[1] == ["Jan Doe", "101", "jd7", "3", "2"]


def test_homework_that_is_weeks_away_is_not_uploaded_as_zeros(term):
    fill(term, "学号,姓名\n0023001,张三\n", WORK, due="")
    assert term.table("gradebook.csv") == [["学号", "姓名", ONE], ["0023001", "张三", "3"]]
    term.grade("w1", {f"0023002-李四/{SECOND}": RIGHT}, due="")  # one student is ahead
    assert term.table("gradebook.csv")[1] == ["0023001", "张三", "3", ""]
    term.grade("w1", due="9.2")
    assert term.table("gradebook.csv")[1] == ["0023001", "张三", "3", "0"]


@pytest.mark.parametrize(
    ("first", "second"),
    [("计科1班/张伟", "计科2班/张伟"), ("2023001-张伟", "2023001-李四"), ("2023001-张伟", "2023002-张伟")],
)
def test_the_roster_never_joins_two_people(term, first, second):
    fill(term, "学号,姓名,班级\n2023001,张伟,计科1班\n", {f"{first}/{PLACE}": RIGHT})
    term.grade("w2", {f"{second}/{SECOND}": HALF}, due="9.2")
    assert (len(term.marks), term.table("gradebook.csv")[1][3:]) == (2, ["3", ""])


def test_what_is_typed_into_the_gradebook_is_kept(term):
    roster = "学号,姓名,作业9.1（30分）,评语\n0023001,张三,,\n0023002,李四,,\n0023003,王五,,\n"
    fill(term, roster, WORK)
    mark = "作业9.1（30分）"
    typed = {("0023002", mark): "25", ("0023002", "评语"): "有进步", ("0023003", mark): "0"}
    term.type_in(typed, "gradebook.csv", "gbk")
    for _ in range(2):
        fill(term, roster, WORK)
        assert term.table("gradebook.csv")[1:] == [
            ["0023001", "张三", "30", ""],
            ["0023002", "李四", "25", "有进步"],
            ["0023003", "王五", "0", ""],
        ]
    assert term.marks["0023002-李四"] == ["2.5", "2.5"] and "有进步" in term.feedback("0023002-李四")
    term.type_in({("0023002", mark): ""}, "gradebook.csv")
    term.grade("w1")
    assert term.marks["0023002-李四"] == ["2", "2"]


def test_a_mark_that_the_platform_had_is_never_replaced_in_silence(term):
    out = fill(term, "学号,姓名,9.1\n0023001,张三,1\n0023002,李四,2.00\n0023003,王五,3\n", WORK)
    assert [row[2] for row in term.table("gradebook.csv")[1:]] == ["3", "2", "3"]
    assert out.count("the roster had") == 1
    term.type_in({("0023001", "9.1"): "1", ("0023002", "9.1"): "2.5"}, "gradebook.csv")
    out = fill(term, "学号,姓名,9.1\n0023001,张三,1.00\n0023002,李四,2.75\n", WORK)
    assert out.count("the roster had") == out.count("the roster had 2.75, and gradebook.csv has 2.5") == 1


@pytest.mark.parametrize(
    ("heading", "is_for"),
    [
        *((text, True) for text in ("9.1", "HW9.1: my first (12)", ONE, "作业 9.1 问候", "9.1 Greetings")),
        *((text, False) for text in ("HW 19.1", "HW 9.10", "Quiz 9.1", "Homework 9", "HW 9.1 and 9.2")),
        *((text, False) for text in ("HW 9.1 late days", "作业9.1提交时间", "HW 9.1 (Percentage)", "作业")),
    ],
)
def test_only_a_clear_column_is_used(homework, heading, is_for):
    assert Roster(Sheet([["Name", heading]], 0)).columns_for(homework) == [heading] * is_for


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "There is no file"),
        (b"a,b\n1,2\n", "Found no students"),
        (b'Name,ID\n"li,1\nwu,2\n', "Found no students"),
        (b"PK\3\4broken", "it is damaged"),
        (b"\xd0\xcf\x11\xe0old", "Save it again as xlsx"),
    ],
)
def test_a_bad_roster_is_refused_before_any_grading(cli, hand_in, data, message):
    hand_in({f"li/{PLACE}": RIGHT} | ({"../list.csv": data} if data else {}))
    code, _, err = cli("grade", "class", "--out", "out", "--roster", "list.csv")
    assert (code, message in err, Path("out").exists()) == (2, True, False)


def test_a_classmates_zip_gives_its_mark_to_neither(term):
    roster = 'Student,ID,SIS User ID\n"Roe, Al",102,0023002\n"Doe, Jan",101,0023001\n'
    out = fill(term, roster, {"roeal_102_9001_hw.zip": signed("0023001")})
    assert [row[-1] for row in term.table("gradebook.csv")[1:]] == ["", ""]
    assert "there is no telling" in out


def uploaded(term, columns=1):
    return [",".join(row[-columns:]) for row in term.table("gradebook.csv")[1:]]


@pytest.mark.parametrize(
    ("first", "second", "marks"),
    [
        ("2023003-王伟", "王伟", ["3", "", "", ""]),
        ("王伟", "2023013-王伟", ["", "2", "", ""]),
        ("2023020-Li Wei", "Wei Li", ["", "", "3", "2"]),
        ("2023020-Li Wei", "Li Wei", ["", "", "2", ""]),
    ],
)
def test_a_name_is_not_enough_where_the_roster_has_a_namesake(term, first, second, marks):
    roster = "学号,姓名\n2023003,王伟\n2023013,王伟\n2023020,Li Wei\n2023021,Wei Li\n"
    fill(term, roster, {f"{first}/{PLACE}": RIGHT})
    for _ in range(2):
        out = term.grade("w2", {f"{second}/{PLACE}": HALF})
        assert uploaded(term) == marks
    assert ("王伟" in out.partition("no work at all")[2]) == ("王伟" not in first)


def test_moodles_worksheet_tells_namesakes_apart_week_after_week(term):
    for week, place, due, numbers in (("w1", PLACE, "9.1", (13, 14)), ("w2", SECOND, "9.2", (24, 23))):
        rows = "".join(f"Participant {n},Ann Lee,7000{i},3,\n" for i, n in enumerate(numbers))
        Path("list.csv").write_text("Identifier,Full name,ID number,Maximum Grade,Grade\n" + rows)
        folders = (f"Ann Lee_{n}_assignsubmission_file/{place}" for n in numbers)
        out = term.grade(week, zip(folders, (RIGHT, HALF), strict=True), "--roster", "list.csv", due=due)
        assert [row[4] for row in term.table("gradebook.csv")[1:]] == ["3", "2"]
    assert list(term.marks.values()) == [["3", "3", "6"], ["2", "2", "4"]] and "may be" not in out


@pytest.mark.parametrize("folder", ["01-张三", "软工2301/02-张三", "张三_20270301"])
def test_a_seat_or_a_date_does_not_hide_a_name(term, folder):
    roster = "学号,姓名\n2023001,张三\n2023002,student-1\n2023003,student-3\n"
    others = {f"{folder.replace('张三', '李四')}/{PLACE}": HALF} if "/" in folder else {}
    fill(term, roster, {f"{folder}/{PLACE}": RIGHT} | others)
    files = {f"张三/{SECOND}": HALF, f"student-1/{SECOND}": RIGHT, f"student-2/{SECOND}": HALF}
    assert "names differ" not in term.grade("w2", files, due="9.2")
    assert uploaded(term, 2) == ["3,2", ",3", ","]


@pytest.mark.parametrize(("name", "differs"), [("Janet Smith", True), ("jdoe", False)])
def test_rows_with_an_id_each_are_one_student(term, name, differs):
    fill(term, 'Student,ID,SIS Login ID\n"Doe, Jan",101,jdoe\n', {f"doejan_101_1_hw/{PLACE}": RIGHT})
    attempt = "HW_jdoe_attempt_2027-02-01-10-00-00"
    out = term.grade(
        "w2", {f"{attempt}.txt": f"Name: {name} (jdoe)\n", f"{attempt}_hw/{SECOND}": HALF}, due="9.2"
    )
    assert (term.marks, uploaded(term, 2)) == ({"doejan_101": ["3", "2", "5"]}, ["3,2"])
    assert ("names differ" in out) == differs


def test_namesakes_in_the_same_seat_of_two_classes_are_two(term):
    files = {f"软工2301/02-李四/{PLACE}": RIGHT, f"软工2302/02-李四/{PLACE}": HALF}
    files |= {f"软工2301/01-张三/{PLACE}": RIGHT, f"软工2302/01-王五/{PLACE}": RIGHT}
    fill(term, "班级,学号,姓名\n软工2301,02,李四\n软工2302,02,李四\n", files)
    assert uploaded(term) == ["3", "2"]


def test_a_user_name_is_not_a_name(term):
    assert "names differ" not in fill(term, "Name,Username\nJan Doe,jdoe\n", {f"jdoe/{PLACE}": RIGHT})
    assert uploaded(term) == ["3"]


def test_a_cell_that_awaits_a_mark_is_filled_in(term):
    cells = ["Needs Grading", "In Progress", "Needs Grading(1.00)", "需要评分", "EX"]
    roster = "ID,9.1\n" + "".join(f"7000{n},{cell}\n" for n, cell in enumerate([*cells, "In Progress"]))
    out = fill(term, roster, {f"7000{n}/{PLACE}": RIGHT for n in range(5)})
    assert uploaded(term) == ["3", "3", "3", "3", "EX", "In Progress"]
    assert out.count("the roster had") == 1 and "the roster had 1.00" in out


def test_a_roster_counts_in_the_run_that_first_gives_it(term):
    term.grade("w0", {f"2023003-王伟/{PLACE}": RIGHT})
    fill(term, "学号,姓名\n2023003,王伟\n2023013,王伟\n", {f"王伟/{PLACE}": HALF})
    assert uploaded(term) == ["3", ""]


def test_one_students_id_with_anothers_name_is_neithers_mark(term):
    out = fill(term, "学号,姓名\n2023003,李四\n2023004,王五\n", {f"2023003-王五/{PLACE}": RIGHT})
    assert [row[2] for row in term.table("gradebook.csv")[1:]] == ["", ""]
    assert "there is no telling" in out


def test_a_bare_name_that_two_bear_is_asked_about_each_week(term):
    fill(term, "学号,姓名\n001,王伟\n002,王伟\n,日期：\n", {f"王伟/{PLACE}": RIGHT})
    term.type_in({("王伟", "same as"): "001"})
    for _ in range(2):
        assert "日期" not in term.grade("late", {f"王伟/{PLACE}": HALF})
        assert [row[2] for row in term.table("gradebook.csv")[1:]] == ["3", "", ""]
    term.type_in({("王伟 (2)", "same as"): "002"})
    for download in ("late", "w1"):
        term.grade(download)
        assert [row[2] for row in term.table("gradebook.csv")[1:]] == ["3", "2", ""]


@pytest.mark.parametrize(
    ("student", "upload"),
    [
        ("02023003,王伟", {f"计科230101-02023003-王伟/{PLACE}": RIGHT}),
        ("02023003,赵六", {f"赵六的作业/{PLACE}": RIGHT}),
        ('02023003,"Smith, Bob"', {"smithbob_7_1_a.zip": signed("02023003", name="Robert Smith")}),
    ],
)
def test_other_words_in_a_name_do_not_lose_the_student(term, student, upload):
    fill(term, f"学号,姓名\n{student}\n02023101,王伟\n", upload)
    assert [row[2] for row in term.table("gradebook.csv")[1:]] == ["3", ""]


def test_no_zero_is_uploaded_for_homework_that_nobody_has_answered(term):
    assert f"Nobody has answered {TWO}" in fill(term, CHINESE, WORK, due="9")
    assert [row[-2:] for row in term.table("gradebook.csv")[-3:]] == [["2", ""], ["3", ""], ["", ""]]
