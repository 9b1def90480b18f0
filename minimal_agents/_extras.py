"""The large libraries are extras. One that is missing is named, with the command that installs it."""

import sys
from importlib.util import find_spec

from minimal_agents._settings import CHECKOUT


class MissingExtra(ModuleNotFoundError):
    """A library is not installed. The message gives the command."""


def require(extra: str, *modules: str) -> None:
    """Name the extra to install, unless all of `modules` are here."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise MissingExtra(f"This needs {', '.join(missing)}. {how_to_install(extra)}", name=missing[0])


def how_to_install(extra: str) -> str:
    # This Python by its path: in any other, the package's name would be looked up in an index.
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if (CHECKOUT / "course.py").is_file():
        return f'In the course\'s folder, run: {python} -m pip install -e ".[{extra}]"'
    return f'Run: {python} -m pip install "minimal-agents[{extra}]"'
