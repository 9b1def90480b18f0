import json
from pathlib import Path

import pytest
from support import COURSE

from minimal_course.workspace import Workspace

ANSWER = "hw/chapter-9/greet/greet_homework_template.py"
CHECKS = "hw/chapter-9/greet/test_greet.py"


@pytest.fixture
def init(cli, tmp_path):
    def init(*options):
        code, out, err = cli("init", str(tmp_path / "副本 1"), *options)
        assert code == 0, err
        return Workspace(tmp_path / "副本 1"), out

    return init


def test_it_writes_the_whole_course_with_clean_templates(init):
    copy, out = init()
    assert "Left out" not in out
    assert [hw.id for hw in copy.homework] == [hw.id for hw in COURSE.homework]
    for homework in copy.homework:
        assert copy.is_untouched(homework)
        assert copy.lesson(homework.chapter, "zh")
        assert copy.examples(homework.chapter) or homework.chapter == 0  # which is plain Python


def test_answers_and_keys_are_not_copied(init, course, homework, solve):
    fresh = homework.template.read_bytes()
    solve(homework)
    for folder in (course.root, homework.folder):
        (folder / ".env").write_text("LLM_API_KEY=sample")
    copy, _ = init("--from", ".")
    assert (copy.root / ANSWER).read_bytes() == fresh
    assert not list(copy.root.rglob(".env"))


def test_a_second_run_refreshes_only_what_was_not_edited(init, course, homework):
    copy, _ = init("--from", ".")
    (copy.root / ANSWER).write_text("mine")
    (copy.root / "pytest.ini").unlink()
    assert "Kept" not in init("--from", ".")[1]
    for path in (course.solution(homework), course.root / CHECKS):
        path.write_bytes(path.read_bytes() + b"# newer\n")
    assert f"Kept your {ANSWER}" in init("--from", ".")[1]
    assert (copy.root / ANSWER).read_text() == "mine"
    assert (copy.root / CHECKS).read_bytes().endswith(b"# newer\n")
    assert (copy.root / "pytest.ini").exists()


def test_a_file_that_was_there_first_is_kept(init, tmp_path):
    (tmp_path / "副本 1").mkdir()
    (tmp_path / "副本 1/course.py").write_text("mine")
    copy, out = init("--from", ".")
    assert ((copy.root / "course.py").read_text(), "Kept your course.py" in out) == ("mine", True)


def test_a_copy_without_solutions_still_checks_and_resets(init, cli, homework, monkeypatch):
    copy, _ = init("--from", ".", "--no-solutions")
    assert not [p for p in copy.root.rglob("*_template.py") if b"bye" in p.read_bytes()]
    assert (copy.root / "minimal_agents/agent.py").exists()
    monkeypatch.chdir(copy.root)
    assert "No homework has been started" in cli("check", "--started")[1]
    Path(ANSWER).write_text("def part(): return 'bye'")
    code, out, _ = cli("check", "--started", "--json")
    assert (code, [(row["id"], row["score"]) for row in json.loads(out)["homework"]]) == (
        1,
        [(homework.id, 1)],
    )
    assert "ask your teacher" in cli("solution", "9.1")[2]
    assert "ask your teacher" in [cli("hint", "9.1")[1] for _ in homework.hints][-1]
    assert cli("reset", "9.1")[0] == 0
    assert Path(ANSWER).read_bytes() == homework.template.read_bytes()
    assert "only in its repository" in cli("test")[2]


def test_what_init_refuses(init, cli):
    copy, _ = init("--from", ".")
    assert "holds solutions already" in cli("init", str(copy.root), "--no-solutions")[2]
    assert "Name a new folder" in cli("init", ".", "--from", ".")[2]
    assert "Found no hw/" in cli("init", "new", "--from", "nowhere")[2]
