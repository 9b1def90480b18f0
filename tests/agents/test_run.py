import json

import pytest
from support import add, call, calls, echo_last, registry_of, scripted_agent

from minimal_agents import HelloAgentsLLM, MinimalAgent, ReActAgent, Run, ScriptedLLMBackend

# A file as version 1 wrote it. Every later version must still open this text.
VERSION_1 = """{"format": "minimal-agents-run", "version": 1, "id": "a1", "agent": "sums", "task": "2加1",
"answer": "3", "steps": [
  {"text": "", "calls": [{"id": "c1", "name": "add", "arguments": {"a": 2}, "problem": null}],
   "results": [{"ok": true, "data": 3}], "usage": {"prompt_tokens": 9, "completion_tokens": 4}},
  {"text": "3", "calls": [], "results": [], "usage": {"prompt_tokens": 20, "completion_tokens": 1}}],
"messages": [{"role": "user", "content": "2加1"},
  {"role": "assistant", "content": null, "tool_calls":
    [{"id": "c1", "type": "function", "function": {"name": "add", "arguments": "{\\"a\\": 2}"}}]},
  {"role": "tool", "name": "add", "tool_call_id": "c1", "content": "{\\"ok\\": true, \\"data\\": 3}"},
  {"role": "assistant", "content": "3"}]}"""


def test_a_saved_run_loads_whole(tmp_path):
    run = scripted_agent([calls(call("add", a=1), call("nope")), echo_last], add).trace("上海")
    path = tmp_path / "新 runs" / "run.json"
    run.save(path)
    assert Run.load(path) == run
    assert "上海" in path.read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_version_1_opens(tmp_path, encoding):
    (tmp_path / "run.json").write_text(VERSION_1, encoding=encoding)
    run = Run.load(tmp_path / "run.json")
    assert (run.task, run.answer, run.usage.total_tokens, len(run.messages)) == ("2加1", "3", 34, 4)
    assert run.steps[0].results[0].data == 3


def test_keys_are_not_saved(tmp_path, monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "sample-0123456789")

    def settings():
        return {"sample-0123456789": "key=sample-0123456789"}

    scripted_agent([calls(call("settings")), echo_last], settings).trace("go").save(tmp_path / "run.json")
    assert "0123456789" not in (tmp_path / "run.json").read_text("utf-8")


def changed(**fields):
    return json.dumps(json.loads(VERSION_1) | fields).encode()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (VERSION_1[:99].encode(), "not valid JSON"),
        (b"[]", "not a saved run"),
        (changed(id=float("nan")), "not valid JSON"),
        (changed(version=2), "Update the course"),
        (changed(steps=[{"text": ""}]), "damaged .'results'"),
        (changed(task=None), "damaged .task: Input should be a valid string"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_loaded_says_why(tmp_path, data, words):
    (tmp_path / "run.json").write_bytes(data)
    with pytest.raises(ValueError, match=words):
        Run.load(tmp_path / "run.json")


@pytest.mark.parametrize(
    ("kind", "first"),
    [
        (MinimalAgent, calls(call("stock"), {"name": "stock", "arguments": '{"cut'})),
        (ReActAgent, {"content": "Action: stock()"}),
    ],
)
def test_a_replay_repeats_the_model_and_really_runs_the_tools(tmp_path, kind, first):
    shelf = [7, 8]

    def stock():
        return shelf.pop()

    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    scripted_agent([first, {"content": "Final: 8"}], stock, kind=kind).trace("go", history).save(
        tmp_path / "r.json"
    )
    saved = Run.load(tmp_path / "r.json")
    again = kind(
        "again", HelloAgentsLLM(backend=ScriptedLLMBackend.from_run(saved)), registry_of(stock)
    ).trace("go")
    assert again.answer == saved.answer
    assert again.steps[0].calls == saved.steps[0].calls
    assert (saved.steps[0].results[0].data, again.steps[0].results[0].data) == (8, 7)
