"""The grader's child process. For each job on stdin it runs pytest, reports to a file, and says "ended".

Its arguments are modules to import while it waits for the first job.
"""

import dataclasses
import faulthandler
import gc
import importlib
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from minimal_agents._internal.settings import localized

# pytest's own plugins that an autograder has no use for. Each costs time, and two would get in the way:
# faulthandler would take over our timer, and the cache would write into the student's folder.
_UNUSED_PLUGINS = (
    "cacheprovider debugging doctest faulthandler legacypath logging pastebin setuponly setupplan "
    "stepwise subtests threadexception unittest unraisableexception warnings"
)
_ALWAYS_NEEDED = ("pytest", "minimal_agents.course.checks", "pydantic.type_adapter")
_LARGEST_FILE = 256 * 2**20


class Reporter:
    """A pytest plugin that times each check and tells the parent how it went."""

    def __init__(self, reports: IO[str], stack_dump: IO[str], job: dict[str, Any]) -> None:
        self._reports = reports
        self._stack_dump = stack_dump
        self._time_limit, self._checks, self._hidden = job["time_limit"], job["checks"], job["hidden"]

    def send(self, **report: Any) -> None:
        print(json.dumps(report), file=self._reports, flush=True)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.send(broken=report.longreprtext.strip().splitlines()[-1].removeprefix("E ").strip())

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if item.name in self._checks]
        # Last, so that nothing which the answer keeps of their inputs can turn up in a visible message.
        items.sort(key=lambda item: item.name in self._hidden)

    def pytest_collection_finish(self, session: Any) -> None:
        """Leave the homework's folder for good, or a thread that outlives its check could write there."""
        scratch, config = Path(self._reports.name).parent, session.config
        os.chdir(scratch)
        config.invocation_params = dataclasses.replace(config.invocation_params, dir=scratch)

    def pytest_runtest_call(self, item: Any) -> None:
        self.send(started=item.name)
        # This timer is in C, so it fires even inside 9**9**9, and its dump shows where the code was.
        faulthandler.dump_traceback_later(self._time_limit, exit=True, file=self._stack_dump)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call":
            faulthandler.cancel_dump_traceback_later()
            verdict = dict(report.user_properties)
            problem = verdict.get("problem")
            if problem is None or (not problem and not report.passed):
                problem = localized(
                    "The check ended without a verdict. Was it skipped, or written without @check?",
                    "这项检查没有给出结果。它是被跳过了，还是没有加 @check？",
                )
            self.send(finished=report.nodeid.rpartition("::")[2], problem=problem, todo=verdict.get("todo"))


def main() -> None:
    # Keep the two pipes for ourselves. Whatever the student's code reads or writes meets the null device.
    jobs, channel = os.fdopen(os.dup(0), encoding="ascii"), os.fdopen(os.dup(1), "w", encoding="ascii")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)

    # Jupyter installs this, and jsonschema would then spend seconds on a grammar that no check uses.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    _load([*_ALWAYS_NEEDED, *sys.argv[1:]])
    for line in jobs:
        job = json.loads(line)
        _load(job["imports"])
        code = _grade_in_a_copy(job, jobs, channel) if job["fork"] else _grade(job)
        print(f"\nended {code} {os.getpid()}", file=channel, flush=True)  # English only: the parent reads it
    os._exit(0)  # do not wait for any thread that the student's code left running


def _load(modules: list[str]) -> None:
    gc.disable()  # imports make many objects and no garbage, so collecting would only take time
    for name in modules:
        with suppress(Exception):  # the check that needs it will say what is wrong
            importlib.import_module(name)
    gc.freeze()
    gc.enable()


def _grade_in_a_copy(job: dict[str, Any], *pipes: IO[str]) -> int:
    """A fork has the libraries loaded already, and whatever the answer does to them ends with it."""
    if sys.platform == "win32":
        raise OSError("Windows cannot fork.")  # English only: no user gets here
    import resource

    import psutil

    if (copy := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, _LARGEST_FILE))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for pipe in pipes:
                pipe.close()
            code = _grade(job)
            for process in psutil.Process().children(recursive=True):  # some may have left our group
                with suppress(psutil.Error):
                    process.kill()
            os._exit(code)
        finally:
            os._exit(1)
    status = os.waitpid(copy, 0)[1]
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(copy, signal.SIGKILL)  # whatever it left running
    return os.waitstatus_to_exitcode(status)


def _grade(job: dict[str, Any]) -> int:
    import random

    import pytest

    random.seed(job["seed"])  # so that an answer which rolls dice gets the same marks again
    os.environ.update(MINIMAL_AGENTS_SEED=job["seed"], MINIMAL_AGENTS_LANG=job["language"])
    os.environ.update(_MINIMAL_AGENTS_ANSWER=job["answer"], _MINIMAL_AGENTS_TEMPLATE=job["template"])
    os.environ.update(_MINIMAL_AGENTS_PRIVATE="\n".join(job["private"]))
    os.chdir(job["folder"])  # pytest would read "[" or "::" in a full path as part of a test's name
    # Without these two, pytest would list every folder above the homework's, the user's home among them.
    options = ["--rootdir=.", "--confcutdir=."]
    options += ["-c", job["config"], "--noconftest", "--import-mode=importlib", "--assert=plain"]
    options += ["--capture=no", "--tb=short", *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split())]
    with (
        open(job["reports"], "w", encoding="ascii") as reports,
        open(job["stack_dump"], "w", encoding="ascii") as stack_dump,
    ):
        faulthandler.enable(stack_dump)
        reporter = Reporter(reports, stack_dump, job)
        pytest.main([*job["tests"], *options], [reporter])
        faulthandler.disable()
        reporter.send(done=True)
    for name in job["tests"]:  # the next homework's test file may have the same name
        sys.modules.pop(name.removesuffix(".py"), None)
    return 0


if __name__ == "__main__":
    main()
