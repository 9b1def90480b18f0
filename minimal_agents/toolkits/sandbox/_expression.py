"""Read arithmetic as people and models write it, and refuse whatever is not arithmetic."""

import ast
import re

from minimal_agents._errors import ToolError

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
