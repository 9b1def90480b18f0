"""The templates that a student may have been given for one homework: today's, and those before a mend."""

from functools import cached_property

from minimal_agents.course.homework import Homework
from minimal_course.grader import template_of
from minimal_course.updating.git import Clone
from minimal_course.updating.outdated import is_written_on
from minimal_course.workspace import Workspace, blanked, plain


class Templates:
    def __init__(self, workspace: Workspace, homework: Homework) -> None:
        self._workspace, self._homework = workspace, homework
        self.today, self._handed_out = template_of(homework), workspace.earlier_templates(homework)

    @cached_property
    def _committed(self) -> set[str]:
        """A clone of the teacher's course has these, though it has handed nothing out."""
        solution = self._workspace.relative(self._workspace.solution(self._homework))
        return {blanked(plain(each)) for each in Clone(self._workspace.root).versions(solution)}

    def is_earlier_in(self, source: bytes, differs: bool) -> bool:
        """Whether it was written on an earlier one. It `differs` if its supplied code is not today's."""
        if any(is_written_on(old, self.today, source) for old in self._handed_out):
            return True
        # A commit may be a draft that nobody got, so the answer must have all that sets it apart.
        return differs and any(
            is_written_on(old, self.today, source) and not is_written_on(self.today, old, source)
            for old in self._committed
        )
