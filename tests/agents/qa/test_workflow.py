"""What the workflow's code guarantees, whatever the model does. Each model here is staged."""

import re

import pytest
from support import ROOT, call, calls, needs_libraries_of

needs_libraries_of(6)

from langchain_openai import ChatOpenAI

from minimal_agents.offline import OfflineModel, misbehave
from minimal_agents.qa.workflow import ask_files

KEYWORDS, DONE = {"content": "bakery"}, {"content": "It is on line 99, and it was Zebedee."}
GREP = calls(call("grep", pattern="BAKERY"))
READ = calls(call("read_lines", path="history.txt", start_line=1, end_line=3))


def run(folder, turns, question="Who founded the bakery?"):
    with OfflineModel(turns) as model:
        return ask_files(ChatOpenAI(**model.endpoint), folder, question), model.requests


def answered(folder, draft):
    return run(folder, [KEYWORDS, GREP, DONE, READ, DONE, {"content": draft}])


def test_results_pass_between_stages_and_summaries_do_not(folder):
    answer, requests = answered(folder, "Marta Olsen [history.txt:1].")
    assert (answer.found, answer.text) == (True, "Marta Olsen [history.txt:1].")
    assert [hit["line"] for hit in answer.hits] == [1, 3]
    assert "[history.txt:1] Marta Olsen founded" in requests[-1]["messages"][-1]["content"]
    assert "Zebedee" not in str(requests)
    offered = [[tool["function"]["name"] for tool in request.get("tools", [])] for request in requests]
    assert offered == [[], ["grep"], ["grep"], ["read_lines"], ["read_lines"], []]


@pytest.mark.parametrize(
    ("draft", "lines"),
    [
        ("见history.txt：1。", [1]),
        ("Marta【history.txt:1-3】", [1, 3]),
        ("Marta [history.txt:1, 2] [history.txt:1]", [1, 2]),
        ("Marta, at 10:30 [history.txt:1; history.txt:3]", [1, 3]),
    ],
)
def test_citations_as_models_write_them(folder, draft, lines):
    assert answered(folder, draft)[0].citations == [("history.txt", line) for line in lines]


@pytest.mark.parametrize(
    "draft",
    [
        "Marta Olsen.",
        "",
        "Marta [history.txt:4]",
        "Marta [history.txt:1-8]",
        "Marta [history.txt:1] and Piet [other.txt:1]",
        "Marta [old/history.txt:1]",
        "Not found in the files. [history.txt:1] only names her.",
    ],
)
def test_an_unsupported_draft_is_not_the_answer(folder, draft):
    answer, _ = answered(folder, draft)
    assert (answer.found, answer.draft) == (False, draft)
    assert answer.text.startswith("Not found in the files.")
    assert "Marta" not in answer.text


@pytest.mark.parametrize(
    ("turns", "reason"),
    [
        ([{"content": " "}], "no keywords"),
        ([KEYWORDS, DONE], "completed no search"),
        ([KEYWORDS, calls(call("grep", pattern="(")), DONE], "completed no search"),
        ([KEYWORDS, calls(call("grep", pattern="zeppelin")), DONE], "No line matched"),
        ([KEYWORDS, GREP, DONE, DONE], "read no line"),
        (
            [KEYWORDS, GREP, DONE, calls(call("read_lines", path="no.txt", start_line=1, end_line=1)), DONE],
            "no line",
        ),
    ],
)
def test_without_evidence_the_answer_agent_is_never_asked(folder, turns, reason):
    answer, requests = run(folder, turns)
    assert not answer.found
    assert reason in answer.text
    assert len(requests) == len(turns)


def test_bad_calls_and_an_agent_that_never_stops(folder):
    search = [calls(call("find", text="x")), calls(call("grep")), misbehave("cut_off_arguments", GREP), GREP]
    answer, _ = run(folder, [KEYWORDS, *search, READ, DONE, {"content": "Marta [history.txt:1]"}])
    assert answer.found


def test_keywords_as_models_write_them(folder):
    reply = '```text\n1. "rye bread"\n- 缝纫机，猫、Piet\n\n* C++, 1,000, Piet\n```'
    answer, _ = run(folder, [{"content": reply}, DONE])
    assert answer.keywords == ["rye bread", "缝纫机", "猫", "Piet", "C++", "1,000"]


def test_braces_reach_the_model_unchanged(folder):
    read = calls(call("read_lines", path="history.txt", start_line=6, end_line=6))
    turns = [{"content": "{name}"}, GREP, DONE, read, DONE, {"content": "example.com:8080 [history.txt:6]"}]
    answer, requests = run(folder, turns, "What is {name}, or {evidence, or }?")
    assert answer.citations == [("history.txt", 6)]
    asked = [[m["content"] for m in request["messages"] if m["role"] == "user"][-1] for request in requests]
    assert all("{name}, or {evidence, or }?" in text for text in asked)
    assert '{"a": [1]}' in asked[-1]


def test_the_documentations_code_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs/file-questions.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
