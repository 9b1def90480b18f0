"""The autograder for homework 8.1. The numbers are drawn afresh, and none is large enough to hang a check."""

import ast
import math

from minimal_agents import ToolError
from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


def tree(text):
    return ast.parse(text, mode="eval").body


def numbers(attempt):
    return attempt.random.sample(range(2, 20), 3)


def expect_number(got, expected, what):
    expect(isinstance(got, int | float) and math.isclose(got, expected), f"{what} to be {expected}", got)


def shortened(value):
    is_huge = isinstance(value, int) and abs(value) > 10**30
    return f"a number of {int(math.log10(abs(value))) + 1} digits" if is_huge else value


def expect_refusal(function, what, why):
    error = expect_raises(ToolError, lambda: shortened(function()), f"ToolError from {what}. {why}.")
    expect(str(error).strip(), f"the ToolError from {what} to have a message", str(error))
    return str(error)


def expect_refused_tree(attempt, text, why):
    return expect_refusal(lambda: attempt.code.evaluate(tree(text)), f"evaluate on the tree of {text}", why)


@check
def test_tidies_the_symbols(attempt):
    a, b, c = numbers(attempt)
    for text, tidied in [
        (f"{a}^{b}^2", f"{a}**{b}**2"),
        (f"（{a}+{b}）×{c}÷（{a}×2）", f"({a}+{b})*{c}/({a}*2)"),
        (f"  {a}**{b}\n", f"{a}**{b}"),
    ]:
        expect_equal(attempt.code.tidy(text), tidied, f"tidy({text!r})")


@check
def test_works_out_real_powers(attempt):
    a, b, _ = numbers(attempt)
    power = attempt.code.power
    everyday = [(a, b), (-a, 3), (-a, 2.0), (a, 0.5), (a, -2), (0, b)]
    for base, exponent in [*everyday, (2, 300), (1.001, 5000), (0.5, 900)]:
        try:
            got = power(base, exponent)
        except (ToolError, ValueError) as error:  # so that the message names the call
            got = f"it raised {error!r}"
        expect_number(got, base**exponent, f"power({base}, {exponent})")
    expect_refusal(lambda: power(-a, 0.5), f"power({-a}, 0.5)", "The result is not a real number")


@check
def test_refuses_a_huge_power_first(attempt):
    worked_out = []

    class Watched(int):
        def __pow__(self, exponent, modulus=None):
            worked_out.append(exponent)
            return int(self) ** exponent

    a, _, _ = numbers(attempt)
    power = attempt.code.power
    for base, exponent in [(Watched(a), 900), (-a, 901), (10**60 + a, 2), (0.5, -900)]:
        what = f"power({base}, {exponent})"
        expect_refusal(lambda b=base, e=exponent: power(b, e), what, "The result is over 10**100 in size")
        expect(
            not worked_out,
            f"{what} to check the size first. For 9**9**9, a check after ** is too late.",
            "base ** exponent was worked out first",
        )


@check
def test_evaluates_arithmetic(attempt):
    a, b, c = numbers(attempt)
    for text, value in [
        (f"{a}.5", a + 0.5),
        (f"{a} + {b} * {c}", a + b * c),
        (f"({a} - {b}) / {c} - 1", (a - b) / c - 1),
        (f"-{a} * +{b}", -a * b),
        (f"-({a} + {b})", -(a + b)),
        (f"{a} ** (1 + 2)", a**3),
    ]:
        expect_number(attempt.code.evaluate(tree(text)), value, f"evaluate on the tree of {text}")


@check
def test_refuses_all_else(attempt):
    a, b, _ = numbers(attempt)
    word = attempt.word()
    for text in [f"'{word}' * {a}", f"True + {a}", f"{a}j", word, f"{a},000", f"[{a}]", f"({a}).real"]:
        expect_refused_tree(attempt, text, "Allow only int, float and arithmetic")
    for text in [f"{a} << {b}", f"{a} < {b}", f"~{a}"]:
        expect_refused_tree(attempt, text, "That operator is not allowed")
    expect_refused_tree(
        attempt, f"{a} ** 900", "The result is too large. For **, call your power from TODO 2"
    )


@check
def test_calls_only_listed_functions(attempt):
    a, b, c = numbers(attempt)
    for text, value in [
        (f"sqrt({a})", math.sqrt(a)),
        (f"max({a}, abs(-{b}) * 2, min({c}, 1))", max(a, b * 2)),
    ]:
        expect_number(attempt.code.evaluate(tree(text)), value, f"evaluate on the tree of {text}")
    for text in [f"float({a})", f"math.sqrt({a})", f"({a}).bit_length()", f"max({a}, {b}, key=abs)"]:
        message = expect_refused_tree(
            attempt, text, "Allow only a name that is in FUNCTIONS. Allow no name=value arguments"
        )
        lists_them = all(name in message for name in ("sqrt", "abs", "min", "max"))
        expect(lists_them, f"the message for {text} to list sqrt, abs, min and max", message)
    expect_refused_tree(attempt, f"abs(len('{attempt.word()}'))", "Call evaluate on each argument too")


@check
def test_calc_joins_the_parts(attempt):
    a, b, c = numbers(attempt)
    calc = attempt.code.calc
    for text, value in [(f" （{a} + {b}）× {c}^2", (a + b) * c**2), (f"sqrt({a}) ÷ {b}", math.sqrt(a) / b)]:
        expect_number(calc(text), value, f"calc({text!r})")
    for text in [f"len('{attempt.word()}')", f"{a} << {b}"]:
        expect_refusal(lambda text=text: calc(text), f"calc({text!r})", "calc must call your evaluate")
    longest = "1+" * 99 + "10"
    expect_number(calc(longest), 109, "a sum of exactly 200 characters")
    expect_refusal(lambda: calc(longest + "0"), "calc on 201 characters", "The limit is MOST_CHARS")


@check
def test_every_failure_is_a_tool_error(attempt):
    a, b, _ = numbers(attempt)
    for text, why in [
        (f"({a} + {b}", "A bracket is not closed"),
        ("", "It is empty"),
        (f"{a} / ({b} - {b})", "It divides by zero"),
        (f"sqrt(-{a})", "There is no such real number"),
        (f"sqrt({a}, {b})", "sqrt takes one argument"),
        (f"10**99 * 10**99 * 10**99 * 10**99 / {a}", "The number is too large to divide"),
        (f"1e308 * {a}", "The result is inf"),
        ("1e999 - 1e999", "The result is nan"),
    ]:
        expect_refusal(lambda text=text: attempt.code.calc(text), f"calc({text!r})", why)
    # An int too large for a float may be returned or refused, but math.isfinite raises on it.
    huge = f"10**99 * 10**99 * 10**99 * 10**99 * {a}"
    try:
        attempt.code.calc(huge)
    except ToolError:
        pass
    except OverflowError as error:
        expect(False, f"a number or ToolError from calc({huge!r}). Is math.isfinite inside your try?", error)
