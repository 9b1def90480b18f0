"""The outcome of grading one homework."""

from typing import Any, NamedTuple

from minimal_agents.course._homework import Homework


class Score(NamedTuple):
    """`problems` holds a message for each check, empty if it passed. `reason` says why none could run."""

    homework: Homework
    seed: str
    problems: dict[str, str]
    reason: str | None = None
    cut_short: bool = False  # by a hang, a crash or a limit

    @property
    def points(self) -> int | None:
        if self.reason:
            return None
        return sum(check.points for check in self.homework.checks if not self.problems[check.name])

    @property
    def is_full(self) -> bool:
        return self.points == self.homework.max_score

    def as_json(self, language: str) -> dict[str, Any]:
        homework = self.homework
        record: dict[str, Any] = {"id": homework.id, "score": self.points, "max_score": homework.max_score}
        if self.reason:
            return record | {"checks": [], "reason": self.reason}
        checks = [
            {
                "name": check.name,
                "title": check.title[language],
                "todo": check.todo,
                "passed": not self.problems[check.name],
                "score": 0 if self.problems[check.name] else check.points,
                "max_score": check.points,
                "message": self.problems[check.name],
            }
            for check in homework.checks
        ]
        return record | {"seed": self.seed, "checks": checks}
