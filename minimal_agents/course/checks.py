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
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

from minimal_agents._internal.settings import localized
from minimal_agents.course import reached
from minimal_agents.course.answer import MODULE_PREFIX, Answer, CheckFailed
from minimal_agents.course.difference import difference, shown
from minimal_agents.course.explain import Problem, explain, explain_todo
from minimal_agents.course.guards import Guards
from minimal_agents.course.homework import Homework, language, read_homework
from minimal_agents.llm.backend import Script

if TYPE_CHECKING:
    from openai import OpenAI
    from playwright.async_api import Page

    from minimal_agents.offline import OfflineModel

__all__ = [
    "Attempt",
    "Words",
    "as_on_chinese_windows",
    "check",
    "expect",
    "expect_equal",
    "expect_raises",
    "localized",
    "showing",
    "tab",
]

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
        template = os.environ.get("_MINIMAL_AGENTS_TEMPLATE")
        self._answer = Answer(answer, Path(template).read_text("utf-8") if template else "")
        self._pretend_path = self.folder / homework.template.name
        if answer.is_file():  # in a class, the file just copied is the teacher's
            self._pretend_path.unlink(missing_ok=True)
            self._pretend_path.write_bytes(answer.read_bytes())
        self._cleanup = cleanup

    @cached_property
    def code(self) -> ModuleType:
        """The student's file as a module. It runs on first use, so write any data files before that."""
        return self._answer.load(self._pretend_path)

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


class Words(str):
    """A `got` that describes what came. It is shown without the quotation marks of a value."""

    __repr__ = str.__str__


def expect(condition: object, expected: str, got: object, *, given: str = "", note: str = "") -> None:
    """Fail the check unless `condition` holds. `expected` is a phrase; `got` is the value that was seen.

    `given` is the input. `note` names the mistake, so pass one only when `got` shows that it was made.
    """
    if not condition:
        raise _failure(given, "", expected, shown(got), "", note)


def expect_equal(got: object, expected: object, what: str, *, given: str = "", note: str = "") -> None:
    """Fail the check unless the two are equal. `what` names the value, as in "parse_reply('...')"."""
    if got != expected:
        raise _failure(given, what, shown(expected), shown(got), difference(got, expected), note)


def expect_raises(
    kind: type[_Error], function: Callable[[], object], expected: str, *, given: str = ""
) -> _Error:
    """Fail the check unless `function()` raises `kind`, and return the exception. `expected` is a phrase."""
    try:
        got = function()
    except kind as error:
        return error
    except Exception as error:
        if isinstance(error, SyntaxError) and str(error.filename).endswith(".py"):
            raise  # the file did not load, which every check reports in the same words
        raised = localized("{} was raised", "抛出了 {}").format(shown(error))
        # With its traceback, so that the student's line is quoted.
        raise _failure(given, "", expected, raised, "", "").with_traceback(error.__traceback__) from error
    is_error = isinstance(got, BaseException) or (isinstance(got, type) and issubclass(got, BaseException))
    note = localized(
        "You returned it. Write raise, not return.", "你把异常返回了。请用 raise，而不是 return。"
    )
    returned = localized("no exception; it returned {}", "没有抛出异常，返回了 {}").format(shown(got))
    raise _failure(given, "", expected, returned, "", note if is_error else "")


@contextmanager
def showing(given: str) -> Iterator[None]:
    """If the student's code raises in here, show this input as well as their line."""
    try:
        yield
    except Exception as error:
        failure = _failure(given, "", localized("no exception", "不抛出异常"), shown(error), "", "")
        raise failure.with_traceback(error.__traceback__) from error


def _failure(*values: str) -> CheckFailed:
    labels = localized(
        "Given:    |Checked:  |Expected: |Got:      |Differs:  |", "输入：|检查：|应为：|实际：|差别：|"
    )
    rows = zip(labels.split("|"), values, strict=True)
    return CheckFailed("\n".join(label + value for label, value in rows if value))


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
        name, path = test.__name__, homework.folder / "homework.toml"
        raise LookupError(
            localized(
                f"{name} has no [[checks]] entry in {path}. Add one.",
                f"{path} 里没有 {name} 对应的 [[checks]] 条目，请补上。",
            )
        )

    def run(record_property: Callable[[str, object], None]) -> None:
        seed = os.environ.get("MINIMAL_AGENTS_SEED") or _FRESH_SEED
        problem, todo = _find_problem(test, homework, f"{seed}:{entry.name}", entry.hidden)
        record_property("problem", problem)  # the grader reads these
        record_property("todo", todo or entry.todo)
        if problem and not entry.points:
            pytest.skip(localized("Optional, and not passed yet. ", "选做，尚未通过。") + problem)
        if problem:
            heading, setting = f"TODO {entry.todo}: {entry.title[language()]}", f"MINIMAL_AGENTS_SEED={seed}"
            again = localized(
                f"(To repeat this data, set {setting})", f"（要重现这组数据，请设置 {setting}）"
            )
            pytest.fail(f"{heading}\n{problem}\n{again}", pytrace=False)

    run.__name__ = test.__name__
    return run


def _find_problem(test: Callable[[Attempt], None], homework: Homework, seed: str, is_hidden: bool) -> Problem:
    """Run one check. Return what went wrong, with no message if nothing did."""
    answer = Path(os.environ.get("_MINIMAL_AGENTS_ANSWER") or homework.template)
    errors: list[BaseException] = []
    reached.clear()
    with ExitStack() as cleanup:
        attempt = Attempt(homework, answer, seed, cleanup)
        for name in os.environ.get("_MINIMAL_AGENTS_PRIVATE", "").splitlines() if not is_hidden else ():
            (attempt.folder / name).unlink(missing_ok=True)  # the hidden checks' own files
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
        return explain_todo(reached[0], attempt._answer)
    if causes := [*guards.tripped, *errors]:
        message, todo = explain(causes[0], attempt._answer)
        if printed := guards.output.last_lines():
            message += "\n  | ".join(
                [localized("\nYour code last printed:", "\n你的代码最后打印了："), *printed]
            )
        return Problem(message, todo)
    return Problem("")
