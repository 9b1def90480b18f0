"""The `minimal-agents` command. Each subcommand is a file under `commands/`, loaded only when it is used."""

import argparse
import importlib
import os
import sys
from collections.abc import Callable

from minimal_agents._console import tolerate_any_text
from minimal_agents._errors import LLMError
from minimal_agents._extras import MissingExtra
from minimal_agents.course._errors import CourseError

_PASS_ON_OPTIONS = ("lab", "test")
_MCP = 'add the tools of the servers in an "mcpServers" JSON file'
_HOMEWORK = "such as 3.1, chapter-3/tool or a path (default: the next unfinished one)"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python course.py" if os.environ.get("_MINIMAL_AGENTS_LAUNCHER") else "minimal-agents",
        description="A course on giving LLM agents tools. With no command: a demo and your next step.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add(name: str, summary: str, homework: str | None = None) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        if homework:
            command.add_argument("name", nargs="?", metavar="HOMEWORK", help=homework)
        return command

    add("lab", "open your own copies of the lessons in JupyterLab (other options go to JupyterLab)")
    run = add("run", "run a chapter's examples, or any Python file")
    run.add_argument("target", nargs="?", metavar="CHAPTER_OR_FILE", help="default: the chapter you are on")
    run.add_argument("words", nargs="*", metavar="ARGUMENT", help="passed on to the file")
    run.add_argument("--offline", action="store_true", help="use the scripted model, whatever .env says")
    check = add(
        "check", "grade a homework; exits with 0 only on full marks", f"a chapter, 'all', or one {_HOMEWORK}"
    )
    check.add_argument("--seed", help="repeat the data of an earlier check")
    check.add_argument("--started", action="store_true", help="grade each homework that you have edited")
    add("watch", "grade a homework each time you save it", _HOMEWORK)
    add("hint", "show the next hint", _HOMEWORK)
    add("solution", "show the answer", _HOMEWORK)
    add("reset", "restore a template, keeping a backup of your work", _HOMEWORK)
    status = add("status", "show your progress")
    model = add("model", "set up a small real model on this computer, and use it here; needs no key")
    model.add_argument("--from", dest="source", metavar="DIR", help="take the model from this folder")
    mode = model.add_mutually_exclusive_group()
    mode.add_argument("--off", action="store_true", help="go back to the scripted model")
    mode.add_argument("--serve", action="store_true", help="serve it to any client, until Ctrl-C")
    model.add_argument("--port", metavar="N", type=int, help="for --serve (default: 8765)")
    add("doctor", "check that your real model works, and say what to mend if not")
    chat = add("chat", "talk to an agent that uses the small model, or the one in .env")
    chat.add_argument("--tools", metavar="FILE", action="append", default=[], help="a Python file of tools")
    chat.add_argument("--files", metavar="DIR", help="answer from the text files in this folder")
    first = "with --files: code does the searching, as it always does for the small model"
    chat.add_argument("--search-first", action="store_true", help=first)
    chat.add_argument("--mcp", metavar="FILE", help=_MCP)
    chat.add_argument("--web", action="store_true", help="add the research tools, behind the gateway")
    chat.add_argument("--system", metavar="TEXT", help="the system prompt")
    chat.add_argument("--history", metavar="FILE", help="carry on from a saved run")
    chat.add_argument("--no-stream", dest="stream", action="store_false", help="wait for whole replies")
    research = add("research", "research a question, and write a report whose citations are checked")
    research.add_argument("question", metavar="QUESTION")
    research.add_argument("--files", metavar="DIR", help="also search the text files in this folder")
    research.add_argument("--mcp", metavar="FILE", help=_MCP)
    research.add_argument("--out", metavar="DIR", help="where to write the report and the saved run")
    research.add_argument("--budget", metavar="TOKENS", type=int, help="the most to send in one request")
    research.add_argument("--max-steps", metavar="N", type=int, help="the most replies from the model")
    research.add_argument("--offline", action="store_true", help="use the scripted model, whatever .env says")
    for command in (chat, research):
        command.add_argument("--yes", action="store_true", help="run tools with side effects without asking")
    add("trace", "show a saved run").add_argument("file", metavar="FILE")
    evaluate = add("eval", "lint a tool set, and score how well a model chooses from it; runs no tool")
    evaluate.add_argument("file", metavar="FILE", help="a Python file of tools, or a JSON list of schemas")
    evaluate.add_argument("--cases", metavar="FILE", help="labelled questions, as JSON Lines or CSV")
    evaluate.add_argument("--compare", metavar="FILE", help="a second version of the tools, to compare")
    evaluate.add_argument(
        "--out", metavar="DIR", help="for the reports, and the replies to resume from (default: eval-results)"
    )
    evaluate.add_argument(
        "--offline", action="store_true", help="use the word-overlap baseline, whatever .env says"
    )
    evaluate.add_argument("--jobs", metavar="N", type=int, default=4, help="requests at a time (default: 4)")
    _add_teaching(add)
    add("test", "run the project's own tests (other options go to pytest)")
    for command in (check, status, evaluate):
        command.add_argument("--json", dest="as_json", action="store_true", help="print only JSON")
    return parser


def _add_teaching(add: Callable[[str, str], argparse.ArgumentParser]) -> None:
    init = add("init", "write the lessons, examples and homework into a folder")
    init.add_argument("folder", metavar="DIR")
    init.add_argument("--no-solutions", dest="solutions", action="store_false", help="a copy to hand out")
    init.add_argument("--from", dest="source", metavar="DIR", help="copy your own version of the course")
    grade = add("grade", "grade a class: write grades.csv, and feedback for each student")
    grade.add_argument("folder", metavar="DIR", help="holds a folder or a zip for each student")
    grade.add_argument("--out", metavar="DIR", required=True, help="for the reports; a rerun resumes there")
    grade.add_argument("--jobs", metavar="N", type=_positive, help="students at a time (default: all cores)")
    gradescope = add("gradescope", "write an autograder zip for Gradescope")
    gradescope.add_argument("--out", metavar="FILE", default="autograder.zip", help="default: %(default)s")
    for command in (grade, gradescope):
        due = "what is due, such as 3, 4.1 or chapter-5/bind (default: all)"
        command.add_argument("--homework", dest="names", nargs="+", action="extend", default=[], help=due)
        command.add_argument("--seed", default="1", help="decides everyone's data (default: 1)")
        command.add_argument(
            "--memory", metavar="MB", type=_positive, default=1024, help="for each answer (default: 1024)"
        )
    site = add("site", "build the course as a static website, in both languages")
    site.add_argument("--out", metavar="DIR", default="site", help="default: %(default)s")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"give a whole number above 0, not {text!r}")
    return int(text)


def main(argv: list[str] | None = None) -> int:
    tolerate_any_text()
    # Set-up compiles nothing, to be quick. Without bytecode, each later command would compile all it imports.
    sys.dont_write_bytecode = False
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    parser = _parser()
    known, others = parser.parse_known_args(argv)
    options = vars(known)
    name = options.pop("command") or "welcome"
    if name in _PASS_ON_OPTIONS:
        options["arguments"] = others
    elif others:
        cure = ". To pass an option on to the file, put -- before it" if name == "run" else ""
        parser.error(f"unrecognized arguments: {' '.join(others)}{cure}")
    try:
        return int(importlib.import_module(f"minimal_agents.course.commands.{name}").main(**options))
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
    except KeyboardInterrupt:
        return 130
