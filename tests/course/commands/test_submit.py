import json
import zipfile
from pathlib import Path

import pytest
from submissions import HALF, PLACE, RIGHT, signed

from minimal_course.classroom.downloads import open_download
from minimal_course.classroom.manifest import MANIFEST
from minimal_course.classroom.submissions import Finder
from minimal_course.progress import Progress
from minimal_course.score import Score


def inside(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.fixture
def started(homework, monkeypatch):
    """9.1 is answered, and checking it takes no time."""
    homework.template.write_bytes(RIGHT.encode())
    passed = dict.fromkeys((check.name for check in homework.checks), "")
    monkeypatch.setattr(Progress, "grade", lambda self, homework: Score(homework, "1", passed))


def test_it_checks_and_writes_a_zip_that_grade_knows_under_any_name(cli, course, homework, hand_in):
    homework.template.write_bytes(HALF.encode())
    (course.root / ".env").write_text("LLM_API_KEY=sample-of-a-key\n")
    (homework.folder / "notes.py").write_text("# mine")
    code, out, _ = cli("submit", "--id", "007", "--name", "张三")
    assert code == 0
    for words in (
        "Mend this first",
        "Score: 2/3",
        "short of full marks: 9.1",
        "from 007 张三",
        "Nothing has been sent",
    ):
        assert words in out
    files = inside("submission-007.zip")
    assert json.loads(files.pop(MANIFEST)) == {"version": 1, "id": "007", "name": "张三"}
    assert files == {PLACE: HALF}

    hand_in({"anything.zip": Path("submission-007.zip").read_bytes()})
    for download in ("class", "submission-007.zip"):
        with open_download(Path(download), Path("out")) as ([student], _):
            answers, _ = Finder(course, course.homework).answers(student)
        assert student[:3] == ("007", ("007",), "张三")
        assert [(answer.source, answer.absent) for answer in answers] == [
            (HALF.encode(), False),
            (None, True),
        ]


def test_scores_in_a_zip_are_not_trusted(cli, hand_in):
    hand_in({"a.zip": signed("007", HALF, scores={"chapter-9/greet": 3})})
    cli("grade", "class", "--out", "out", "--homework", "9.1")
    assert "Score: 2/3" in Path("out/feedback/007.txt").read_text("utf-8")


@pytest.mark.parametrize("words", [[], ["--homework", "9.2"]])
def test_with_nothing_started_nothing_is_written(cli, course, words):
    code, _, err = cli("submit", "--id", "007", *words)
    assert (code, "nothing to hand in" in err, list(course.root.glob("*.zip"))) == (2, True, [])


def test_homework_that_is_named_but_not_started_is_pointed_out(cli, started):
    assert "Not started, so not in the zip: 9.2" in cli("submit", "--id", "007", "--homework", "9")[1]


def test_only_the_homework_named_goes_in(cli, course, started):
    course.homework[1].template.write_bytes(HALF.encode())
    cli("submit", "--id", "007", "--homework", "9.1", "--out", "week 1/")
    assert list(inside("week 1/submission-007.zip")) == [MANIFEST, PLACE]


@pytest.mark.parametrize(
    ("typed", "stored", "file"), [("../CS/07:a", "../CS/07:a", "___CS_07_a"), (" ００７ ", "007", "007")]
)
def test_an_id_is_kept_as_it_is_and_the_files_name_is_made_safe(cli, started, typed, stored, file):
    cli("submit", "--id", typed)
    assert json.loads(inside(f"submission-{file}.zip")[MANIFEST])["id"] == stored


@pytest.mark.parametrize("typed", [" ", "a\x1b[2J", "9" * 101])
def test_an_id_that_is_none_is_refused(cli, started, typed):
    code, _, err = cli("submit", "--id", typed)
    assert (code, "--id needs your student id" in err) == (2, True)


def test_an_earlier_zip_is_kept_and_another_file_is_never_replaced(cli, course, homework, started):
    assert "is kept" not in cli("submit", "--id", "007")[1] + cli("submit", "--id", "007")[1]
    homework.template.write_bytes(HALF.encode())
    assert "The earlier zip is kept" in cli("submit", "--id", "007")[1]
    [backup] = course.state.rglob("*.zip")
    assert (inside(backup)[PLACE], inside("submission-007.zip")[PLACE]) == (RIGHT, HALF)
    code, _, err = cli("submit", "--id", "007", "--out", PLACE)
    assert (code, "another name" in err, homework.template.read_bytes()) == (2, True, HALF.encode())


def test_a_key_pasted_into_an_answer_is_not_handed_in(cli, course, homework, started):
    (course.root / ".env").write_text("LLM_API_KEY=sample-pasted-key\n")
    homework.template.write_bytes(f"{RIGHT}KEY = 'sample-pasted-key'\n".encode())
    code, _, err = cli("submit", "--id", "007")
    assert (code, "one of your keys" in err, "sample-pasted" in err) == (2, True, False)
    assert not list(course.root.glob("*.zip"))


def test_what_cannot_be_checked_here_is_handed_in_all_the_same(cli, started, monkeypatch):
    monkeypatch.setattr(Progress, "grade", lambda self, homework: Score(homework, "1", {}, "No browser."))
    assert "not checked on this computer: 9.1" in cli("submit", "--id", "007")[1]
    assert inside("submission-007.zip")[PLACE] == RIGHT


def test_the_scores_shown_are_those_of_the_answers_in_the_zip(cli, course, started, monkeypatch):
    grade = Progress.grade
    monkeypatch.setattr(Progress, "grade", lambda self, hw: (hw.template.write_text("x"), grade(self, hw))[1])
    assert "saved while it was being checked" in cli("submit", "--id", "007")[2]
    assert not list(course.root.glob("*.zip"))
