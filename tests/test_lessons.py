import hashlib
import json
import re

import pytest
from rich.cells import cell_len
from support import COURSE, ROOT, needs, needs_browser, needs_libraries_of, python

from minimal_agents import Run
from minimal_agents.llm.small import DEFAULT

ENGLISH = sorted((ROOT / "lessons/en").glob("*.ipynb"))
each_lesson = pytest.mark.parametrize("path", ENGLISH, ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in json.loads(path.read_text("utf-8"))["cells"] if cell["cell_type"] == kind]


def prose(path):
    return "\n".join("".join(cell["source"]) for cell in cells(path, "markdown"))


def chinese_twin(path):
    return ROOT / "lessons/zh" / path.name


def nbval(path):
    needs("nbval", "test")
    options = ["-p", "nbval.plugin", "--nbval", "--nbval-current-env", "--nbval-cell-timeout=90", "-q"]
    options += ["--nbval-sanitize-with", ROOT / "tests/sanitize.cfg", "-p", "no:cacheprovider", "--color=no"]
    # Where JupyterLab is installed, nbformat would spend seconds on this grammar, which it does not use.
    run = "import sys, pytest; sys.modules['rfc3987_syntax'] = None; sys.exit(pytest.main())"
    return python("-c", run, *options, path, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, timeout=300)


@each_lesson
def test_lesson_gives_its_stored_outputs(path):
    needs_libraries_of(int(path.name[:2]))
    if any("BrowserTools" in "".join(cell["source"]) for cell in cells(path, "code")):
        needs_browser()
    result = nbval(path)
    assert result.returncode == 0, f"{result.stdout}\nIf the change is meant, run tools/lessons.py."
    assert f"{len(cells(path, 'code'))} passed" in result.stdout


def test_the_browser_lesson_stores_its_screenshots():
    """nbval does not compare pictures, which depend on the machine's fonts."""
    outputs = [
        output for cell in cells(ROOT / "lessons/en/10-control.ipynb", "code") for output in cell["outputs"]
    ]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2


def test_a_stale_output_would_be_noticed(tmp_path):
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/html": "<b>3</b>"}}
    source = "display({'text/html': f'<b>{1 + 1}</b>'}, raw=True)"
    cell = {"cell_type": "code", "metadata": {}, "execution_count": 1, "source": source, "outputs": [output]}
    path = tmp_path / "stale.ipynb"
    path.write_text(json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}))
    assert "Cell outputs differ" in nbval(path).stdout


@each_lesson
def test_both_languages_have_the_same_code_and_outputs(path):
    def code(notebook):
        return [(cell["source"], cell["outputs"]) for cell in cells(notebook, "code")]

    assert code(path) == code(chinese_twin(path))
    assert len(re.findall("[\u4e00-\u9fff]", prose(chinese_twin(path)))) > 1000


@each_lesson
def test_no_cell_escapes_comparison(path):
    for cell in cells(path, "code"):
        assert cell["execution_count"], "nbval does not compare a cell that was never run"
        assert not cell["metadata"].get("tags")
        assert not re.search("NBVAL_|PYTEST_VALIDATE", "".join(cell["source"]))


@each_lesson
def test_no_bug_was_stored_as_a_tools_result(path):
    outputs = json.dumps([cell["outputs"] for cell in cells(path, "code")])
    assert not re.search("NameError|AttributeError|ImportError|Traceback", outputs)


@each_lesson
def test_lesson_has_a_picture_folded_answers_and_its_homework(path):
    homework = COURSE.select(str(int(path.name[:2])))
    for notebook in (path, chinese_twin(path)):
        text = prose(notebook)
        assert re.search(r"!\[.+\]\(", text)
        assert "<details>" in text
        assert all(f"hw/{hw.id}/" in text for hw in homework)


def test_every_chapter_has_its_lessons_and_examples():
    for chapter in {homework.chapter for homework in COURSE.homework}:
        assert COURSE.lesson(chapter, "en")
        assert COURSE.lesson(chapter, "zh")
        assert COURSE.examples(chapter) or chapter == 0


@each_lesson
def test_lesson_breathes(path):
    """A sitting ends at a heading "Homework". Fold-outs are off the main path."""
    for notebook in (path, chinese_twin(path)):
        assert not re.search(r"(?i)^.{0,300}(you will be able|by the end|学完)", prose(notebook), re.DOTALL)
    main_path = re.sub(r"<details>.*?</details>|```.*?```", "", prose(path), flags=re.DOTALL)
    sittings = re.split(r"(?m)^## Homework.*", re.sub(r"\]\(.*?\)", "]", main_path))
    assert len(sittings) > 1
    assert max(len(sitting.split()) for sitting in sittings) <= 2000
    code = "\n".join("".join(cell["source"]) for cell in cells(path, "code"))
    assert [line for line in code.splitlines() if cell_len(line) > 88] == []


@pytest.mark.parametrize("path", sorted((ROOT / "lessons/img").glob("*.svg")), ids=lambda path: path.name)
def test_a_picture_can_be_read_on_a_phone(path):
    """At 390 px, a page leaves 358 for it."""
    svg = path.read_text("utf-8")
    width = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
    sizes = re.findall(r'font-size(?:="|: ?)([\d.]+)', svg)
    assert min(map(float, sizes)) * 358 / width >= 11


@pytest.mark.parametrize(
    "path", [path for path in ENGLISH if path.name[:2] != "00"], ids=lambda path: path.stem
)
def test_lesson_reads_a_real_run_and_ends_with_a_question_to_ask(path):
    code = "".join("".join(cell["source"]) for cell in cells(path, "code"))
    assert f'Run.load("../runs/{path.name[:2]}-' in code
    for notebook, heading in ((path, "Ask it yourself"), (chinese_twin(path), "亲口问问它")):
        assert re.findall(r"(?m)^## (.*)", prose(notebook))[-1] == heading


def test_the_recorded_runs_are_unedited_and_name_their_model():
    runs = sorted((ROOT / "lessons/runs").glob("*.json"), key=lambda path: path.name)
    sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}" for path in runs]
    assert sums == (ROOT / "lessons/runs/SHA256SUMS").read_text("utf-8").splitlines()
    for path in runs:
        if path.name.endswith(".figures.json"):
            assert json.loads(path.read_bytes())["model"]
        else:
            run = Run.load(path)
            assert run.model == DEFAULT or path.name.startswith("17-")  # that chapter trains its own
            assert run.settings["temperature"] == 0
