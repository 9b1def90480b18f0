"""How far the student has got. A stored score counts only while the files that earned it are unchanged."""

import hashlib
import sys
import textwrap
from collections.abc import Iterator

from minimal_agents._internal.console import say, visible, write
from minimal_agents.course.homework import CourseError, Homework, language
from minimal_course.grader import Grader, Score
from minimal_course.terminal import command
from minimal_course.workspace import Workspace, read_state, update_state


class Progress:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._path = workspace.state / "progress.json"

    def grade(self, homework: Homework, grader: Grader | None = None, seed: str | None = None) -> Score:
        """Grade the student's file and remember the score. This uses up `grader`."""
        with grader or Grader(homework.imports) as child:
            fingerprint = _fingerprint(homework)  # before grading: the student may save again meanwhile
            score = child.grade(homework, seed=seed)
        try:
            update_state(self._path, homework.id, score=score.points, fingerprint=fingerprint)
        except OSError as error:
            print(f"Your score could not be saved in {self._path}: {error.strerror}.", file=sys.stderr)
        return score

    def points(self, homework: Homework) -> int | None:
        """The score of the file as it is now, graded again only if it has changed."""
        if self._workspace.is_untouched(homework):
            return 0
        entry = read_state(self._path).get(homework.id, {})
        if entry.get("fingerprint") == _fingerprint(homework) and isinstance(entry.get("score"), int):
            return int(entry["score"])
        return self.grade(homework).points

    def next_unfinished(self) -> Homework | None:
        """The first homework short of full marks, passing over any that cannot be graded here."""
        return next(
            (hw for hw in self._workspace.homework if self.points(hw) not in (hw.max_score, None)), None
        )

    def choose(self, name: str | None) -> Homework:
        """The one homework that `name` means. With no name, the next unfinished one."""
        if name is None:
            if homework := self.next_unfinished():
                return homework
            raise CourseError("Every homework is finished. Name the one you mean, such as 3.1.")
        found = self._workspace.select(name)
        if len(found) > 1:
            listed = ", ".join(f"{hw.id} ({hw.number})" for hw in found)
            raise CourseError(f"{name!r} means more than one homework. Name one of: {listed}.")
        return found[0]

    def next_hint(self, homework: Homework) -> int:
        """Count one more hint as seen, and return how many have been."""
        seen = read_state(self._path).get(homework.id, {}).get("hints")
        seen = min((seen if isinstance(seen, int) else 0) + 1, len(homework.hints))
        update_state(self._path, homework.id, hints=seen)
        return seen


def _fingerprint(homework: Homework) -> str:
    files = [homework.template, homework.folder / "homework.toml", *sorted(homework.folder.glob("test_*.py"))]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files if path.is_file())).hexdigest()


# Scores and next steps, as a student sees them in the terminal.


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
