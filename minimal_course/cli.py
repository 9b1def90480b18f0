"""The `minimal-agents` command. A subcommand's flags stand above its function, which is loaded when used."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Callable

from minimal_agents._internal.console import tolerate_any_text
from minimal_agents._internal.settings import MissingExtra
from minimal_agents.course.homework import CourseError
from minimal_agents.errors import LLMError
from minimal_course.terminal import FLAGS, command

# For each: the module that holds NAME_command, and what it does.
COMMANDS = {
    "lab": ("commands.launch", "open your own copies of the lessons in JupyterLab (other options go to it)"),
    "run": ("commands.launch", "run a chapter's examples, or any Python file"),
    "check": ("commands.homework", "grade a homework; exits with 0 only on full marks"),
    "watch": ("commands.homework", "grade a homework each time you save it"),
    "hint": ("commands.homework", "show the next hint"),
    "solution": ("commands.homework", "show the answer"),
    "reset": ("commands.homework", "restore a template, keeping a backup of your work"),
    "status": ("commands.homework", "show your progress"),
    "model": ("commands.model", "set up a small real model on this computer, and use it here; needs no key"),
    "doctor": ("commands.doctor", "check that your real model works, and say what to mend if not"),
    "chat": ("commands.chat", "talk to an agent that uses the small model, or the one in .env"),
    "research": ("commands.research", "research a question, and write a report whose citations are checked"),
    "trace": ("commands.chat", "show a saved run"),
    "eval": ("commands.eval", "lint a tool set, and score how well a model chooses from it; runs no tool"),
    "init": ("commands.init", "write the lessons, examples and homework into a folder"),
    "grade": ("classroom.grade", "grade a class: write grades.csv, and feedback for each student"),
    "gradescope": ("classroom.gradescope", "write an autograder zip for Gradescope"),
    "site": ("commands.site", "build the course as a static website, in both languages"),
    "test": ("commands.launch", "run the project's own tests (other options go to pytest)"),
}
_PASS_ON_OPTIONS = ("lab", "test")


def function_of(name: str | None) -> Callable[..., int]:
    module = importlib.import_module(f"minimal_course.{COMMANDS[name or 'status'][0]}")
    function: Callable[..., int] = getattr(module, f"{name or 'welcome'}_command")
    return function


def _run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=command("").strip(),
        description="A course on giving LLM agents tools. With no command: a demo and your next step.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        own = commands.add_parser(name, help=summary, description=summary)
        for names, settings in FLAGS[function_of(name)] if name in words[:1] else ():
            own.add_argument(*names, **settings)

    known, others = parser.parse_known_args(words)
    options = vars(known)
    name = options.pop("command")
    if name in _PASS_ON_OPTIONS:
        options["arguments"] = others
    elif others:
        cure = ". To pass an option on to the file, put -- before it" if name == "run" else ""
        parser.error(f"unrecognized arguments: {' '.join(others)}{cure}")
    return function_of(name)(**options)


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
        return _run(sys.argv[1:] if argv is None else argv)
    except (CourseError, LLMError, MissingExtra) as error:
        print(error, file=sys.stderr)
        return 2
    except BrokenPipeError:  # as in `status | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(
            f"{error}. Check that the path is right, writable, and not open in another program.",
            file=sys.stderr,
        )
        return 2
    except _Ended as ended:
        return int(ended.args[0])
    except KeyboardInterrupt:
        return 130
