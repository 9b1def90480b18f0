"""The autograder for homework 6.1. Each check writes a folder of its own, so a pasted answer cannot pass."""

from functools import partial
from pathlib import Path

from minimal_agents import ToolError
from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


def write(attempt, name, lines):
    """Write a file in the folder to be searched, and return that folder as a relative path."""
    attempt.write(f"library/{name}", "\n".join(lines) + "\n")
    return Path("library")


def filler(attempt, least, most):
    return [f"note: {attempt.word()}" for _ in range(attempt.random.randint(least, most))]


def from_gbk_file(attempt, tool, call):
    """Put a GBK file in the folder, and return the result of a call that has to read it."""
    (attempt.folder / "library" / "gbk.txt").write_bytes("会议室在三楼\r\n钥匙在前台\r\n".encode("gbk"))
    try:
        return call()
    except UnicodeError as error:
        expect(False, f"{tool} to read a GBK file too. Use load_lines.", f"{type(error).__name__}: {error}")


def results_of(found):
    is_shaped = (
        isinstance(found, dict) and "total_matches" in found and isinstance(found.get("results"), list)
    )
    expect(is_shaped, 'grep to return a dict with "total_matches" and a list under "results"', found)
    return found["results"]


def entry(file, *numbers):
    return {"file": file, "match_count": len(numbers), "line_numbers": list(numbers)}


@check
def test_loads_any_encoding(attempt):
    lines = [f"会议室在三楼 {attempt.word()}", "", f"  钥匙在前台 {attempt.word()}"]
    file, load_lines = attempt.folder / "note.txt", attempt.code.load_lines
    for kind, encoding, end in [
        ("a UTF-8 file", "utf-8", "\n"),
        ("a UTF-8 file that starts with a mark (BOM)", "utf-8-sig", "\r\n"),
        ("a GBK file", "gbk", "\r\n"),
    ]:
        file.write_bytes((end.join(lines) + end).encode(encoding))
        try:
            got = load_lines(file)
        except UnicodeError as error:
            got = f"{type(error).__name__}: {error}"
        expect(got == lines, f"the lines {lines}. This is {kind}.", got)
    file.write_bytes("你好\n".encode())
    got = load_lines(file)
    expect(got == ["你好"], "['你好']. This is a UTF-8 file. Try UTF-8 first, and GBK second.", got)


@check
def test_finds_the_lines(attempt):
    one, other, before = attempt.word(), attempt.word(), filler(attempt, 1, 6)
    lines = [*before, f"See {one} and {one}.", "", f"{other.upper()} too"]
    root, first = write(attempt, "a.txt", lines), len(before) + 1
    for pattern, numbers, why in [
        (one, [first], f"Line {first} has the word twice, and not at its start. It counts once."),
        (other, [first + 2], f"Line {first + 2} has the word in capital letters."),
        (f"{other}|{one}", [first, first + 2], "| means either word."),
    ]:
        found = attempt.code.grep(root, pattern)
        got, wanted = results_of(found), [entry("a.txt", *numbers)]
        expect(got == wanted, f"the results {wanted}. The pattern is {pattern!r}. {why}", got)
        expect_equal(found["total_matches"], len(numbers), f'"total_matches" for {pattern!r}')


@check
def test_searches_every_folder(attempt):
    word, deep = attempt.word(), f"b/{attempt.word()}/deep.md"
    write(attempt, "c.txt", [word, word])
    write(attempt, deep, ["", word])
    write(attempt, "a.md", [word])
    write(attempt, "other.txt", filler(attempt, 1, 3))
    root = write(attempt, "program.py", [word])
    found = attempt.code.grep(root, word)
    names = [result.get("file") if isinstance(result, dict) else result for result in results_of(found)]
    wanted = ["a.md", deep, "c.txt"]
    expect(names == wanted, f"the files {wanted}. List only .txt and .md files that match. Sort them.", names)
    expect_equal(found["results"], [entry("a.md", 1), entry(deep, 2), entry("c.txt", 1, 2)], "the results")
    expect(found["total_matches"] == 4, '"total_matches" to be 4. Add up all files.', found["total_matches"])
    found = from_gbk_file(attempt, "grep", lambda: attempt.code.grep(root, "钥匙"))
    got, wanted = results_of(found), [entry("gbk.txt", 2)]
    expect(got == wanted, f"the results {wanted}. The pattern is '钥匙'. The file is GBK.", got)
    (root / "old.md").mkdir()
    try:
        attempt.code.grep(root, word)
    except OSError as error:
        expect(False, "grep to skip old.md. It is a folder. Test with is_file().", error)


@check
def test_tells_no_match_from_a_bad_pattern(attempt):
    root, grep = write(attempt, "a.txt", filler(attempt, 2, 4)), attempt.code.grep
    found = grep(root, attempt.word())
    expect((results_of(found), found["total_matches"]) == ([], 0), "no results and a total of 0", found)
    pattern = f"({attempt.word()}"
    expect_raises(ToolError, lambda: grep(root, pattern), f"ToolError. {pattern!r} is not a valid pattern.")


@check
def test_stays_inside_the_folder(attempt):
    name, file_inside = f"{attempt.word()}.txt", attempt.code.file_inside
    root = write(attempt, f"sub/{name}", ["inside"])
    for path in (f"sub/{name}", f"sub/../sub/{name}"):
        try:
            got = file_inside(root, path)
        except ToolError as error:
            got = error
        is_right = isinstance(got, Path) and got.resolve() == (root / "sub" / name).resolve()
        expected = f"file_inside(Path('library'), {path!r}) to return that file's Path"
        if isinstance(got, ToolError):
            expected += ". root is a relative path. Resolve it too, then compare."
        expect(is_right, expected, got)
    outside = attempt.write(name, "outside")
    attempt.write(f"library-old/{name}", "outside")
    for path, why in [
        (f"../{name}", "is outside the folder"),
        (f"../library-old/{name}", "is outside the folder. library-old is not library"),
        (str(outside), "is outside the folder"),
        (f"no-{name}", "does not exist"),
        ("sub", "is a folder"),
    ]:
        error = expect_raises(ToolError, partial(file_inside, root, path), f"ToolError. {path} {why}.")
        is_named = path in str(error) or repr(path) in str(error)
        expect(is_named, f"the error's message to name the path, {path}", str(error))


@check
def test_reads_numbered_lines(attempt):
    lines = filler(attempt, 6, 9)
    root, last = write(attempt, "sub/a.txt", lines), len(lines)
    for start, end in [(2, 3), (1, 1), (last, last + 5)]:
        content = "".join(f"{n}: {lines[n - 1]}\n" for n in range(start, min(end, last) + 1))
        got = attempt.code.read_lines(root, "sub/a.txt", start, end)
        wanted = {"path": "sub/a.txt", "content": content}
        expect(got == wanted, f"{wanted}. The range is {start} to {end}. The file has {last} lines.", got)
    got = from_gbk_file(attempt, "read_lines", lambda: attempt.code.read_lines(root, "gbk.txt", 2, 2))
    expect_equal(got, {"path": "gbk.txt", "content": "2: 钥匙在前台\n"}, "line 2 of a GBK file")


@check
def test_refuses_a_bad_range(attempt):
    lines, read_lines = filler(attempt, 4, 7), attempt.code.read_lines
    root, last = write(attempt, "a.txt", lines), len(lines)
    for start, end in [(0, 2), (3, 2), (last + 1, last + 2)]:
        expected = f"ToolError. The range is {start} to {end}. The file has lines 1 to {last}."
        expect_raises(ToolError, partial(read_lines, root, "a.txt", start, end), expected)
    attempt.write("outside.txt", "outside\n")
    expected = "read_lines to raise ToolError. ../outside.txt is outside the folder. Use file_inside."
    expect_raises(ToolError, lambda: read_lines(root, "../outside.txt", 1, 1), expected)
