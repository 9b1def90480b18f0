"""Old import paths, which lead to their modules' new homes. There is nothing here to learn from.

Besides the public ones, these are the private ones that a released lesson, check or homework.toml names:
students and teachers have copies of those.
"""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

_IN_THE_COURSE = {
    "course.cli": "cli",
    "offline.file_qa": "scripts.file_qa",
    "offline.researcher": "scripts.researcher",
}
_IN_THE_LIBRARY = {
    "_background": "_internal.background",
    "_react_text": "react.parser",
    "_schema": "_internal.schema",
    "assistant._budget": "assistant.budget",
    "assistant._citations": "assistant.citations",
    "assistant._evidence": "assistant.evidence",
    "bridges.mcp._results": "bridges.mcp.results",
    "course._homework": "course.homework",
    "display._text": "_internal.console",
    "evaluation._compare": "evaluation.report",
    "evaluation._judge": "evaluation.judge",
    "evaluation._statistics": "evaluation.statistics",
    "gateway._approval": "gateway.access",
    "gateway._cache": "gateway.cache",
    "gateway._freshness": "gateway.cache",
    "gateway._limits": "gateway.limits",
    "gateway._permissions": "gateway.access",
    "gateway._retry": "gateway.delivery",
    "gateway._routing": "gateway.delivery",
    "toolkits.browser._actions": "toolkits.browser.actions",
    "toolkits.browser._grading": "course.checks",
    "toolkits.web._passages": "toolkits.passages",
}
MOVED = {
    f"minimal_agents.{old}": f"{package}.{new}"
    for package, paths in (("minimal_course", _IN_THE_COURSE), ("minimal_agents", _IN_THE_LIBRARY))
    for old, new in paths.items()
}


class _Forwarder:
    """Python asks this last, about a module that it could not find."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name == "minimal_course":  # an editable install from before it existed does not list it
            return PathFinder.find_spec(name, [os.path.abspath(f"{__file__}/../../..")])
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # The very same module, not a copy, so that `off_limits` patches the real function.
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])


sys.meta_path.append(_Forwarder())
