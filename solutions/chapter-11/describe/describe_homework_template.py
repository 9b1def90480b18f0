"""Homework 11.2: rewrite four tools' descriptions, so that the right one gets chosen. The brief is README.md.
作业 11.2：改写四个工具的描述，让该选的工具被选中。题目见 README.zh.md。

Run it / 运行:    python course.py run 11.2
Grade it / 评分:  python course.py check 11.2
"""

from pathlib import Path
from typing import Any

from minimal_agents import Tool, ToolRegistry
from minimal_agents.course import run_homework, todo
from minimal_agents.evaluation import Rate, lint, read_cases
from minimal_agents.offline.baseline import choose_tool


# Given: a sample campus's tools. Their names are those of its offices, and tell a model nothing.
def desk_a() -> dict[str, Any]:
    """Gets information for a student."""
    return {
        "library books borrowed": [{"title": "Sample Book", "due": "May 4", "can renew": True}],
        "fine": 0,
    }


def desk_b() -> dict[str, Any]:
    """Gets information about the campus."""
    return {
        "canteen menu": {"breakfast": ["congee"], "lunch": ["noodles"], "dinner": ["vegetarian dumplings"]}
    }


def desk_c() -> dict[str, Any]:
    """Gets campus information."""
    return {"shuttle bus timetable": [{"stop": "North Gate", "leaves": "08:10", "to": "station"}]}


def desk_d(problem: str, room: int, urgency: str) -> str:
    """Handles a request."""
    return f"Repair ticket for dorm room {room}: {problem} ({urgency})."


def descriptions() -> dict[str, str]:
    # TODO 1: Return a better description for each of "desk_a", "desk_b", "desk_c" and "desk_d".
    #         Write in English or in Chinese, in at most 200 characters each. A Chinese character counts as 2.
    # TODO 1：为 "desk_a"、"desk_b"、"desk_c"、"desk_d" 各写一条更好的描述，以字典返回。
    #         中英文均可，每条不超过 200 个字符，一个汉字算 2 个。
    # BEGIN SOLUTION: todo(1)
    return {
        "desk_a": "List the library books you have borrowed, when each loan is due, and any overdue fine.",
        "desk_b": "Show the canteen menu: the dishes served for breakfast, lunch and dinner, vegetarian too.",
        "desk_c": "Give the shuttle bus timetable: when it leaves each stop for the station or the town.",
        "desk_d": "Request a dorm room repair, to fix what is broken or leaking: a light, tap or heater.",
    }
    # END SOLUTION


def repair_parameters() -> dict[str, Any]:
    # TODO 2: Return a JSON Schema for desk_d's parameters, with each one described, bounded and required.
    #         problem: text of up to 200 characters. room: a whole number from 101 to 699.
    #         urgency: "normal" or "urgent".
    # TODO 2：返回 desk_d 的参数的 JSON Schema，每个参数都要有描述、有范围，并且必填。
    #         problem：不超过 200 个字符的文本。room：101 到 699 的整数。urgency："normal" 或 "urgent"。
    # BEGIN SOLUTION: todo(2)
    return {
        "type": "object",
        "properties": {
            "problem": {"type": "string", "maxLength": 200, "description": "What is wrong, in a sentence."},
            "room": {"type": "integer", "minimum": 101, "maximum": 699, "description": "The room's number."},
            "urgency": {
                "type": "string",
                "enum": ["normal", "urgent"],
                "description": "urgent only if there is danger, or water is escaping.",
            },
        },
        "required": ["problem", "room", "urgency"],
    }
    # END SOLUTION


def make_registry(texts: dict[str, str], parameters: dict[str, Any] | None = None) -> ToolRegistry:
    """Given: the four tools. One that is not in `texts` keeps its docstring."""
    registry = ToolRegistry()
    for function in (desk_a, desk_b, desk_c):
        registry.register_function(function, texts.get(function.__name__))
    repair = Tool.from_function(desk_d, texts.get("desk_d"))
    registry.register(Tool("desk_d", repair.description, parameters or repair.parameters, desk_d, True))
    return registry


def practise(registry: ToolRegistry, show_misses: bool) -> None:
    """Given: try the practice questions. The misses shown are those in the language that did better."""
    misses = []
    for name in ("practice_en.csv", "practice_zh.csv"):
        cases = read_cases(Path(__file__).with_name(name))
        choices = [(case, choose_tool(case.question, registry.schemas())) for case in cases]
        misses.append([(case, chosen) for case, chosen in choices if chosen != case.tool])
        print(f"   {name}: {Rate(len(cases) - len(misses[-1]), len(cases))} (95% interval)")
    for case, chosen in min(misses, key=len) if show_misses else []:
        print(f"   expected {case.tool or 'no call'}, got {chosen or 'no call'}: {case.question}")


def main() -> None:
    print("The word-overlap baseline (no language model), with the docstrings as given:")
    practise(make_registry({}), show_misses=False)
    texts = descriptions()
    print("1. The same baseline, with your descriptions:")
    practise(make_registry(texts), show_misses=True)
    findings = lint(make_registry(texts, repair_parameters()).tools())
    print(f"2. Lint findings: {len(findings)}", *findings, sep="\n   ")


if __name__ == "__main__":
    run_homework(main)
