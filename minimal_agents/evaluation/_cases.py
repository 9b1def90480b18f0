"""A labelled question, and the check that its label makes sense for a tool set."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from minimal_agents import Tool, ToolError, _json
from minimal_agents._validation import Validator, schema_validator

_MOST_PROBLEMS = 10


@dataclass(frozen=True)
class Case:
    """A question, the tool that it calls for (None if none fits), and the arguments that must be right.

    `line` is where it stood in its file.
    """

    question: str
    tool: str | None
    arguments: dict[str, Any] = field(default_factory=dict)
    line: int | None = field(default=None, compare=False)
    # The names of its other filled cells, which only the tools can tell from a misplaced argument.
    _others: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)


def accepted(label: Any) -> list[Any]:
    """The values that an argument's label allows: itself, or each in {"one_of": [...]}."""
    match label:
        case {"one_of": [_, *_] as values} if len(label) == 1:
            return list(values)
    return [label]


def check_labels(cases: Sequence[Case], tools: Sequence[Tool]) -> None:
    """Raise ValueError for labels that no reply could match, before any request is paid for."""
    by_name = {tool.name: tool for tool in tools}
    if len(by_name) < len(tools):
        names = [tool.name for tool in tools]
        raise ValueError(f"Two tools are named {max(names, key=names.count)}. Rename one.")
    if not tools or not cases:
        raise ValueError("Scoring needs at least one tool and one case.")
    problems = [
        f"{f'Line {case.line}' if case.line else f'Case {number}'}: {problem}"
        for number, case in enumerate(cases, 1)
        if (problem := _problem(case, by_name))
    ]
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"And {len(problems) - _MOST_PROBLEMS} more."]
    if problems:
        raise ValueError("\n".join(problems))


def misplaced_arguments(cases: Sequence[Case], tools: Mapping[str, Tool]) -> list[str]:
    """Columns that are named after a parameter of a case's tool, and so were likely meant as labels."""
    found = [
        other
        for case in cases
        if case.tool
        for other in case._others
        for name in tools[case.tool].parameters.get("properties", {})
        if heading(name) == heading(other) and name not in case.arguments
    ]
    return list(dict.fromkeys(found))


def heading(text: str) -> str:
    """One spelling for Order ID and order_id."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def _problem(case: Case, tools: dict[str, Tool]) -> str:
    if case.tool is None:
        return "it has arguments but no tool. Name the tool, or remove them." if case.arguments else ""
    if case.tool not in tools:
        return f"there is no tool {case.tool!r}. Write one of {', '.join(tools)}, or none."
    parameters = tools[case.tool].parameters
    known = parameters.get("properties", {})
    for name in case.arguments:
        if name not in known and (known or parameters.get("additionalProperties") is False):
            return f"{case.tool} has no parameter {name!r}. It has: {', '.join(known) or 'none'}."
    for name, label in case.arguments.items():
        for value in accepted(label) if name in known else ():
            if refusal := _refusal(parameters, name, value):
                return f"{case.tool} would refuse {name}={_json.dumps(value)} ({refusal}). Mend the label."
    return ""


def _refusal(parameters: dict[str, Any], name: str, value: Any) -> str:
    # One argument at a time, since a label need not have them all.
    kept = {key: parameters[key] for key in ("$schema", "$defs", "definitions") if key in parameters}
    try:
        _validator(_json.dumps(kept | {"properties": {name: parameters["properties"][name]}}))({name: value})
    except ToolError as error:
        return str(error).removeprefix(f"{name}: ").rpartition(". Parameters:")[0]
    except Exception:  # a schema that cannot be checked in pieces is still checked whole, by the judge
        return ""
    return ""


@lru_cache(maxsize=256)
def _validator(schema: str) -> Validator:
    return schema_validator(_json.loads(schema))  # slow to make, and most cases share theirs
