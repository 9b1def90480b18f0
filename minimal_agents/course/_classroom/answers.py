"""Decides which of a student's files answers a homework. Where two could, it does not choose."""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from minimal_agents.course._classroom.files import LARGEST_ANSWER, Refused, Submission
from minimal_agents.course._homework import Homework
from minimal_agents.course._templates import plain
from minimal_agents.course._workspace import Workspace

_Files = list[tuple[PurePosixPath, bytes]]


class Answer(NamedTuple):
    """With no `source` there is nothing to run: that scores 0, unless the teacher must decide."""

    homework: Homework
    note: str
    source: bytes | None = None
    undecided: bool = False
    maybe_misnamed: bool = False


class Finder:
    def __init__(self, workspace: Workspace, due: list[Homework]) -> None:
        self._all = workspace.homework
        self._due = due
        self._fresh = {homework.id: workspace.fresh_template(homework) for homework in due}

    def answers(self, sources: list[Path]) -> tuple[list[Answer], list[str]]:
        """An Answer for each homework that is due, and notes on the submission as a whole."""
        try:
            submission = Submission(sources)
        except Refused as refusal:
            return [Answer(homework, str(refusal), undecided=True) for homework in self._due], []
        owned: dict[str, _Files] = {}
        unsure: dict[str, _Files] = {}
        for path, data in submission.files:
            owners = self._owners(path)
            for homework in owners:
                (owned if len(owners) == 1 else unsure).setdefault(homework.id, []).append((path, data))
        return [
            self._choose(hw, owned.get(hw.id, []))
            or self._not_found(hw, submission, owned.get(hw.id, []), unsure.get(hw.id, []))
            for hw in self._due
        ], submission.notes

    def _owners(self, path: PurePosixPath) -> list[Homework]:
        """The homework whose file this may be: by its name, and then by its folder."""
        name = path.name.lower()
        named = [hw for hw in self._all if name == hw.template.name.lower()]
        if not named and "_homework" in name:
            named = [hw for hw in self._all if _resembles(name, hw)]
        in_folder = [hw for hw in named if path.parent.name.lower() == hw.folder.name.lower()]
        return [hw for hw in named if _in_place(path, hw)] or in_folder or named

    def _edited(self, homework: Homework, files: _Files) -> _Files:
        return [(path, data) for path, data in files if plain(data) != self._fresh[homework.id]]

    def _choose(self, homework: Homework, files: _Files) -> Answer | None:
        if not (edited := self._edited(homework, files)):
            return None
        best = [(path, data) for path, data in edited if _in_place(path, homework)] or edited
        if len({plain(data) for _, data in best}) > 1:
            note = f"These differ, and any could be the answer: {_listed(best)}. Keep one of them."
            return Answer(homework, note, undecided=True)
        path, data = best[0]
        if len(data) > LARGEST_ANSWER:
            note = f"{path} is over {LARGEST_ANSWER // 2**20} MB, so it was not run. Is it the right file?"
            return Answer(homework, note, undecided=True)
        note = f"Graded {path}"
        if not _in_place(path, homework):
            note += f", taken for hw/{homework.id}/{homework.template.name}"
        if others := [(other, text) for other, text in files if plain(text) != plain(data)]:
            why = "unchanged" if _same_files(edited, best) else "not in the homework's own place"
            note += f". Passed over, as {why}: {_listed(others)}"
        return Answer(homework, note + ".", data)

    def _not_found(self, homework: Homework, submission: Submission, blank: _Files, unsure: _Files) -> Answer:
        if unsure := self._edited(homework, unsure):
            note = f"{_listed(unsure)} could answer more than one homework. Put it in hw/{homework.id}/."
            return Answer(homework, note, undecided=True)
        note = (
            f"{blank[0][0]} is the template, unchanged" if blank else f"{homework.template.name} is missing"
        )
        if submission.has_unopened:
            note += ". The answer may be in an archive that was not opened. Unpack that, or hand in a zip."
            return Answer(homework, note, undecided=True)
        near = [file for file in submission.files if _lies_beside(file[0], homework)]
        if near := self._edited(homework, near):
            note += f". If {_listed(near)} is the answer, name it {homework.template.name}"
        return Answer(homework, note + ".", maybe_misnamed=bool(near))


def _lies_beside(path: PurePosixPath, homework: Homework) -> bool:
    """Whether it is in the homework's folder, and did not come with the course."""
    return (
        path.parent.name.lower() == homework.folder.name.lower()
        and "examples" not in path.parts
        and not path.name.startswith(("test_", "conftest"))
        and path.name not in (given.name for given in homework.folder.iterdir())
    )


def _resembles(name: str, homework: Homework) -> bool:
    """As "张三_tools_homework.py" and "tools_homework_template (1).py" do."""
    stem = homework.template.stem.lower().removesuffix("_template")
    return not name.startswith("test_") and bool(re.search(rf"(?<![a-z]){re.escape(stem)}", name))


def _in_place(path: PurePosixPath, homework: Homework) -> bool:
    return str(path).lower().endswith(f"/{homework.id}/{homework.template.name}".lower())


def _same_files(some: _Files, others: _Files) -> bool:
    return {plain(data) for _, data in some} == {plain(data) for _, data in others}


def _listed(files: _Files) -> str:
    more = f" and {len(files) - 5} more" if len(files) > 5 else ""
    return ", ".join(str(path) for path, _ in files[:5]) + more
