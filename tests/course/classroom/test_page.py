import html
import re
from pathlib import Path

from submissions import HALF, PLACE, RIGHT
from term import ONE, SECOND

from minimal_course.workspace import without_markers


def section(name):
    found = re.search(
        rf'<section id="{name}">(.*?)</section>', Path("out/report.html").read_text("utf-8"), re.S
    )
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", found[1])).split())


def test_the_page_shows_the_whole_term(term, course, homework):
    files = {
        f"li/{PLACE}": without_markers(course.solution(homework)),
        f"wu/{PLACE}": HALF,
        f"xu/{PLACE}": "# mine\n\n" + HALF.replace('"ciao"', "'ciao'"),
        f"yu/{PLACE}": HALF.replace("ciao", "adieu"),
        "zu.zip": "damaged",
    }
    term.grade("w1", files)
    term.grade("w2", {f"li/{SECOND}": RIGHT}, due="9.2")
    assert "9.1 Greetings 4 2.2/3 1 1 0 9.2 Greetings 1 3.0/3 1 4 0" in section("homework")
    assert "li 3 3 6 wu 2 — none —" in section("class")
    assert "TODO 2: parts 3 of 4 failed it. The most usual message, which 2 got: Got ciao" in section(
        "checks"
    )
    assert "zu · 9.1" in section("blanks") and "damaged" in section("blanks")
    assert "wu, xu, yu, zu" in section("missing")
    assert section("same").endswith("The same as the solution: li The same as each other: wu, xu")
    assert "not a verdict" in section("same")
    assert "9.2, blank since" in section("missing") and ONE not in section("blanks")


def test_students_text_stays_text_and_nothing_is_loaded(term, monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "sample-secret-value")
    markup = "</pre><script>alert(1)</script><img src=x> sample-secret-value"
    term.grade("w1", {f"a&lt;b' onclick='x/{PLACE}": HALF.replace("ciao", markup)})
    page = Path("out/report.html").read_text("utf-8")
    assert "<script>alert(1)</script><img src=x> [hidden]" in section("checks")
    assert "a&lt;b' onclick='x" in section("class")
    assert not re.search(r"<script|<img|<link|url\(|href=\"[^#]|' onclick", page)
    assert "sample-secret" not in Path("out/marks.json").read_text("utf-8")


def test_the_page_is_in_the_teachers_language(term, monkeypatch):
    monkeypatch.setenv("MINIMAL_AGENTS_LANG", "zh")
    term.grade("w1", {f"张三/{PLACE}": RIGHT, f"李四/{PLACE}": RIGHT, "王五.zip": ""})
    assert not re.search(
        "[a-z]{2,} [a-z]{2,}", " ".join(map(section, ["homework", "blanks", "same", "class"]))
    )
    assert "彼此相同：张三、李四" in section("same") and "满分人数" in section("homework")
    term.type_in({("张三", ONE): "2分"})
    assert f"张三 的 {ONE}：已记下你给的分数 2。" in term.grade("w1")
    assert term.marks["张三"] == ["2", "2"]


def test_a_hidden_checks_message_is_on_the_page_and_not_in_the_feedback(term, homework):
    settings = homework.folder / "homework.toml"
    settings.write_text(settings.read_text("utf-8").replace("todo = 2,", "todo = 2, hidden = true,"), "utf-8")
    term.grade("w1", {f"li/{PLACE}": HALF})
    assert "ciao" in section("checks") and "ciao" not in term.feedback("li")
