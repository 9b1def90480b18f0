"""`update`, on a tiny course with a tiny package. Every repository here is a local folder."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import ROOT

from minimal_course.cli import main
from minimal_course.grader import grade
from minimal_course.updating import finish, sources
from minimal_course.updating.plan import changes_between
from minimal_course.workspace import Workspace, blanked

HW = "hw/chapter-9/greet"
ANSWER, SPARE = (f"{top}/chapter-9/greet/greet_homework_template.py" for top in ("hw", ".templates"))
SOLVED = ANSWER.replace("hw/", "solutions/")
CONFIG = """format = 1
order = 1
template = "greet_homework_template.py"
title.en = "Greetings"
checks = [{ name = "test_greets", todo = 1, points = 2, title.en = "greets" }]
"""
CHECKS = """from minimal_agents.course.checks import check, expect_equal
@check
def test_greets(attempt):
    expect_equal(attempt.code.greet("li"), "你好 li{}", "the greeting")
"""
SOLUTION = """from minimal_agents.course import todo


def greet(name):
    # TODO 1：向对方问好，结果放进 text。
    # BEGIN SOLUTION: todo(1)
    text = f"你好 {name}"
    # END SOLUTION
    return text
"""
MENDED = SOLUTION.replace("return text", 'return text + "!"')
CLASHING = MENDED.replace("(name)", "(who)").replace("{name}", "{who}")


def answered(solution):
    return blanked(solution).replace("todo(1)", 'text = "你好 " + name')


def handout(solution=SOLUTION):
    files = {
        f"{HW}/homework.toml": CONFIG,
        ANSWER: blanked(solution),
        SPARE: blanked(solution),
        "course.py": "# launcher\n",
        "requirements.txt": "rich==1\n",
        "README.md": "One\n\nTwo\n\nThree\n",
        ".gitignore": ".course/\n.env\nmy-lessons/\n__pycache__/\n",
        "minimal_agents/__init__.py": "",
        "minimal_course/commands/update.py": "",
    }
    if solution == SOLUTION:
        return files | {f"{HW}/test_old.py": CHECKS.format(""), "minimal_agents/gone/__init__.py": "# old\n"}
    return files | {
        f"{HW}/test_new.py": CHECKS.format("!"),
        "course.py": "# launcher 2\n",
        "requirements.txt": "rich==2\n",
        "README.md": "One\n\nTwo\n\nThree, mended\n",
        "minimal_agents/__init__.py": "# new\n",
        "lessons/第九章.md": "new\n",
    }


def full(solution=SOLUTION):
    return {name: text for name, text in handout(solution).items() if name != SPARE} | {SOLVED: solution}


OWN = {".env": "KEY=mine\n", "my-lessons/a.txt": "a", "notes.md": "b", f"{HW}/test_mine.py": "# mine\n"}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def read(root):
    names = (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    skipped = (".course/", ".git/")
    return {
        n: (root / n).read_bytes().decode() for n in names if not n.startswith(skipped) and ".pyc" not in n
    }


def backup(root):
    return read(sorted((root / ".course/backups/update").iterdir())[-1])


def git(root, *words, who="student"):
    named = ["-c", f"user.name={who}", "-c", f"user.email={who}@example.org"]
    return subprocess.check_output(["git", *named, *words], cwd=root, encoding="utf-8").strip()


def publish(root, files):
    for path in root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    git(write(root, files), "add", "-A")
    git(root, "commit", "-qm", "course", who="teacher")


@pytest.fixture
def run(monkeypatch, capfd):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def run(root, *words):
        monkeypatch.chdir(root)
        return main(list(map(str, words))), "".join(capfd.readouterr())

    return run


@pytest.fixture
def mine(tmp_path, run):
    """A handout with its record, an answer, and files of the student's own."""
    root = write(tmp_path / "我的 course", handout())
    assert "Nothing is new" in run(root, "update", write(tmp_path / "old", handout()))[1]
    return write(root, OWN | {ANSWER: answered(SOLUTION)})


@pytest.fixture
def new(tmp_path):
    return write(tmp_path / "new", handout(MENDED))


@pytest.fixture
def origin(tmp_path, run):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git(tmp_path, "init", "-q", "-b", "main", "origin")
    publish(tmp_path / "origin", full())
    return tmp_path / "origin"


@pytest.fixture
def clone(origin):
    git(origin.parent, "clone", "-q", "origin", "clone")
    return write(origin.parent / "clone", OWN | {ANSWER: answered(SOLUTION)})


UPDATED = handout(MENDED) | OWN | {ANSWER: answered(MENDED)}


def test_a_right_answer_that_would_fall_to_0_keeps_its_marks(mine, new, run):
    code, out = run(mine, "update", "--from", new)
    assert (code, read(mine)) == (0, UPDATED)
    assert not (mine / "minimal_agents/gone").exists()
    assert (
        backup(mine).items() >= {ANSWER: answered(SOLUTION), f"{HW}/test_old.py": CHECKS.format("")}.items()
    )
    assert ANSWER in out and "libraries have changed" in out and backup(mine)["update.txt"] in out
    homework = Workspace(mine).homework[0]
    before = next(mine.glob(f".course/backups/update/*/{ANSWER}"))
    assert (grade(homework, before).points, grade(homework).points) == (0, 2)
    assert run(mine, "update", new) == (0, "Nothing is new: this copy is up to date.\n")
    assert len(list(mine.glob(".course/backups/update/*"))) == 1


def test_what_cannot_be_carried_is_shown_until_it_is_done(mine, tmp_path, run):
    code, out = run(mine, "update", write(tmp_path / "new", handout(CLASHING)))
    assert (code, read(mine)[ANSWER]) == (0, answered(SOLUTION))
    assert "-def greet(name):\n+def greet(who):" in out
    assert "+def greet(who):" in run(mine, "update")[1]
    code, out = run(mine, "check", "9.1")
    assert code == 1 and "older template" in out
    assert "+def greet(who):" in (mine / out.split("changes in ")[1].split(". If")[0]).read_text("utf-8")
    write(mine, {ANSWER: answered(SOLUTION).replace("name", "who")})
    assert "older template" in run(mine, "hint", "9.1")[1]  # one of the two changes is made
    write(mine, {ANSWER: answered(MENDED).replace("name", "who")})
    assert "older template" not in run(mine, "hint", "9.1")[1]


def test_a_later_update_starts_from_the_template_that_the_answer_is_still_on(mine, new, tmp_path, run):
    run(mine, "update", write(tmp_path / "clash", handout(CLASHING)))
    run(mine, "update", new)
    assert read(mine) == UPDATED
    assert "older template" not in run(mine, "hint", "9.1")[1]


@pytest.mark.parametrize(
    ("saved", "ends", "becomes"),
    [("utf-8-sig", "\r\n", "utf-8-sig"), ("gbk", "\r\n", "utf-8"), ("utf-16", "\n", "utf-8")],
)
def test_an_answer_is_carried_however_it_was_saved(mine, new, run, saved, ends, becomes):
    write(mine, {ANSWER: answered(SOLUTION).replace("\n", ends).encode(saved)})
    run(mine, "update", new)
    assert (mine / ANSWER).read_bytes() == answered(MENDED).replace("\n", ends).encode(becomes)


def test_an_answer_follows_its_template_to_a_new_name(mine, tmp_path, run):
    def renamed(files):
        return {n.replace("greet_h", "hi_h"): text.replace("greet_h", "hi_h") for n, text in files.items()}

    run(mine, "update", write(tmp_path / "new", renamed(handout(MENDED))))
    assert read(mine) == renamed(UPDATED)


class RawName(zipfile.ZipInfo):
    """As Windows and macOS write a name: in their own encoding, and without the flag for UTF-8."""

    encoding = "utf-8"

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding), self.flag_bits


def zipped(path, files, encoding="utf-8"):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            member = RawName(name)
            member.encoding = encoding
            archive.writestr(member, text)
    return path


@pytest.mark.parametrize(
    ("wrapper", "slash", "encoding"),
    [("", "/", "utf-8"), ("第二版课程/", "\\", "gbk"), ("下载/课程/", "/", "utf-8")],
)
def test_a_zip_from_any_system_brings_the_course_and_nothing_private(mine, run, wrapper, slash, encoding):
    private = [".env", ".venv/x.py", "my-lessons/a.txt", ".course/progress.json", "hw/.DS_Store"]
    files = handout(MENDED) | dict.fromkeys(private, "theirs") | {ANSWER: "# the sender's answer\n"}
    files = {(wrapper + name).replace("/", slash): text for name, text in files.items()}
    files[f"__MACOSX/{wrapper}{HW}/._homework.toml"] = "x"
    assert run(mine, "update", zipped(mine.parent / "week.zip", files, encoding))[0] == 0
    assert read(mine) == UPDATED and not (mine / ".course/progress.json").exists()


def test_edits_to_other_files_stay_or_are_named_and_backed_up(mine, new, run):
    edits = {"README.md": "mine\n", "minimal_agents/__init__.py": "# mine\n", ".gitignore": "mine\n"}
    out = run(write(mine, edits), "update", new)[1]
    assert read(mine) == UPDATED | {"README.md": "mine\n", ".gitignore": "mine\n"}
    assert backup(mine)["minimal_agents/__init__.py"] == "# mine\n"
    assert backup(mine)["README.md.new"] == UPDATED["README.md"]
    assert "  README.md" in out and "  minimal_agents/__init__.py" in out and ".gitignore" not in out


def test_a_handout_without_its_record(mine, new, run):
    shutil.rmtree(mine / ".course")
    out = run(write(mine, {"README.md": "mine\n"}), "update", new)[1]
    assert read(mine) == UPDATED
    assert backup(mine)["README.md"] == "mine\n" and "no record" in out and "  README.md" in out


def test_without_even_the_old_template_the_answer_is_kept_and_the_change_shown(mine, new, run):
    for hidden in (".course", ".templates"):
        shutil.rmtree(mine / hidden)
    assert '+    return text + "!"' in run(mine, "update", new)[1]
    assert read(mine)[ANSWER] == answered(SOLUTION)
    assert "older template" in run(mine, "hint", "9.1")[1]


def test_a_teachers_download_of_the_repository_keeps_their_own_homework(tmp_path, run):
    own = {n.replace("/greet/", "/own/"): text for n, text in full().items() if "/greet/" in n}
    root = write(tmp_path / "mine", full() | own | {ANSWER: answered(SOLUTION)})
    run(root, "update", zipped(tmp_path / "a.zip", {f"repo-main/{n}": t for n, t in full(MENDED).items()}))
    assert read(root) == full(MENDED) | own | {ANSWER: answered(MENDED)}


def test_a_handout_gains_no_solutions_and_a_full_copy_loses_none(mine, new, tmp_path, run):
    run(mine, "update", write(tmp_path / "teacher", full(MENDED)))
    assert read(mine)[ANSWER] == answered(MENDED) and read(mine)["course.py"] == "# launcher 2\n"
    assert not any("BEGIN SOLUTION" in text for text in read(mine).values())
    root = write(tmp_path / "full", full())
    run(root, "update", new)
    assert (read(root)[SOLVED], read(root)[ANSWER]) == (MENDED, blanked(MENDED))


def test_a_teachers_hidden_checks_are_not_replaced_by_a_handouts(new, tmp_path, run):
    hidden = CONFIG.replace("}]", '}, { name = "test_more", todo = 1, points = 1, hidden = true }]')
    files = full() | {f"{HW}/homework.toml": hidden, f"{HW}/test_old.py": "def test_more(): ...\n"}
    assert "has hidden checks" in run(write(tmp_path / "teacher", files), "update", new)[1]
    assert read(tmp_path / "teacher") == files


def test_a_teachers_commits_stay_and_so_does_a_chapter_that_they_took_out(origin, run):
    other = {n.replace("/greet/", "/other/"): text for n, text in full().items() if "/greet/" in n}
    publish(origin, full() | other)
    git(origin.parent, "clone", "-q", "origin", "own")
    own = {n.replace("/other/", "/own/"): text for n, text in other.items()}
    publish(origin.parent / "own", full() | own | {SOLVED: "# Ours.\n" + SOLUTION})
    publish(origin, full(MENDED) | {n: text + "# mended\n" for n, text in other.items()})
    assert run(origin.parent / "own", "update")[0] == 0
    assert read(origin.parent / "own") == full(MENDED) | own | {SOLVED: "# Ours.\n" + MENDED}
    assert git(origin.parent / "own", "status", "--porcelain") == ""


def test_beside_an_installed_package(tmp_path, run, monkeypatch):
    root, package = tmp_path / "workspace", write(tmp_path / "package", full())
    run(package, "init", root, "--from", package)
    launcher = read(write(root, {ANSWER: answered(SOLUTION)}))["course.py"]
    monkeypatch.setattr("minimal_course.commands.update.CHECKOUT", tmp_path / "site-packages")
    monkeypatch.setattr("minimal_course.commands.update.own_course", lambda: Workspace(package))
    assert "Nothing is new" in run(root, "update")[1]
    out = run(root, "update", write(tmp_path / "new", full(MENDED)))[1]
    assert "was not updated" in out and "-m pip install --force-reinstall" in out
    assert (read(root)[ANSWER], read(root)["course.py"]) == (answered(MENDED), launcher)
    assert not (root / "minimal_agents").exists()
    assert "older than this copy" in run(root, "update")[1]
    write(package, {SOLVED: MENDED.replace("!", "?")})
    assert run(root, "update")[0] == 0 and read(root)[ANSWER] == answered(MENDED).replace("!", "?")


def test_a_copy_with_no_update_command_is_updated_from_the_newer_one(mine, new, run):
    (mine / "minimal_course/commands/update.py").unlink()
    assert run(new, "update", "--into", mine)[0] == 0
    assert (read(mine), read(new)) == (UPDATED, handout(MENDED))


def test_bad_sources_change_nothing(mine, new, tmp_path, run, monkeypatch):
    whole = zipped(tmp_path / "whole.zip", handout(MENDED)).read_bytes()
    write(tmp_path, {"cut.zip": whole[:500], "rot.zip": whole.replace(b"rich==2", b"rich==3"), "empty/a": ""})
    released = {n: text for n, text in handout().items() if not n.startswith("minimal_course")}
    before = read(write(mine, {"lessons": "a file of mine"}))
    for words, message in [
        ([tmp_path / "nowhere"], "There is no"),
        ([tmp_path / "empty"], "is not a course"),
        ([tmp_path], "more than one course"),
        ([mine], "would be updated"),
        ([tmp_path / "cut.zip"], "is damaged"),
        ([tmp_path / "rot.zip"], "is damaged"),
        ([zipped(tmp_path / "up.zip", handout() | {"../outside.py": ""})], "points outside"),
        ([zipped(tmp_path / "drive.zip", handout() | {"C:/outside.py": ""})], "points outside"),
        ([write(tmp_path / "released", released)], "older than this course"),
        ([new], "in its way"),
        ([new, "--from", new], "only once"),
        (["--into", tmp_path / "empty"], "has no hw/"),
        ([], "did not come from git"),
    ]:
        code, out = run(mine, "update", *words)
        assert code == 2 and message in out, words
    monkeypatch.setattr(sources, "MOST_BYTES", 10)
    assert "holds over" in run(mine, "update", tmp_path / "whole.zip")[1]
    assert read(mine) == before and not (tmp_path / "outside.py").exists()


def test_last_months_handout_is_refused(mine, new, run):
    run(mine, "update", new)
    assert "older than this copy" in run(mine, "update", mine.parent / "old")[1]
    assert read(mine) == UPDATED


def stop_at(patch, count):
    """Stop before the change to the disk with this number."""
    calls = iter(range(10**6))
    for name in ("replace", "rename", "unlink", "rmdir"):
        real = getattr(os, name)

        def counted(*arguments, real=real, **options):
            if next(calls) >= count:
                raise KeyboardInterrupt
            return real(*arguments, **options)

        patch.setattr(os, name, counted)


def test_stopped_at_any_point_it_finishes_when_run_again(mine, new, run):
    for count in range(1000):
        root = shutil.copytree(mine, mine.with_name(str(count)))
        with pytest.MonkeyPatch.context() as patch:
            stop_at(patch, count)
            code = run(root, "update", new)[0]
        assert run(root, "update", new)[0] == 0
        assert read(root) == UPDATED, count
        assert answered(SOLUTION) in [
            p.read_text("utf-8") for p in root.glob(f".course/backups/*/*/{ANSWER}")
        ]
        if code == 0:
            break
    assert 15 < count < 999


@pytest.fixture
def half_done(mine, new, run):
    """Only the launcher has been replaced, by the real one."""
    shutil.copy(ROOT / "course.py", new)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(finish, "_prune", lambda *_: (_ for _ in ()).throw(PermissionError("in use")))
        code, out = run(mine, "update", new)
    assert code == 2 and "not finished: in use" in out
    return mine


def test_the_launcher_finishes_an_update_before_it_sets_up_or_imports_the_package(half_done):
    script = "import course as c, sys; c.set_up = lambda _: sys.exit(c.read('requirements.txt')); c.main()"
    done = subprocess.run([sys.executable, "-Sc", script], cwd=half_done, capture_output=True, text=True)
    assert "Updated." in done.stderr and "rich==2" in done.stderr
    assert read(half_done) | {"course.py": ""} == UPDATED | {"course.py": ""}


def test_an_edit_made_while_an_update_was_half_done_is_not_lost(half_done, new, run):
    edits = {ANSWER: answered(SOLUTION) + "# later\n", "minimal_agents/__init__.py": "# later\n"}
    run(write(half_done, edits), "update", new)
    assert read(half_done)[ANSWER] == answered(MENDED) + "# later\n"
    assert [path.read_text() for path in half_done.glob(".course/backups/**/*.later")] == ["# later\n"]


def test_a_clone_with_uncommitted_answers(origin, clone, run):
    assert "Nothing is new" in run(clone, "update")[1]
    publish(origin, full(MENDED))
    git(write(clone, {"README.md": "staged\n"}), "add", "README.md")
    assert run(write(clone, {"README.md": "One!\n\nTwo\n\nThree\n"}), "update")[0] == 0
    merged = {ANSWER: answered(MENDED), "README.md": "One!\n\nTwo\n\nThree, mended\n"}
    assert read(clone) == full(MENDED) | OWN | merged
    assert git(clone, "rev-parse", "HEAD") == git(origin, "rev-parse", "HEAD")
    assert set(git(clone, "diff", "--name-only").split()) == set(merged)
    assert git(clone, "diff", "--cached") == "" and backup(clone)["README.md.staged"] == "staged\n"


@pytest.mark.parametrize(("solution", "result"), [(MENDED, MENDED), (CLASHING, SOLUTION)])
def test_a_diverged_fork_gets_a_whole_merge(origin, clone, run, solution, result):
    git(write(clone, {"README.md": "mine\n"}), "commit", "-qam", "answers")
    git(clone.parent, "clone", "-q", "--bare", "clone", "fork")
    git(clone, "remote", "set-url", "origin", "../fork")
    git(clone, "remote", "add", "upstream", "../origin")
    publish(origin, full(solution))
    parents = [git(each, "rev-parse", "HEAD") for each in (clone, origin)]
    code, out = run(clone, "update")
    assert (code, read(clone)) == (
        0,
        full(solution) | OWN | {ANSWER: answered(result), "README.md": "mine\n"},
    )
    assert git(clone, "log", "-1", "--format=%P").split() == parents
    assert git(clone, "status", "--porcelain", "-uno") == "" and not (clone / ".git/MERGE_HEAD").exists()
    assert ("+def greet(who):" in out) == (solution == CLASHING)
    assert "Nothing is new" in run(clone, "update")[1]


def test_a_handout_through_git_takes_a_zip_and_then_a_rewritten_history(origin, new, run):
    publish(origin, handout() | {"lessons/dropped.md": "x"})
    git(origin.parent, "clone", "-q", "origin", "clone")
    root = write(origin.parent / "clone", OWN | {ANSWER: answered(SOLUTION)})
    run(root, "update", new)
    assert read(root) == UPDATED
    assert "Nothing is new" in run(root, "update")[1] and read(root) == UPDATED
    git(origin, "checkout", "-q", "--orphan", "again")
    publish(origin, handout(MENDED.replace("!", "?")))
    git(origin, "branch", "-M", "main")
    assert run(root, "update")[0] == 0
    assert read(root)[ANSWER] == answered(MENDED).replace("!", "?")


def test_trouble_with_git_is_named_and_a_second_run_finishes(origin, clone, run, monkeypatch):
    publish(origin, full(MENDED))
    before = read(clone)

    def refusal():
        code, out = run(clone, "update")
        assert (code, read(clone)) == (2, before)
        return out

    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "git is not installed" in refusal()
    write(clone, {".git/MERGE_HEAD": git(clone, "rev-parse", "HEAD")})
    assert "middle of a merge" in refusal()
    (clone / ".git/MERGE_HEAD").unlink()
    git(clone, "switch", "-qc", "other")
    assert "no upstream" in refusal()
    git(clone, "switch", "-q", "main")
    away = origin.rename(origin.with_name("away"))
    assert "Check your network" in refusal()
    away.rename(origin)
    assert "index.lock" in run(write(clone, {".git/index.lock": ""}), "update")[1]
    (clone / ".git/index.lock").unlink()
    assert run(clone, "update")[0] == 0
    assert read(clone) == full(MENDED) | OWN | {ANSWER: answered(MENDED)}
    assert git(clone, "diff", "--name-only", "origin/main") == ANSWER


def test_the_changes_say_to_follow_a_rename_in_ones_own_lines():
    how = changes_between("NOTE = 1", "PATH = 1", "a.py").decode().partition("@@")[0]
    assert "change that name in your own lines too" in how
