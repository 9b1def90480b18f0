"""Starting other Python programs from a command."""

import os
import subprocess
import sys
from pathlib import Path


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
