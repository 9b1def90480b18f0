"""`gradescope`: write an autograder zip that holds the package and the homework that is due."""

import io
import json
import os
import sys
import zipfile
from pathlib import Path
from typing import Any

from minimal_agents._internal.console import say, visible
from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError, language
from minimal_course.classroom.grade import due_flag, seed_flag
from minimal_course.classroom.marking import Mark, Marker, Result
from minimal_course.grader import grade
from minimal_course.handout.copies import Copy
from minimal_course.score import lacks_hidden_checks
from minimal_course.terminal import flag, positive
from minimal_course.workspace import Workspace

_SCRIPTS = ("setup.sh", "run_autograder")


@flag(
    "--out",
    metavar="FILE",
    default="autograder.zip",
    help=localized("default: %(default)s", "默认：%(default)s"),
)
@due_flag
@seed_flag
@flag(
    "--memory",
    metavar="MB",
    type=positive,
    default=512,
    help=localized("for each answer (default: 512)", "每份答案可用的内存（默认：512）"),
)
def gradescope_command(names: list[str], out: str, seed: str, memory: int) -> int:
    workspace, target = Workspace.find(), Path(out)
    due = workspace.select_all(names)
    if target.is_dir():
        target /= "autograder.zip"
    if target.exists() and not _is_ours(target):
        raise CourseError(
            localized(
                f"{target} exists, and is no autograder. Give --out another name.",
                f"{target} 已经存在，而且不是自动评分包。请给 --out 换一个名字。",
            )
        )

    for homework in due:
        if homework.withheld:
            raise CourseError(localized(f"{homework.id}: ", f"{homework.id}：") + lacks_hidden_checks())

    copy = Copy(workspace, for_grading=True)
    # The other homework's files stay too: their names tell whose answer a misplaced file is.
    files = {
        f"course/{name}": data
        for name, data in copy.files.items()
        if not name.startswith(("lessons/", "docs/"))
    }
    settings = {"homework": [hw.id for hw in due], "seed": seed, "memory": memory, "language": language()}
    files[SETTINGS] = json.dumps(settings | {"browser": any(h.needs_browser for h in due)}).encode()
    for name in _SCRIPTS:  # with Unix line ends, also from a clone on Windows
        files[name] = Path(__file__).with_name(name).read_text("utf-8").encode()

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the mode counts
            member.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    write_whole(target, packed.getvalue())
    copy.report()
    listed, points = ", ".join(hw.id for hw in due), sum(hw.max_score for hw in due)
    say(localized(f"Wrote {target}, for {listed}.", f"已生成 {target}，包含的作业：{listed}。"))
    say(
        localized(
            f"Upload it to a programming assignment, and set its points to {points}.",
            f"请把它上传到一个编程作业（Programming Assignment），并把分值设为 {points}。",
        )
    )
    if any(check.hidden for homework in workspace.homework for check in homework.checks):
        say(
            localized(
                "It holds the code of your hidden checks, so keep it from students. "
                "They see whether those passed once you publish the grades, and never the inputs.",
                "包里有隐藏检查的代码，请不要发给学生。发布成绩后，学生能看到这些检查是否通过，但看不到输入。",
            ),
            "yellow",
        )
    return 0


def _is_ours(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return SETTINGS in archive.namelist()


# Runs inside Gradescope: grades ROOT/submission, and writes ROOT/results/results.json.
#
# With only the source folder as its argument, it checks that the homework can be graded there.

SETTINGS = "minimal-agents.json"


def main(source: Path, root: Path | None = None) -> None:
    settings = json.loads((source / SETTINGS).read_bytes())
    os.environ["MINIMAL_AGENTS_LANG"] = settings["language"]
    workspace = Workspace(source / "course")
    due = workspace.select_all(settings["homework"])
    if root is None:  # this also compiles the libraries once, rather than for each submission
        if reasons := [f"{hw.id}: {reason}" for hw in due if (reason := grade(hw).reason)]:
            sys.exit("\n".join(reasons))
        return
    marker = Marker(workspace, due, settings["seed"], settings["memory"], journal=None, blanks=False)
    [result] = marker.mark_all({"submission": [root / "submission"]}, jobs=1)
    write_whole(root / "results/results.json", json.dumps(results(result, settings["language"])).encode())
    for score in (mark.score for mark in result.marks if mark.score):
        for check in score.failed:
            if check.hidden:  # Gradescope shows what we print to the teacher alone
                say(visible(f"{score.homework.id} {check.name}\n{score.problems[check.name]}"))


def results(result: Result, language: str) -> dict[str, Any]:
    notes = [*result.notes, *(f"{mark.answer.homework.id}: {mark.answer.note}" for mark in result.marks)]
    if any(check.hidden for mark in result.marks for check in mark.answer.homework.checks):
        notes.append(
            localized(
                "There are hidden checks too. You will see their results when the grades are published.",
                "另有隐藏检查，成绩发布后才能看到它们的结果。",
            )
        )
    return {
        "stdout_visibility": "hidden",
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
        problem = (mark.score.reason or mark.score.shown(check)) if mark.score else mark.answer.note
        optional = "" if check.points else localized(" (optional)", "（选做）")
        tests.append(
            {
                "name": f"{homework.id}, TODO {check.todo}: {check.title[language]}{optional}",
                "number": f"{homework.number}.{number}",
                "score": 0 if problem else check.points,
                "max_score": check.points,
                "status": "failed" if problem else "passed",
                "output": visible(problem),
                # Not "hidden", which Gradescope keeps for tests that earn no points.
                "visibility": "after_published" if check.hidden else "visible",
            }
        )
    return tests


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
