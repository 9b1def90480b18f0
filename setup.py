"""Puts the lessons, examples and homework into the wheel, for `init`. All else is in pyproject.toml."""

import runpy
import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
contents = runpy.run_path(str(ROOT / "minimal_course/contents.py"))


def course_files() -> list[Path]:
    parts = contents["MATERIAL"] + contents["SOLUTIONS"] + contents["SET_UP"]
    return [path.relative_to(ROOT) for path in contents["files_in"](ROOT, parts)]


class BuildWithCourse(build_py):
    def run(self) -> None:
        if self.editable_mode:
            return
        for package in contents["PACKAGES"]:  # or a file since deleted would be shipped again
            shutil.rmtree(Path(self.build_lib, package), ignore_errors=True)
        super().run()
        for path in course_files():
            copy = Path(self.build_lib, "minimal_course", contents["BUNDLE"], path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / path, copy)

    def get_source_files(self) -> list[str]:
        """What an sdist must hold to build the same wheel."""
        return [*super().get_source_files(), *(path.as_posix() for path in course_files())]


setup(cmdclass={"build_py": BuildWithCourse})
