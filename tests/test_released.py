"""The two promises. Everything in tests/released/ was written by a released version, and is never edited."""

import importlib
import inspect
import json
import pkgutil
import shutil

import pytest
from support import ROOT, needs, needs_libraries_of, python

from minimal_agents import Run, ToolRegistry
from minimal_agents.assistant import format_report
from minimal_agents.evaluation import read_cases
from minimal_agents.evaluation.runner import SavedReplies
from minimal_agents.gateway import ManualClock, Policy, SQLiteCache, ToolGateway, summarize_log
from minimal_course.classroom.marking import Journal
from minimal_course.cli import function_of, main
from minimal_course.terminal import FLAGS
from minimal_course.workspace import Workspace, read_state

RELEASED = ROOT / "tests/released"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A teacher's homework, with its solution under tests/solutions, and a file of each format."""
    folder = shutil.copytree(RELEASED / "workspace", tmp_path / "workspace")
    (folder / "state").rename(folder / ".course")  # git would ignore it under that name
    monkeypatch.chdir(folder)
    return folder


def test_each_released_name_takes_its_released_arguments():
    needs_libraries_of(12)
    needs("playwright", "browser")
    for line in (RELEASED / "names.txt").read_text("utf-8").splitlines():
        name, _, listed = line.removesuffix(")").partition("(")
        module, _, path = name.partition(":")
        importlib.import_module(module)
        thing = pkgutil.resolve_name(f"{module}:{path}")
        if "(" in line:
            ordered, _, named = (part.replace(",", " ").split() for part in listed.partition("*"))
            now = inspect.signature(thing)
            assert list(now.parameters)[: len(ordered)] == [each.rstrip("?") for each in ordered], line
            now.bind(**{each.rstrip("?"): None for each in ordered + named})
            now.bind(**{each: None for each in ordered + named if not each.endswith("?")})


def test_each_released_flag_is_still_taken():
    for line in (RELEASED / "flags.txt").read_text("utf-8").splitlines():
        name, *flags = line.split()
        assert set(flags) <= {flag for (flag,), _ in FLAGS[function_of(name)]}, name


def test_an_old_workspace_grades_by_its_own_launcher_and_keeps_its_hints(stored):
    homework = Workspace(stored).homework[0]
    assert "Hint 2 of" in python("course.py", "hint", "3.1").stdout
    assert "BEGIN SOLUTION" in Workspace(stored).solution(homework).read_text("utf-8")
    result = json.loads(python("course.py", "check", "3.1", "--json").stdout)["homework"][0]
    assert result["score"] == result["max_score"] == 2


def test_an_old_private_path_is_still_off_limits(stored):
    answer = "from minimal_agents.gateway._retry import retry\ndef greet(name):\n    retry()\n"
    Workspace(stored).homework[0].template.write_text(answer)
    assert "the package's finished version" in python("-m", "minimal_agents", "check", "3.1").stdout


def test_a_teachers_solution_under_tests_is_copied_but_never_handed_out(stored):
    assert main(["init", "../whole", "--from", "."]) == 0
    assert main(["init", "../handout", "--from", ".", "--no-solutions"]) == 0
    assert list(stored.glob("../whole/tests/solutions/*/*/*.py"))
    assert not [path for path in stored.glob("../handout/**/*_template.py") if b"Hello" in path.read_bytes()]


def test_an_install_that_lists_only_the_library_finds_the_command_line(tmp_path):
    code = f"""
import sys, importlib.util as util
spec = util.spec_from_file_location("minimal_agents", {str(ROOT / "minimal_agents/__init__.py")!r})
spec.loader.exec_module(sys.modules.setdefault("minimal_agents", util.module_from_spec(spec)))
print(util.find_spec("minimal_course").origin)"""
    assert python("-S", "-c", code, cwd=tmp_path).stdout.strip() == str(ROOT / "minimal_course/__init__.py")


def test_a_saved_run_opens_whole_and_gives_its_report_again(stored):
    run = Run.load("run.json")
    assert [result.ok for result in run.steps[0].results] == [True, False]
    assert format_report(run) == (stored / "report.md").read_text("utf-8")
    run.save("again.json")
    old, new = (json.loads((stored / name).read_bytes()) for name in ("run.json", "again.json"))
    assert {key: new[key] for key in old} == old


def test_the_gateways_cache_and_log_open(stored):
    registry = ToolRegistry()
    registry.register_function(lambda city: "asked again", "Look a city up.", name="look")
    cache = SQLiteCache("cache.sqlite")
    gateway = ToolGateway(registry, Policy(cache_ttl=60), cache=cache, log="log.jsonl", clock=ManualClock())
    assert gateway.call("look", {"city": "上海"}).data == "上海今天多云，气温二十二度"
    assert summarize_log("log.jsonl").splitlines()[1].split()[:5] == ["look", "2", "2", "1", "1"]


def test_evals_cases_and_replies_open(stored):
    assert [(case.tool, case.arguments) for case in read_cases("cases.jsonl")] == [("look", {"city": "上海"})]
    [reply] = SavedReplies(stored / "replies.jsonl").earlier.values()
    assert reply.calls[0].arguments == {"city": "上海"}


def test_the_journal_still_knows_the_reports_that_it_wrote(stored):
    journal = Journal(stored / "marks", Workspace(stored).homework, "1", 1024)
    journal.write(stored / "marks/summary.txt", b"new")
    assert journal.set_aside == []


@pytest.mark.parametrize("name", ["progress", "init", "lessons"])
def test_the_students_state_opens(stored, name):
    path = stored / f".course/{name}.json"
    assert read_state(path) == json.loads(path.read_bytes())["entries"] != {}
