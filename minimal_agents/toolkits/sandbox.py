"""Tools that run a model's arithmetic and code, where neither can reach your machine.

Both are plain functions: `registry.register_function(calc)`.
"""

import ast
import math
import re
import warnings
from typing import Any

from minimal_agents._internal.settings import how_to_install
from minimal_agents.errors import ToolError

__all__ = ["calc", "python"]


# Run code in Monty: a separate Python interpreter, which can reach only what it is handed.
#
# We hand it nothing. Each call starts its own process, in milliseconds, so no state or process outlives a
# call.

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


# The `python` tool: run a short program, and word what went wrong so that a model can mend it.

MODULES = """asyncio base64 binascii bisect collections colorsys copy csv dataclasses datetime decimal fnmatch
functools hashlib itertools json keyword math os pathlib posixpath random re stat statistics sys time tomllib
typing unicodedata""".split()

_CODE_CHARS = 20_000
_NO_ACCESS = "The sandbox has no files, network or environment variables. Put the data in the code."
_ONLY_THESE = f"Nothing can be installed. These modules exist, some only in part: {', '.join(MODULES)}."
# An error that matches on the left gets the advice on the right.
_ADVICE = {
    "ModuleNotFoundError|ImportError|AttributeError: module": _ONLY_THESE,
    "PermissionError|RuntimeError: .* is not supported in this environment": _NO_ACCESS,
    "NotImplementedError": "The sandbox runs a subset of Python. Use plain functions, loops and lists.",
    "RecursionError": "Check the base case, or use a loop.",
}
# Monty's words for a limit hold measurements that differ from run to run, so ours replace them.
_LIMITS = {
    "TimeoutError: sleep limit": f"The code may sleep for {SLEEP_SECONDS} s in all. Remove the sleep.",
    "TimeoutError: .*time limit": f"The code ran for over {SECONDS} s. Check that loops end, or do less.",
    "MemoryError: .*memory limit": f"The code needed over {MEGABYTES} MB. Use smaller numbers or less data.",
    "RuntimeError: suspension limit": "The code slept or called the system over 1000 times.",
    "OutputLimit": f"The code printed over {OUTPUT_CHARS} characters. Print a summary instead.",
}


def python(code: str) -> dict[str, Any]:
    """Run a short Python program in a sandbox, for work that needs loops, dates or statistics.

    Returns what it printed, as stdout, and the repr of its last expression, as value. Each call starts
    afresh. There are no files, network or third-party packages, and only part of the standard library,
    such as math, statistics, datetime, decimal, json, re, itertools and collections.
    Limits: 2 seconds, 100 MB, 4000 printed characters.

    Args:
        code: The whole program, with its imports and data, e.g. "import math; math.comb(10, 3)".
    """
    if not code.strip():
        raise ToolError("The code is empty. Send a Python program, such as print(6 * 7).")
    if len(code) > _CODE_CHARS:
        raise ToolError(f"The code has {len(code)} characters and the limit is {_CODE_CHARS}. Send less.")
    code = re.sub(r"\r\n?", "\n", code)
    rewritten = _ending_in_repr(code)
    try:
        printed, value = run(rewritten or code)
    except CodeError as error:
        raise ToolError(_explain(error, code)) from None
    shown = value if rewritten and isinstance(value, str) else _cautious_repr(value)
    if len(shown) > OUTPUT_CHARS:
        shown = f"{shown[:OUTPUT_CHARS]} [cut at {OUTPUT_CHARS} characters]"
    return {"stdout": printed, "value": None if shown == "None" else shown}


def _ending_in_repr(code: str) -> str | None:
    """Rewrite the last expression to give its repr, keeping every line's number. None if there is none.

    A small value can have an endless repr (a = [a, a], sixty times), so it must be made under the limits.
    """
    warnings.filterwarnings("ignore", module="<sandbox>")  # about the model's code, not the user's
    try:
        statements = ast.parse(code, "<sandbox>").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Monty words the error; or it knows syntax newer than this Python's, and runs the code
    if not statements or not isinstance(last := statements[-1], ast.Expr):
        return None
    lines = code.encode().splitlines(keepends=True)  # ast counts columns in bytes
    before = b"".join(lines[: last.lineno - 1]) + lines[last.lineno - 1][: last.col_offset]
    expression = ast.get_source_segment(code, last)
    return f"{before.decode()}'{{!r}}'.format(({expression}))[:{OUTPUT_CHARS + 1}]"


def _cautious_repr(value: object) -> str:
    """For a value that left the sandbox as it was: no limit protects us here."""
    if value is None or isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 10**500):
        return repr(value)
    return f"[{type(value).__name__}: print it to see it]"


def _explain(error: CodeError, code: str) -> str:
    """Where the code failed, why, what to do about it, and the last thing that it printed."""
    parts = []
    if error.line is not None:
        lines = code.rstrip().split("\n")
        line = min(error.line, len(lines))
        parts.append(f"Line {line}: {lines[line - 1].strip()[:200]}")
    limit = [words for pattern, words in _LIMITS.items() if re.match(pattern, str(error))]
    parts += limit or [str(error)[:500]]
    parts += [advice for pattern, advice in _ADVICE.items() if re.match(pattern, str(error))]
    if error.printed and error.name != "OutputLimit":
        parts.append(f"Last printed: {error.printed[-500:].rstrip()}")
    return "\n".join(parts)


# Read arithmetic as people and models write it, and refuse whatever is not arithmetic.

CONSTANTS = ("pi", "e", "tau")
_ONE_ARGUMENT = (
    "abs sqrt cbrt exp ln log2 log10 floor ceil factorial sin cos tan asin acos atan degrees radians"
)
# Each function, with the fewest and the most arguments that it takes.
FUNCTIONS = {
    **dict.fromkeys(_ONE_ARGUMENT.split(), (1, 1)),
    **dict.fromkeys(["round", "log"], (1, 2)),
    **dict.fromkeys(["pow", "comb", "perm", "atan2"], (2, 2)),
    **dict.fromkeys(["min", "max", "gcd", "lcm", "hypot"], (2, 500)),
}

_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.UAdd, ast.USub)
_ALLOWED = f"Use numbers, + - * / // % **, brackets, {', '.join(CONSTANTS)}, and {', '.join(FUNCTIONS)}."
_COMMAS = (
    "Write numbers without commas, as in 1000000 or 1.5, and put a space after a comma between arguments."
)

# Unicode's own normalisation (NFKC) would be shorter, but it turns 2² into 22.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # each to its ASCII twin
_SYMBOLS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "π": "pi", "²": "**2", "³": "**3"})
_GROUPED_NUMBER = re.compile(r"(?<![\w.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)")  # such as 1,000,000


def read_expression(expression: str) -> str:
    """Return the expression as Python that holds only arithmetic, or raise ToolError."""
    if re.search(r"[²³][²³\d]", expression):
        raise ToolError("Write a power with **, as in 2**32.")
    text = " ".join(expression.translate(_FULL_WIDTH).translate(_SYMBOLS).split())
    text = re.sub(r"\bmath\.", "", text).removesuffix("=")
    if stray := re.search(r"[^\w .,+\-*/%()]", text, re.ASCII):
        raise ToolError(f"{stray[0]!r} is not arithmetic. Leave out units and words. {_ALLOWED}")
    if re.search(r"% ?([-+*/),]|$)", text):  # Python reads 50% + 3 as the remainder of 50 / +3
        raise ToolError("% means remainder. Write 15% as 0.15, and a negative divisor in brackets.")

    # A comma may group digits or part arguments. Take whichever reading makes sense; never guess.
    joined = _GROUPED_NUMBER.sub(lambda number: number[0].replace(",", ""), text)
    problems = {reading: _problem(reading) for reading in (text, joined)}
    readings = [reading for reading, problem in problems.items() if problem is None]
    if len(readings) == 1:
        return readings[0]
    if readings:
        raise ToolError(f"This could mean {joined} or {re.sub(', ?', ', ', text)}. {_COMMAS}")
    raise ToolError(f"{problems[joined]} {_COMMAS}" if joined != text else str(problems[text]))


def _problem(text: str) -> str | None:
    """Why this is not arithmetic, or None if it is."""
    if re.search(r"\d,0\d", text):  # Python reads the 000 of 1,000 as a number
        return _COMMAS
    try:
        nodes = list(ast.walk(ast.parse(text, mode="eval").body))
    except (SyntaxError, RecursionError, MemoryError):
        return "This is not one whole expression. Check the brackets and write each *, as in 2 * (3 + 4)."
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    for node in nodes:
        match node:
            case ast.Constant(value=value) if type(value) in (int, float):
                pass
            case ast.BinOp(op=operator) | ast.UnaryOp(op=operator) if isinstance(operator, _OPERATORS):
                pass
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FUNCTIONS:
                fewest, most = FUNCTIONS[name]
                if not fewest <= len(arguments) <= most:
                    return f"{name} cannot take {len(arguments)} argument(s)."
            case ast.Name(id=name) if name in CONSTANTS or node in called:
                pass
            case ast.Tuple():
                return _COMMAS
            case ast.expr():
                return f"{ast.get_source_segment(text, node)!r} is not arithmetic. {_ALLOWED}"
    return None


# The `calc` tool. Plain arithmetic can still take hours (9**9**9), so it too runs in the sandbox.

_EXPRESSION_CHARS = 1_000
_RESULT_DIGITS = 1_000
_FROM_MATH = [
    name for name in (*CONSTANTS, *FUNCTIONS) if name not in ("abs", "round", "min", "max", "pow", "ln")
]
_IMPORTS = f"from math import log as ln, {', '.join(_FROM_MATH)}"
_TOO_LARGE = "A number here is too large to work out. Use logarithms: log10(a**b) is b * log10(a)."


def calc(expression: str) -> int | float:
    """Work out one arithmetic expression and return the number. Use it instead of calculating in your head.

    It takes numbers, + - * / // % and ** (or ^), brackets, pi, e, and common functions such as sqrt, log
    (natural), log10, exp, sin (radians), round, ceil, min, max, factorial and comb. No variables or units.

    Args:
        expression: The arithmetic alone, e.g. "1000000 / 86400" or "round(sqrt(2) * 10, 1)".
    """
    if len(expression) > _EXPRESSION_CHARS:
        raise ToolError(f"The expression is over {_EXPRESSION_CHARS} characters. Work it out in parts.")
    try:
        _, value = run(f"{_IMPORTS}\n{read_expression(expression)}")
    except CodeError as error:
        if error.name in ("TimeoutError", "MemoryError", "OverflowError"):
            raise ToolError(_TOO_LARGE) from None
        if error.name == "SyntaxError":  # too deeply nested: the rest was checked
            raise ToolError("The expression has too many terms. Work it out in parts.") from None
        if error.name == "ZeroDivisionError":
            raise ToolError("The expression divides by zero, so it has no value.") from None
        raise ToolError(f"The expression has no value: {error.message}.") from None
    if not isinstance(value, int | float):
        raise ToolError("The result is not a real number: a negative number has a fractional power.")
    if isinstance(value, float) and not math.isfinite(value):  # JSON has no infinity
        raise ToolError(_TOO_LARGE)
    if abs(value) >= 10**_RESULT_DIGITS:
        size = f"{'-' if value < 0 else ''}10**{math.log10(abs(value)):.4f}"
        raise ToolError(
            f"The result has over {_RESULT_DIGITS} digits, too many to return. It is about {size}."
        )
    return value
