"""`submit`: check the answers, and write one zip to hand in, with the student's id inside."""

import io
import re
import unicodedata
import zipfile
from pathlib import Path

from minimal_agents._internal.console import say, visible
from minimal_agents._internal.files import decode, write_whole
from minimal_agents._internal.secrets import redact
from minimal_agents._internal.settings import localized, read_settings
from minimal_agents.course.homework import CourseError, Homework
from minimal_course.classroom.manifest import MANIFEST, Manifest
from minimal_course.progress import Progress, print_score
from minimal_course.score import Score
from minimal_course.terminal import command, flag
from minimal_course.workspace import Workspace

_LONGEST = 100


@flag(
    "--id",
    dest="student",
    metavar="ID",
    required=True,
    help=localized("your student id, as on the class list", "你的学号，要和班级名单上的一致"),
)
@flag("--name", default="", help=localized("your name", "你的姓名"))
@flag(
    "--homework",
    dest="names",
    metavar="HOMEWORK",
    nargs="+",
    action="extend",
    default=[],
    help=localized(
        "what to hand in, such as 3 or 4.1 (default: each that you have edited)",
        "要交的作业，例如 3 或 4.1（默认：所有动过的作业）",
    ),
)
@flag("--out", metavar="FILE", help=localized("default: submission-ID.zip", "默认：submission-学号.zip"))
def submit_command(student: str, name: str, names: list[str], out: str | None) -> int:
    workspace = Workspace.find()
    manifest = _manifest(student, name)
    target = _target(out, manifest)
    asked = workspace.select_all(names) if names else workspace.homework
    started = [hw for hw in asked if hw.template.is_file() and not workspace.is_untouched(hw)]
    if not started:
        which = " ".join(hw.number for hw in asked) if names else localized("any homework", "任何作业")
        raise CourseError(
            localized(
                f"There is nothing to hand in: you have not edited {which}. "
                f"Did you save your work? To see which file to edit: {command('status')}",
                f"没有可交的内容。你还没有改动过 {which}。"
                f"是不是忘了保存？查看该编辑哪个文件：{command('status')}",
            )
        )
    answers = {workspace.relative(hw.template): hw.template.read_bytes() for hw in started}
    _refuse_keys(answers)

    progress, scores = Progress(workspace), []
    for homework in started:
        scores.append(progress.grade(homework))
        print_score(scores[-1])
        say()
    if any(hw.template.read_bytes() != answers[workspace.relative(hw.template)] for hw in started):
        raise CourseError(
            localized(
                "An answer was saved while it was being checked, so nothing was written. Run this again.",
                "检查期间有答案被改动了，所以没有生成 zip。请再运行一次。",
            )
        )
    packed = _zipped({MANIFEST: manifest.stored(), **answers})
    if target.exists() and (earlier := target.read_bytes()) != packed:
        backup = workspace.new_backup("submissions") / target.name
        write_whole(backup, earlier)
        say(localized("The earlier zip is kept as ", "之前的 zip 已备份到 ") + workspace.relative(backup))
    write_whole(target, packed)
    _report(target, manifest, scores, [hw for hw in asked if names and hw not in started])
    return 0


def _manifest(student: str, name: str) -> Manifest:
    student = unicodedata.normalize("NFKC", student).strip()  # a Chinese keyboard may give ００７
    name = " ".join(name.split())
    if not student or not (student + name).isprintable() or max(len(student), len(name)) > _LONGEST:
        raise CourseError(
            localized(
                f"--id needs your student id, such as --id 2023001. It and --name may each have "
                f"up to {_LONGEST} printable characters.",
                f"请在 --id 后面写上你的学号，例如 --id 2023001。学号和姓名各不超过 {_LONGEST} 个字符，"
                "且不能含有不可见字符。",
            )
        )
    return Manifest(student, name)


def _target(out: str | None, manifest: Manifest) -> Path:
    own_name = "submission-" + re.sub(r"[^\w-]", "_", manifest.id)[:60] + ".zip"
    target = Path(out or own_name)
    if target.is_dir() or (out or "").endswith(("/", "\\")):
        target /= own_name
    if target.exists() and not _is_a_submission(target):
        raise CourseError(
            localized(
                f"{target} exists, and `submit` did not write it. Give --out another name.",
                f"{target} 已经存在，而且不是 `submit` 生成的。请用 --out 换一个名字。",
            )
        )
    return target


def _is_a_submission(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except zipfile.BadZipFile:
        return False


def _refuse_keys(answers: dict[str, bytes]) -> None:
    read_settings()  # so that the keys in .env are known
    for path, data in answers.items():
        if redact(text := decode(data)) != text:
            raise CourseError(
                localized(
                    f"{path} has one of your keys in it, so nothing was written. "
                    "Take it out: no homework needs one.",
                    f"{path} 里写着你的密钥，所以没有生成 zip。请先删掉它：作业都不需要密钥。",
                )
            )


def _zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)  # with no time, so that the same work gives the same zip
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _report(target: Path, manifest: Manifest, scores: list[Score], left_out: list[Homework]) -> None:
    def numbers(homework: list[Homework]) -> str:
        return localized(", ", "、").join(each.number for each in homework)

    checked = [score for score in scores if not score.reason]
    if len(checked) > 1:
        total = f"{sum(s.points or 0 for s in checked)}/{sum(s.homework.max_score for s in checked)}"
        say(localized("Total: ", "总分：") + total, "bold")
    for homework, english, chinese in (
        (left_out, "Not started, so not in the zip: {}.", "还没开始做，所以没有放进 zip：{}。"),
        (
            [score.homework for score in scores if score.reason],
            "In the zip, but not checked on this computer: {}.",
            "已放进 zip，但没能在这台电脑上检查：{}。",
        ),
        (
            [score.homework for score in checked if not score.is_full],
            "In the zip, but short of full marks: {}. If you mend it, run this again.",
            "已放进 zip，但还不是满分：{}。改好后请再运行一次。",
        ),
    ):
        if homework:
            say(localized(english, chinese).format(numbers(homework)), "yellow")
    who, inside = f"{manifest.id} {manifest.name}".strip(), numbers([score.homework for score in scores])
    wrote = localized(
        f"Wrote {target.resolve()}\nIt holds {inside}, from {who}.",
        f"已生成 {target.resolve()}\n提交人：{who}；包含的作业：{inside}。",
    )
    say(visible(wrote), "bold green")
    say(
        localized(
            "Nothing has been sent. Upload this file as it is, where your teacher asks. "
            "Your mark comes from your teacher's own run of the checks.",
            "作业还没有交上去：请把这个文件原样上传到老师指定的地方。成绩以老师那边的评分为准。",
        )
    )
