"""How far the student has got. A stored score counts only while the files that earned it are unchanged."""

import hashlib
import sys
import textwrap
from collections.abc import Iterator

from minimal_agents._internal.console import say, visible, write
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError, Homework, language
from minimal_course.grader import Grader
from minimal_course.score import Score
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
            unsaved = localized("Your score could not be saved in {}: {}.", "分数没能保存到 {}：{}。")
            print(unsaved.format(self._path, error.strerror), file=sys.stderr)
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
        scores = ((homework, self.points(homework)) for homework in self._workspace.counted)
        return next(
            (hw for hw, points in scores if points is not None and not self.is_done(hw, points)), None
        )

    def is_done(self, homework: Homework, points: int | None) -> bool:
        """Where all the points are hidden, 0 of 0 is no sign of work."""
        return points == homework.max_score and (points != 0 or not self._workspace.is_untouched(homework))

    def choose(self, name: str | None) -> Homework:
        """The one homework that `name` means. With no name, the next unfinished one."""
        if name is None:
            if homework := self.next_unfinished():
                return homework
            raise CourseError(
                localized(
                    "Every homework is finished. Name the one you mean, such as 3.1.",
                    "所有作业都做完了。请指明是哪一份，例如 3.1。",
                )
            )
        found = self._workspace.select(name)
        if len(found) > 1:
            listed = ", ".join(f"{hw.id} ({hw.number})" for hw in found)
            raise CourseError(
                localized(
                    f"{name!r} means more than one homework. Name one of: {listed}.",
                    f"{name!r} 对应不止一份作业。请从中选一份：{listed}。",
                )
            )
        return found[0]

    def failing_todo(self, homework: Homework) -> int | None:
        """The TODO to work on now: the one that the first failure points to."""
        if self._workspace.is_untouched(homework) or (score := self.grade(homework)).reason:
            return homework.todos[0]
        return score.todo_of(score.failed[0]) if score.failed else None

    def next_hint(self, homework: Homework, todo: int) -> int:
        """Count one more of this TODO's hints as seen, and return how many have been."""
        key = f"hints_{todo}" if todo in homework.hint_todos else "hints"
        seen = read_state(self._path).get(homework.id, {}).get(key)
        seen = min((seen if isinstance(seen, int) else 0) + 1, len(homework.hints_for(todo)))
        update_state(self._path, homework.id, **{key: seen})
        return seen


def _fingerprint(homework: Homework) -> str:
    files = [homework.template, homework.folder / "homework.toml", *sorted(homework.folder.glob("test_*.py"))]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files if path.is_file())).hexdigest()


# Scores and next steps, as a student sees them in the terminal.


def heading(homework: Homework) -> None:
    say(f"{homework.number}  {homework.id}  {homework.title[language()]}", "bold")


def print_score(score: Score, in_full: bool = False) -> None:
    heading(score.homework)
    for line in score_lines(score, language(), in_full):
        for text, style in line:
            write(text, style)
        say()
    if any(check.hidden for check in score.failed):  # only a teacher's copy has one to run
        why = localized("To see why a hidden check fails: ", "查看隐藏检查为什么没通过：")
        say(f"{why}pytest hw/{score.homework.id}", "dim")  # English only: a command


def score_lines(score: Score, chosen: str, in_full: bool = True) -> Iterator[list[tuple[str, str]]]:
    """Each line of the verdict, as pieces of text with their styles.

    It leads with the failure to mend first. `in_full` gives each failure under its check instead.
    """
    if score.reason:
        yield [(localized("  Not graded. ", "  未评分。") + visible(score.reason), "yellow")]
        return
    for check in score.failed[:1] if not in_full else ():
        lead = localized("Mend this first", "先改这一处") if check.points else localized("Optional", "选做")
        todo = score.todo_of(check)  # as `hint` chooses it
        yield [
            (f"\n{lead}  TODO {todo}" + (f": {check.title[chosen]}" if todo == check.todo else ""), "bold")
        ]
        yield [(textwrap.indent(visible(score.shown(check)), " " * 4) + "\n", "")]
    explained = set()
    passed, failed = localized("  PASS", "  通过"), localized("  FAIL", "  未过")
    for check in score.homework.checks:
        problem = score.shown(check)
        title = f"  TODO {check.todo}: {check.title[chosen]}"
        title += localized(" (hidden)", "（隐藏）") if check.hidden else ""
        if check.points:
            verdict = (failed, "bold red") if problem else (passed, "bold green")
            yield [verdict, (f"  {0 if problem else check.points}/{check.points}{title}", "")]
        else:
            optional = localized("  (optional)", "  （选做） ")
            yield [(optional, "dim") if problem else (f"{passed}     ", "bold green"), (title, "")]
        if in_full and problem in explained:  # one syntax error fails every check, but is told once
            yield [(" " * 8 + localized("(as above)", "（同上）"), "dim")]
        elif in_full and problem:
            yield [(textwrap.indent(visible(problem), " " * 8), "")]
            explained.add(problem)
    points = f"{score.points}/{score.homework.max_score}"
    total = localized(f"Score: {points}  (seed {score.seed})", f"得分：{points}（随机种子 {score.seed}）")
    yield [(total, "bold green" if score.is_full else "bold")]
    if score.homework.withheld:
        yield [(more_to_run([score.homework]), "yellow")]


def more_to_run(homework: list[Homework]) -> str:
    withheld = [check for each in homework for check in each.withheld]
    count, points = len(withheld), sum(check.points for check in withheld)
    return localized(
        f"Your teacher will run more checks, which are hidden (checks: {count}, points: {points}).",
        f"老师评分时还会运行 {count} 项隐藏检查，另计 {points} 分。",
    )


def print_where(workspace: Workspace, homework: Homework) -> None:
    """The files that a student needs for this homework."""
    if lesson := workspace.lesson(homework.chapter, language()):
        row = localized("  Lesson  {}  (open it with: {})", "  课文  {}（打开方法：{}）")
        say(row.format(workspace.relative(lesson), command("lab")))
    say(localized("  Brief   ", "  说明  ") + workspace.relative(homework.brief(language())))
    say(localized("  Edit    ", "  编辑  ") + workspace.relative(homework.template))
    say(localized("  Grade   ", "  评分  ") + command(f"check {homework.number}"))
    say(localized("  Stuck?  ", "  提示  ") + command(f"hint {homework.number}"))


def print_next(workspace: Workspace, homework: Homework | None) -> None:
    say()
    if homework is None:
        say(localized("No homework is left to do.", "所有作业都做完了。"), "bold green")
        return
    write(localized("Next: ", "下一份："), "bold")
    heading(homework)
    print_where(workspace, homework)
