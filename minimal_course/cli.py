"""The `minimal-agents` command. A subcommand's flags stand above its function, which is loaded when used."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from minimal_agents._internal.console import tolerate_any_text
from minimal_agents._internal.settings import MissingExtra, localized
from minimal_agents.course.homework import CourseError
from minimal_agents.errors import LLMError
from minimal_course.terminal import FLAGS, command

# For each: the module that holds NAME_command, and what it does, in English and in Chinese.
COMMANDS = {
    "lab": (
        "lab.copies",
        "open your own copies of the lessons in JupyterLab (other options go to it)",
        "在 JupyterLab 里打开你自己的课文副本（其他选项会传给它）",
    ),
    "run": (
        "commands.launch",
        "run a chapter's examples, or any Python file",
        "运行一章的示例，或任意 Python 文件",
    ),
    "check": (
        "commands.homework",
        "grade a homework; exits with 0 only on full marks",
        "给作业评分；只有满分时退出码才是 0",
    ),
    "watch": ("commands.homework", "grade a homework each time you save it", "每次保存作业时自动评分"),
    "hint": ("commands.homework", "show the next hint", "显示下一条提示"),
    "solution": ("commands.homework", "show the answer", "显示答案"),
    "reset": (
        "commands.homework",
        "restore a template, keeping a backup of your work",
        "还原模板，并备份你写的内容",
    ),
    "status": ("commands.homework", "show your progress", "显示学习进度"),
    "submit": (
        "commands.submit",
        "check your answers, and write one zip to hand in",
        "检查你的答案，并打包成一个用来交作业的 zip",
    ),
    "update": (
        "commands.update",
        "take a newer course, keeping your work",
        "更新课程，保留你写的内容",
    ),
    "model": (
        "commands.model",
        "set up a small real model on this computer, and use it here; needs no key",
        "在本机安装并使用真实的小模型，不需要密钥",
    ),
    "doctor": (
        "commands.doctor",
        "check that your real model works, and say what to mend if not",
        "检查真实模型能否使用；不能的话，告诉你改哪里",
    ),
    "chat": (
        "commands.chat",
        "talk to an agent that uses the small model, or the one in .env",
        "和智能体对话，使用小模型或 .env 里的模型",
    ),
    "research": (
        "commands.research",
        "research a question, and write a report whose citations are checked",
        "研究一个问题，写出引用经过核对的报告",
    ),
    "trace": ("commands.chat", "show a saved run", "显示保存下来的运行记录"),
    "eval": (
        "commands.eval",
        "lint a tool set, and score how well a model chooses from it; runs no tool",
        "静态检查一组工具，并评测模型选得准不准；不执行工具",
    ),
    "train": (
        "commands.train",
        "train the small model to call tools better, and measure it before and after",
        "训练小模型，让它更会调用工具，并测量训练前后的表现",
    ),
    "reinforce": (
        "commands.train",
        "train that model further, on its own tries at tasks",
        "让训练过的模型自己尝试任务，做几轮强化学习",
    ),
    "project": (
        "commands.project",
        "copy the starter for a project of your own into a new folder",
        "把起步项目复制到一个新文件夹，做成你自己的项目",
    ),
    "init": (
        "commands.init",
        "write the lessons, examples and homework into a folder",
        "把课文、示例和作业写入一个文件夹",
    ),
    "grade": (
        "classroom.grade",
        "grade a class: write grades.csv, and feedback for each student",
        "给全班评分：生成 grades.csv 和每个学生的反馈",
    ),
    "gradescope": (
        "classroom.gradescope",
        "write an autograder zip for Gradescope",
        "生成供 Gradescope 自动评分的 zip",
    ),
    "site": (
        "commands.site",
        "build the course as a static website, in both languages",
        "把课程生成为中英双语的静态网站",
    ),
    "test": (
        "commands.launch",
        "run the project's own tests (other options go to pytest)",
        "运行项目自身的测试（其他选项会传给 pytest）",
    ),
}
_PASS_ON_OPTIONS = ("lab", "test")
# argparse's own words, as it hands them to gettext.
_ARGPARSE = [
    ("usage: ", "用法："),
    ("positional arguments", "位置参数"),
    ("options", "选项"),
    ("show this help message and exit", "显示这段帮助并退出"),
    ("%(prog)s: error: %(message)s\n", "%(prog)s：错误：%(message)s\n"),
    ("argument %(argument_name)s: %(message)s", "参数 %(argument_name)s：%(message)s"),
    ("the following arguments are required: %s", "缺少必需的参数：%s"),
    ("invalid choice: %(value)r (choose from %(choices)s)", "没有 %(value)r（可选的有：%(choices)s）"),
    ("invalid %(type)s value: %(value)r", "%(value)r 不是有效的 %(type)s 值"),
    ("expected one argument", "后面要跟一个值"),
    ("expected at least one argument", "后面至少要跟一个值"),
    ("ignored explicit argument %r", "后面不能跟值，却给了 %r"),
    ("ambiguous option: %(option)s could match %(matches)s", "%(option)s 有歧义，可能是 %(matches)s"),
]


def function_of(name: str | None) -> Callable[..., int]:
    module = importlib.import_module(f"minimal_course.{COMMANDS[name or 'status'][0]}")
    function: Callable[..., int] = getattr(module, f"{name or 'welcome'}_command")
    return function


@contextmanager
def _argparse_localized() -> Iterator[None]:
    """Python comes with no translation of argparse, so we stand in for its gettext while we parse."""
    names, ours = vars(argparse), dict(_ARGPARSE)
    gettext = names["_"]
    names["_"] = lambda text: localized(text, ours[text]) if text in ours else gettext(text)
    try:
        yield
    finally:
        names["_"] = gettext


@_argparse_localized()
def _parse(words: list[str]) -> tuple[str | None, dict[str, Any]]:
    """The command's name, and the keywords for its function."""
    parser = argparse.ArgumentParser(
        prog=command("").strip(),
        description=localized(
            "A course on giving LLM agents tools. With no command: a demo and your next step.",
            "一门教你给大语言模型智能体配上工具的课程。不带命令时，先演示，再告诉你下一步。",
        ),
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (_, english, chinese) in COMMANDS.items():
        summary = localized(english, chinese)
        own = commands.add_parser(name, help=summary, description=summary)
        for names, settings in FLAGS[function_of(name)] if name in words[:1] else ():
            own.add_argument(*names, **settings)

    known, others = parser.parse_known_args(words)
    options = vars(known)
    name = options.pop("command")
    if name in _PASS_ON_OPTIONS:
        options["arguments"] = others
    elif others:
        problem = localized("unrecognized arguments: ", "无法识别的参数：") + " ".join(others)
        cure = localized(
            ". To pass an option on to the file, put -- before it", "。要把选项传给文件，请在它前面加上 --"
        )
        parser.error(problem + cure if name == "run" else problem)
    return name, options


class _Ended(BaseException):
    """The terminal was closed, or the system told us to end. Unwinding stops what we have started."""


def _end(number: int, frame: object) -> None:
    raise _Ended(128 + number)


def main(argv: list[str] | None = None) -> int:
    tolerate_any_text()
    # Set-up compiles nothing, to be quick. Without bytecode, each later command would compile all it imports.
    sys.dont_write_bytecode = False
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)) if argv is None else ():
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup has asked that it be ignored
            signal.signal(number, _end)
    try:
        name, options = _parse(sys.argv[1:] if argv is None else argv)
        return function_of(name)(**options)
    except (CourseError, LLMError, MissingExtra) as error:
        print(error, file=sys.stderr)
        return 2
    except BrokenPipeError:  # as in `status | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(
            localized(
                f"{error}. Check that the path is right, writable, and not open in another program.",
                f"{error}。请确认路径正确、可以写入，而且没有被其他程序打开。",
            ),
            file=sys.stderr,
        )
        return 2
    except _Ended as ended:
        return int(ended.args[0])
    except KeyboardInterrupt:
        return 130
