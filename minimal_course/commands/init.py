"""`init`: write the course into a folder. Run it again after an upgrade: edited files are left alone."""

from contextlib import suppress
from pathlib import Path

from minimal_agents._internal.console import say, visible
from minimal_agents._internal.settings import CHECKOUT, localized
from minimal_agents.course.homework import CourseError
from minimal_course.contents import SOLUTIONS, files_in
from minimal_course.handout.copies import Copy, own_course
from minimal_course.handout.folder import Folder
from minimal_course.terminal import flag, hints_flag, quoted
from minimal_course.workspace import Workspace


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
@hints_flag
def init_command(folder: str, solutions: bool, source: str | None, hints: int | None = None) -> int:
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
                f"{folder} holds solutions already, and init will not delete them. Name a new folder.",
                f"{folder} 里已经有答案了，而 init 不会删除它们。请指定一个新文件夹。",
            )
        )

    if solutions and (target.root / "minimal_course").is_dir():
        raise CourseError(
            localized(
                f"{target.root} has a launcher and a package of its own, which init would break. "
                f"To bring it up to date, go there and run: {_update(course)}\n"
                "To write it again as a handout, add --no-solutions.",
                f"{target.root} 自带启动器和程序包，init 会把它们弄坏。"
                f"要更新它，请进入这个文件夹运行：{_update(course)}\n"
                "如果是想重新生成发给学生的副本，请加上 --no-solutions。",
            )
        )

    hints = _earlier_limit(target) if hints is None else hints
    copy = Copy(course, solutions, hints)
    place = Folder(target, copy)
    for name in place.write():
        say(
            localized(
                f"Kept your {name}. To get the course's version, rename yours and run this again.",
                f"保留了你的 {name}。想要课程里的版本，请先给你的文件改名，再运行一次。",
            ),
            "yellow",
        )
    copy.report()
    if source:
        course.remember_templates()
    if hints is not None:
        limit = localized(
            "Hints on each TODO: at most {}. --hints sets that.",
            "每个 TODO 最多 {} 条提示，可用 --hints 调整。",
        )
        say(limit.format(hints))
    if place.held_secrets:
        say(
            localized(
                "What is kept back is no longer in this folder. If an earlier copy had it, so do the "
                "students who got that copy, and so does the history of any git repository that held it.",
                "不公开的内容已不在这个文件夹里。但如果早先的副本里有，拿到那份副本的学生仍然看得到，"
                "提交过它的 git 仓库的历史里也还有。",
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
    elif target.root == CHECKOUT:
        stale = localized("Its package is still the old one. Renew that with: ", "程序包仍是旧的，更新方法：")
        say(stale + _update(course), "yellow")
    elif doubtful := sorted({*copy.unvouched, *place.unfit()}):
        lead = localized(
            "Before you hand it out, look at these. They may hold an answer or a key:",
            "发给学生之前，请先看看下面的文件，里面可能有答案或密钥：",
        )
        say(visible("\n  ".join([lead, *doubtful])), "yellow")
    else:
        say(
            localized(
                "It has no solutions. Hand out the whole folder: students run `python course.py` in it.",
                "其中不含答案。请把整个文件夹发给学生，让他们在里面运行 `python course.py`。",
            )
        )
    return 0


def _update(course: Workspace) -> str:
    return f"python course.py update --from {quoted(course.root)}"  # English only: a command


def _earlier_limit(target: Workspace) -> int | None:
    """So that a teacher who mends a handout, and forgets --hints, does not give the rest away."""
    with suppress(CourseError):
        return min((hw.hint_limit for hw in target.homework if hw.hint_limit is not None), default=None)
    return None
