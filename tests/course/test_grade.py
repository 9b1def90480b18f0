import csv
import io
import json
import os
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from minimal_agents.course._classroom import files
from minimal_agents.course._classroom.answers import Finder
from minimal_agents.course._classroom.limits import LimitedGrader
from minimal_agents.course._classroom.reports import feedback_names

NAME = "greet_homework_template.py"
PLACE = f"hw/chapter-9/greet/{NAME}"
RIGHT = 'def greet(name):\n    return f"你好 {name}"\ndef part():\n    return "bye"\n'
HALF = RIGHT.replace("bye", "ciao")


class LegacyName(zipfile.ZipInfo):
    """A name stored as a Chinese Windows stores it: in GBK, with no UTF-8 flag."""

    encoding = "gbk"

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding), self.flag_bits


def zipped(members, info=zipfile.ZipInfo, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            archive.writestr(info(name), data, method)
    return packed.getvalue()


@pytest.fixture
def hand_in(course):
    def write(members):
        for name, data in members.items():
            path = course.root / "class" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())

    return write


@pytest.fixture
def find(course, hand_in):
    """The Answer to 9.1 in one student's files. 9.2's file has the same name, unless `alone`."""

    def find(members, alone=True):
        hand_in(members)
        if alone:
            del course.homework[1:]
        [sources] = files.find_students(course.root / "class", course.root / "out")[0].values()
        return Finder(course, course.homework[:1]).answers(sources)[0][0]

    return find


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


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({f"a/{PLACE}": RIGHT}, f"Graded a/{PLACE}."),
        ({f"a/my course/{PLACE}": RIGHT}, f"Graded a/my course/{PLACE}."),
        ({f"a/{NAME}": RIGHT}, f"taken for {PLACE}"),
        ({"a/张三_Greet_homework (1).py.txt": RIGHT}, f"taken for {PLACE}"),
        ({f"a/x/{NAME}": RIGHT, f"a/y/{NAME}": RIGHT.replace("\n", "\r\n")}, "Graded a/x/"),
        ({f"a/{PLACE}": RIGHT, f"a/old/{NAME}": HALF}, f"not in the homework's own place: a/old/{NAME}"),
        ({"a.zip": zipped({NAME: RIGHT, f"__MACOSX/{NAME}": HALF, f"._{NAME}": HALF})}, "Graded a.zip/"),
        ({"a.zip": zipped({f"./{NAME}": RIGHT})}, f"Graded a.zip/{NAME}"),
        (
            {"a.zip": zipped({f"作业乗\\{NAME}": RIGHT}, LegacyName)},
            f"a.zip/作业乗/{NAME}",
        ),  # 乗 ends in 0x5C
        ({"a/upload.ZIP": zipped({"inner.zip": zipped({PLACE: RIGHT})})}, "a/upload.ZIP/inner.zip/hw/"),
    ],
)
def test_an_answer_is_found_and_the_feedback_says_where(find, members, words):
    answer = find(members)
    assert answer.source == RIGHT.encode()
    assert words in answer.note


def test_a_macs_zip_names_are_utf8_without_the_flag(find, monkeypatch):
    monkeypatch.setattr(LegacyName, "encoding", "utf-8")
    assert "a.zip/作业/" in find({"a.zip": zipped({f"作业/{NAME}": RIGHT}, LegacyName)}).note


@pytest.mark.parametrize(
    "pack", [lambda m: {f"a/{k}": v for k, v in m.items()}, lambda m: {"a.zip": zipped(m)}]
)
def test_a_whole_clone_is_not_graded_on_its_solutions_or_backups(find, homework, pack):
    clone = {PLACE: homework.template.read_bytes(), f"tests/solutions/chapter-9/greet/{NAME}": RIGHT}
    answer = find(pack(clone | {f".course/backups/{NAME}": RIGHT, f"env/lib/site-packages/{PLACE}": RIGHT}))
    assert (answer.source, answer.undecided) == (None, False)
    assert "is the template, unchanged" in answer.note


def test_an_edited_copy_counts_over_an_untouched_template(find, homework):
    answer = find({f"a/{PLACE}": homework.template.read_bytes(), f"a/{NAME}": RIGHT})
    assert answer.source == RIGHT.encode()
    assert f"Passed over, as unchanged: a/{PLACE}" in answer.note


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({f"a/v1/{PLACE}": HALF, f"a/v2/{PLACE}": RIGHT}, f"any could be the answer: a/v1/{PLACE}, a/v2/"),
        ({f"a/{PLACE}": HALF, "a.zip": zipped({PLACE: RIGHT})}, "any could be the answer"),
        ({f"a/{NAME}": HALF, "a/greet_homework_template (1).py": RIGHT}, "any could be the answer"),
        ({"a.zip": zipped({NAME: RIGHT, "../x.py": ""})}, "points outside its own folder"),
        ({"a.zip": zipped({NAME: RIGHT, "b\\..\\..\\x.py": ""})}, "points outside its own folder"),
        ({"a.zip": zipped({NAME: RIGHT, "/x.py": ""})}, "points outside its own folder"),
        ({"a.zip": zipped({NAME: RIGHT, "C:x.py": ""})}, "points outside its own folder"),
        ({"a.zip": zipped({NAME: RIGHT})[:-30]}, "is damaged"),
        ({"a.zip": zipped({NAME: RIGHT}, method=zipfile.ZIP_STORED).replace(b"bye", b"hey")}, "is damaged"),
        ({"a.zip": zipped({NAME: RIGHT}, method=zipfile.ZIP_BZIP2)}, "unusual compression"),
        ({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({NAME: RIGHT})})})}, "was not opened"),
        ({"a.rar": b"Rar!"}, "was not opened"),
        ({f"a/{NAME}": RIGHT + "#" * 2**20}, "over 1 MB"),
    ],
)
def test_what_is_ambiguous_or_refused_is_left_to_the_teacher(find, members, words):
    answer = find(members)
    assert (answer.source, answer.undecided) == (None, True)
    assert words in answer.note


@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", 5000), ("MOST_ENTRIES", 3)])
def test_the_size_limits_count_zips_within_zips(find, monkeypatch, limit, value):
    monkeypatch.setattr(files, limit, value)
    inner = zipped({NAME: RIGHT, "padding": "0" * 3000})
    assert "may hold at most" in find({"a.zip": zipped({"x.zip": inner, "y.zip": inner})}).note


def test_a_zip_with_a_password(find):
    data = bytearray(zipped({NAME: RIGHT}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    assert "has a password" in find({"a.zip": bytes(data)}).note


def test_a_name_that_two_homework_share_needs_its_folder(find):
    assert "more than one homework" in find({f"a/{NAME}": HALF}, alone=False).note
    assert find({f"a/greet/{NAME}": RIGHT, f"a/again/{NAME}": HALF}, alone=False).source == RIGHT.encode()


def test_a_file_of_another_name_is_pointed_out_but_not_taken(find):
    answer = find({"a/greet/mine.py": RIGHT, "a/greet/test_greet.py": ""})
    assert (answer.source, answer.undecided) == (None, False)
    assert "If a/greet/mine.py is the answer" in answer.note


if sys.platform == "linux":

    def test_a_link_is_not_followed(find, course, hand_in):
        hand_in({"a/notes.txt": ""})
        (course.root / "class/a" / NAME).symlink_to(course.solution(course.homework[0]))
        assert "is missing" in find({}).note

    def test_a_folder_name_left_in_gbk_by_unzip(tmp_path):
        os.mkdir(os.fsencode(tmp_path) + b"/" + "张三".encode("gbk"))
        assert list(files.find_students(tmp_path, tmp_path / "out")[0]) == ["张三"]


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
    assert "FAIL  0/1  TODO 2: parts\n        Expected: the farewell to be 'bye'" in feedback("edits")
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
        "child = subprocess.Popen([sys.executable, '-c', 'while 1: pass'])\n"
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


def test_the_teachers_keys_stay_outside(grade, hand_in, course, monkeypatch):
    monkeypatch.setenv("ODDLY_NAMED", "sample-from-the-environment")
    (course.root / ".env").write_text("LLM_API_KEY=sample-from-the-file\n")
    looks = (
        f"import os, dotenv\nos.chdir({str(course.root)!r})\ndotenv.load_dotenv('.env')\n"
        "from minimal_agents._settings import read_settings\n"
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
        patch.setattr("minimal_agents.course.commands.grade.visible", interrupt)  # as a's result is shown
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


def test_a_memory_limit_that_no_answer_could_meet_is_not_a_zero(grade, hand_in, monkeypatch):
    monkeypatch.setattr(LimitedGrader, "_forks", False)
    monkeypatch.setattr("minimal_agents.course._classroom.limits._LOOK_EVERY", 0.001)
    hand_in({f"a/{PLACE}": RIGHT})
    marks, out, _ = grade("--memory", "1")
    assert (marks, "Raise --memory" in out) == ({"a": ""}, True)


def test_a_whole_class_inside_one_folder_is_pointed_out(grade, hand_in):
    hand_in({f"export/a/{PLACE}": RIGHT, f"export/b/{PLACE}": HALF})
    assert "If export holds the whole class" in grade()[1]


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


def test_gradescope_grades_homework_of_ones_own(cli, hand_in, course):
    from minimal_agents.course._classroom import autograder

    assert "set its points to 6" in cli("gradescope")[1]
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall("class/source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert not [name for name in archive.namelist() if "solutions" in name or name.endswith("/.env")]
    hand_in({f"submission/greet/{NAME}": HALF.replace("ciao", "<b>")})
    autograder.main(course.root / "class/source", course.root / "class")
    results = json.loads(Path("class/results/results.json").read_bytes())
    assert (results["score"], results["test_output_format"]) == (2, "text")
    assert results["tests"][1] == {
        "name": "chapter-9/greet, TODO 2: parts",
        "number": "9.1.2",
        "score": 0,
        "max_score": 1,
        "status": "failed",
        "output": "Expected: the farewell to be 'bye'\nGot:      '<b>'",
        "visibility": "visible",
    }
    assert [test["output"] for test in results["tests"][2:]] == [f"{NAME} is missing."] * 2


def test_gradescope_overwrites_only_an_autograder(cli):
    Path("mine.zip").write_bytes(zipped({"a": ""}))
    assert [cli("gradescope", "--out", name)[0] for name in ("new.zip", "new.zip", "mine.zip")] == [0, 0, 2]
