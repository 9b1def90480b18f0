import json
import zipfile
from pathlib import Path

from submissions import HALF, NAME, zipped

from minimal_course.classroom import gradescope as autograder


def test_gradescope_grades_homework_of_ones_own(cli, hand_in, course):
    assert "set its points to 6" in cli("gradescope")[1]
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall("class/source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert not [name for name in archive.namelist() if "solutions" in name or name.endswith("/.env")]
    hand_in({f"submission/greet/{NAME}": HALF.replace("ciao", "<b>")})
    autograder.main(course.root / "class/source", course.root / "class")
    results = json.loads(Path("class/results/results.json").read_bytes())
    assert (results["score"], results["test_output_format"]) == (2, "text")
    assert results["tests"][1] == {
        "name": "chapter-9/greet, TODO 2: parts",
        "number": "9.1.2",
        "score": 0,
        "max_score": 1,
        "status": "failed",
        "output": "Checked:  the farewell\nExpected: 'bye'\nGot:      '<b>'",
        "visibility": "visible",
    }
    assert [test["output"] for test in results["tests"][2:]] == [f"{NAME} is missing."] * 2


def test_a_mark_in_doubt_is_not_turned_into_0(cli, hand_in, course):
    cli("gradescope", "--homework", "9.1")
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall("class/source")
    hand_in({f"submission/greet/{NAME}": HALF + "    \ndef part():\n    import no_such_library\n"})
    autograder.main(course.root / "class/source", course.root / "class")
    results = json.loads(Path("class/results/results.json").read_bytes())
    assert (results["score"], "imports no_such_library" in results["output"]) == (2, True)


def test_gradescope_overwrites_only_an_autograder(cli):
    Path("mine.zip").write_bytes(zipped({"a": ""}))
    assert [cli("gradescope", "--out", name)[0] for name in ("new.zip", "new.zip", "mine.zip")] == [0, 0, 2]
