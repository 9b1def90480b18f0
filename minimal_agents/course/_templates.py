"""A template is its solution with the answers taken out. In a solution, an answer stands between markers:

    # BEGIN SOLUTION: text = todo(1)
    text = path.read_text(encoding="utf-8")
    # END SOLUTION

What follows the colon is the line that takes its place in the template.
"""

import re
from pathlib import Path

from minimal_agents.course._errors import CourseError

_ANSWER = re.compile(
    r"^(?P<indent> *)# BEGIN SOLUTION: (?P<stub>[^\n]+)\n"
    r"(?P<code>(?:(?! *# BEGIN SOLUTION)[^\n]*\n)*?)"
    r" *# END SOLUTION\n",
    re.MULTILINE,
)


def template_from(solution: Path) -> str:
    return _rewrite(solution, r"\g<indent>\g<stub>\n")


def without_markers(solution: Path) -> str:
    return _rewrite(solution, r"\g<code>")


def plain(source: bytes) -> str:
    """A file's text without the BOM and line ends that an editor may have given it, for comparing."""
    return source.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def _rewrite(solution: Path, replacement: str) -> str:
    if not solution.is_file():
        raise CourseError(
            f"This copy of the course has no solution for {solution.name}. Try `hint`, or ask your teacher."
        )
    text, count = _ANSWER.subn(replacement, solution.read_text("utf-8-sig"))
    if not count or re.search("# (BEGIN|END) SOLUTION", text):
        raise CourseError(
            f"In {solution}, put each answer between '# BEGIN SOLUTION: todo(n)' and '# END SOLUTION'."
        )
    return text
