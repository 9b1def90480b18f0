"""Runs inside Gradescope: grades ROOT/submission, and writes ROOT/results/results.json.

With only the source folder as its argument, it checks that the homework can be graded there.
"""

import json
import sys
from pathlib import Path
from typing import Any

from minimal_agents._files import write_whole
from minimal_agents.course._classroom.marking import Mark, Marker, Result
from minimal_agents.course._grader import grade
from minimal_agents.course._workspace import Workspace
from minimal_agents.display._text import visible

SETTINGS = "minimal-agents.json"


def main(source: Path, root: Path | None = None) -> None:
    settings = json.loads((source / SETTINGS).read_bytes())
    workspace = Workspace(source / "course")
    due = workspace.select_all(settings["homework"])
    if root is None:  # this also compiles the libraries once, rather than for each submission
        if reasons := [f"{hw.id}: {reason}" for hw in due if (reason := grade(hw).reason)]:
            sys.exit("\n".join(reasons))
        return
    marker = Marker(workspace, due, settings["seed"], settings["memory"], journal=None)
    [result] = marker.mark_all({"submission": [root / "submission"]}, jobs=1)
    write_whole(root / "results/results.json", json.dumps(results(result, settings["language"])).encode())


def results(result: Result, language: str) -> dict[str, Any]:
    notes = [*result.notes, *(f"{mark.answer.homework.id}: {mark.answer.note}" for mark in result.marks)]
    return {
        "score": result.total,
        "output": visible("\n".join(notes)),
        # Gradescope's default would render a student's text as HTML.
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "tests": [test for mark in result.marks for test in _tests(mark, language)],
    }


def _tests(mark: Mark, language: str) -> list[dict[str, Any]]:
    homework, tests = mark.answer.homework, []
    for number, check in enumerate(homework.checks, 1):
        problem = (mark.score.reason or mark.score.problems[check.name]) if mark.score else mark.answer.note
        optional = "" if check.points else " (optional)"
        tests.append(
            {
                "name": f"{homework.id}, TODO {check.todo}: {check.title[language]}{optional}",
                "number": f"{homework.number}.{number}",
                "score": 0 if problem else check.points,
                "max_score": check.points,
                "status": "failed" if problem else "passed",
                "output": visible(problem),
                "visibility": "visible",
            }
        )
    return tests


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
