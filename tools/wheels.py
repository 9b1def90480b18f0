"""Checks that the pins have wheels for each system and Python, so that no student needs a compiler."""

import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
WINDOWS_ARM, INTEL_MAC = "aarch64-pc-windows-msvc", "x86_64-apple-darwin"
SYSTEMS = [WINDOWS_ARM, INTEL_MAC, "x86_64-pc-windows-msvc", "aarch64-apple-darwin"]
SYSTEMS += ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28"]
# Known to have none. Each is installed on first use, and set-up then names the cure.
LACKING = {(WINDOWS_ARM, "3.11"): {"lab", "local", "site"}, (INTEL_MAC, "3.14"): {"local"}}


def problem(system: str, python: str) -> str:
    first = runpy.run_path(str(ROOT / "course.py"))["ON_WINDOWS_ARM"] if system == WINDOWS_ARM else {"course"}
    extras = (first | {"test", "browser", "lab", "local", "site"}) - LACKING.get((system, python), set())
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "-c", "requirements.txt"]
    command += ["--only-binary=:all:", f"--python-platform={system}", f"--python-version={python}"]
    command += [f"--extra={extra}" for extra in extras]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    return f"{system}, Python {python}: {done.stderr}" if done.returncode else ""


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:
        problems = list(pool.map(lambda pair: problem(*pair), product(SYSTEMS, PYTHONS)))
    print(*filter(None, problems), f"{problems.count('')} of {len(problems)} resolve.", sep="\n")
    sys.exit(any(problems))
