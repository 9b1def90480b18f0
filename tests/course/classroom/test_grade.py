import csv
import io
from pathlib import Path

import psutil
import pytest
from submissions import HALF, PLACE, RIGHT, LegacyName, zipped

from minimal_course.classroom.book import Book
from minimal_course.classroom.marking import LimitedGrader
from minimal_course.classroom.people import Who
from minimal_course.classroom.reports import feedback_names, grades_table


@pytest.fixture
def grade(cli, course):
    def grade(*options):
        code, out, err = cli("grade", "class", "--out", "out", "--homework", "9.1", *options)
        assert code == 0, err
        rows = list(csv.reader(io.StringIO(Path("out/grades.csv").read_text("utf-8-sig"))))
        return {student: marks[0] for student, *marks in rows[1:]}, out, err

    return grade


def feedback(student):
    return Path(f"out/feedback/{student}.txt").read_text("utf-8")


def test_messages_that_differ_only_in_the_scratch_folder_count_as_one(grade, hand_in, homework):
    checks = homework.folder / "test_greet.py"
    checks.write_text(checks.read_text("utf-8").replace('"the farewell"', "str(attempt.folder)"), "utf-8")
    hand_in({f"li/{PLACE}": HALF, f"wu/{PLACE}": f"{HALF}# mine\n"})
    grade()
    assert "which 2 got" in Path("out/report.html").read_text("utf-8")


def test_a_class_is_graded_on_the_teachers_checks(grade, hand_in, course):
    passes_all = "def test_greets(): pass\ndef test_parts(): pass\n"
    hand_in(
        {
            "张三.zip": zipped({f"作业/{PLACE}": RIGHT}, LegacyName),
            f"=1+1/{PLACE}": HALF,
            f"edits/{PLACE}": HALF,
            "edits/hw/chapter-9/greet/test_greet.py": passes_all,
            "edits/hw/chapter-9/greet/conftest.py": "raise SystemExit",
            "edits/hw/chapter-9/greet/pytest.py": "raise SystemExit",
            "empty/notes.txt": "",
            "escapes.zip": zipped({PLACE: RIGHT, "../escaped.py": ""}),
            "list.xlsx": "",
            ".DS_Store": "",
        }
    )
    marks, out, err = grade()
    assert marks == {"'=1+1": "2", "edits": "2", "empty": "0", "escapes": "", "张三": "3"}
    assert (
        Path("out/grades.csv").read_bytes().startswith(b'\xef\xbb\xbf"student","chapter-9/greet","total"\r\n')
    )
    assert not list(course.root.parent.rglob("escaped.py"))
    assert "FAIL  0/1  TODO 2: parts\n        Checked:  the farewell" in feedback("edits")
    assert "points outside" in feedback("escapes")
    assert "[5/5]" in err
    for words in (
        "2 of 3  chapter-9/greet  TODO 2",
        "escapes has a blank mark",
        "empty: no answer",
        "list.xlsx",
    ):
        assert words in out
    assert Path("out/summary.txt").read_text("utf-8") in out.replace("\r\n", "\n")
    assert not course.state.exists()


@pytest.mark.parametrize("forks", sorted({False, LimitedGrader._forks}))
def test_a_bad_answer_costs_only_its_own_marks(grade, hand_in, homework, monkeypatch, tmp_path, forks):
    monkeypatch.setattr(LimitedGrader, "_forks", forks)
    settings = homework.folder / "homework.toml"
    settings.write_text(settings.read_text("utf-8").replace("time_limit = 5", "time_limit = 2"), "utf-8")
    record = tmp_path / "pid"
    accidents = {
        "crashes": "import os; os.abort()",
        "floods": "while True: print('x' * 999)",
        "grows": "import time; data = b'x' * 400_000_000; time.sleep(9)",
        "hangs": "while True: pass",
        "leaves": "import subprocess, sys\n"
        "child = subprocess.Popen([sys.executable, '-c', 'while 1: pass'], start_new_session=True)\n"
        f"open({str(record)!r}, 'w').write(str(child.pid))",
        "meddles": "import minimal_agents.course.checks as c; c.Attempt.word = lambda self: 1 / 0",
    }
    hand_in({f"{name}/{PLACE}": f"{RIGHT}{code}\n" for name, code in accidents.items()})
    hand_in({f"tidy/{PLACE}": RIGHT})
    marks, out, _ = grade("--jobs", "1", "--memory", "200")
    assert marks == dict.fromkeys(accidents, "0") | {"leaves": "3", "meddles": "3", "tidy": "3"}
    assert "crashed" in feedback("crashes")
    assert "printed over" in feedback("floods")
    assert "memory limit of 200 MB" in feedback("grows")
    assert "time limit of 2 s" in feedback("hangs")
    assert "hangs: chapter-9/greet hung, crashed or hit a limit" in out
    left = [p for p in psutil.process_iter(["status"]) if p.pid == int(record.read_text())]
    assert [p for p in left if p.info["status"] != psutil.STATUS_ZOMBIE] == []


def test_an_answer_may_start_processes_and_threads(grade, hand_in, homework):
    starts = (
        "import multiprocessing\n"
        "child = multiprocessing.Process(target=abs, args=(1,))\n"
        "child.start(); child.join(); assert child.exitcode == 0\n"
    )
    logs = (
        "import threading\ndef log():\n    while True: open('log.txt', 'w').close()\n"
        "threading.Thread(target=log, daemon=True).start()\n"
    )
    hand_in({f"starts/{PLACE}": starts + RIGHT, f"logs/{PLACE}": logs + RIGHT})
    assert grade()[0] == {"logs": "3", "starts": "3"}
    assert not (homework.folder / "log.txt").exists()


def test_the_summary_names_what_may_have_been_missed(grade, hand_in):
    hand_in({"a/greet/mine.py": RIGHT, f"b/{PLACE}": HALF, "b/final.rar": ""})
    marks, out, _ = grade()
    assert marks == {"a": "3", "b": ""}
    assert "b has a blank mark" in out and "b/final.rar" in out


def test_the_teachers_keys_stay_outside(grade, hand_in, course, monkeypatch):
    monkeypatch.setenv("ODDLY_NAMED", "sample-from-the-environment")
    (course.root / ".env").write_text("LLM_API_KEY=sample-from-the-file\n")
    looks = (
        f"import os, dotenv\nos.chdir({str(course.root)!r})\ndotenv.load_dotenv('.env')\n"
        "from minimal_agents._internal.settings import read_settings\n"
        "assert 'sample-from' not in str(os.environ) + str(read_settings())\n"
    )
    hand_in({f"looks/{PLACE}": looks + RIGHT})
    assert grade()[0] == {"looks": "3"}


def test_everyone_gets_the_same_data_each_time(grade, hand_in):
    dice = "import random\ndef greet(name): return f'{name} {random.random()} {hash(name)}'\n"
    hand_in({f"a/{PLACE}": dice, f"b/{PLACE}": dice + "\n"})

    def problem(student, *options):
        Path("out/journal.jsonl").unlink(missing_ok=True)
        grade(*options)
        return feedback(student).partition("Expected")[2].partition("FAIL")[0]

    assert problem("a") == problem("b") != problem("a", "--seed", "2")


def test_a_rerun_grades_only_what_changed(grade, hand_in, homework, tmp_path):
    runs = tmp_path / "runs"
    counted = f"def greet(name):\n    open({str(runs)!r}, 'a').write('%s')\n"
    hand_in({f"a/{PLACE}": counted % "a", f"b/{PLACE}": counted % "b"})
    grade("--jobs", "1")
    with open("out/journal.jsonl", "a") as journal:
        journal.write('\n{"version": 1, "answ')  # as a crash would leave it
    hand_in({f"b/{PLACE}": counted % "c"})
    assert "1 unchanged answers" in grade()[1]
    assert runs.read_text() == "abc"
    (homework.folder / "data.txt").write_text("new")
    grade("--jobs", "1")
    assert runs.read_text() == "abcac"


def test_an_interrupted_answer_is_graded_again(grade, hand_in, cli, monkeypatch, tmp_path):
    go = tmp_path / "go"
    waits = f"import os\nwhile not os.path.exists({str(go)!r}): pass\n"
    hand_in({f"a/{PLACE}": RIGHT, f"b/{PLACE}": waits + RIGHT})

    def interrupt(text):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("minimal_course.classroom.grade.visible", interrupt)  # as a's result is shown
        code, _, err = cli("grade", "class", "--out", "out", "--homework", "9.1")
    assert (code, "same command again" in err) == (130, True)
    go.touch()
    marks, out, _ = grade()
    assert marks == {"a": "3", "b": "3"}
    assert "1 unchanged answers" in out


def test_the_teachers_edits_to_a_report_are_kept(grade, hand_in):
    hand_in({"a/notes.txt": ""})
    grade()
    hand_in({"b/notes.txt": ""})
    assert "You had edited" not in grade()[1]
    Path("out/grades.csv").write_text("my own marks")
    assert "You had edited" in grade()[1]
    assert [path.read_text() for path in Path("out").glob("grades.edited-*.csv")] == ["my own marks"]


def test_homework_that_cannot_be_graded_here_is_blank(grade, hand_in, homework):
    settings = homework.folder / "homework.toml"
    settings.write_text('imports = ["no_such_library"]' + settings.read_text("utf-8"), "utf-8")
    hand_in({f"a/{PLACE}": RIGHT})
    marks, out, _ = grade()
    assert marks == {"a": ""}
    assert "was not graded. It needs no_such_library" in out


def test_points_lost_to_how_an_answer_is_run_are_blank_and_others_stay_lost(grade, hand_in, homework):
    greet, part = RIGHT[: RIGHT.index("def part")], RIGHT[RIGHT.index("def part") :]
    hand_in(
        {
            f"split/{PLACE}": greet,
            "split/q2.py": part,
            f"helper/{PLACE}": "from my_utils import BYE\n" + RIGHT,
            "helper/my_utils.py": "BYE = 1",
            f"library/{PLACE}": "import no_such_library\n" + RIGHT,
            f"unfinished/{PLACE}": greet,
            "unfinished/scratch.py": greet,
            f"syntax/{PLACE}": RIGHT + "def (",
            f"slip/{PLACE}": "import json.nothing\n" + RIGHT,
        }
    )
    blank = dict.fromkeys(["split", "helper", "library"], "")
    assert grade()[0] == blank | {"unfinished": "2", "syntax": "0", "slip": "0"}
    assert "split/q2.py" in feedback("split")
    assert "helper/my_utils.py" in feedback("helper")
    assert "imports no_such_library" in feedback("library")
    assert "no_such_library" not in Path("out/journal.jsonl").read_text()  # so installing it is enough


def test_a_memory_limit_that_no_answer_could_meet_is_not_a_zero(grade, hand_in, monkeypatch):
    monkeypatch.setattr(LimitedGrader, "_forks", False)
    monkeypatch.setattr("minimal_course.grader._LOOK_EVERY", 0.001)
    hand_in({f"a/{PLACE}": RIGHT})
    marks, out, _ = grade("--memory", "1")
    assert (marks, "Raise --memory" in out) == ({"a": ""}, True)


def test_a_whole_class_inside_one_folder_is_graded(grade, hand_in):
    hand_in({f"export/a/{PLACE}": RIGHT, f"export/b/{PLACE}": HALF})
    assert grade()[0] == {"a": "3", "b": "2"}


def test_feedback_files_never_share_a_name():
    assert list(feedback_names(["a:b", "A_b", "a_b~2"]).values()) == ["a_b.txt", "A_b~2.txt", "a_b_2.txt"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("nowhere --out out", "There is no folder"),
        ("class/list.xlsx --out out", "Unpack it"),
        ("class --out out", "Found no submission"),
        ("class --out class", "Name another"),
        ("class --out out --homework 9.1,9.7", "no homework '9.7'"),
    ],
)
def test_a_wrong_command_names_its_cure(cli, hand_in, words, message):
    hand_in({"list.xlsx": ""})
    code, _, err = cli("grade", *words.split())
    assert (code, message in err) == (2, True)


def test_a_later_versions_journal_is_left_alone(cli, hand_in):
    hand_in({"a/notes.txt": "", "../out/journal.jsonl": '{"version": 2}'})
    assert "later version" in cli("grade", "class", "--out", "out")[2]


def test_an_escape_character_in_a_name_is_spelled_out_in_the_table():
    book = Book()
    book.add("li\x1b[2J", Who())
    assert "li\\x1b[2J" in grades_table(book, in_doubt=False)[0].decode()


def test_every_student_gets_a_feedback_file_that_the_system_can_name(monkeypatch):
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "gbk")
    names = feedback_names(["张三", "김민", "이수", "Con", "Connor", "a/b"])
    assert list(names.values()) == ["张三.txt", "__.txt", "__~2.txt", "Con_.txt", "Connor.txt", "a_b.txt"]
