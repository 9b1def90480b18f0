"""`init`: write the course into a folder. Run it again after an upgrade: edited files are left alone."""

from pathlib import Path

from minimal_agents._internal.console import say
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError
from minimal_course.contents import SOLUTIONS, files_in
from minimal_course.handout.copies import for_a_student, own_course, without_solutions, write_copies
from minimal_course.terminal import flag
from minimal_course.workspace import Workspace

__all__ = ["init_command", "own_course", "without_solutions", "write_copies"]


@flag("folder", metavar="DIR")
@flag(
    "--no-solutions",
    dest="solutions",
    action="store_false",
    help=localized("a copy to hand out", "生成一份发给学生的副本"),
)
@flag(
    "--from",
    dest="source",
    metavar="DIR",
    help=localized("copy your own version of the course", "复制你自己改编的课程"),
)
def init_command(folder: str, solutions: bool, source: str | None) -> int:
    course, target = Workspace(Path(source)) if source else own_course(), Workspace(Path(folder))
    if not course.homework:
        raise CourseError(
            localized(
                f"Found no hw/ folder in {course.root}. Give --from the folder of a course.",
                f"{course.root} 里没有 hw/ 文件夹。请给 --from 一个课程文件夹。",
            )
        )
    if target.root == course.root or target.root.is_file():
        raise CourseError(
            localized(
                f"{folder} is a file, or the course that would be copied. Name a new folder.",
                f"{folder} 是一个文件，或者正是要复制的课程。请指定一个新文件夹。",
            )
        )
    if not solutions and any(files_in(target.root, SOLUTIONS)):
        raise CourseError(
            localized(
                f"{folder} holds solutions already, and init deletes nothing. Name a new folder.",
                f"{folder} 里已经有答案了，而 init 不会删除任何东西。请指定一个新文件夹。",
            )
        )

    files = for_a_student(course) if solutions else without_solutions(course)
    for name in write_copies(target.root, files, target.state / "init.json"):
        say(
            localized(
                f"Kept your {name}. To get the course's version, rename yours and run this again.",
                f"保留了你的 {name}。想要课程里的版本，请先给你的文件改名，再运行一次。",
            ),
            "yellow",
        )
    say(localized(f"The course is in {target.root}", f"课程已写入 {target.root}"), "bold")
    if solutions:
        say(
            localized(
                "Go there and run `minimal-agents` to begin.",
                "进入这个文件夹，运行 `minimal-agents` 就可以开始了。",
            )
        )
    else:
        say(
            localized(
                "It has no solutions. Hand out the whole folder: students run `python course.py` in it.",
                "其中不含答案。请把整个文件夹发给学生，让他们在里面运行 `python course.py`。",
            )
        )
    return 0
