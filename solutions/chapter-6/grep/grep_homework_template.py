"""Homework 6.1: write grep and read_lines for a real folder. The brief is README.md.
作业 6.1：为真实的文件夹编写 grep 和 read_lines。题目见 README.zh.md。

Run it / 运行:    python course.py run 6.1
Grade it / 评分:  python course.py check 6.1
"""

import re
from pathlib import Path
from typing import Any

from minimal_agents import ToolError
from minimal_agents.course import run_homework, todo

NOTES = Path(__file__).with_name("notes")


def load_lines(file: Path) -> list[str]:
    """The lines of a text file, without their line ends."""
    # TODO 1: Return the file's lines. It may be UTF-8, with or without a mark at the start, or GBK.
    # TODO 1：返回文件的各行。文件可能是 UTF-8（开头可能带 BOM），也可能是 GBK。
    # BEGIN SOLUTION: todo(1)
    data = file.read_bytes()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("gb18030")
    return text.splitlines()
    # END SOLUTION


def grep(root: Path, pattern: str) -> dict[str, Any]:
    """Find the lines that match a regular expression, in every .txt and .md file under root."""
    # TODO 2: Search root and its subfolders, ignoring case. Return {"total_matches": ..., "results": [...]},
    #         with {"file", "match_count", "line_numbers"} for each file that matches, sorted by "file".
    #         Raise ToolError if the pattern is malformed.
    # TODO 2：搜索 root 及其子文件夹，不区分大小写。返回 {"total_matches": ..., "results": [...]}，
    #         每个有命中的文件对应一项 {"file", "match_count", "line_numbers"}，按 "file" 排序。
    #         模式写错时抛出 ToolError。
    # BEGIN SOLUTION: todo(2)
    try:
        regex = re.compile(pattern, re.IGNORECASE)
    except re.error as error:
        raise ToolError(f"{pattern} is not a valid regular expression: {error}.") from None
    results: list[dict[str, Any]] = []
    for file in root.rglob("*"):
        if file.is_file() and file.suffix in (".txt", ".md"):
            numbers = [number for number, line in enumerate(load_lines(file), 1) if regex.search(line)]
            if numbers:
                name = file.relative_to(root).as_posix()
                results.append({"file": name, "match_count": len(numbers), "line_numbers": numbers})
    results.sort(key=lambda result: result["file"])
    return {"total_matches": sum(result["match_count"] for result in results), "results": results}
    # END SOLUTION


def file_inside(root: Path, path: str) -> Path:
    """The file that a model means by `path`, if it may be read."""
    # TODO 3: Return the file at path, counted from root. Raise ToolError, naming the path,
    #         if it lies outside root or is not a file.
    # TODO 3：返回从 root 算起的 path 所指的文件。如果它在 root 之外，或者不是文件，
    #         就抛出 ToolError，并在错误信息里写明 path。
    # BEGIN SOLUTION: todo(3)
    file = (root / path).resolve()
    if not file.is_relative_to(root.resolve()):
        raise ToolError(f"{path} is outside the folder. Give a path inside it.")
    if not file.is_file():
        raise ToolError(f"There is no file {path}. Use a name that grep returned.")
    return file
    # END SOLUTION


def read_lines(root: Path, path: str, start_line: int, end_line: int) -> dict[str, str]:
    """Read a range of lines, both ends included, each with its number."""
    # TODO 4: Return {"path": path, "content": "2: text\n3: text\n"}, using file_inside and load_lines.
    #         end_line may lie past the end. Raise ToolError if start_line is not a line of the file,
    #         or end_line is before it.
    # TODO 4：借助 file_inside 和 load_lines，返回 {"path": path, "content": "2: 原文\n3: 原文\n"}。
    #         end_line 可以超过文件末尾。文件里没有第 start_line 行，或 end_line 比它小时，抛出 ToolError。
    # BEGIN SOLUTION: todo(4)
    lines = load_lines(file_inside(root, path))
    if not 1 <= start_line <= len(lines) or end_line < start_line:
        raise ToolError(f"Use a start_line from 1 to {len(lines)}, and an end_line that is not before it.")
    chosen = enumerate(lines[start_line - 1 : end_line], start_line)
    return {"path": path, "content": "".join(f"{number}: {line}\n" for number, line in chosen)}
    # END SOLUTION


def main() -> None:
    print("1. The lines of home.txt:", load_lines(NOTES / "home.txt"))
    found = grep(NOTES, "KEY|钥匙")
    print("2. grep finds:", found)
    print("3. trips/island.md is the file named", file_inside(NOTES, "trips/island.md").name)
    for result in found["results"]:
        line = result["line_numbers"][0]
        print("4. read_lines gives:", read_lines(NOTES, result["file"], line, line + 1))


if __name__ == "__main__":
    run_homework(main)
