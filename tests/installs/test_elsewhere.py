"""Runs the scripts that Gradescope and GitHub would run, in scratch folders."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support import COURSE, ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="both services run these scripts on Linux")
SOLVED = COURSE.select_all(["3.1", "4.1"])


def test_the_gradescope_autograder(sh, tmp_path):
    root = tmp_path / "autograder"
    sh(
        sys.executable,
        "-m",
        "minimal_agents",
        "gradescope",
        "--homework",
        "3.1",
        "3.2",
        "4.1",
        "--out",
        tmp_path,
    )
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(root / "source")
    sh("bash", root / "source/setup.sh")
    Path(shutil.copy(root / "source/run_autograder", root)).chmod(0o755)
    (root / "submission").mkdir()
    for homework in SOLVED:
        shutil.copy(COURSE.solution(homework), root / "submission")
    sh("./run_autograder", cwd=root)

    results = json.loads((root / "results/results.json").read_bytes())
    tests = results["tests"]
    assert results["score"] == sum(test["score"] for test in tests) == 20
    assert sum(test["max_score"] for test in tests) == 30
    assert len({test["number"] for test in tests}) == len(tests)
    fields = {"name": str, "number": str, "score": int, "max_score": int, "status": str, "output": str}
    for test in tests:
        assert {name: type(value) for name, value in test.items()} == fields | {"visibility": str}
        assert test["status"] == ("failed" if test["number"].startswith("3.2.") else "passed")
        assert ("is missing" in test["output"]) == (test["status"] == "failed")


def test_the_workflow_grades_a_copy_without_solutions(sh, tmp_path):
    sh(sys.executable, "-m", "minimal_agents", "init", "fork", "--no-solutions")
    fork, summary = tmp_path / "fork", tmp_path / "summary.md"
    [step] = re.findall(r"run: (.*)", (ROOT / ".github/workflows/homework.yml").read_text("utf-8"))
    assert (fork / ".github/workflows/homework.yml").is_file()

    def push(code):
        summary.write_text("")
        sh(
            "bash",
            "-eo",
            "pipefail",
            "-c",
            step,
            cwd=fork,
            code=code,
            env={"GITHUB_STEP_SUMMARY": str(summary)},
        )
        return summary.read_text("utf-8")

    assert "No homework has been started" in push(0)
    answer = fork / COURSE.relative(SOLVED[0].template)
    shutil.copy(COURSE.solution(SOLVED[0]), answer)
    assert "    Score: 10/10" in push(0)
    answer.write_text("")
    assert "    Score: 0/10" in push(1)
