"""A student's round: check, watch, hint, solution, reset and status."""

import itertools
import json
import sys
import textwrap
import time
from pathlib import Path

from minimal_agents._internal.console import console, say, write
from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError, Homework, language
from minimal_course.grader import Grader, Score
from minimal_course.progress import Progress, heading, print_next, print_score, print_where
from minimal_course.terminal import command, flag, json_flag, run_python
from minimal_course.workspace import Workspace, without_markers

# `check`: grade one homework, a chapter, or all.

_WHICH = "such as 3.1, chapter-3/tool or a path (default: the next unfinished one)"
_which = flag("name", nargs="?", metavar="HOMEWORK", help=_WHICH)


@flag("name", nargs="?", metavar="HOMEWORK", help=f"a chapter, 'all', or one {_WHICH}")
@flag("--seed", help="repeat the data of an earlier check")
@flag("--started", action="store_true", help="grade each homework that you have edited")
@json_flag
def check_command(name: str | None, seed: str | None, started: bool, as_json: bool) -> int:
    with Grader() as first:  # it loads pytest on another core while we read the catalogue
        workspace = Workspace.find()
        progress = Progress(workspace)
        if started:
            chosen = [hw for hw in workspace.select(name or "all") if not workspace.is_untouched(hw)]
        elif name is None:
            unfinished = progress.next_unfinished()
            chosen = [unfinished] if unfinished else workspace.homework
        else:
            chosen = workspace.select(name)

        scores: list[Score] = []
        for homework in chosen:
            scores.append(progress.grade(homework, None if scores else first, seed))
            if not as_json:
                print_score(scores[-1])
                say()

    if as_json:
        print(json.dumps({"homework": [score.as_json(language()) for score in scores]}, indent=2))
    elif not scores:
        say("No homework has been started yet.")
    elif all(score.is_full for score in scores):
        say(f"Full marks. See what is next: {command('status')}")
    elif len(scores) > 1:
        say(
            f"Total: {sum(s.points or 0 for s in scores)}/{sum(s.homework.max_score for s in scores)}", "bold"
        )
    elif not scores[0].reason:
        print_where(workspace, chosen[0])
    return 0 if all(score.is_full for score in scores) else 1


# `watch`: grade a homework each time it is saved.


@_which
def watch_command(name: str | None) -> int:
    workspace = Workspace.find()
    progress = Progress(workspace)
    homework: Homework | None = progress.choose(name)
    try:
        while homework:
            _watch(workspace, progress, homework, until_full_marks=name is None)
            homework = progress.next_unfinished()
            print_next(workspace, homework)
            say()
    except KeyboardInterrupt:
        say("\nStopped watching.")
    return 0


def _watch(workspace: Workspace, progress: Progress, homework: Homework, until_full_marks: bool) -> None:
    graded = _saved(homework.template)
    score = progress.grade(homework)
    while True:
        print_score(score)
        if score.is_full and until_full_marks:
            return
        say(
            f"\nWatching {workspace.relative(homework.template)}. Save it to grade again; Ctrl-C stops.",
            "dim",
        )
        # Each attempt gets a new process, which does its importing while the student is still typing.
        with Grader(homework.imports) as grader:
            graded = _wait_for_save(homework.template, graded)
            say(f"\n--- {time.strftime('%H:%M:%S')} ---", "dim")
            score = progress.grade(homework, grader)


def _wait_for_save(path: Path, graded: tuple[int, bytes] | None) -> tuple[int, bytes]:
    """Poll: for one small file that is cheap, and it works on network drives, where notifications do not."""
    previous = graded
    while True:
        time.sleep(0.1)
        current = _saved(path)
        if current and current != graded and current == previous:  # twice the same: the editor has finished
            return current
        previous = current


def _saved(path: Path) -> tuple[int, bytes] | None:
    try:
        return path.stat().st_mtime_ns, path.read_bytes()
    except OSError:  # some editors remove the file for a moment as they save
        return None


# `hint`: one more hint than last time.


@_which
def hint_command(name: str | None) -> int:
    workspace = Workspace.find()
    progress = Progress(workspace)
    homework = progress.choose(name)
    heading(homework)
    seen = progress.next_hint(homework)
    for number, hint in enumerate(homework.hints[:seen], 1):
        say(f"\nHint {number} of {len(homework.hints)}", "bold")
        say(textwrap.indent(hint[language()], "  "), "" if number == seen else "dim")
    if seen < len(homework.hints):
        say(f"\nFor the next hint: {command(f'hint {homework.number}')}")
    elif not workspace.solution(homework).is_file():
        say("\nThere are no more hints. If you are still stuck, ask your teacher.")
    else:
        say(f"\nThere are no more hints. To see the answer: {command(f'solution {homework.number}')}")
    return 0


# `solution`: show the answer. The student's own file is not touched.


@_which
def solution_command(name: str | None) -> int:
    workspace = Workspace.find()
    source = without_markers(workspace.solution(Progress(workspace).choose(name)))
    if sys.stdout.isatty():
        from rich.syntax import Syntax

        console().print(Syntax(source, "python", theme="ansi_dark", word_wrap=True))
    else:
        write(source)
    return 0


# `reset`: restore a template, after copying the student's work to a backup.


@_which
def reset_command(name: str | None) -> int:
    workspace = Workspace.find()
    homework = Progress(workspace).choose(name)
    text, template = workspace.fresh_template(homework), homework.template
    if text is None:
        raise CourseError(f"This copy of the course has no clean {template.name}. Ask your teacher for one.")
    fresh = text.encode()
    if template.exists():
        work = template.read_bytes()
        if work == fresh:
            say(f"{workspace.relative(template)} is untouched, so there is nothing to reset.")
            return 0
        backup = _new_folder(workspace.state / "backups" / homework.id) / template.name
        write_whole(backup, work)  # if this fails, we never reach the line that overwrites
        say(f"Your work is kept in {workspace.relative(backup)}")
    write_whole(template, fresh)
    say(f"Restored {workspace.relative(template)}")
    return 0


def _new_folder(parent: Path) -> Path:
    """A folder named after the time, which no earlier backup has."""
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    names = itertools.chain([stamp], (f"{stamp}_{n}" for n in itertools.count(2)))
    folder = next(parent / name for name in names if not (parent / name).exists())
    folder.mkdir(parents=True)
    return folder


# `status`: the score of every homework, and the next step.


@json_flag
def status_command(as_json: bool = False, only_started: bool = False) -> int:
    workspace = Workspace.find()
    progress = Progress(workspace)
    scores = [(homework, progress.points(homework)) for homework in workspace.homework]
    if as_json:
        rows = [
            {
                "id": hw.id,
                "template": workspace.relative(hw.template),
                "score": points,
                "max_score": hw.max_score,
            }
            for hw, points in scores
        ]
        print(json.dumps({"homework": rows}, indent=2))
        return 0

    finished = sum(points == homework.max_score for homework, points in scores)
    say(f"Homework: {finished} of {len(scores)} finished", "bold")
    chosen, widest = language(), max(len(homework.id) for homework in workspace.homework)
    for homework, points in scores:
        if only_started and workspace.is_untouched(homework):
            continue
        mark = "not graded" if points is None else f"{points}/{homework.max_score}"
        style = "green" if points == homework.max_score else "yellow" if points != 0 else ""
        say(f"{homework.number:>6}  {homework.id:{widest}}  {mark:>5}  {homework.title[chosen]}", style)
    print_next(workspace, progress.next_unfinished())
    return 0


# With no command: watch an agent use a tool, then see what to do next.

_DEMO = "examples/chapter-3/tool/teaching_tools_demo.py"


def welcome_command() -> int:
    from minimal_agents.llm.provider import has_real_model  # `check` need not wait for this

    say(f"An agent answers a question by calling a tool ({_DEMO}):\n", "bold")
    code = run_python(Workspace.find().root / _DEMO)
    if code:
        say(f"\nIf you have set up a real model, `{command('doctor')}` says what is wrong.", "yellow")
    elif not has_real_model():
        say(
            localized(
                f"\nThat model was a script. For a small real one, with no key: {command('model')}",
                f"\n刚才的模型是脚本。想用真实的小模型（不需要密钥）：{command('model')}",
            )
        )
    say()
    return status_command(only_started=True) or code  # the whole list would scroll the trace away
