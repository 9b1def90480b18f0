"""`reset`: restore a template, after copying the student's work to a backup."""

import itertools
import time
from pathlib import Path

from minimal_agents._console import say
from minimal_agents._files import write_whole
from minimal_agents.course._errors import CourseError
from minimal_agents.course._progress import Progress
from minimal_agents.course._workspace import Workspace


def main(name: str | None) -> int:
    workspace = Workspace.find()
    homework = Progress(workspace).choose(name)
    text, template = workspace.fresh_template(homework), homework.template
    if text is None:
        raise CourseError(f"This copy of the course has no clean {template.name}. Ask your teacher for one.")
    fresh = text.encode()
    if template.exists():
        work = template.read_bytes()
        if work == fresh:
            say(f"{workspace.relative(template)} is untouched, so there is nothing to reset.")
            return 0
        backup = _new_folder(workspace.state / "backups" / homework.id) / template.name
        write_whole(backup, work)  # if this fails, we never reach the line that overwrites
        say(f"Your work is kept in {workspace.relative(backup)}")
    write_whole(template, fresh)
    say(f"Restored {workspace.relative(template)}")
    return 0


def _new_folder(parent: Path) -> Path:
    """A folder named after the time, which no earlier backup has."""
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    names = itertools.chain([stamp], (f"{stamp}_{n}" for n in itertools.count(2)))
    folder = next(parent / name for name in names if not (parent / name).exists())
    folder.mkdir(parents=True)
    return folder
