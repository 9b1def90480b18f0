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
            self._choose(homework, owned[homework.id])
            if homework.id in owned
            else _not_found(homework, submission, unsure.get(homework.id, []))
            for homework in self._due
        ], submission.notes

    def _owners(self, path: PurePosixPath) -> list[Homework]:
        """The homework whose file this may be: by its name, and then by its folder."""
        name = path.name.lower()
        if "_homework" not in name and not any(name == hw.template.name.lower() for hw in self._all):
            return []
        named = [hw for hw in self._all if name == hw.template.name.lower()]
        named = named or [hw for hw in self._all if _resembles(name, hw)]
        in_folder = [hw for hw in named if path.parent.name.lower() == hw.folder.name.lower()]
        return [hw for hw in named if _in_place(path, hw)] or in_folder or named

    def _choose(self, homework: Homework, files: _Files) -> Answer:
        edited = [(path, data) for path, data in files if plain(data) != self._fresh[homework.id]]
        if not edited:
            return Answer(homework, f"{files[0][0]} is the template, unchanged.")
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


def _not_found(homework: Homework, submission: Submission, unsure: _Files) -> Answer:
    if unsure:
        note = f"{_listed(unsure)} could answer more than one homework. Put it in hw/{homework.id}/."
        return Answer(homework, note, undecided=True)
    note = f"{homework.template.name} is missing"
    if submission.has_unopened:
        note += ", unless it is in an archive that was not opened. Unpack that, or hand in a zip."
        return Answer(homework, note, undecided=True)
    folder = homework.folder.name.lower()
    if near := [
        (path, data)
        for path, data in submission.files
        if path.parent.name.lower() == folder and not path.name.startswith(("test_", "conftest"))
    ]:
        note += f". If {_listed(near)} is the answer, give it that name"
    return Answer(homework, note + ".")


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
