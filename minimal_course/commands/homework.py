"""A student's round: check, watch, hint, solution, reset and status."""

import json
import sys
import textwrap
import time
from pathlib import Path

from minimal_agents._internal.console import console, say, write
from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError, Homework, language
from minimal_course.grader import Grader
from minimal_course.progress import Progress, heading, more_to_run, print_next, print_score, print_where
from minimal_course.score import Score, withheld_json
from minimal_course.terminal import command, flag, json_flag, positive, run_python
from minimal_course.workspace import Workspace, without_markers

# `check`: grade one homework, a chapter, or all.

_WHICH = localized(
    "such as 3.1, chapter-3/tool or a path (default: the next unfinished one)",
    "例如 3.1、chapter-3/tool 或一个路径（默认：下一份没做完的）",
)
_which = flag("name", nargs="?", metavar="HOMEWORK", help=_WHICH)


@flag(
    "name",
    nargs="?",
    metavar="HOMEWORK",
    help=localized("a chapter, 'all', or one ", "一章、all，或一份作业，") + _WHICH,
)
@flag("--seed", help=localized("repeat the data of an earlier check", "重现之前某次评分的数据"))
@flag(
    "--started",
    action="store_true",
    help=localized("grade each homework that you have edited", "给每份动过的作业评分"),
)
@flag(
    "--full",
    action="store_true",
    help=localized("explain every failure, not only the first", "解释每一处失败，而不只是第一处"),
)
@json_flag
def check_command(
    name: str | None, seed: str | None, started: bool, as_json: bool, full: bool = False
) -> int:
    with Grader() as first:  # it loads pytest on another core while we read the catalogue
        workspace = Workspace.find()
        progress = Progress(workspace)
        if started:
            chosen = [hw for hw in workspace.select(name or "all") if not workspace.is_untouched(hw)]
        elif name is None:
            unfinished = progress.next_unfinished()
            chosen = [unfinished] if unfinished else workspace.counted
        else:
            chosen = workspace.select(name)

        scores: list[Score] = []
        for homework in chosen:
            scores.append(progress.grade(homework, None if scores else first, seed))
            if not as_json:
                print_score(scores[-1], full)
                say()

    if as_json:
        print(json.dumps({"homework": [score.as_json(language()) for score in scores]}, indent=2))
    elif not scores:
        say(localized("No homework has been started yet.", "还没有开始做任何作业。"))
    elif all(score.is_full for score in scores):
        done = localized("Full marks. See what is next: ", "满分！看看接下来做什么：")
        if not any(homework.checks for homework in chosen):
            done = localized(
                "Nothing is checked here. See what is next: ", "这里没有可运行的检查。看看接下来做什么："
            )
        elif any(homework.withheld for homework in chosen):
            done = localized(
                "You pass every check that you can run here. The hidden ones may test other cases, "
                "so read the brief once more. See what is next: ",
                "这里能运行的检查都通过了。隐藏检查可能会测别的情况，请再对照一遍作业说明。看看接下来做什么：",
            )
        say(done + command("status"))
    elif len(scores) > 1:
        total = f"{sum(s.points or 0 for s in scores)}/{sum(s.homework.max_score for s in scores)}"
        say(localized("Total: ", "总分：") + total, "bold")
    elif not scores[0].reason:
        print_where(workspace, chosen[0])
    return 0 if all(score.is_full for score in scores) else 1


# `watch`: grade a homework each time it is saved.


@_which
def watch_command(name: str | None) -> int:
    workspace = Workspace.find()
    progress = Progress(workspace)
    homework: Homework | None = progress.choose(name)
    try:
        while homework:
            _watch(workspace, progress, homework, until_full_marks=name is None)
            homework = progress.next_unfinished()
            print_next(workspace, homework)
            say()
    except KeyboardInterrupt:
        say(localized("\nStopped watching.", "\n已停止监视。"))
    return 0


def _watch(workspace: Workspace, progress: Progress, homework: Homework, until_full_marks: bool) -> None:
    graded = _saved(homework.template)
    score = progress.grade(homework)
    while True:
        print_score(score)
        if until_full_marks and progress.is_done(homework, score.points):
            return
        watching = localized(
            "\nWatching {}. Save it to grade again; Ctrl-C stops.",
            "\n正在监视 {}。每次保存都会重新评分；按 Ctrl-C 停止。",
        )
        say(watching.format(workspace.relative(homework.template)), "dim")
        # Each attempt gets a new process, which does its importing while the student is still typing.
        with Grader(homework.imports) as grader:
            graded = _wait_for_save(homework.template, graded)
            say(f"\n--- {time.strftime('%H:%M:%S')} ---", "dim")
            score = progress.grade(homework, grader)


def _wait_for_save(path: Path, graded: tuple[int, bytes] | None) -> tuple[int, bytes]:
    """Poll: for one small file that is cheap, and it works on network drives, where notifications do not."""
    previous = graded
    while True:
        time.sleep(0.1)
        current = _saved(path)
        if current and current != graded and current == previous:  # twice the same: the editor has finished
            return current
        previous = current


def _saved(path: Path) -> tuple[int, bytes] | None:
    try:
        return path.stat().st_mtime_ns, path.read_bytes()
    except OSError:  # some editors remove the file for a moment as they save
        return None


# `hint`: one more hint than last time, on the TODO that fails now.


@_which
@flag(
    "--todo",
    metavar="N",
    type=positive,
    help=localized("default: the one that fails now", "默认：现在没通过的那一个"),
)
def hint_command(name: str | None, todo: int | None = None) -> int:
    workspace = Workspace.find()
    progress = Progress(workspace)
    homework = progress.choose(name)
    numbers = homework.todos
    if todo and todo not in numbers:
        unknown = localized("{} has no TODO {}. Choose from: {}.", "{} 没有 TODO {}。可选的有：{}。")
        raise CourseError(unknown.format(homework.number, todo, ", ".join(map(str, numbers))))
    heading(homework)
    chosen = todo or (progress.failing_todo(homework) if any(homework.hint_todos) else numbers[0])
    if chosen is None:
        done = localized(
            "\nEvery check passes here. To read a TODO's hints anyway: ",
            "\n这里的检查都通过了。如果还想看提示：",
        )
        say(done + command(f"hint {homework.number} --todo {numbers[0]}"))
        return 0
    hints, seen = homework.hints_for(chosen), progress.next_hint(homework, chosen)
    for number, hint in enumerate(hints[:seen], 1):
        count = localized(f"Hint {number} of {len(hints)}", f"提示 {number}/{len(hints)}")
        say(f"\nTODO {chosen}  {count}" if chosen in homework.hint_todos else f"\n{count}", "bold")
        say(textwrap.indent(hint[language()], "  "), "" if number == seen else "dim")
    again = command(f"hint {homework.number}" + (f" --todo {todo}" if todo else ""))
    if seen == len(hints) - 1 and len(hints) != homework.hint_limit:
        say(localized("\nThe last hint all but gives the answer: ", "\n最后一条提示几乎就是答案：") + again)
    elif seen < len(hints):
        say(localized("\nFor the next hint: ", "\n下一条提示：") + again)
    elif homework.hint_limit == 0:
        say(
            localized(
                "\nYour teacher handed this homework out without hints. If you are stuck, ask them.",
                "\n老师发这份作业时没有附提示。如果卡住了，请问老师。",
            )
        )
    elif len(hints) == homework.hint_limit:
        say(
            localized(
                "\nThose are all the hints that your teacher handed out. If you are still stuck, ask them.",
                "\n老师发下来的提示就这些。如果还是卡住，请问老师。",
            )
        )
    elif not workspace.solution(homework).is_file():
        say(
            localized(
                "\nThere are no more hints. If you are still stuck, ask your teacher.",
                "\n没有更多提示了。如果还是卡住，请问老师。",
            )
        )
    else:
        answer = command(f"solution {homework.number}")
        say(
            localized("\nThere are no more hints. To see the answer: ", "\n没有更多提示了。查看答案：")
            + answer
        )
    if seen == len(hints) and chosen in homework.hint_todos and len(numbers) > 1:
        other = localized("For another TODO's hints: ", "想看别的 TODO 的提示：")
        say(other + command(f"hint {homework.number} --todo N"))
    return 0


# `solution`: show the answer. The student's own file is not touched.


@_which
def solution_command(name: str | None) -> int:
    workspace = Workspace.find()
    source = without_markers(workspace.solution(Progress(workspace).choose(name)))
    if sys.stdout.isatty():
        from rich.syntax import Syntax

        console().print(Syntax(source, "python", theme="ansi_dark", word_wrap=True))
    else:
        write(source)
    return 0


# `reset`: restore a template, after copying the student's work to a backup.


@_which
def reset_command(name: str | None) -> int:
    workspace = Workspace.find()
    homework = Progress(workspace).choose(name)
    text, template = workspace.fresh_template(homework), homework.template
    if text is None:
        raise CourseError(
            localized(
                f"This copy of the course has no clean {template.name}. Ask your teacher for one.",
                f"这份课程里没有 {template.name} 的原始模板，请向老师要一份。",
            )
        )
    fresh = text.encode()
    if template.exists():
        work = template.read_bytes()
        if work == fresh:
            untouched = localized(
                "{} is untouched, so there is nothing to reset.", "{} 没有改动过，不需要重置。"
            )
            say(untouched.format(workspace.relative(template)))
            return 0
        backup = workspace.new_backup(homework.id) / template.name
        write_whole(backup, work)  # if this fails, we never reach the line that overwrites
        say(localized("Your work is kept in ", "你写的内容已备份到 ") + workspace.relative(backup))
    write_whole(template, fresh)
    say(localized("Restored ", "已还原 ") + workspace.relative(template))
    return 0


# `status`: the score of every homework, and the next step.


@json_flag
def status_command(as_json: bool = False, only_started: bool = False) -> int:
    workspace = Workspace.find()
    progress = Progress(workspace)
    scores = [(homework, progress.points(homework)) for homework in workspace.homework]
    if as_json:
        rows = [
            {
                "id": hw.id,
                "template": workspace.relative(hw.template),
                "score": points,
                "max_score": hw.max_score,
                **({"optional": True} if hw.is_optional else {}),
                **withheld_json(hw),
            }
            for hw, points in scores
        ]
        print(json.dumps({"homework": rows}, indent=2))
        return 0

    finished = [progress.is_done(hw, points) for hw, points in scores if not hw.is_optional]
    count = localized("Homework: {} of {} finished", "作业：已完成 {} 份，共 {} 份")
    say(count.format(sum(finished), len(finished)), "bold")
    chosen, widest = language(), max(len(homework.id) for homework in workspace.homework)
    for homework, points in scores:
        if only_started and workspace.is_untouched(homework):
            continue
        mark = localized("not graded", "未评分") if points is None else f"{points}/{homework.max_score}"
        style = "green" if progress.is_done(homework, points) else "yellow" if points != 0 else ""
        title = homework.title[chosen] + (
            localized(" (optional)", "（选做）") if homework.is_optional else ""
        )
        title += localized(" (+ hidden checks)", "（另有隐藏检查）") if homework.withheld else ""
        say(f"{homework.number:>6}  {homework.id:{widest}}  {mark:>5}  {title}", style)
    if any(homework.withheld for homework in workspace.homework):
        say(more_to_run(workspace.homework), "yellow")
    print_next(workspace, progress.next_unfinished())
    return 0


# With no command: watch an agent use a tool, then see what to do next.

_DEMO = "examples/chapter-3/tool/teaching_tools_demo.py"


def welcome_command() -> int:
    from minimal_agents.llm.provider import has_real_model  # `check` need not wait for this

    lead = localized(
        "An agent answers a question by calling a tool ({}):\n", "智能体调用工具来回答问题（{}）：\n"
    )
    say(lead.format(_DEMO), "bold")
    code = run_python(Workspace.find().root / _DEMO)
    if code:
        cure = localized(
            "\nIf you have set up a real model, `{}` says what is wrong.",
            "\n如果你配置了真实模型，可以用 `{}` 查出问题所在。",
        )
        say(cure.format(command("doctor")), "yellow")
    elif not has_real_model():
        say(
            localized(
                f"\nThat model was a script. For a small real one, with no key: {command('model')}",
                f"\n刚才的模型是脚本。想用真实的小模型（不需要密钥）：{command('model')}",
            )
        )
    say()
    return status_command(only_started=True) or code  # the whole list would scroll the trace away
