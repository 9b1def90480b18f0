"""How long a student waits: for the first trace, for the import, and for a grade.

    python tests/benchmarks/startup.py

It clones the committed repository into a scratch folder and sets that up with empty pip and uv caches.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BASE_PYTHON = sys._base_executable
ENV = {k: v for k, v in os.environ.items() if k not in ("PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV")}
ENV |= {"MINIMAL_AGENTS_OFFLINE": "1", "PYTHONIOENCODING": "utf-8"}


def first_trace(clone, scratch):
    env = ENV | {"UV_CACHE_DIR": str(scratch / "uv"), "PIP_CACHE_DIR": str(scratch / "pip")}
    start = time.perf_counter()
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    with subprocess.Popen([BASE_PYTHON, "course.py"], cwd=clone, env=env, stdout=subprocess.PIPE) as course:
        next(line for line in course.stdout if line.startswith(b"done"))
        seconds = time.perf_counter() - start
        course.communicate()
    return seconds


def medians(*commands, rounds=15):
    """Take turns, so that a busy moment slows all alike. The first round only writes bytecode."""
    times = [[] for _ in commands]
    for _ in range(rounds + 1):
        for (command, cwd), taken in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, cwd=cwd, env=ENV, check=True, stdout=subprocess.DEVNULL)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        clone, empty = scratch / "clone", scratch / "empty"
        print(f"fresh clone to first trace: {first_trace(clone, scratch):.1f} s (target: 45 or less)")

        python = clone / (".venv/Scripts/python.exe" if os.name == "nt" else ".venv/bin/python")
        ours, theirs = medians(
            ([python, "-c", "import minimal_agents"], scratch),
            ([python, "-c", "from langchain.agents import create_agent"], scratch),
        )
        print(f"import: {ours:.3f} s against {theirs:.3f} s = {ours / theirs:.3f} (target: 0.1 or less)")

        empty.mkdir()
        (empty / "test_empty.py").write_text("def test_empty():\n    pass\n")
        answer = "chapter-3/tool/tools_homework_template.py"
        shutil.copy(clone / "solutions" / answer, clone / "hw" / answer)
        ours, theirs = medians(
            ([BASE_PYTHON, "course.py", "check", "hw/chapter-3/tool"], clone),
            ([python, "-m", "pytest", "-q"], empty),
        )
        print(f"check: {ours:.3f} s against {theirs:.3f} s = {ours / theirs:.3f} (target: 0.333 or less)")


if __name__ == "__main__":
    main()
