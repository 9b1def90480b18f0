"""What `grade` costs for each student in a class of 100 and of 1,000, and a rerun with nothing new.

    python tests/benchmarks/large_class.py [SIZE ...]

Each class is a zipped Canvas download with its roster, and every answer differs, as in grading.py.
One homework is due.
"""

import csv
import sys
import tempfile
import zipfile
from pathlib import Path

from grading import COURSE, DUE, timed, write_class


def write_download(scratch, size):
    write_class(scratch / "class", size)
    roster = [["Student", "ID", "SIS User ID", "Section"], ["Points Possible", "", "", ""]]
    with zipfile.ZipFile(scratch / "download.zip", "w") as download:
        for number, student in enumerate(sorted((scratch / "class").iterdir())):
            name = "".join(chr(ord("a") + int(digit)) for digit in f"{number:04}")
            roster.append([f"Li, {name}", 5000 + number, f"{number:08}", "A"])
            for file, answer in enumerate(sorted(student.rglob("*.py")), 10 * number + 1):
                download.write(answer, f"li{name}_{5000 + number}_{file}_{answer.name}")
    with open(scratch / "roster.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(roster)


def seconds_to_grade_twice(size):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        write_download(scratch, size)
        words = ["grade", scratch / "download.zip", "--out", scratch / "out", "--homework", DUE[0].id]
        times, books = [], []
        for _ in range(2):
            times.append(
                timed("-m", "minimal_agents", *words, "--roster", scratch / "roster.csv", cwd=COURSE.root)[0]
            )
            books.append((scratch / "out/gradebook.csv").read_text("utf-8-sig"))
        assert books[0] == books[1], "the rerun changed a mark"
        rows = list(csv.DictReader(books[0].splitlines()))[1:]
        assert sum(row[DUE[0].id].isdecimal() for row in rows) == size
        return times


def main(sizes):
    seconds_to_grade_twice(1)  # this only writes bytecode
    each = []
    for size in sizes:
        first, again = seconds_to_grade_twice(size)
        each.append(first / size)
        print(f"{size:4} students: {first:.1f} s, {each[-1]:.3f} s each; again: {again:.1f} s", flush=True)
    print(f"for each, {sizes[-1]} against {sizes[0]}: {each[-1] / each[0]:.2f} (target: 1 or less)")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 1000])
