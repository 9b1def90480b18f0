"""Lets `pytest hw` grade the rest when a homework's libraries are not installed."""

import warnings

from minimal_agents.course.homework import read_homework


def pytest_ignore_collect(collection_path):
    folder = collection_path.parent
    is_autograder = collection_path.name.startswith("test_") and (folder / "homework.toml").is_file()
    if is_autograder and (reason := read_homework(folder).what_is_missing()):
        warnings.warn(f"{folder.parent.name}/{folder.name} is not graded. {reason}", stacklevel=1)
        return True
    return None
