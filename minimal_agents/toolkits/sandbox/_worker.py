"""Run code in Monty: a separate Python interpreter, which can reach only what it is handed.

We hand it nothing. Each call starts its own process, in milliseconds, so no state or process outlives a call.
"""

from typing import Any

from minimal_agents._errors import ToolError
from minimal_agents._extras import how_to_install

SECONDS = 2
SLEEP_SECONDS = 1  # Monty's clock stops during a sleep, so sleeping has its own limit
MEGABYTES = 100
OUTPUT_CHARS = 4_000
_GRACE_SECONDS = 0.5  # one long operation cannot watch the clock, so its process is killed after this


class CodeError(Exception):
    """The code raised the exception called `name`, or met a limit, after printing `printed`."""

    def __init__(self, name: str, message: str, line: int | None, printed: str) -> None:
        super().__init__(f"{name}: {message}" if message else name)
        self.name = name
        self.message = message
        self.line = line
        self.printed = printed


class _Output:
    """Collects what the code prints. Monty's memory limit does not cover this, since we hold it."""

    def __init__(self) -> None:
        self.text = ""

    def write(self, stream: str, text: str) -> None:
        self.text = (self.text + text)[: OUTPUT_CHARS + 1]
        if len(self.text) > OUTPUT_CHARS:
            raise RuntimeError("too much output")  # Monty raises this to us when the code stops


def run(code: str) -> tuple[str, Any]:
    """Return what the code printed and its last expression's value, or raise CodeError."""
    try:
        import pydantic_monty as monty
    except ImportError:
        raise ToolError(f"The sandbox is not installed. {how_to_install('sandbox')}") from None

    limits = monty.ResourceLimits(
        max_feed_duration_secs=SECONDS, max_total_sleep_secs=SLEEP_SECONDS, max_memory=MEGABYTES * 10**6
    )
    output = _Output()
    try:
        with (
            monty.Monty(
                min_processes=0,
                max_processes=1,
                request_timeout=SECONDS + _GRACE_SECONDS,
                feed_duration_limit_grace=_GRACE_SECONDS,
            ) as pool,
            pool.checkout(limits=limits) as session,
        ):
            value = session.feed_run(code, print_callback=output.write)
    except monty.MontyError as error:
        name, message, line = "RuntimeError", str(error), None
        if len(output.text) > OUTPUT_CHARS:
            name, message = "OutputLimit", f"more than {OUTPUT_CHARS} characters were printed"
        elif isinstance(error, monty.MontyCrashedError) and error.timed_out:
            name, message = "TimeoutError", "time limit exceeded"
        elif isinstance(error, monty.MontySyntaxError | monty.MontyRuntimeError):
            name, _, message = error.display("type-msg").partition(": ")
            # The innermost frame, unless that lies in a string given to eval or exec.
            lines = [frame.line for frame in error.traceback() if frame.filename != "<string>"]
            line = lines[-1] if lines else None
        raise CodeError(name, message, line, output.text) from None
    return output.text, value
