"""Collects the tools in a student's Python file."""

import inspect
import sys
from pathlib import Path

from minimal_agents import Tool, ToolRegistry
from minimal_agents.course._answer import CheckFailed, explain, load_answer
from minimal_agents.course._errors import CourseError


def load_tools(path: Path) -> list[Tool]:
    """The file's `Tool`s, registries and LangChain tools. If it has none, its public functions but `main`."""
    if not path.is_file():
        raise CourseError(
            f"There is no file {path}. Give --tools the path of a Python file with functions in it."
        )
    path = path.resolve()
    sys.path.append(str(path.parent))  # it may import its neighbours
    try:
        module = load_answer(path, path)
    except (Exception, CheckFailed, SystemExit) as error:
        raise CourseError(f"Could not load {path.name}. {explain(error, path)}") from None

    public = {
        name: value for name, value in vars(module).items() if not name.startswith("_") and name != "main"
    }
    tools = [value for value in public.values() if isinstance(value, Tool)]
    tools += [tool for value in public.values() if isinstance(value, ToolRegistry) for tool in value.tools()]
    tools += _langchain_tools(list(public.values()))
    if tools:
        return list({id(tool): tool for tool in tools}.values())
    for name, value in public.items():
        if (
            callable(value)
            and inspect.isfunction(inspect.unwrap(value))
            and value.__module__ == module.__name__
        ):
            try:
                tools.append(Tool.from_function(value, name=name))
            except (TypeError, ValueError) as error:
                raise CourseError(f"{error}\nIf {name} is not meant as a tool, rename it _{name}.") from None
    if not tools:
        raise CourseError(f"{path.name} defines no tools. Add a function with annotations and a docstring.")
    return tools


def _langchain_tools(values: list[object]) -> list[Tool]:
    langchain = sys.modules.get("langchain_core.tools")  # loaded already, if the file has any
    found = {id(value): value for value in values if langchain and isinstance(value, langchain.BaseTool)}
    if not found:
        return []
    from minimal_agents.bridges.langchain import LangChainToolkit

    return LangChainToolkit(found.values()).tools()
