"""Homework 8.1: a calculator that is safe to hand to a model. The brief is README.md.
作业 8.1：写一个可以放心交给模型的计算器。题目见 README.zh.md。

Run it / 运行:    python course.py run 8.1
Grade it / 评分:  python course.py check 8.1
"""

import ast
import math
import operator
from collections.abc import Callable

from minimal_agents import ToolError, ToolRegistry
from minimal_agents.course import run_homework, todo

MOST_CHARS = 200
MOST_DIGITS = 100
FUNCTIONS: dict[str, Callable[..., float]] = {"sqrt": math.sqrt, "abs": abs, "min": min, "max": max}


def tidy(expression: str) -> str:
    """Rewrite an expression in the symbols that Python reads."""
    # TODO 1: Replace ^ with **, and × ÷ （ ） with * / ( ). Strip the whitespace at both ends.
    # TODO 1：把 ^ 换成 **，把 × ÷ （ ） 换成 * / ( )，并去掉首尾的空白。
    # BEGIN SOLUTION: todo(1)
    for old, new in {"^": "**", "×": "*", "÷": "/", "（": "(", "）": ")"}.items():
        expression = expression.replace(old, new)
    return expression.strip()
    # END SOLUTION


def power(base: float, exponent: float) -> float:
    """base ** exponent, unless that is too large or is not a real number."""
    # TODO 2: Raise ToolError if the result's size would pass 10**MOST_DIGITS, BEFORE working it out.
    #         Raise it too for a negative base with a fractional exponent. Otherwise return the power.
    # TODO 2：如果结果的绝对值会超过 10**MOST_DIGITS，要在计算之前就抛出 ToolError。
    #         底数为负而指数不是整数时，同样抛出。其余情况返回乘方的结果。
    # BEGIN SOLUTION: todo(2)
    if base != 0 and exponent * math.log10(abs(base)) > MOST_DIGITS:
        raise ToolError(f"That power has over {MOST_DIGITS} digits. Use smaller numbers.")
    if base < 0 and exponent % 1 != 0:
        raise ToolError("A negative number has no real fractional power. Check the signs.")
    return base**exponent
    # END SOLUTION


def evaluate(node: ast.expr) -> float:
    """The value of one node of the tree."""
    if isinstance(node, ast.Call):
        return evaluate_call(node)
    # TODO 3: Handle int and float constants, + - * / between two nodes, ** through power(), and a
    #         leading - or +. Raise ToolError for every other node.
    # TODO 3：处理 int 和 float 常量、两个节点之间的 + - * /、**（交给 power()），以及正负号。
    #         其余节点一律抛出 ToolError。
    # BEGIN SOLUTION: todo(3)
    binary = {
        ast.Add: operator.add,
        ast.Sub: operator.sub,
        ast.Mult: operator.mul,
        ast.Div: operator.truediv,
        ast.Pow: power,
    }
    unary = {ast.USub: operator.neg, ast.UAdd: operator.pos}
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        return node.value
    if isinstance(node, ast.BinOp) and type(node.op) in binary:
        return binary[type(node.op)](evaluate(node.left), evaluate(node.right))
    if isinstance(node, ast.UnaryOp) and type(node.op) in unary:
        return unary[type(node.op)](evaluate(node.operand))
    raise ToolError(f"{ast.unparse(node)} is not allowed. Use numbers without commas, and + - * / **.")
    # END SOLUTION


def evaluate_call(node: ast.Call) -> float:
    """The value of a call such as max(1, 2 + 3)."""
    # TODO 4: Allow only a plain name from FUNCTIONS, with no keyword arguments. Evaluate each argument,
    #         and call the function. For any other call, raise ToolError and list the names in FUNCTIONS.
    # TODO 4：只允许直接用名字调用 FUNCTIONS 里的函数，且不带关键字参数。先求出各个参数的值，再调用。
    #         其他调用一律抛出 ToolError，并在错误信息里列出 FUNCTIONS 中的名字。
    # BEGIN SOLUTION: todo(4)
    if not isinstance(node.func, ast.Name) or node.func.id not in FUNCTIONS or node.keywords:
        raise ToolError(f"{ast.unparse(node)} is not allowed. Call {', '.join(FUNCTIONS)}, without keywords.")
    return FUNCTIONS[node.func.id](*[evaluate(argument) for argument in node.args])
    # END SOLUTION


def calc(expression: str) -> float:
    """Work out arithmetic: numbers, + - * / **, brackets, sqrt, abs, min and max.

    Args:
        expression: The arithmetic alone, in at most 200 characters, such as "1000000 / 86400".
    """
    # TODO 5: Refuse an expression longer than MOST_CHARS. Tidy it, parse it and evaluate it. Every
    #         failure must come out as ToolError, and so must a result that is inf or nan.
    # TODO 5：表达式长度超过 MOST_CHARS 时直接拒绝；否则依次整理、解析、求值。
    #         任何失败都要以 ToolError 的形式抛出，结果是 inf 或 nan 时也一样。
    # BEGIN SOLUTION: todo(5)
    if len(expression) > MOST_CHARS:
        raise ToolError(f"The expression is over {MOST_CHARS} characters. Work it out in parts.")
    try:
        value = evaluate(ast.parse(tidy(expression), mode="eval").body)
        if not math.isfinite(value):
            raise ToolError("The result is too large. Use smaller numbers.")
    except (SyntaxError, ArithmeticError, ValueError, TypeError) as error:
        raise ToolError(f"Cannot work that out: {error}. Send one expression, such as 2 * 3.") from None
    return value
    # END SOLUTION


def main() -> None:
    print("1. tidy:", tidy(" （1 + 2）× 3^2 "))
    print("2. power:", power(2, 10))
    print("3. evaluate:", evaluate(ast.parse("-(1 + 2) * 3", mode="eval").body))
    print("4. a call:", evaluate(ast.parse("max(1, sqrt(16))", mode="eval").body))
    print("5. calc:", calc("1000000 ÷ 86400"))

    print("\nWhat a model would read:")
    registry = ToolRegistry()
    registry.register_function(calc)
    for expression in ["2^10", "1,000,000 / 2", "1 / 0", "9**9**4", "len('abc')"]:
        print(f"{expression:15}", registry.call("calc", {"expression": expression}).content)


if __name__ == "__main__":
    run_homework(main)
