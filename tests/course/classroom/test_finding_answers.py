import ast
import os
import sys
import zipfile

import pytest
from submissions import HALF, NAME, PLACE, RIGHT, LegacyName, notebook, zipped
from support import COURSE

from minimal_course.classroom import archives as files
from minimal_course.classroom.answer_text import completed, disturbed, program_from, text_of
from minimal_course.classroom.downloads import open_download
from minimal_course.classroom.submissions import Finder
from minimal_course.workspace import without_markers


@pytest.fixture
def find(course, hand_in):
    """The Answer to 9.1 in one student's files. 9.2's file has the same name, unless `alone`."""

    def find(members, alone=True):
        hand_in(members)
        if alone:
            del course.homework[1:]
        with open_download(course.root / "class", course.root / "out") as ([student], _):
            return Finder(course, course.homework[:1]).answers(student)[0][0]

    return find


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({f"a/{PLACE}": RIGHT}, f"Graded a/{PLACE}."),
        ({f"a/my course/{PLACE}": RIGHT}, f"Graded a/my course/{PLACE}."),
        ({f"a/{NAME}": RIGHT}, f"taken for {PLACE}"),
        ({"a/张三_Greet_homework (1).py.txt": RIGHT}, f"taken for {PLACE}"),
        ({f"a/v1/{NAME}": RIGHT, f"a/v2/{NAME}": RIGHT.replace("\n", "\r\n")}, "Graded a/v1/"),
        ({"a/作业3.py": RIGHT, "a/scratch.py": "print(1)", "a/report.pdf": "%PDF"}, "Graded a/作业3.py"),
        ({"a/作业3.py": RIGHT.replace("\n", "\r")}, "Graded a/作业3.py"),
        ({"2023001-张三.py": RIGHT}, "Graded 2023001-张三.py"),
        ({f"a/{NAME}": RIGHT, "a/same.ipynb": notebook(RIGHT, "greet('li')")}, f"Graded a/{NAME}"),
        *[({f"a/{NAME}": RIGHT.encode(each)}, "Graded") for each in ("gbk", "utf-16", "utf-8-sig")],
        ({"a.zip": zipped({NAME: RIGHT, f"__MACOSX/{NAME}": HALF, f"._{NAME}": HALF})}, "Graded a.zip/"),
        ({"a.zip": zipped({f"./{NAME}": RIGHT})}, f"Graded a.zip/{NAME}"),
        (
            {"a.zip": zipped({f"作业乗\\{NAME}": RIGHT}, LegacyName)},
            f"a.zip/作业乗/{NAME}",
        ),  # 乗 ends in 0x5C
        ({"a/upload.ZIP": zipped({"inner.zip": zipped({PLACE: RIGHT})})}, "a/upload.ZIP/inner.zip/hw/"),
    ],
)
def test_an_answer_is_found_and_the_feedback_says_where(find, members, words):
    answer = find(members)
    assert answer.source == RIGHT.encode()
    assert words in answer.note


def test_a_macs_zip_names_are_utf8_without_the_flag(find, monkeypatch):
    monkeypatch.setattr(LegacyName, "encoding", "utf-8")
    assert "a.zip/作业/" in find({"a.zip": zipped({f"作业/{NAME}": RIGHT}, LegacyName)}).note


@pytest.mark.parametrize(
    "pack", [lambda m: {f"a/{k}": v for k, v in m.items()}, lambda m: {"a.zip": zipped(m)}]
)
def test_a_whole_clone_is_not_graded_on_its_solutions_or_backups(find, homework, pack):
    clone = {PLACE: homework.template.read_bytes(), f"tests/solutions/chapter-9/greet/{NAME}": RIGHT}
    clone[f"solutions/chapter-9/greet/{NAME}"] = RIGHT + "# BEGIN SOLUTION: todo(1)\n"
    answer = find(pack(clone | {f".course/backups/{NAME}": RIGHT, f"env/lib/site-packages/{PLACE}": RIGHT}))
    assert (answer.source, answer.undecided) == (None, False)
    assert "is the template, unchanged" in answer.note


@pytest.mark.parametrize("answered", [False, True])
def test_a_zip_of_the_whole_course(find, homework, monkeypatch, answered):
    monkeypatch.setattr(files, "MOST_ENTRIES", 20)
    monkeypatch.setattr(files, "MOST_BYTES", 20_000)
    template = homework.template.read_bytes()
    whole = {f"{venv}/Scripts/{n}.py": HALF * 20 for venv in (".venv", "env") for n in range(30)} | {
        "env/pyvenv.cfg": "",
        PLACE: RIGHT if answered else template,
        f".templates/chapter-9/greet/{NAME}": template,
        f".course/backups/chapter-9/greet/2027/{NAME}": HALF,
        f"solutions/chapter-9/greet/{NAME}": HALF + "# BEGIN SOLUTION: todo(1)\n",
        "my-lessons/09.ipynb": notebook(HALF),
        "lessons/en/loop.png": "PNG",
        "examples/chapter-9/demo.py": HALF,
        "my_tools.py": "def weather(): pass",
        "README.md": "Hello",
    }
    answer = find({"a.zip": zipped({f"course/{name}": data for name, data in whole.items()})})
    assert (answer.source, answer.absent) == ((RIGHT.encode(), False) if answered else (None, True))


def test_a_notebook_is_graded_on_its_definitions(find):
    cells = [
        "%pip install nothing\nimport no_such_library\nimport json",
        "def greet(name:\n    oops",
        "words = {}\nwords['bye'] = 'bye'\nresult = open('C:/mine.txt')",
        "%%writefile answer.py\n"
        + RIGHT.replace('return "bye"', "result = words['bye']; return json.loads(json.dumps(result))"),
        "print(greet())\nawait part()",
    ]
    exec(find({"a/Untitled.ipynb": notebook(*cells)}).source, module := {})
    assert (module["greet"]("li"), module["part"]()) == ("你好 li", "bye")


def test_a_notebook_gets_the_templates_paths_and_what_it_left_out():
    template = "from pathlib import Path\nNOTE = Path(__file__).name\nLIMIT = 3\ndef read():\n    todo(1)\n"
    cells = ["NOTE = 'C:/my/note.md'", "def read():\n    return NOTE"]
    exec(program_from(cells, template), module := {"__file__": "here.py"})
    assert (module["read"](), module["LIMIT"]) == ("here.py", 3)


def test_the_template_pasted_into_a_notebook_is_no_answer(find, homework):
    assert find({"a/a.ipynb": notebook(homework.template.read_text("utf-8"), "greet('li')")}).absent


def test_functions_alone_get_the_templates_supplied_lines():
    template = (
        "import json\nfrom minimal_agents.course import todo\nclass Note: pass\n"
        "def dump(note):\n    todo(1)\nTOOLS = [dump]\n"
    )
    alone = "def dump(note: Note):\n    return json.dumps(1)\n"
    future = "from __future__ import annotations\n"
    for program in (
        completed(alone, template),
        completed(future + alone, template),
        program_from([alone], template),
    ):
        exec(program, module := {})
        assert module["TOOLS"][0](None) == "1"
    for own_slip in (template.replace("import json\n", "") + alone, alone + "def ("):
        assert completed(own_slip, template) == own_slip


@pytest.mark.parametrize("own", [False, True])
def test_a_readme_may_hold_the_answer_unless_it_is_the_brief(find, homework, own):
    brief = "Write `def greet(name):`"
    (homework.folder / "README.md").write_text(brief)
    answer = find({"a/README.md": RIGHT if own else brief})
    assert (answer.undecided, answer.absent) == (own, not own)


def test_an_untouched_earlier_template_is_no_answer(find, course, homework):
    old = homework.template.read_text("utf-8").replace("def part(", "def leave(")
    kept = course.state / "templates" / homework.id / "old.txt"
    kept.parent.mkdir(parents=True)
    kept.write_text(old, "utf-8")
    assert find({f"a/{PLACE}": old, "a/greet_homework.ipynb": notebook(old)}).absent
    assert find({"a/mine.py": RIGHT}).source == RIGHT.encode()


def test_a_declared_encoding_is_corrected():
    exec(text_of(f"# -*- coding: gbk -*-\n{RIGHT}".encode("gbk")).encode(), module := {})
    assert module["greet"]("li") == "你好 li"


def test_each_real_answer_is_known_by_its_content_in_any_form(tmp_path):
    """Under a name that says nothing, in GBK; and a notebook loses nothing that the checks could use."""
    answers = {hw.id: without_markers(COURSE.solution(hw)) for hw in COURSE.homework}
    for number, text in enumerate(answers.values()):
        (tmp_path / f"{number}.py").write_bytes(text.encode("gb18030"))
    for answer in Finder(COURSE, COURSE.homework).answers([tmp_path])[0]:
        text = answers[answer.homework.id]
        assert answer.source == text.encode(), answer.note
        kept = ast.parse(program_from([text], COURSE.fresh_template(answer.homework))).body
        lost = {ast.unparse(node) for node in ast.parse(text).body[1:]} - set(map(ast.unparse, kept))
        assert all(line.startswith(("import ", "from ", "if __name__")) for line in lost), lost


def test_one_file_may_answer_a_whole_week(tmp_path):
    week = COURSE.select("1")
    texts = [without_markers(COURSE.solution(homework)) for homework in week]
    for name, data in [("week.ipynb", notebook(*texts)), (week[0].template.name, "\n".join(texts))]:
        (tmp_path / name).write_text(data, "utf-8")
        answers = Finder(COURSE, [*week, *COURSE.select("2.2")]).answers([tmp_path / name])[0]
        assert [bool(answer.source) for answer in answers] == [True, True, False]
        assert "may clash" in answers[1].doubt


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("PRICES['milk'] = 2", ["PRICES"]),
        ("PRICES = {}", ["PRICES"]),
        ("def cost():\n    todo(1)", ["cost"]),
        ("def cost():\n    return 2", []),
        ("PRICES = {'tea': 1}\nprint(PRICES)", []),
    ],
)
def test_a_cell_that_tries_something_out_casts_doubt(cell, names):
    template = 'PRICES = {"tea": 1}\ndef cost():\n    todo(1)\n'
    program = program_from([template, "def cost():\n    return 1", cell], template)
    assert disturbed(program, template) == names


def test_colabs_commands_are_no_syntax_error(find):
    assert find({f"a/{NAME}": f"!pip install rich\n{RIGHT}"}).source == f"pass\n{RIGHT}".encode()


def test_a_zips_names_are_read_together(find):
    answer = find(
        {
            "2023001-谢伟.zip": zipped(
                {"谢伟/报告.txt": "", "第三周的作业.txt": "", f"谢伟/{NAME}": RIGHT}, LegacyName
            )
        }
    )
    assert ".zip/谢伟/" in answer.note


def test_a_students_own_folder_named_solutions_is_graded(find):
    assert find({f"a/solutions/{NAME}": RIGHT}).source == RIGHT.encode()


def test_a_hidden_answer_counts_but_a_macs_shadow_of_it_does_not(find):
    assert find({f"a/.{NAME}": RIGHT, f"a/._{NAME}": HALF}).source == RIGHT.encode()


def test_an_edited_copy_counts_over_an_untouched_template(find, homework):
    answer = find({f"a/{PLACE}": homework.template.read_bytes(), f"a/{NAME}": RIGHT})
    assert answer.source == RIGHT.encode()
    assert f"Passed over, as unchanged: a/{PLACE}" in answer.note


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({f"a/v1/{PLACE}": HALF, f"a/v2/{PLACE}": RIGHT}, f"any could be the answer: a/v1/{PLACE}, a/v2/"),
        ({f"a/{PLACE}": HALF, f"a/{PLACE[:-3]}_final.py": RIGHT}, "any could be the answer"),
        ({f"a/{PLACE}": HALF, f"a/第二次提交/{NAME}": RIGHT}, "any could be the answer"),
        ({f"a/{PLACE}": HALF, "a/最终.ipynb": notebook(RIGHT)}, "any could be the answer"),
        ({f"a/{PLACE}": HALF, "a/final.7z": "7z"}, "there may be a newer one"),
        *[
            ({f"a/作业.{each}": "x"}, "cannot be read as code")
            for each in ("docx", "pdf", "jpg", "HEIC", "pyc")
        ],
        ({"a/作业.txt": RIGHT}, "is text"),
        ({"a/作业.ipynb": notebook("1").replace("def no", "def greet(name): ...")}, "is text"),
        ({"a/作业.ipynb": "{}"}, "damaged notebook"),
        ({"a/作业.py": "def hello(): pass"}, "If a/作业.py is the answer"),
        ({f"a/{PLACE}": HALF, "a.zip": zipped({PLACE: RIGHT})}, "any could be the answer"),
        ({f"a/{NAME}": HALF, "a/greet_homework_template (1).py": RIGHT}, "any could be the answer"),
        ({"a.zip": zipped({NAME: RIGHT, "../x.py": ""})}, "points outside its own folder"),
        ({"a.zip": zipped({NAME: RIGHT, "b\\..\\..\\x.py": ""})}, "points outside its own folder"),
        ({"a.zip": zipped({NAME: RIGHT, "/x.py": ""})}, "points outside its own folder"),
        ({"a.zip": zipped({NAME: RIGHT, "C:x.py": ""})}, "points outside its own folder"),
        ({"a.zip": zipped({NAME: RIGHT})[:-30]}, "is damaged"),
        ({"a.zip": zipped({NAME: RIGHT}, method=zipfile.ZIP_STORED).replace(b"bye", b"hey")}, "is damaged"),
        ({"a.zip": zipped({NAME: RIGHT}, method=zipfile.ZIP_BZIP2)}, "unusual compression"),
        (
            {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({NAME: RIGHT})})})})},
            "was not opened",
        ),
        (
            {"a.zip": zipped({NAME: RIGHT}, method=zipfile.ZIP_STORED)[:-6] + b"\xff" * 4 + b"\0\0"},
            "is damaged",
        ),
        ({"a.rar": b"Rar!"}, "was not opened"),
        ({f"a/{NAME}": RIGHT + "#" * 2**20}, "over 1 MB"),
    ],
)
def test_what_is_ambiguous_or_refused_is_left_to_the_teacher(find, members, words):
    answer = find(members)
    assert (answer.source, answer.undecided) == (None, True)
    assert words in answer.note


@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", 5000), ("MOST_ENTRIES", 3)])
def test_the_size_limits_count_zips_within_zips(find, monkeypatch, limit, value):
    monkeypatch.setattr(files, limit, value)
    inner = zipped({NAME: RIGHT, "padding": "0" * 3000})
    assert "may hold at most" in find({"a.zip": zipped({"x.zip": inner, "y.zip": inner})}).note


def test_a_zip_with_a_password(find):
    data = bytearray(zipped({NAME: RIGHT}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    assert "has a password" in find({"a.zip": bytes(data)}).note


def test_a_name_that_two_homework_share_needs_its_folder(find):
    assert "more than one homework" in find({f"a/{NAME}": HALF}, alone=False).note
    assert find({f"a/greet/{NAME}": RIGHT, f"a/again/{NAME}": HALF}, alone=False).source == RIGHT.encode()


@pytest.mark.parametrize("template_too", [False, True])
def test_a_file_of_another_name_is_pointed_out_but_not_taken(find, homework, template_too):
    (homework.folder / "given.py").touch()
    members = dict.fromkeys(["a/greet/test_greet.py", "a/greet/given.py", "a/examples/greet/demo.py"], "")
    members |= {f"a/{PLACE}": homework.template.read_bytes()} if template_too else {}
    answer = find(members | {"a/greet/mine.py": "def hello(): pass"})
    assert (answer.source, answer.undecided) == (None, True)
    assert answer.note.count("is the answer") == answer.note.count("If a/greet/mine.py is the answer") == 1


@pytest.mark.parametrize("other", ["a/final.rar", f"a/{NAME}"])
def test_an_untouched_template_does_not_hide_a_doubt(find, homework, other):
    assert find({f"a/{PLACE}": homework.template.read_bytes(), other: RIGHT}, alone=False).undecided


def test_an_entry_with_no_name_does_not_stop_the_class(find):
    answer = find({"a.zip": zipped({NAME: RIGHT, "#nameless": ""}).replace(b"#nameless", b"\0nameless")})
    assert answer.source == RIGHT.encode() or "is damaged" in answer.note  # by the version of Python


def test_a_link_in_a_zip_is_not_an_answer(find):
    def link(name):
        member = zipfile.ZipInfo(name)
        member.external_attr = 0o120777 << 16
        return member

    assert "is missing" in find({"a.zip": zipped({PLACE: "../elsewhere.py"}, link)}).note


@pytest.mark.parametrize(
    ("name", "encoding"),
    [(name, "gbk") for name in ("张三", "李四", "2021-王芳", "朱镕基")]
    + [(name, "utf-8") for name in ("José", "Conceição", "Müller·Zoë", "Юлия", "张三（１）")],
)
def test_a_name_in_either_encoding(name, encoding):
    assert files.readable(name.encode(encoding).decode("utf-8", "surrogateescape")) == name


if sys.platform == "linux":

    def test_a_link_is_not_followed(find, course, hand_in):
        hand_in({"a/notes.txt": ""})
        (course.root / "class/a" / NAME).symlink_to(course.solution(course.homework[0]))
        assert "is missing" in find({}).note

    def test_a_folder_name_left_in_gbk_by_unzip(tmp_path):
        os.mkdir(os.fsencode(tmp_path) + b"/" + "张三".encode("gbk"))
        with open_download(tmp_path, tmp_path / "out") as ([student], _):
            assert student.label == "张三"
