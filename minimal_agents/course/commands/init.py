"""`init`: write the course into a folder. Run it again after an upgrade: edited files are left alone."""

from pathlib import Path

from minimal_agents._console import say
from minimal_agents.course._copying import for_a_student, own_course, without_solutions, write_copies
from minimal_agents.course._errors import CourseError
from minimal_agents.course._workspace import Workspace


def main(folder: str, solutions: bool, source: str | None) -> int:
    course, target = Workspace(Path(source)) if source else own_course(), Workspace(Path(folder))
    if not course.homework:
        raise CourseError(f"Found no hw/ folder in {course.root}. Give --from the folder of a course.")
    if target.root == course.root or target.root.is_file():
        raise CourseError(f"{folder} is a file, or the course that would be copied. Name a new folder.")
    if not solutions and any(target.root.glob("tests/solutions/*")):
        raise CourseError(f"{folder} holds solutions already, and init deletes nothing. Name a new folder.")

    files = for_a_student(course) if solutions else without_solutions(course)
    for name in write_copies(target.root, files, target.state / "init.json"):
        say(f"Kept your {name}. To get the course's version, rename yours and run this again.", "yellow")
    say(f"The course is in {target.root}", "bold")
    if solutions:
        say("Go there and run `minimal-agents` to begin.")
    else:
        say("It has no solutions. Hand out the whole folder: students run `python course.py` in it.")
    return 0
