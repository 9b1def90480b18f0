"""A teacher at work on the test course: downloads, runs of `grade`, and a spreadsheet."""

import csv
import io
from pathlib import Path

from submissions import PLACE

from minimal_agents._internal.files import decode
from minimal_course.classroom.marking import Marker
from minimal_course.score import Score

ONE, TWO = "chapter-9/greet", "chapter-9/again"
SECOND = PLACE.replace(ONE, TWO)
WRONG = 'def greet(name):\n    return "?"\ndef part():\n    return "bye"\n'  # earns 1


class QuickGrader:
    """The test course's two checks, without a process for them. test_grade.py uses the real one."""

    def grade_source(self, homework, source, seed):
        code = {}
        exec(source, code)
        got = {"test_greets": (code["greet"]("li"), "你好 li"), "test_parts": (code["part"](), "bye")}
        return Score(homework, seed, {name: f"Got {a}" * (a != b) for name, (a, b) in got.items()})


class Term:
    def __init__(self, cli, monkeypatch):
        self.cli = cli
        monkeypatch.setattr("minimal_course.classroom.marking.PACKAGES", ())  # not read again at each run
        monkeypatch.setattr(Marker, "_grader", lambda self: QuickGrader())

    def grade(self, download, files=(), *options, due="9.1"):
        for name, data in dict(files).items():
            path = Path(download, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
        code, out, err = self.cli(
            "grade", download, "--out", "out", *options, *["--homework", due] * bool(due)
        )
        assert code == 0, err
        return out

    def table(self, name="grades.csv", delimiter=","):
        text = decode(Path("out", name).read_bytes())
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))

    @property
    def marks(self):
        """By student: each mark, and the total."""
        header, *rows = self.table()
        return {row[0]: row[1 : header.index("total") + 1] for row in rows}

    def type_in(self, cells, name="grades.csv", encoding="utf-8-sig", delimiter=",", by=0):
        """Type into the cells (row, column), sort the rows backwards, and save as Excel does."""
        header, *rows = self.table(name)
        for (who, column), text in cells.items():
            if column not in header:
                header, rows = [*header, column], [[*row, ""] for row in rows]
            [row] = [row for row in rows if row[by] == who]
            row[header.index(column)] = text
        saved = io.StringIO()
        rows = [[_as_excel_saves(cell) for cell in row] for row in sorted(rows, reverse=True)]
        csv.writer(saved, delimiter=delimiter).writerows([header, *rows])
        Path("out", name).write_bytes(saved.getvalue().encode(encoding, "replace"))

    def feedback(self, student):
        return Path(f"out/feedback/{student}.txt").read_text("utf-8")


def _as_excel_saves(cell):
    if not cell.isdecimal():
        return cell
    return f"{int(cell):.5E}" if int(cell) >= 10**11 else str(int(cell))
