"""`test`: the project's own tests, lessons included. A student's answers play no part in them."""

from minimal_agents._extras import require
from minimal_agents.course._errors import CourseError
from minimal_agents.course._programs import run_python
from minimal_agents.course._workspace import Workspace


def main(arguments: list[str]) -> int:
    root = Workspace.find().root
    if not (root / "tests/conftest.py").is_file():
        raise CourseError(
            "The project's own tests are only in its repository. To grade homework, use `check`."
        )
    require("course,test", "xdist", "nbval", "hypothesis", "langchain")
    options = ["-n", "auto", "--maxprocesses=8", "--dist=worksteal"]
    return run_python("-P", "-m", "pytest", *options, *arguments, cwd=root, offline=True)
