"""Moves a prepared update into place. Stop it anywhere, and run it again.

A copy of this file goes into the update's folder, where course.py finds it and runs it before anything else.
The package may be half replaced by then, so this uses the standard library alone.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


class Stuck(Exception):
    """It cannot go on until the user has done something, which the message says."""


def finish(folder: Path) -> str:
    """Carry out the update in `folder`, which is .course/update, and return the report on it."""
    root, plan = folder.parents[1], json.loads((folder / "plan.json").read_bytes())
    try:
        _move_files(folder, root, plan)
        try:
            if plan["git"]:
                _move_branch(root, plan["git"])
        finally:  # the course works now, so trouble with git must not hold up other commands
            (folder / "finish.py").unlink()
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise Stuck(plan["stuck"].replace("{}", str(error))) from None
    return str(plan["report"])


def _move_files(folder: Path, root: Path, plan: dict[str, Any]) -> None:
    """A file leaves `folder` as it takes its place, so what is left there is what is left to do."""
    for number, (name, is_dropped, is_needed) in enumerate(plan["steps"]):
        step, path, saved = folder / str(number), root / name, root / plan["backup"] / name
        if not step.exists():
            continue
        is_theirs = path.is_file() and not name.startswith(".course/")
        if is_theirs and not (saved.is_file() and path.read_bytes() == saved.read_bytes()):
            if not is_needed:  # it was edited after its backup was made
                print(plan["edited"].replace("{}", name), file=sys.stderr)
                step.unlink()
                continue
            saved.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, f"{saved}.later")
        if is_dropped:
            path.unlink(missing_ok=True)
            _prune(path.parent, root)
            step.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                shutil.copymode(path, step)
            os.replace(step, path.resolve())  # through a link rather than over it


def _prune(folder: Path, root: Path) -> None:
    """An empty folder would still import, as a package with nothing in it."""
    with suppress(OSError):
        for each in (folder, *folder.parents):
            if each == root or (each.exists() and set(os.listdir(each)) - {"__pycache__"}):
                return
            shutil.rmtree(each, ignore_errors=True)


def _move_branch(root: Path, move: dict[str, Any]) -> None:
    def git(*words: str, given: str = "") -> bytes:
        # In a session of its own, Ctrl-C cannot end it while it holds a lock.
        done = subprocess.run(
            ["git", *words], cwd=root, input=given.encode(), capture_output=True, start_new_session=True
        )
        if done.returncode:
            raise OSError(done.stderr.decode(errors="replace").strip())
        return done.stdout.strip()

    if git("rev-parse", "HEAD").decode() == move["from"]:  # else it is done, or they have committed since
        git("update-index", "-z", "--index-info", given=move["index"])
        git("update-ref", "-m", "course update", "HEAD", move["to"], move["from"])


if __name__ == "__main__":
    try:
        print(finish(Path(__file__).resolve().parent), end="\n\n", file=sys.stderr)
    except Stuck as error:
        sys.exit(str(error))
