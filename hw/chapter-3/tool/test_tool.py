"""The autograder for homework 3.1. Each check writes a note of its own, so a pasted answer cannot pass."""

import json
from pathlib import Path

from minimal_agents import HelloAgentsLLM, MinimalAgent, ScriptedLLMBackend, ToolError, ToolRegistry
from minimal_agents.course.checks import as_on_chinese_windows, check, expect, expect_equal, expect_raises


def fresh_text(attempt):
    return f'# {attempt.word()}\n\n会议室 "{attempt.word()}" is booked.'


def second_turn_text(attempt, result):
    messages = [
        {"role": "user", "content": "Read the note."},
        {"role": "assistant", "content": None, "tool_calls": [wire_call()]},
        {"role": "tool", "name": "read_markdown", "tool_call_id": "call_1", "content": json.dumps(result)},
    ]
    turn = attempt.code.answer_from_result(messages, [])
    is_answer = isinstance(turn, dict) and isinstance(turn.get("content"), str) and not turn.get("tool_calls")
    expect(is_answer, 'answer_from_result to return a turn like {"content": "some text"}', turn)
    return turn["content"]


def wire_call():
    function = {"name": "read_markdown", "arguments": '{"path": "sample_note.md"}'}
    return {"id": "call_1", "type": "function", "function": function}


@check
def test_reads_the_file(attempt):
    text = fresh_text(attempt)
    path = attempt.write(f"{attempt.word()}.md", text)
    read_markdown = attempt.code.read_markdown
    with as_on_chinese_windows() as defaulted:
        try:
            got = read_markdown(str(path))
        except Exception as error:
            if not defaulted:
                raise
            got = f"{type(error).__name__}: {error}"
    expect(
        not defaulted or (isinstance(got, dict) and got.get("content") == text),
        'encoding="utf-8" when you read the file. Without it, Chinese Windows uses GBK. So does this check.',
        got,
    )
    expect(isinstance(got, dict) and "content" in got, 'a dict with "path" and "content"', got)
    expect_equal(got["content"], text, f"the content of {path.name}")
    same_file = isinstance(got.get("path"), str) and Path(got["path"]).resolve() == path
    expect(same_file, f'"path" to be the string {str(path)!r}', got.get("path"))


@check
def test_reports_a_missing_file(attempt):
    name = f"{attempt.word()}.md"
    expected = f"read_markdown({name!r}) to raise ToolError. There is no such file."
    got = expect_raises(ToolError, lambda: attempt.code.read_markdown(name), expected)
    expect(name in str(got), f"the error's message to name the path, {name}", str(got))


@check
def test_registers_the_tool(attempt):
    text = fresh_text(attempt)
    path = attempt.write(f"{attempt.word()}.md", text)
    registry = attempt.code.build_registry()
    expect(isinstance(registry, ToolRegistry), "build_registry to return the registry", registry)
    tools = {tool.name: tool for tool in registry.tools()}
    expect("read_markdown" in tools, "a tool named read_markdown in the registry", list(tools))
    description = tools["read_markdown"].description
    expect(description.strip(), "the tool to have a description", description)
    result = registry.call("read_markdown", {"path": str(path)})
    reads = result.ok and isinstance(result.data, dict) and result.data.get("content") == text
    expect(reads, "registry.call to return the file's content. Check TODO 1 too.", result.content)


@check
def test_first_turn_calls_the_tool(attempt):
    turn = attempt.code.call_the_tool([{"role": "user", "content": f"Read {attempt.code.NOTE_PATH}"}], [])
    calls = turn.get("tool_calls") if isinstance(turn, dict) else None
    is_one_call = isinstance(calls, list) and len(calls) == 1 and isinstance(calls[0], dict)
    expect(is_one_call, 'a turn like {"tool_calls": [{"id": ..., "name": ..., "arguments": {...}}]}', turn)
    expect(
        "name" in calls[0] or "function" not in calls[0],
        '{"id": ..., "name": ..., "arguments": ...}. A scripted call has no "function" key.',
        calls[0],
    )
    expect_equal(calls[0].get("name"), "read_markdown", 'the call\'s "name"')
    arguments = calls[0].get("arguments")
    if isinstance(arguments, str):  # the scripted model takes JSON text too
        try:
            arguments = json.loads(arguments)
        except ValueError:
            expect(False, '"arguments" to be a dict, or valid JSON text', arguments)
    is_path = (
        isinstance(arguments, dict) and list(arguments) == ["path"] and isinstance(arguments["path"], str)
    )
    expect(is_path, '"arguments" to be {"path": a string}, with no other key', arguments)
    note = attempt.folder / "sample_note.md"
    expect(Path(arguments["path"]) == note, "the path to be str(NOTE_PATH)", arguments["path"])


@check
def test_answer_comes_from_the_result(attempt):
    text = fresh_text(attempt)
    answer = second_turn_text(attempt, {"ok": True, "data": {"path": "sample_note.md", "content": text}})
    expect(text in answer, f"the answer to include {text!r}. Take it from the tool's result.", answer)


@check
def test_answer_reports_a_failure(attempt):
    message = f'There is no file at "{attempt.word()}.md".'
    error = {"kind": "tool_error", "message": message, "retryable": False}
    answer = second_turn_text(attempt, {"ok": False, "error": error})
    expect(message in answer, f"the answer to include {message!r}. That is the error's message.", answer)


@check
def test_task_names_the_note(attempt):
    text = fresh_text(attempt)
    note = str(attempt.write("sample_note.md", text))
    code = attempt.code
    task = code.build_task()
    expect(isinstance(task, str) and note in task, "the task to be a string that includes NOTE_PATH", task)
    expect(task.replace(note, "").strip(), "the task to say what to do with the file, too", task)
    llm = HelloAgentsLLM(backend=ScriptedLLMBackend([code.call_the_tool, code.answer_from_result]))
    answer = MinimalAgent("reader", llm, tool_registry=code.build_registry()).run(task)
    expect(text in answer, f"the answer to include {text!r}. This run uses TODO 1 to 5.", answer)
