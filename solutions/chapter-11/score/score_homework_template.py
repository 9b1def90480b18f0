"""Homework 11.1: turn a model's replies into scores that you can trust. The brief is README.md.
作业 11.1：把模型的回复变成靠得住的分数。题目见 README.zh.md。

Run it / 运行:    python course.py run 11.1
Grade it / 评分:  python course.py check 11.1
"""

import math
from typing import Any

from minimal_agents import ToolCall
from minimal_agents.course import run_homework, todo
from minimal_agents.evaluation import Case

Z = 1.96  # for a 95% interval
Calls = list[ToolCall] | None  # [] if the model called nothing; None if the request failed


def judge(case: Case, calls: Calls) -> str:
    # TODO 1: Return "failed", "right", "needless_call", "missed_call", "wrong_tool" or "wrong_arguments",
    #         by the table in the brief.
    # TODO 1：按题目里的表格，返回 "failed"、"right"、"needless_call"、"missed_call"、
    #         "wrong_tool" 或 "wrong_arguments"。
    # BEGIN SOLUTION: todo(1)
    if calls is None:
        return "failed"
    if case.tool is None:
        return "needless_call" if calls else "right"
    if not calls:
        return "missed_call"
    if len(calls) > 1 or calls[0].name != case.tool:
        return "wrong_tool"
    sent = calls[0].arguments
    for name, value in case.arguments.items():
        if name not in sent or sent[name] != value:
            return "wrong_arguments"
    return "right"
    # END SOLUTION


def count(cases: list[Case], verdicts: list[str]) -> dict[str, tuple[int, int]]:
    # TODO 2: Return (right, total) for each of "tool", "arguments" and "no_call". verdicts[i] is
    #         the verdict on cases[i]. The brief says which cases count in each total.
    # TODO 2：为 "tool"、"arguments"、"no_call" 各返回一个 (答对数, 总数)。verdicts[i] 是
    #         cases[i] 的判定结果。每个总数包含哪些用例，见题目。
    # BEGIN SOLUTION: todo(2)
    scored = [(case, verdict) for case, verdict in zip(cases, verdicts, strict=True) if verdict != "failed"]
    need_a_tool = [verdict for case, verdict in scored if case.tool is not None]
    need_none = [verdict for case, verdict in scored if case.tool is None]
    right_tool = need_a_tool.count("right") + need_a_tool.count("wrong_arguments")
    return {
        "tool": (right_tool, len(need_a_tool)),
        "arguments": (need_a_tool.count("right"), right_tool),
        "no_call": (need_none.count("right"), len(need_none)),
    }
    # END SOLUTION


def interval(right: int, total: int) -> tuple[float, float]:
    # TODO 3: Return the 95% Wilson interval as (low, high). With no cases, return (0.0, 1.0).
    # TODO 3：返回 95% Wilson 区间 (下限, 上限)。没有用例时返回 (0.0, 1.0)。
    # BEGIN SOLUTION: todo(3)
    if total == 0:
        return 0.0, 1.0
    centre = (right + Z**2 / 2) / (total + Z**2)
    spread = Z * math.sqrt(right * (total - right) / total + Z**2 / 4) / (total + Z**2)
    return centre - spread, centre + spread
    # END SOLUTION


def cases_needed(target: float) -> int:
    # TODO 3: Suppose that every case comes out right. Return the fewest cases for which the low end
    #         of the interval is at least `target`.
    # TODO 3：假设每条用例都答对。至少要多少条，区间的下限才不低于 target？返回这个条数。
    # BEGIN SOLUTION: todo(3)
    total = 1
    while interval(total, total)[0] < target:
        total += 1
    return total
    # END SOLUTION


def paired(before: list[str], after: list[str]) -> tuple[int, int, float]:
    # TODO 4: Two runs gave these verdicts on the same cases. Return (fixed, broken, p), where p is from
    #         the two-sided sign test. Leave out a case that failed in either run.
    # TODO 4：before 和 after 是两次评测对同一批用例的判定。返回 (变好的条数, 变坏的条数, p)，
    #         p 来自双侧符号检验。任何一次请求失败的用例都不算。
    # BEGIN SOLUTION: todo(4)
    pairs = [pair for pair in zip(before, after, strict=True) if "failed" not in pair]
    fixed = sum(old != "right" and new == "right" for old, new in pairs)
    broken = sum(old == "right" and new != "right" for old, new in pairs)
    changed = fixed + broken
    ways = sum(math.comb(changed, heads) for heads in range(min(fixed, broken) + 1))
    return fixed, broken, min(1.0, 2 * ways / 2**changed)
    # END SOLUTION


def decide(before: list[str], after: list[str]) -> str:
    # TODO 4: Say what the second run shows: "better", "worse", "too_few" or "unclear", by the brief's table.
    # TODO 4：按题目里的表格给第二次评测下结论，返回 "better"、"worse"、"too_few" 或 "unclear"。
    # BEGIN SOLUTION: todo(4)
    fixed, broken, p = paired(before, after)
    if p < 0.05:
        return "better" if fixed > broken else "worse"
    smallest_p = 2 / 2 ** (fixed + broken)  # all heads, or all tails
    return "unclear" if smallest_p < 0.05 else "too_few"
    # END SOLUTION


def main() -> None:
    def call(name: str, **arguments: Any) -> list[ToolCall]:
        return [ToolCall("call_1", name, arguments)]

    # Made-up replies: no model gave them.
    samples: list[tuple[Case, Calls]] = [
        (Case("Where is A1024?", "track", {"order": "A1024"}), call("track", order="A1024")),
        (Case("Has A2210 shipped?", "track", {"order": "A2210"}), call("track", order="2210")),
        (Case("Stop A3412.", "cancel", {"order": "A3412"}), call("track", order="A3412")),
        (Case("Cancel A4523.", "cancel", {"order": "A4523"}), None),
        (Case("Hello!", None), []),
    ]
    verdicts = [judge(case, calls) for case, calls in samples]
    print("1. Verdicts on five made-up replies:", verdicts)
    print("2. Counts:", count([case for case, _ in samples], verdicts))
    for right, total in [(8, 10), (80, 100)]:
        low, high = interval(right, total)
        print(f"3. {right} of {total}: {low:.1%} to {high:.1%}")
    print("3. Cases needed, all right, to show 90%:", cases_needed(0.9))
    print("4. Fixed, broken and p, if a second run got all five right:", paired(verdicts, ["right"] * 5))
    print("4. What that shows:", decide(verdicts, ["right"] * 5))


if __name__ == "__main__":
    run_homework(main)
