"""The time from saving a right answer to its verdict in `watch`, for every homework.

    python tests/benchmarks/watch.py [CHAPTER]

It works on a scratch copy. Each save comes after a pause, as a student's does, in which the grader warms up.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from minimal_course.workspace import Workspace, template_from

ROOT = Path(__file__).resolve().parents[2]
PAUSE = 6


def seconds_to_verdict(course, homework):
    homework.template.write_text(template_from(course.solution(homework)), encoding="utf-8")
    command = [sys.executable, "-m", "minimal_agents", "watch", homework.id]
    env = os.environ | {"PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(
        command, cwd=course.root, env=env, stdout=subprocess.PIPE, encoding="utf-8"
    ) as watch:
        try:
            verdicts = (line for line in watch.stdout if line.startswith("Score"))
            next(verdicts)
            time.sleep(PAUSE)
            start = time.perf_counter()
            shutil.copyfile(course.solution(homework), homework.template)
            assert f"{homework.max_score}/{homework.max_score}" in next(verdicts)
            return time.perf_counter() - start
        finally:
            watch.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in ("hw", "solutions"):
            shutil.copytree(ROOT / part, Path(scratch, part))
        course = Workspace(Path(scratch))
        for homework in course.select(sys.argv[1] if len(sys.argv) > 1 else "all"):
            print(f"{homework.id:24}{seconds_to_verdict(course, homework):.2f} s (target: 1.5)", flush=True)
