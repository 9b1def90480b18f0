"""Starting other Python programs from a command."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from minimal_agents._extras import how_to_install
from minimal_agents.course._errors import CourseError


def run_python(*arguments: str | Path, cwd: Path | None = None, offline: bool = False) -> int:
    """Run this environment's Python in the foreground, and return its exit code."""
    environment = os.environ | ({"MINIMAL_AGENTS_OFFLINE": "1"} if offline else {})
    environment.setdefault("PYTHONIOENCODING", f"{sys.stdout.encoding}:replace")  # GBK has no emoji
    child = subprocess.Popen([sys.executable, *arguments], cwd=cwd, env=environment)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            continue  # the child got it too, and may want to ask or save something first


def require(extra: str, *modules: str) -> None:
    """Name the extra to install, unless all of `modules` are here."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise CourseError(f"This needs {', '.join(missing)}. {how_to_install(extra)}")
