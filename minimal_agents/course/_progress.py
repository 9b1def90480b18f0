"""How far the student has got. A stored score counts only while the files that earned it are unchanged."""

import hashlib
import sys

from minimal_agents.course._errors import CourseError
from minimal_agents.course._grader import Grader
from minimal_agents.course._homework import Homework
from minimal_agents.course._score import Score
from minimal_agents.course._state import read_state, update_state
from minimal_agents.course._workspace import Workspace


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
