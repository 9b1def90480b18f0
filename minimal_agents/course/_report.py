"""Scores and next steps, as a student sees them in the terminal."""

import os
import textwrap
from collections.abc import Iterator
from pathlib import Path

from minimal_agents._console import say, write
from minimal_agents.course._homework import Homework
from minimal_agents.course._language import language
from minimal_agents.course._score import Score
from minimal_agents.course._workspace import Workspace
from minimal_agents.display._text import visible


def command(words: str) -> str:
    """A command as this user would type it: through the launcher, if that is how they came."""
    return f"{'python course.py' if os.environ.get('_MINIMAL_AGENTS_LAUNCHER') else 'minimal-agents'} {words}"


def quoted(path: Path) -> str:
    """A path as it must be typed in a command."""
    return f'"{path}"' if " " in str(path) else str(path)


def heading(homework: Homework) -> None:
    say(f"{homework.number}  {homework.id}  {homework.title[language()]}", "bold")


def print_score(score: Score) -> None:
    heading(score.homework)
    for line in score_lines(score, language()):
        for text, style in line:
            write(text, style)
        say()


def score_lines(score: Score, chosen: str) -> Iterator[list[tuple[str, str]]]:
    """Each line of the verdict in the `chosen` language, as pieces of text with their styles."""
    if score.reason:
        yield [(f"  Not graded. {visible(score.reason)}", "yellow")]
        return
    explained = set()
    for check in score.homework.checks:
        problem = score.problems[check.name]
        title = f"  TODO {check.todo}: {check.title[chosen]}"
        if check.points:
            verdict = ("  FAIL", "bold red") if problem else ("  PASS", "bold green")
            yield [verdict, (f"  {0 if problem else check.points}/{check.points}{title}", "")]
        else:
            yield [("  (optional)", "dim") if problem else ("  PASS     ", "bold green"), (title, "")]
        if problem in explained:  # one syntax error fails every check, but is told once
            yield [(" " * 8 + "(as above)", "dim")]
        elif problem:
            yield [(textwrap.indent(visible(problem), " " * 8), "")]
            explained.add(problem)
    total = f"Score: {score.points}/{score.homework.max_score}  (seed {score.seed})"
    yield [(total, "bold green" if score.is_full else "bold")]


def print_where(workspace: Workspace, homework: Homework) -> None:
    """The files that a student needs for this homework."""
    if lesson := workspace.lesson(homework.chapter, language()):
        say(f"  Lesson  {workspace.relative(lesson)}  (open it with: {command('lab')})")
    say(f"  Brief   {workspace.relative(homework.brief(language()))}")
    say(f"  Edit    {workspace.relative(homework.template)}")
    say(f"  Grade   {command(f'check {homework.number}')}")
    say(f"  Stuck?  {command(f'hint {homework.number}')}")


def print_next(workspace: Workspace, homework: Homework | None) -> None:
    say()
    if homework is None:
        say("No homework is left to do.", "bold green")
        return
    write("Next: ", "bold")
    heading(homework)
    print_where(workspace, homework)
