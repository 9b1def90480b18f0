"""Loads a student's file, and words whatever went wrong in it."""

import sys
import traceback
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

MODULE_PREFIX = "student_"  # so that a file called json.py does not replace the real module


class CheckFailed(BaseException):
    """Ends a check with a message for the student. Not an Exception, so their code cannot swallow it."""


def load_answer(answer: Path, pretend_path: Path) -> ModuleType:
    """Run the file as a new module whose `__file__` is `pretend_path`, so that it finds the check's data."""
    module = ModuleType(MODULE_PREFIX + answer.stem)
    module.__file__ = str(pretend_path)
    sys.modules[module.__name__] = module  # dataclasses and annotations look their module up here
    exec(compile(_read(answer), str(answer), "exec", dont_inherit=True), vars(module))
    return module


def _read(answer: Path) -> str:
    try:
        source = decode_source(answer.read_bytes())  # by Python's own rules, BOM and CRLF included
    except FileNotFoundError:
        raise CheckFailed(
            f"{answer.name} is missing. Put it back, or get a fresh one with `reset`."
        ) from None
    except (UnicodeError, SyntaxError):
        source = "\0"
    if "\0" in source:  # as UTF-16 has
        raise CheckFailed(
            f"{answer.name} is not saved as UTF-8 (it may be GBK or UTF-16), so Python cannot read it.\n"
            "In VS Code, click the encoding in the bottom bar, then Save with Encoding, then UTF-8.\n"
            "In Notepad, choose Save As and set Encoding to UTF-8."
        )
    return source


def explain(error: BaseException, answer: Path) -> str:
    """Say what happened and on which of the student's lines, with no traceback through the grader."""
    if isinstance(error, SyntaxError) and error.filename == str(answer):
        message = f"Python cannot read your file. {type(error).__name__}: {error.msg}"
        if "invalid character" in error.msg:
            message += "\nCode needs English punctuation: switch your input method and type it again."
        return message + quote_lines(answer, [error.lineno] if error.lineno else [])

    frames = traceback.walk_tb(error.__traceback__)
    lines = [number for frame, number in frames if frame.f_code.co_filename == str(answer)]
    where = quote_lines(answer, lines[::-1])
    name = type(error).__name__
    if isinstance(error, CheckFailed):
        return f"{error}{where}"
    if isinstance(error, SystemExit):
        return f"Your code called sys.exit({error.code!r}), which ends the program. Use return.{where}"
    if name in ("Skipped", "SkipTest", "XFailed", "Exit"):
        return f"Your code tried to skip the check. A skipped check earns no points: remove the skip.{where}"
    what = f"{name}: {error}" if str(error) else name
    what = what if len(what) <= 600 else what[:600] + "..."
    if lines:
        return f"Your code raised {what}{where}"
    return (
        f"The check could not use your code. {what}\n"
        "Compare your names, parameters and return values with the brief."
    )


def quote_lines(answer: Path, numbers: list[int]) -> str:
    """The innermost line, then its callers: the mistake is often in how a given function was called."""
    lines = answer.read_text("utf-8-sig", errors="replace").split("\n") if answer.is_file() else []
    quoted = ""
    for number in list(dict.fromkeys(numbers))[:3]:
        code = lines[number - 1].strip()[:160] if 0 < number <= len(lines) else ""
        place = "  called from" if quoted else f"{answer.name},"
        quoted += f"\n{place} line {number}: {code}"
    return quoted
