"""What the model is shown, and which line is cited. How well it reads is tests/benchmarks/notes.py's job."""

import pytest
from support import needs

needs("rjieba", "files")

from minimal_agents.qa import SearchFirst

NOTES = {
    "flat.md": "# Flat\n## Bins\n- Mondays\n## Rent\n- 840 pounds\n\nThe boiler is serviced by Hale.\n",
    "旅行/行程.txt": "周六：\n9点在东门集合\n\n火车票花了128元。\n",
}


@pytest.fixture(params=["utf-8", "gbk", "utf-16"])
def search(tmp_path, request):
    (tmp_path / "旅行").mkdir()
    for name, text in NOTES.items():
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(request.param))
    return SearchFirst(tmp_path)


def user(content):
    return {"role": "user", "content": content}


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("Who services the boiler?", "[flat.md:7] The boiler is serviced by Hale."),
        ("How much is the rent?", "[flat.md:5] - 840 pounds"),
        ("火车票多少钱？", "[旅行/行程.txt:4] 火车票花了128元。"),
        ("周六几点集合？", "[旅行/行程.txt:2] 9点在东门集合"),
    ],
)
def test_the_best_line_comes_first_even_if_only_its_heading_matches(search, question, best):
    assert str(search.search(question)[0]) == best


def test_the_model_gets_the_lines_and_the_latest_question_alone(search):
    earlier = [user("Who services the boiler?"), {"role": "assistant", "content": "Hale."}]
    sent = search([{"role": "system", "content": "Be brief."}, *earlier, user("How much is the {rent}?")])
    assert sent[0]["content"].endswith("Be brief.")
    assert "(Flat > Rent) - 840 pounds" in sent[-1]["content"]
    assert "Who services" not in str(sent)


def test_the_worked_examples_are_in_the_questions_language(search):
    assert search([user("rent?")])[2]["content"].isascii()
    assert not search([user("房租？")])[2]["content"].isascii()


def test_the_source_is_the_line_that_the_answer_drew_on(search):
    question = "What about the flat?"
    search([user(question)])
    assert search.cite(question, "It costs 840 pounds.") == "[flat.md:5] - 840 pounds"
    assert search.cite(question, "The flat is lovely.").startswith("None")


@pytest.mark.parametrize("question", ["Zebras?", "", "(*["])
def test_a_question_that_matches_nothing_says_so(search, question):
    assert "(nothing matched)" in search([user(question)])[-1]["content"]
    assert search.source(question, "840 pounds") is None
