"""Backs up what will change, lays the new files out in .course/update, and says what was done."""

import json
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from minimal_agents._internal.console import say, visible
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError
from minimal_course.handout.parts import Files
from minimal_course.terminal import command
from minimal_course.updating import finish
from minimal_course.updating.plan import Plan
from minimal_course.updating.sources import is_machinery
from minimal_course.workspace import Workspace

PENDING = ".course/update"


class ForGit(NamedTuple):
    move: dict[str, Any]  # for finish.py
    staged: Files
    executable: Collection[str]


def carry_out(
    workspace: Workspace, plan: Plan, state: Mapping[str, bytes | None], git: ForGit | None
) -> None:
    root, changes = workspace.root, {**plan.changes, **state}
    _check_room(root, plan.changes)
    backup = workspace.new_backup("update")
    saved = {name: plan.ours[name] for name in plan.changes if name in plan.ours}
    saved |= {f"{name}.new": plan.new[name] for name in plan.kept}
    saved |= {f"{name}.staged": data for name, data in (git.staged if git else {}).items()}
    for name, data in (saved | {"update.txt": _report(plan, workspace.relative(backup)).encode()}).items():
        (backup / name).parent.mkdir(parents=True, exist_ok=True)
        (backup / name).write_bytes(data)

    draft = root / f"{PENDING}-draft"
    for leftover in (draft, root / PENDING):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    # The launcher goes first, since an old one cannot finish the job. What is dropped makes room next.
    names = sorted(changes, key=lambda name: (name != "course.py", changes[name] is not None, name))
    for number, name in enumerate(names):
        (draft / str(number)).write_bytes(changes[name] or b"")
        if git and name in git.executable:
            (draft / str(number)).chmod(0o755)
    job = {
        "steps": [(name, changes[name] is None, is_machinery(name)) for name in names],
        "backup": workspace.relative(backup),
        "git": git and git.move,
        "report": _report(plan, workspace.relative(backup), most=20),
        "edited": localized(
            "{} was edited in the middle of the update, so it was left as it is.",
            "{} 在更新途中被改动过，所以保持原样。",
        ),
        "stuck": localized(
            "The update is not finished: {}\nClose any program that has the course's files open, "
            "and run `python course.py update` again.",
            "更新还没有完成：{}\n请关闭打开了课程文件的程序，再运行一次 `python course.py update`。",
        ),
    }
    (draft / "plan.json").write_text(json.dumps(job), "ascii")
    shutil.copyfile(finish.__file__, draft / "finish.py")
    draft.rename(root / PENDING)  # until here nothing has changed, and from here it will all be done
    finish_pending(root)


def finish_pending(root: Path) -> None:
    if (root / PENDING / "finish.py").exists():
        try:
            say(finish.finish(root / PENDING))
        except finish.Stuck as error:
            raise CourseError(str(error)) from None


def _check_room(root: Path, changes: dict[str, bytes | None]) -> None:
    dropped = {root / name for name, data in changes.items() if data is None}
    for path in (root / name for name, data in changes.items() if data is not None):
        inside = (
            [each for each in path.rglob("*") if "__pycache__" not in each.parts] if path.is_dir() else []
        )
        if any(each.is_file() and each not in dropped for each in (*path.parents, *inside)):
            name = path.relative_to(root).as_posix()
            raise CourseError(
                localized(
                    f"The newer course has {name}, and a file or folder of yours is in its way. "
                    "Rename yours, and run this again. Nothing was changed.",
                    f"新版课程里有 {name}，和你自己的文件或文件夹重名了。"
                    "请给你的改名后再运行一次。目前没有改动任何文件。",
                )
            )


def _report(plan: Plan, backup: str, most: int | None = None) -> str:
    dropped = [name for name, data in plan.changes.items() if data is None]
    written = len(plan.changes) - len(dropped)
    lines = [
        localized(
            f"Updated. Files written: {written}; removed: {len(dropped)}.",
            f"更新完成：写入 {written} 个文件，移除 {len(dropped)} 个。",
        ),
        localized(f"What they were before is in {backup}", f"改动之前的文件都备份在 {backup}"),
    ]
    check = command("check --started")
    for names, title in (
        (
            plan.carried,
            localized(
                f"Your edits were carried into the newer version of these. Try them with `{check}`:",
                f"你写的内容已经搬到下列文件的新版里，请用 `{check}` 检查一下：",
            ),
        ),
        (
            plan.kept,
            localized(
                "You and the course both changed these. Yours stay; the course's are in the backup as *.new:",
                "下列文件你和课程都改过。保留了你的，课程的新版在备份里，名为 *.new：",
            ),
        ),
        (
            plan.replaced,
            localized(
                "You had edited these, but the course needs them changed. Yours are in the backup:",
                "下列文件你改过，但新版课程不能再用旧的。你的版本在备份里：",
            ),
        ),
        (
            sorted(plan.unsure, key=is_machinery),
            localized(
                "This copy had no record of its files. If you edited any of these, yours is in the backup:",
                "这份课程没有留下文件记录，看不出下列文件你是否改过。如果改过，你的版本在备份里：",
            ),
        ),
        (
            [name.rpartition("/")[0] for name in dropped if name.endswith("/homework.toml")],
            localized("This homework is no longer in the course:", "下列作业已经从课程里去掉了："),
        ),
    ):
        lines += ["", title, *(f"  {name}" for name in names[:most])] if names else []
        if most and len(names) > most:
            lines.append(
                localized(f"  All are listed in {backup}/update.txt", f"  完整的清单见 {backup}/update.txt")
            )
    if plan.changes.keys() & {"pyproject.toml", "requirements.txt"}:
        lines += [
            "",
            localized(
                "The course's libraries have changed. The next `python course.py` downloads them.",
                "课程用到的库有变化。下次运行 `python course.py` 时会自动安装，需要联网。",
            ),
        ]
    return visible("\n".join(lines))
