import io
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from support import add, call, calls, scripted_agent

from minimal_agents import ReActAgent, StepLimitError
from minimal_agents.display import LiveTrace, show, show_source

HOSTILE = '</pre><script>alert("x")</script> [red]&amp;[/] \x1b[2J\x00 $x$ 😀\ndone    forged'
SVG = "{http://www.w3.org/2000/svg}"


def page():
    return HOSTILE


def two_calls(**options):
    turns = [
        {"content": "Adding.", **calls(call("add", "a", a=1), call("add", "b"))},
        {"content": "It is 2."},
    ]
    return scripted_agent(turns, add, **options).trace("1+1?")


def hostile_run(**options):
    return scripted_agent([calls(call("page", "<i>")), {"content": HOSTILE}], page, **options).trace(HOSTILE)


@pytest.fixture
def notebook(monkeypatch):
    """What would be displayed, by type. The lessons do the same in a real kernel."""
    shown = {}
    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    )
    monkeypatch.setitem(
        sys.modules, "IPython.display", SimpleNamespace(display=lambda d, raw: shown.update(d))
    )
    return shown


def test_the_trace_is_the_same_live_and_afterwards(capsys):
    run = two_calls(on_event=LiveTrace())
    live = capsys.readouterr().out
    assert live.splitlines() == [
        "task    1+1?",
        "model   Adding.",
        'call    [a] add {"a": 1}',
        "call    [b] add {}",
        "result  [a] 2",
        "failed  [b] bad_arguments: a: Field required. Parameters: a, b (optional).",
        "model   It is 2.",
        "done    2 steps, 2 tool calls",
    ]
    show(run)
    assert capsys.readouterr().out == live


def test_an_unfinished_run_says_so(capsys):
    with pytest.raises(StepLimitError) as caught:
        two_calls(max_steps=1)
    show(caught.value.run)
    assert capsys.readouterr().out.endswith("stopped no answer after 1 step, 2 tool calls\n")


def test_text_cannot_drive_the_terminal_or_forge_a_line(capsys):
    hostile_run(on_event=LiveTrace())
    out = capsys.readouterr().out
    assert "\x1b" not in out
    assert "[red]&amp;[/]" in out
    assert sum(line.startswith("done") for line in out.splitlines()) == 1


def test_a_gbk_console_gets_the_chinese_and_no_crash(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="gbk")
    monkeypatch.setattr("sys.stdout", console)
    scripted_agent([{"content": "上海😀"}], on_event=LiveTrace()).run("go")
    assert "上海?" in console.buffer.getvalue().decode("gbk")


def test_long_results_are_cut_and_keys_hidden(capsys, monkeypatch, notebook):
    monkeypatch.setenv("LLM_API_KEY", "sample-0123456789")

    def leak():
        return "sample-0123456789 " * 300

    show(scripted_agent([calls(call("leak")), {"content": "done"}], leak, on_event=LiveTrace()).trace("go"))
    out = capsys.readouterr().out
    assert "more characters" in out
    assert "sample-" not in out + str(notebook)


def test_text_stays_text_in_a_notebook(notebook):
    show(hostile_run())
    table, diagram = (ElementTree.fromstring(notebook[kind]) for kind in ("text/html", "image/svg+xml"))
    assert {element.tag for element in table.iter()} == {"table", "tr", "th", "td", "b", "pre"}
    assert {element.tag.removeprefix(SVG) for element in diagram.iter()} == {
        "svg",
        "title",
        "rect",
        "path",
        "text",
    }
    assert all('<script>alert("x")</script>' in "".join(tree.itertext()) for tree in (table, diagram))


def colours(notebook):
    texts = ElementTree.fromstring(notebook["image/svg+xml"]).iter(f"{SVG}text")
    return [(text.text.split()[0], text.get("fill")) for text in texts if text.text.startswith("[")]


def test_the_diagram_pairs_by_id_even_when_results_come_out_of_order(notebook):
    run = scripted_agent(
        [calls(call("add", "a", a=1), call("add", "b", a=2)), {"content": "done"}], add
    ).trace("go")
    user, asked, first, second, answer = run.messages
    show([user, asked, second, first, answer])
    call_a, call_b, result_b, result_a = colours(notebook)
    assert (call_a, call_b) == (result_a, result_b)
    assert call_a[1] != call_b[1]


def test_a_react_run_shows_its_calls_too(notebook):
    show(
        scripted_agent([{"content": "Action: add(1)"}, {"content": "Final: 2"}], add, kind=ReActAgent).trace(
            "go"
        )
    )
    assert [id for id, _ in colours(notebook)] == ["[call_1]", "[call_1]"]


def test_source_and_misuse(capsys):
    show_source(add)
    assert capsys.readouterr().out.endswith("    return a + b\n")
    with pytest.raises(TypeError, match=r"agent\.trace"):
        show("an answer")
