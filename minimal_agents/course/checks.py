"""What an autograder is written with. docs/adding-a-chapter.md shows how.

@check
def test_greets_by_name(attempt):
    name = attempt.word()
    expect_equal(attempt.code.greet(name), f"Hello, {name}", f"greet({name!r})")
"""

import io
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import pytest

from minimal_agents.course import reached
from minimal_agents.course.answer import MODULE_PREFIX, CheckFailed, explain, load_answer
from minimal_agents.course.homework import Homework, language, read_homework
from minimal_agents.llm.backend import Script

if TYPE_CHECKING:
    from openai import OpenAI
    from playwright.async_api import Page

    from minimal_agents.offline import OfflineModel

__all__ = ["Attempt", "as_on_chinese_windows", "check", "expect", "expect_equal", "expect_raises", "tab"]

_Error = TypeVar("_Error", bound=Exception)
_FRESH_SEED = str(random.SystemRandom().randrange(1_000_000))


class Attempt:
    """One check's view of the student's work. Nothing in it is shared with another check.

    `random` is seeded from the printed seed. `folder` is a scratch copy of the homework's folder: it is
    the working directory, and where the student's `__file__` points.
    """

    def __init__(self, homework: Homework, answer: Path, seed: str, cleanup: ExitStack) -> None:
        self.random = random.Random(seed)
        scratch = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self.folder = Path(scratch).resolve() / homework.folder.name
        shutil.copytree(homework.folder, self.folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        self._answer = answer
        self._pretend_path = self.folder / homework.template.name
        if answer.is_file():  # in a class, the file just copied is the teacher's
            self._pretend_path.unlink(missing_ok=True)
            self._pretend_path.write_bytes(answer.read_bytes())
        self._cleanup = cleanup

    @cached_property
    def code(self) -> ModuleType:
        """The student's file as a module. It runs on first use, so write any data files before that."""
        return load_answer(self._answer, self._pretend_path)

    def word(self) -> str:
        """A made-up word that no answer could have had pasted in."""
        return "".join(self.random.choice("bdfgklmnprstvz") + self.random.choice("aeiou") for _ in range(4))

    def write(self, name: str, text: str) -> Path:
        """Write a UTF-8 file in `folder`, and return its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def serve(self, turns: Script) -> "OfflineModel":
        """Start an offline model for the length of this check."""
        from minimal_agents.offline import OfflineModel

        return self._cleanup.enter_context(OfflineModel(turns))

    def client(self, model: "OfflineModel") -> "OpenAI":
        """A real openai client that talks to `model`."""
        from openai import DefaultHttpxClient, OpenAI

        http = DefaultHttpxClient(verify=False)  # loopback has no TLS, and loading certificates takes 40 ms
        key, url = model.endpoint["api_key"], model.endpoint["base_url"]
        client = OpenAI(api_key=key, base_url=url, max_retries=0, http_client=http)
        return self._cleanup.enter_context(client)


def expect(condition: object, expected: str, got: object) -> None:
    """Fail the check unless `condition` holds. `expected` is a phrase; `got` is the value that was seen."""
    if not condition:
        raise CheckFailed(f"Expected: {expected}\nGot:      {_brief(got)}")


def expect_equal(got: object, expected: object, what: str) -> None:
    """Fail the check unless the two are equal. `what` names the value, as in "parse_reply('...')"."""
    expect(got == expected, f"{what} to be {_brief(expected)}", got)


def expect_raises(kind: type[_Error], function: Callable[[], object], expected: str) -> _Error:
    """Fail the check unless `function()` raises `kind`, and return the exception. `expected` is a phrase."""
    try:
        got = function()
    except kind as error:
        return error
    except Exception as error:
        if isinstance(error, SyntaxError) and str(error.filename).endswith(".py"):
            raise  # the file did not load, which every check reports in the same words
        failure = CheckFailed(f"Expected: {expected}\nGot:      {_brief(error)} was raised")
        raise failure.with_traceback(error.__traceback__) from None  # so that the student's line is quoted
    message = f"Expected: {expected}\nGot:      {_brief(got)}"
    if isinstance(got, BaseException) or (isinstance(got, type) and issubclass(got, BaseException)):
        message += "\nYou returned it. Write raise, not return."
    raise CheckFailed(message)


@contextmanager
def as_on_chinese_windows() -> Iterator[list[Any]]:
    """Text files default to GBK. Yields a list of the files that were opened with no encoding named."""
    real_open, defaulted = io.open, []

    def open_as_gbk(
        file: Any, mode: str = "r", buffering: int = -1, encoding: Any = None, *rest: Any, **options: Any
    ) -> Any:
        if "b" not in mode and encoding in (None, "locale"):
            encoding = "gbk"
            defaulted.append(file)
        return real_open(file, mode, buffering, encoding, *rest, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("io.open", open_as_gbk)
        patch.setattr("builtins.open", open_as_gbk)
        # pathlib asks this for the default, which in Python's UTF-8 mode would be "utf-8".
        patch.setattr("io.text_encoding", lambda encoding, stacklevel=2: encoding or "locale")
        yield defaulted


@cache
def tab() -> "Page":
    """A browser's tab, on loopback. Starting one is slow, so every check in a process shares this."""
    from minimal_agents.toolkits.browser import BrowserTools

    return BrowserTools(["127.0.0.1"], timeout=3).page


def check(test: Callable[[Attempt], None]) -> Callable[..., None]:
    """Make a pytest test from a function of an Attempt. Its title and points stand in homework.toml."""
    homework = read_homework(Path(test.__code__.co_filename).resolve().parent)
    entry = next((c for c in homework.checks if c.name == test.__name__), None)
    if entry is None:
        raise LookupError(
            f"{test.__name__} has no [[checks]] entry in {homework.folder / 'homework.toml'}. Add one."
        )

    def run(record_property: Callable[[str, object], None]) -> None:
        seed = os.environ.get("MINIMAL_AGENTS_SEED") or _FRESH_SEED
        problem = _find_problem(test, homework, f"{seed}:{entry.name}")
        record_property("problem", problem)  # the grader reads this
        if problem and not entry.points:
            pytest.skip(f"Optional, and not passed yet. {problem}")
        if problem:
            heading = f"TODO {entry.todo}: {entry.title[language()]}"
            pytest.fail(
                f"{heading}\n{problem}\n(To repeat this data, set MINIMAL_AGENTS_SEED={seed})", pytrace=False
            )

    run.__name__ = test.__name__
    return run


def _find_problem(test: Callable[[Attempt], None], homework: Homework, seed: str) -> str:
    """Run one check. Return what went wrong, or "" if nothing did."""
    answer = Path(os.environ.get("_MINIMAL_AGENTS_ANSWER") or homework.template)
    errors: list[BaseException] = []
    reached.clear()
    with ExitStack() as cleanup:
        attempt = Attempt(homework, answer, seed, cleanup)
        cleanup.callback(sys.modules.pop, MODULE_PREFIX + answer.stem, None)
        patch = cleanup.enter_context(pytest.MonkeyPatch.context())
        patch.chdir(attempt.folder)
        guards = Guards(patch, homework.off_limits)
        try:
            test(attempt)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            errors.append(error)
    # The first cause, not its consequences.
    if reached:
        return str(reached[0])
    if causes := [*guards.tripped, *errors]:
        printed = guards.output.last_lines()
        return explain(causes[0], answer) + (
            "\n  | ".join(["\nYour code last printed:", *printed]) if printed else ""
        )
    return ""


def _brief(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 500 else f"{text[:500]}... ({len(text)} characters)"


# Turns the accidents that would hang or end a check into failures with a message.
#
# These catch mistakes. They are no defence against code that sets out to cheat.

_MOST_OUTPUT = 200_000


class Guards:
    """Installs the guards. `tripped` remembers each one hit, even if the student's code catches all."""

    def __init__(self, patch: pytest.MonkeyPatch, off_limits: Sequence[str]) -> None:
        self.tripped: list[CheckFailed] = []
        no_keyboard = "Your code called input(), but nobody types during grading. Take a parameter instead."
        self.output = _Output(
            self._stop(
                f"Your code printed over {_MOST_OUTPUT:,} characters. Is a print() inside an endless loop?"
            )
        )
        patch.setattr("sys.stdout", self.output)
        patch.setattr("sys.stderr", self.output)
        patch.setattr("builtins.input", self._stop(no_keyboard))
        patch.setattr(
            "sys.breakpointhook", self._stop("Your code called breakpoint(). Remove it before grading.")
        )
        no_exit = self._stop("Your code called os._exit(), which ends the check. Remove it.")
        real_exit, checker = os._exit, os.getpid()  # multiprocessing's forks rightly end by it
        patch.setattr("os._exit", lambda code: no_exit() if os.getpid() == checker else real_exit(code))
        patch.setenv("MINIMAL_AGENTS_OFFLINE", "1")
        for name in off_limits:
            message = (
                f"Your code used {name}, the package's finished version. This homework asks you to write it."
            )
            patch.setattr(name, self._stop(message))

    def _stop(self, message: str) -> Callable[..., NoReturn]:
        def stop(*args: object, **kwargs: object) -> NoReturn:
            self.tripped.append(CheckFailed(message))
            raise self.tripped[-1]

        return stop


class _Output(io.TextIOWrapper):
    """Stands in for stdout and stderr, and holds only so much."""

    def __init__(self, overflow: Callable[[], NoReturn]) -> None:
        self._bytes = io.BytesIO()
        super().__init__(self._bytes, encoding="utf-8", errors="replace", write_through=True)
        self._overflow = overflow
        self._written = 0

    def write(self, text: str) -> int:
        self._written += len(text)
        if self._written > _MOST_OUTPUT:
            self._overflow()
        return super().write(text)

    def last_lines(self) -> list[str]:
        if self.closed or self._written > _MOST_OUTPUT:
            return []
        lines = self._bytes.getvalue()[-4_000:].decode("utf-8", "replace").splitlines()
        return [line[:160] for line in lines if line.strip() and not line.startswith("[offline]")][-5:]
