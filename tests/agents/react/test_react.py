import pytest
from support import add, echo_last, registry_of, scripted_agent

from minimal_agents import ReActAgent, StepLimitError
from minimal_agents.react.parser import read_reply


def search(query: str): ...
def now(): ...
def save(record: dict): ...
def find(query: str, exact: bool = False, tags: list[str] | None = None): ...


TOOLS = {tool.name: tool.parameters for tool in registry_of(search, now, save, find, add).tools()}


def read(text):
    return read_reply(text, TOOLS, "id")


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ('Action: search("cats")', "search", {"query": "cats"}),
        ('Action: find(query="x", exact=true)', "find", {"query": "x", "exact": True}),
        ('Action: add({"a": 1})', "add", {"a": 1}),
        ("Action: add(1, b=-2,)", "add", {"a": 1, "b": -2}),
        ("Action: now()", "now", {}),
        ("Action: now", "now", {}),
        ('Action：search（"向量库"）', "search", {"query": "向量库"}),
        ("Action：find（query＝“向量，库”，exact=True）", "find", {"query": "向量，库", "exact": True}),
        ('**Action:** search("a")', "search", {"query": "a"}),
        ('**Action**: `search("a")`', "search", {"query": "a"}),
        ('- action: **search**("a")', "search", {"query": "a"}),
        ('Action:\n```python\nsearch("a")\n```', "search", {"query": "a"}),
        ('Thought: look it up. Action: search("a")', "search", {"query": "a"}),
        ('Thought: no Final: yet.\nAction: search("a")', "search", {"query": "a"}),
        ('Thought: hm. Action: search("a")\nFinal: made up', "search", {"query": "a"}),
        ("Action: search('a')", "search", {"query": "a"}),
        ("Action: search(what's new)", "search", {"query": "what's new"}),
        ("Action: search(cats, dogs)", "search", {"query": "cats, dogs"}),
        ("Action: search(query=cats, dogs)", "search", {"query": "cats, dogs"}),
        ("Action: search((1 + 2) * 3)", "search", {"query": "(1 + 2) * 3"}),
        ("Action: search(1.10)", "search", {"query": "1.10"}),
        ("Action: search(http://127.0.0.1/?a=1)", "search", {"query": "http://127.0.0.1/?a=1"}),
        ("Action: search[cats]", "search", {"query": "cats"}),
        ("Action: search cats", "search", {"query": "cats"}),
        ('Action: search\nAction Input: {"query": "a"}', "search", {"query": "a"}),
        ('Action: search {"query": "a"}', "search", {"query": "a"}),
        ("Action: find({'query': 'x', 'exact': True})", "find", {"query": "x", "exact": True}),
        ('Action: find(\n  "x",\n  tags=["a", "b)"],\n)', "find", {"query": "x", "tags": ["a", "b)"]}),
        ('Action: search("""a\nFinal: b""")', "search", {"query": "a\nFinal: b"}),
        ('Action: 调用search工具("a")', "search", {"query": "a"}),
        ('Action: save({"title": "a"})', "save", {"record": {"title": "a"}}),
        ('Action: browse(url="a")', "browse", {"url": "a"}),
        ('Action: 搜索("a")', "搜索", {}),
        ('Action: search(__import__("os").getcwd())', "search", {"query": '__import__("os").getcwd()'}),
    ],
)
def test_actions(text, name, arguments):
    call = read(text).call
    assert (call.name, call.arguments, call.problem) == (name, arguments, None)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Final: 42", "42"),
        ("Thought: I know.\nFinal Answer: 42", "42"),
        ("我知道了。Final：42", "42"),
        ("**Final:** **42**", "**42**"),
        ("Final: one\n\ntwo\nAction: now()", "one\n\ntwo\nAction: now()"),
        ("Action: None\nFinal: 42", "42"),
        ("Action: None (I know it)\nObservation: None\nFinal: 42", "42"),
        ("Action:\nFinal: 42", "42"),
        ("Action: Final: 42", "42"),
    ],
)
def test_answers(text, answer):
    parsed = read(text)
    assert (parsed.answer, parsed.call) == (answer, None)


@pytest.mark.parametrize("text", ["", "Hmm.", "Action: None", "Final:", "Observation: 3\nFinal: 3"])
def test_neither(text):
    assert (read(text).answer, read(text).call) == (None, None)


@pytest.mark.parametrize("text", ['search("cat', "search(cat", "add(1, 2, 3)", "add(1, a=2)", "search({1: 2"])
def test_a_cut_off_or_impossible_action_is_a_problem_and_never_a_guess(text):
    assert "Write: Action: " in read(f"Action: {text}").call.problem


def react(*turns, **options):
    turns = [{"content": turn} if isinstance(turn, str) else turn for turn in turns]
    return scripted_agent(turns, add, kind=ReActAgent, **options)


def final(messages, tools):
    assert not tools
    return {"content": f"Final: {echo_last(messages, tools)['content']}"}


def test_tools_are_in_the_prompt_and_results_come_back_as_observations():
    run = react("Action: add(2, 3)", final, system_prompt="Be brief.").trace("go")
    assert run.answer == 'Observation: {"ok": true, "data": 5}'
    assert run.messages[0]["content"].startswith("Be brief.")
    assert "- add: Add two numbers." in run.messages[0]["content"]


@pytest.mark.parametrize("gap", ["\n", " "])
def test_an_invented_observation_is_dropped_from_the_history_too(gap):
    events = []
    run = react(f"Action: add(2, 3){gap}Observation: 99\nFinal: 99", final, on_event=events.append).trace(
        "go"
    )
    assert "5" in run.answer
    assert "99" not in str(run.messages) + "".join(event.text for event in events)


def test_an_unknown_tool_and_a_formless_reply_are_fed_back():
    assert "Available tools: add" in react("Action: plus(1, 2)", final).run("go")
    assert "no Action and no Final" in react("Let me think.", final).run("go")


def test_the_step_limit_holds():
    with pytest.raises(StepLimitError):
        react("Hmm.", "Action: add(1)", "Final: late", max_steps=2).run("go")
