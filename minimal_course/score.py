"""One homework's verdict, and how much of it a student may see."""

from typing import Any, NamedTuple

from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import Check, Homework


class Score(NamedTuple):
    """`problems` holds a message for each check, empty if it passed. `reason` says why none could run."""

    homework: Homework
    seed: str
    problems: dict[str, str]
    reason: str | None = None
    cut_short: bool = False  # by a hang, a crash or a limit
    blamed: dict[str, int] | None = None  # for each check, the TODO that its failure points to

    @property
    def failed(self) -> list[Check]:
        """In the order to mend them: the optional ones come last, and the hidden ones before those."""
        failed = [check for check in self.homework.checks if self.problems.get(check.name)]
        return sorted(failed, key=lambda check: (not check.points, check.hidden))

    def shown(self, check: Check) -> str:
        """What a student may read of a problem. A hidden check's can hold its inputs in any part."""
        if check.hidden and self.problems[check.name]:
            return localized(
                "This check is hidden, so its inputs and what went wrong are not shown.",
                "这是隐藏检查，不显示它的输入和出错详情。",
            )
        return self.problems[check.name]

    def todo_of(self, check: Check) -> int:
        """The TODO to mend. One whose own checks all pass was only handed something wrong."""
        blamed = (self.blamed or {}).get(check.name, check.todo)
        return blamed if any(each.todo == blamed for each in self.failed) else check.todo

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
        record |= withheld_json(homework)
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
                "message": self.shown(check),
                **({"hidden": True} if check.hidden else {}),
            }
            for check in homework.checks
        ]
        return record | {"seed": self.seed, "checks": checks}


def withheld_json(homework: Homework) -> dict[str, int]:
    points = sum(check.points for check in homework.withheld)
    return {"hidden_checks": len(homework.withheld), "hidden_points": points} if homework.withheld else {}


def lacks_hidden_checks() -> str:
    return localized(
        "This copy is a handout, and lacks the hidden checks. Grade from the course that it was made from.",
        "这是发给学生的副本，里面没有隐藏检查。请在生成它的那份课程里评分。",
    )
