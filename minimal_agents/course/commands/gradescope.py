"""`gradescope`: write an autograder zip that holds the package and the homework that is due."""

import io
import json
import zipfile
from pathlib import Path

from minimal_agents._console import say
from minimal_agents._files import write_whole
from minimal_agents.course._classroom import autograder
from minimal_agents.course._copying import without_solutions
from minimal_agents.course._errors import CourseError
from minimal_agents.course._language import language
from minimal_agents.course._workspace import Workspace

_SCRIPTS = ("setup.sh", "run_autograder")


def main(names: list[str], out: str, seed: str, memory: int) -> int:
    workspace, target = Workspace.find(), Path(out)
    due = workspace.select_all(names)
    if target.is_dir():
        target /= "autograder.zip"
    if target.exists() and not _is_ours(target):
        raise CourseError(f"{target} exists, and is no autograder. Give --out another name.")

    # The other homework's files stay too: their names tell whose answer a misplaced file is.
    files = {
        f"course/{name}": data
        for name, data in without_solutions(workspace).items()
        if not name.startswith(("lessons/", "docs/"))
    }
    settings = {"homework": [hw.id for hw in due], "seed": seed, "memory": memory, "language": language()}
    files[autograder.SETTINGS] = json.dumps(
        settings | {"browser": any(h.needs_browser for h in due)}
    ).encode()
    for name in _SCRIPTS:  # with Unix line ends, also from a clone on Windows
        files[name] = Path(autograder.__file__).with_name(name).read_text("utf-8").encode()

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the mode counts
            member.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    write_whole(target, packed.getvalue())
    say(f"Wrote {target}, for {', '.join(homework.id for homework in due)}.")
    say(f"Upload it to a programming assignment, and set its points to {sum(hw.max_score for hw in due)}.")
    return 0


def _is_ours(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return autograder.SETTINGS in archive.namelist()
