"""`update`: take a newer course. All is worked out and backed up before the first file is changed."""

import sys
from contextlib import suppress
from pathlib import Path

from minimal_agents._internal.console import say, visible
from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import CHECKOUT, localized
from minimal_agents.course.homework import CourseError
from minimal_course.contents import COPIES
from minimal_course.handout.copies import for_a_student, own_course
from minimal_course.handout.parts import Files
from minimal_course.terminal import command, flag, quoted
from minimal_course.updating.git import Clone
from minimal_course.updating.outdated import BEHIND, still_behind
from minimal_course.updating.plan import Plan, digest, has_solutions, hidden_checks, with_clean_templates
from minimal_course.updating.sources import as_handout, files_under, is_machinery, read_course
from minimal_course.updating.staging import ForGit, carry_out, finish_pending
from minimal_course.workspace import Workspace, read_state, state_file

_SOURCE = localized("FOLDER_OR_ZIP", "文件夹或ZIP")
_RECORD, _EARLIER = ".course/init.json", ".course/updates.json"


@flag(
    "place",
    nargs="?",
    metavar=_SOURCE,
    help=localized("the newer course (default: from git)", "新版课程（默认：从 git 获取）"),
)
@flag("--from", dest="source", metavar=_SOURCE, help=localized("the same", "同上"))
@flag(
    "--into",
    metavar="DIR",
    help=localized(
        "update that older copy, which has no `update`, from this one",
        "用这份课程去更新另一份还没有 `update` 命令的旧课程",
    ),
)
def update_command(place: str | None = None, source: str | None = None, into: str | None = None) -> int:
    if place and source:
        raise CourseError(localized("Name the newer course only once.", "新版课程只需要指定一次。"))
    source = source or place
    workspace = Workspace.find(remind=False)
    if into:
        source, workspace = source or str(workspace.root), Workspace(Path(into))
        if not any(workspace.root.glob("hw/chapter-*/*/homework.toml")):
            raise CourseError(
                localized(
                    f"{into} has no hw/ folder. Give --into the course folder that you have been working in.",
                    f"{into} 里没有 hw/ 文件夹。请给 --into 你一直在里面做作业的那个课程文件夹。",
                )
            )
    finish_pending(workspace.root)
    still_behind(workspace.root)  # which forgets the changes that have been made by hand
    try:
        _update(workspace, Path(source).expanduser() if source else None)
    finally:
        _show_what_to_change(workspace)
    return 0


def _update(workspace: Workspace, source: Path | None) -> None:
    root, clone = workspace.root, Clone(workspace.root)
    ours = {name: path.read_bytes() for name, path in files_under(root).items()}
    ours |= {workspace.relative(path): path.read_bytes() for path in (root / BEHIND).glob("*/*/*.old")}
    recorded = {name: str(entry.get("sha256")) for name, entry in read_state(root / _RECORD).items()}
    has_package = "minimal_agents/__init__.py" in ours
    uses_git = source is None and (has_package or (clone.exists and not recorded))

    if uses_git:
        plan, git = _from_git(clone, ours, recorded)
        taken = _digests({name: data for name, data in plan.new.items() if name in plan.changes})
        state = {_RECORD: _record(recorded | taken)} if recorded and taken else {}
    else:
        new = _course_for(ours, workspace, source, has_package)
        plan, git = Plan(ours, new, clone.as_given(), recorded, from_git=False), None
        state = _remember(workspace, recorded, new, source)

    if plan.changes or plan.kept or git:
        with suppress(CourseError):  # a damaged homework may be just what the update mends
            workspace.remember_templates()
        carry_out(workspace, plan, plan.notes | state, git)
    else:
        for name, data in (plan.notes | state).items():
            write_whole(root / name, data) if data else (root / name).unlink(missing_ok=True)
        say(localized("Nothing is new: this copy is up to date.", "没有新内容，这份课程已经是最新的了。"))
        if uses_git and "upstream" not in clone.ask("remote").split():
            fork = localized(
                "If this is your own fork, first run `git remote add upstream URL` with the course's URL.",
                "如果这是你自己 fork 的仓库，请先用课程的地址运行 `git remote add upstream URL`。",
            )
            say(fork, "dim")
    if not has_package:
        _say_how_to_upgrade()


def _from_git(clone: Clone, ours: Files, recorded: dict[str, str]) -> tuple[Plan, ForGit | None]:
    latest = clone.fetch()
    shared = clone.shared_with(latest)
    given, new = (
        {name: data for name, data in clone.files(commit).items() if not _is_never_taken(name)}
        for commit in (shared, latest)
    )
    if not any(name.startswith("hw/") for name in new):
        raise CourseError(
            localized(
                "The upstream is not a course: it has no hw/ folder. Check `git remote -v`.",
                "上游仓库不是课程：里面没有 hw/ 文件夹。请检查 `git remote -v`。",
            )
        )
    unlisted = [name for name in (given | new).keys() - ours.keys() if (clone.root / name).is_file()]
    ours = ours | {name: (clone.root / name).read_bytes() for name in unlisted}
    plan = Plan(ours, new, given, recorded, from_git=True)
    if shared == latest:
        return plan, None
    # Their commits are merged apart from their files, so that what was uncommitted stays uncommitted.
    has_none = clone.ask("merge-base", "HEAD", latest) == clone.ask("rev-parse", "HEAD")
    committed = None if has_none else Plan(clone.files("HEAD"), new, given, recorded, from_git=True).changes
    executable = {name for name, entry in clone.entries(latest).items() if entry.mode == "100755"}
    return plan, ForGit(clone.move_to(latest, committed), clone.staged(), executable)


def _is_never_taken(name: str) -> bool:
    """The student's keys and state, even if somebody has committed their own."""
    parts = name.lower().replace("\\", "/").split("/")
    return parts[0] in (".course", ".venv", COPIES) or bool({".env", ".git", ".."} & set(parts))


def _course_for(ours: Files, workspace: Workspace, source: Path | None, has_package: bool) -> Files:
    """The newer course, in the form that this copy has."""
    if source is None:
        return for_a_student(own_course())
    if source.resolve() == workspace.root:
        raise CourseError(
            localized(
                f"{source} is the course that would be updated. Name the newer one.",
                f"{source} 正是要更新的这份课程。请指定新版课程。",
            )
        )
    new = with_clean_templates(read_course(source))
    if has_solutions(new) and not has_solutions(ours):
        new = as_handout(new)
    elif not has_solutions(new) and has_solutions(ours) and hidden_checks(ours) - hidden_checks(new):
        raise CourseError(
            localized(
                f"{source} is a handout, and this copy has hidden checks that it lacks. "
                "Update a teacher's copy from a full course.",
                f"{source} 是发给学生的副本，缺少这份课程里的隐藏检查。教师用的课程请从完整的课程更新。",
            )
        )
    if not (has_package and "minimal_agents/__init__.py" in new):  # a launcher is no use without its package
        new = {name: data for name, data in new.items() if not is_machinery(name) and name != "pytest.ini"}
        if has_package:
            say(
                localized(
                    f"{source} holds no package, so yours stays as it is.",
                    f"{source} 里不含 minimal_agents 包，所以你的包保持不变。",
                ),
                "yellow",
            )
    return new


def _digests(files: Files) -> dict[str, str]:
    return {name: digest(data) for name, data in files.items()}


def _record(digests: dict[str, str]) -> bytes:
    return state_file({name: {"sha256": each} for name, each in digests.items()})


def _remember(workspace: Workspace, recorded: dict[str, str], new: Files, source: Path | None) -> Files:
    """The new records. A course has no version, so last month's zip is known by having been here before."""
    parts = {name.partition("/")[0] for name in new}
    coming = {name: each for name, each in recorded.items() if name.partition("/")[0] not in parts}
    coming |= _digests(new)
    was, now = _by_part(recorded), _by_part(_digests(new))
    earlier = read_state(workspace.root / _EARLIER)
    if not now.items() <= was.items() and any(now.items() <= each.items() for each in earlier.values()):
        name = source or localized("The installed package's course", "已安装的包里的课程")
        raise CourseError(
            localized(
                f"{name} is older than this copy. To go back to it all the same, delete {_EARLIER} first.",
                f"{name} 比你现在的课程旧。如果确实想退回去，请先删除 {_EARLIER}。",
            )
        )
    if coming == recorded:
        return {}
    return {_RECORD: _record(coming), _EARLIER: state_file(earlier | {str(len(earlier) + 1): was})}


def _by_part(digests: dict[str, str]) -> dict[str, str]:
    """One digest for each file or folder at the top, since a source need not have them all."""
    parts: dict[str, str] = {}
    for name, each in sorted(digests.items()):
        part = name.partition("/")[0]
        parts[part] = digest(ascii((parts.get(part), name, each)).encode())
    return parts


def _say_how_to_upgrade() -> None:
    if (CHECKOUT / "course.py").is_file():
        how = f"python {quoted(CHECKOUT / 'course.py')} update"
    else:  # its version number does not change, so without the flag pip may do nothing
        how = f"{quoted(Path(sys.executable))} -m pip install --force-reinstall " + localized(
            "NEW_FOLDER_OR_URL", "新版课程的文件夹或网址"
        )
    say(
        localized(
            f"The package is installed outside this folder, and was not updated. To update it, run\n  {how}\n"
            f"and then `{command('update')}` here, for the lessons that come with it.",
            f"minimal_agents 包装在这个文件夹之外，这次没有更新它。要更新它，请运行\n  {how}\n"
            f"然后在这里再运行 `{command('update')}`，换上随包附带的课程。",
        )
    )


def _show_what_to_change(workspace: Workspace) -> None:
    for answer, changes in still_behind(workspace.root):
        name, saved = workspace.relative(answer), workspace.relative(changes)
        say(
            localized(
                f"\nThe supplied part of {name} has changed, and your answers could not be carried over "
                f"safely. Your file is as you left it. What to change is below, and in {saved}.",
                f"\n{name} 里题目给定的部分有改动，但没法稳妥地把你的答案搬过去，所以保留了你的文件。"
                f"需要修改的地方见下，也保存在 {saved}。",
            ),
            "yellow",
        )
        say(visible(changes.read_text("utf-8", "replace")))
