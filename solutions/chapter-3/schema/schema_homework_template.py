"""Homework 3.2: describe a function in JSON Schema, by hand and then by program. The brief is README.md.
作业 3.2：用 JSON Schema 描述函数，先手写，再让程序来写。题目见 README.zh.md。

Run it / 运行:    python course.py run 3.2
Grade it / 评分:  python course.py check 3.2
"""

import inspect
import json
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from jsonschema import Draft202012Validator

from minimal_agents.course import run_homework, todo

Schema = dict[str, Any]


def book_room(
    room: Literal["Lotus", "Bamboo", "Pine"], hours: int, attendees: list[str], projector: bool = False
) -> str:
    """Book a meeting room for 1 to 4 hours."""
    return f"Sample booking: {room} for {hours} h, {len(attendees)} attending, projector: {projector}."


def booking_schema() -> Schema:
    """The JSON Schema of book_room's arguments, written by hand."""
    # TODO 1: Return a schema that accepts what book_room's signature and docstring allow, and nothing
    #         else. Give each parameter a description.
    # TODO 1：返回一份 schema：book_room 的签名和文档字符串允许的参数都接受，其余一律拒绝。
    #         每个参数都要写 description。
    # BEGIN SOLUTION: todo(1)
    return {
        "type": "object",
        "properties": {
            "room": {"type": "string", "enum": ["Lotus", "Bamboo", "Pine"], "description": "Which room."},
            "hours": {"type": "integer", "minimum": 1, "maximum": 4, "description": "How long, in hours."},
            "attendees": {"type": "array", "items": {"type": "string"}, "description": "Their names."},
            "projector": {"type": "boolean", "description": "Whether to set one up. Left out, it is false."},
        },
        "required": ["room", "hours", "attendees"],
        "additionalProperties": False,
    }
    # END SOLUTION


def type_schema(annotation: Any) -> Schema:
    """The schema of one value. For example, int gives {"type": "integer"}."""
    # TODO 2: Handle str, int, float, bool, a Literal of strings, and list[X] where X is any of these
    #         or another list. For anything else, raise TypeError.
    # TODO 2：支持 str、int、float、bool、由字符串组成的 Literal，以及 list[X]
    #         （X 是上述任一类型，也可以又是列表）。遇到其他类型，抛出 TypeError。
    # BEGIN SOLUTION: todo(2)
    names = {str: "string", int: "integer", float: "number", bool: "boolean"}
    if annotation in names:
        return {"type": names[annotation]}
    if get_origin(annotation) is Literal:
        return {"type": "string", "enum": list(get_args(annotation))}
    if get_origin(annotation) is list:
        return {"type": "array", "items": type_schema(get_args(annotation)[0])}
    raise TypeError(f"Cannot describe {annotation}. Use str, int, float, bool, Literal or list.")
    # END SOLUTION


def parameters_schema(function: Callable[..., Any]) -> Schema:
    """The schema of all of a function's arguments, read from its signature."""
    # TODO 3: Return an object schema with a property for each parameter. Those with no default are
    #         required. Refuse any argument that the function does not have.
    # TODO 3：返回一份 object 类型的 schema，每个参数对应一个属性。没有默认值的参数必填；
    #         函数没有的参数一律拒绝。
    # BEGIN SOLUTION: todo(3)
    parameters = inspect.signature(function).parameters.values()
    properties = {p.name: type_schema(p.annotation) for p in parameters}
    required = [p.name for p in parameters if p.default is p.empty]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    # END SOLUTION


def tool_entry(function: Callable[..., Any]) -> dict[str, Any]:
    """The function's entry in a request's `tools` list."""
    # TODO 4: Return the entry, with the function's name, its docstring as the description, and its
    #         parameters' schema.
    # TODO 4：返回 tools 列表中的一项：名字取函数名，描述取文档字符串，再加上参数的 schema。
    # BEGIN SOLUTION: todo(4)
    described = {
        "name": function.__name__,
        "description": inspect.getdoc(function),
        "parameters": parameters_schema(function),
    }
    return {"type": "function", "function": described}
    # END SOLUTION


def try_bookings(schema: Schema) -> None:
    """Print what the schema makes of one good booking and three bad ones."""
    good = {"room": "Lotus", "hours": 2, "attendees": ["A", "B"]}
    for arguments in (good, good | {"room": "Roof"}, good | {"hours": 9}, {"room": "Pine", "hours": 1}):
        problems = [error.message for error in Draft202012Validator(schema).iter_errors(arguments)]
        print(f"   {json.dumps(arguments)}\n       {'; '.join(problems) or 'accepted'}")


def main() -> None:
    by_hand = booking_schema()
    print("1. The schema that you wrote:")
    try_bookings(by_hand)
    print("2. list[int] becomes:", type_schema(list[int]))
    generated = parameters_schema(book_room)
    print("3. The schema that your program wrote:")
    try_bookings(generated)
    print("4. The model is told:", json.dumps(tool_entry(book_room), indent=2))


if __name__ == "__main__":
    run_homework(main)
