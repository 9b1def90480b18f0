"""What a copy holds of a hidden check. ZEBRA stands for all that must stay with the teacher."""

import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from support import COURSE, needs

from minimal_agents.course.homework import CourseError, read_homework
from minimal_course.commands import site
from minimal_course.handout.copies import Copy, without_solutions
from minimal_course.handout.hiding import hide as hiding_of
from minimal_course.website.navigation import Contents
from minimal_course.website.sources import source_files
from minimal_course.workspace import Workspace

FOLDER = "hw/chapter-9/greet/"
HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"


def rare(body='expect_equal(attempt.code.greet("ZEBRA"), "你好 ZEBRA", "it")'):
    return f"@check\ndef test_rare(attempt):\n    {body}\n"


def leaks(files):
    found = {name: name.encode() + data for name, data in files.items()}
    return [name for name, data in found.items() if b"zebra" in data.lower() or b"test_rare" in data]


def copy_of(course, **options):
    return Copy(Workspace(course.root), **options)


@pytest.mark.parametrize(
    ("code", "beside"),
    [
        ("# On ZEBRA\n\n# and ZEBRA\n@print(\n 'ZEBRA')\n" + rare() + "    # ZEBRA\n# ZEBRA too\n", {}),
        ('"""ZEBRA\n\nis tried."""\n' + rare(), {}),
        ("A = 'ZEBRA'  # ZEBRA\ndef helper():\n    return A\n" + rare("helper()"), {}),
        ("A = []\nA.append('ZEBRA')\nfor n in 'ZEBRA':\n    A += [n]\nassert 'ZEBRA' in A\n" + rare("A"), {}),
        ("name = 'ZEBRA'\n" + rare("name"), {}),  # a visible check has a local of that name
        ("A = 'ZEBRA'\ndef unused():\n    return A, 'ZEBRA'\n" + rare("A"), {}),
        ("from json import (\n  dumps as zebra,  # ZEBRA\n  loads,\n)\n" + rare("zebra()"), {}),
        (
            "import cases\n" + rare("cases.A"),
            {"cases.py": "A = open('a.txt')\nB = 'ZEBRA'", "a.txt": "ZEBRA"},
        ),
        ("from lib.cases import *\n" + rare("A"), {"lib/cases.py": "A = 'ZEBRA'"}),
        (rare("open('a.txt')"), {"a.txt": "b.csv", "b.csv": "ZEBRA", "b copy.csv": "ZEBRA"}),
        (HERE + rare("(HERE / 'more').iterdir()"), {"more/a.txt": "ZEBRA"}),
        (HERE + rare("HERE.glob('*.in'), f'case{1}.txt'"), {"1.in": "ZEBRA", "case1.txt": "ZEBRA"}),
        ("", {"test_zebra.py": "'''ZEBRA'''\nprint('ZEBRA')\n" + rare()}),
        (rare(), {"test_greet.py~": rare(), "old.txt": rare("'ZEBRA'"), "notes.md": "test_rare: ZEBRA"}),
        (rare(), {"/docs/copy.md": rare(), "/solutions/chapter-9/greet/proof.toml": 'by = "test_rare"'}),
        (
            rare(),
            {"__pycache__/test_greet.pyc": "ZEBRA", "/.templates/chapter-9/greet/test_greet.py": rare()},
        ),
    ],
)
def test_a_hidden_check_goes_with_all_that_is_its_alone(course, hide, put, code, beside):
    before = Path(FOLDER, "test_greet.py").read_text("utf-8")
    hide(code)
    put(beside)
    files = copy_of(course, solutions=True).files
    assert leaks(files) == []
    after = files[FOLDER + "test_greet.py"].decode()
    compile(after, "test_greet.py", "exec")
    assert after.endswith(before[before.index("@check") :]) and "import check, expect_equal" in after


@pytest.mark.parametrize(
    "below", ["\n# def test_old():\n#     ZEBRA\n", "@check\ndef test_new():\n    'ZEBRA'\n"]
)
def test_a_check_that_is_commented_out_or_not_listed_goes_too(course, hide, below):
    hide(rare(), below=below)
    files = copy_of(course).files
    assert leaks(files) == [] and b"def test_parts" in files[FOLDER + "test_greet.py"]


def test_a_copy_of_hidden_data_that_a_visible_check_may_read_is_pointed_out(course, hide, put):
    hide("def load(name):\n    return open('data/' + name)\n" + rare("load('rare.json')"))
    put({"data/rare.json": "[1]", "data/more.json": "[1]", "data/other.json": "[2]"})
    checks = Path(FOLDER, "test_greet.py")
    checks.write_text(checks.read_text("utf-8").replace("attempt.word()", "load(attempt.word())"), "utf-8")
    [note] = [note for note in copy_of(course).notes if "the same as" in note]
    assert "data/more.json is the same as the hidden data/rare.json" in note


def test_what_the_rest_needs_stays_and_the_teacher_is_told(course, hide, put):
    visible = "@check\ndef test_greets(attempt):\n    BOTH, load('open.txt'), tools.A, HERE / 'a' / 'x.txt'\n"
    shared = HERE + "import tools\nBOTH = [1]\ndef load(name):\n    return HERE / 'data' / name\n"
    secret = "BOTH, load('zebra.txt'), load('open.txt'), tools.B, open('told.txt'), HERE / 'b' / 'x.txt'"
    hide(shared + rare(secret), below="# On greets\n" + visible)
    kept = {
        "data/open.txt": "1",
        "data/spare.txt": "2",
        "told.txt": "3",
        "a/x.txt": "4",
        "README.md": "见told.txt。",
    }
    put(kept | {"data/zebra.txt": "", "b/x.txt": "ZEBRA", "tools.py": "A = 1\nB = 'ZEBRA'\n"})
    copy = copy_of(course)
    assert leaks(copy.files) == []
    assert {FOLDER + name for name in kept} <= copy.files.keys()
    assert copy.files[FOLDER + "tools.py"] == b"A = 1\n"
    assert b"# On greets" in copy.files[FOLDER + "test_greet.py"]
    assert "also use BOTH, data/open.txt, told.txt," in copy.notes[-1]


def test_a_file_from_chinese_windows_keeps_its_encoding(course, hide, put):
    hide("")
    source = "# coding: gbk\n" + rare() + "\n" + Path(FOLDER, "test_greet.py").read_text("utf-8")
    put({"test_greet.py": source.replace("\n", "\r\n").encode("gbk")})
    files = copy_of(course).files
    compile(files[FOLDER + "test_greet.py"], "test_greet.py", "exec")
    assert leaks(files) == []


@pytest.mark.parametrize(
    ("code", "beside", "cause"),
    [
        (
            rare() + "def test_parts(attempt):\n    test_rare(attempt)",
            {},
            "Line 7 of test_greet.py.*uses test_rare",
        ),
        ("A = ['ZEBRA']\nprint(A)\n" + rare("A"), {}, "uses A, which must not. Move"),
        ("A = 'ZEBRA'; B = 1\n" + rare("A"), {}, "a line of its own"),
        ("", {}, "No test file defines test_rare"),
        (rare("open('d/z.txt')") + "def test_parts(a):\n    a.glob('d/*')", {"d/z.txt": ""}, "names d/z.txt"),
        (rare(), {"README.md": rare()}, "README.md goes to students, and quotes"),
        (rare("open('zebra.txt')"), {"/hw/zebra.txt": ""}, "hw/zebra.txt.*Move it"),
    ],
)
def test_what_cannot_be_kept_out_is_refused(hide, put, handout, code, beside, cause):
    hide(code)
    put(beside)
    said, files = handout("--no-solutions", code=2)
    assert files == {}
    with pytest.raises(CourseError, match=cause):
        raise CourseError(said)


def test_one_hidden_check_may_call_another(course, hide):
    hide(rare("test_zebra(attempt)") + rare().replace("test_rare", "test_zebra"))
    path = Path(FOLDER, "homework.toml")
    entry = '{ name = "test_zebra", todo = 1, points = 1, title.en = "ZEBRA", hidden = true },'
    path.write_text(path.read_text("utf-8").replace("checks = [", f"checks = [{entry}"), "utf-8")
    assert leaks(copy_of(course).files) == []


def test_a_twin_that_is_not_hidden_is_pointed_out(course, hide, put):
    hide(rare())
    twin = Path("hw/chapter-9/again/test_greet.py")
    twin.write_text(twin.read_text("utf-8") + rare(), "utf-8")
    assert "again/test_greet.py has much the same test_rare" in copy_of(course).notes[-1]


@pytest.mark.parametrize("options", [[], ["--no-solutions"]])
def test_writing_again_leaves_nothing_of_a_check_since_hidden(hide, put, handout, options):
    hide(rare("open('more/zebra.txt')"), key="hidden = false")
    put({"more/zebra.txt": "ZEBRA", "test_zebra.py": "'ZEBRA'"})
    assert leaks(handout(*options)[1])
    (handout.root / FOLDER / "__pycache__").mkdir()
    (handout.root / FOLDER / "__pycache__/test_greet.pyc").write_text("ZEBRA")
    Path(FOLDER, "test_zebra.py").unlink()
    hide(rare("open('more/zebra.txt')"))
    said, files = handout(*options)
    assert (leaks(files), (handout.root / FOLDER / "more").exists()) == ([], False)
    assert "kept back the hidden checks test_rare" in said and "history of any git" in said


def test_a_mend_is_not_taken_for_a_leak_but_fewer_hints_are(hide, handout):
    hide(rare())
    handout("--no-solutions", "--hints", "2")
    hide(
        rare(),
        key='hidden = true }, { name = "test_more", todo = 1, points = 1, title.en = "more"',
        below="\ndef test_more():\n    assert 1\n",
    )
    said, files = handout("--no-solutions")
    assert b"test_more" in files[FOLDER + "test_greet.py"] and "history of any git" not in said
    assert "history of any git" in handout("--no-solutions", "--hints", "1")[0]


@pytest.mark.parametrize("name", [FOLDER + "test_greet.py", "mine.txt"])
def test_old_code_that_somebody_edited_stops_the_writing(hide, handout, name):
    hide(rare(), key="hidden = false")
    (handout.root / name).write_bytes(handout("--no-solutions")[1][FOLDER + "test_greet.py"] + b"# mine")
    before = handout("--no-solutions")[1]
    hide(rare())
    said, after = handout("--no-solutions", code=2)
    assert (after == before, Path(name).name in said, "Move them out" in said) == (True, True, True)


def test_a_handout_of_a_handout_is_the_same(hide, handout):
    hide(rare())
    first = handout("--no-solutions", "--hints", "1")[1]
    del first[".course/init.json"]
    assert without_solutions(Workspace(handout.root)) == first


def test_the_site_has_only_what_a_handout_has(course, hide, put, cli, monkeypatch):
    hide(rare("open('a.txt'), 'ZEBRA'"))
    put({"README.md": "# A\n[a](test_greet.py) [b](homework.toml) [c](.)", "a.txt": "ZEBRA"})
    put({"/docs/old.md": "# B\n" + rare("open('a.txt'), 'ZEBRA'")})
    pages = source_files(Contents(Workspace(course.root), "en"))
    assert leaks(pages) == [] and b"test_greets" in pages[FOLDER + "test_greet-py.md"]
    needs("zensical", "site")
    monkeypatch.setattr(site, "_build", lambda contents, folder: folder.mkdir() or folder)
    assert "docs/old.md (it holds the hidden check" in cli("site", "--hints", "1")[1]
    with zipfile.ZipFile("site/minimal-agents-course.zip") as archive:
        files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    assert leaks(files) == [] and b"Second" not in files[FOLDER + "homework.toml"]
    assert b"test_greet.py" in files[".course/init.json"]
    assert len(list(Path(".course/templates/chapter-9/greet").iterdir())) == 1


def test_the_real_checks_can_be_hidden():
    for homework in COURSE.select("6"):  # it has data files, which its templates read too
        *rest, last = homework.checks
        paths = [path for path in homework.folder.rglob("*.*") if path.suffix != ".pyc"]
        files = {path.relative_to(homework.folder).as_posix(): path.read_bytes() for path in paths}
        hidden = replace(homework, checks=[*rest, replace(last, hidden=True)])
        hiding = hiding_of(hidden, files, COURSE.fresh_template(homework))
        [source] = hiding.rewritten.values()
        assert [check for check in homework.checks if f"def {check.name}(".encode() in source] == rest
        assert hiding.dropped == set()


@pytest.mark.parametrize("value", ['"yes"', '"true"', "1"])
def test_hidden_is_true_or_false(hide, cli, value):
    hide(rare(), key=f"hidden = {value}")
    code, _, err = cli("status")
    assert (code, "hidden must be true or false" in err) == (2, True)


def test_an_unknown_key_is_warned_of_once(course, hide, handout):
    hide(rare(), key='hiden = true, title.cn = "名"')
    path = Path(FOLDER, "homework.toml")
    text = path.read_text("utf-8").replace('zh = "其二"', 'zh = "其二", mine = "x"')
    path.write_text("time_limt = 3\nhidden = true\n" + text, "utf-8")
    said = handout("--no-solutions")[0]
    for warning in (
        "checks[1].hiden is ignored. Did you mean hidden?",
        "time_limt is ignored. Did you mean time_limit?",
        "hidden belongs in one of the [[checks]]",
        "checks[1].title.cn is ignored",
        "hints[2].mine is ignored",
    ):
        assert said.count(warning) == 1
    assert read_homework(path.parent.resolve()).max_score == 7


@pytest.mark.parametrize("name", ["rare_old.json", "rare (1).json"])
def test_an_earlier_version_of_hidden_data_stays_behind(hide, put, handout, name):
    put({"rare.json": "[1, 2]", name: "[1, 3]"})
    hide('@check\ndef test_rare(attempt):\n    open("rare.json")\n')
    said, files = handout("--no-solutions")
    assert FOLDER + name not in files and name in said
