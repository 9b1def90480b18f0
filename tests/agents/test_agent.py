import asyncio
import json
import threading
from types import SimpleNamespace

import pytest
from support import ROOT, add, call, calls, echo_last, python, registry_of, scripted_agent

from minimal_agents import LLMError, StepLimitError, current_run, run_context


def data_of(run):
    return [result.data for step in run.steps for result in step.results]


def test_a_round_trip_in_the_chat_completions_shape():
    agent = scripted_agent([calls(call("add", "c1", a=2)), echo_last], add, system_prompt="Be brief.")
    run = agent.trace("2+1?")
    function = {"name": "add", "arguments": '{"a": 2}'}
    assert run.messages == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "2+1?"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c1", "type": "function", "function": function}],
        },
        {"role": "tool", "name": "add", "tool_call_id": "c1", "content": '{"ok": true, "data": 3}'},
        {"role": "assistant", "content": '{"ok": true, "data": 3}'},
    ]
    assert (run.answer, len(run.steps)) == ('{"ok": true, "data": 3}', 2)


def test_the_model_can_correct_itself_after_a_failure():
    def retry(messages, tools):
        assert not json.loads(messages[-1]["content"])["ok"]
        return calls(call(tools[0]["function"]["name"], a=1))

    assert data_of(scripted_agent([calls(call("plus")), retry, echo_last], add).trace("go")) == [None, 2]


def test_history_is_sent_but_not_changed_and_the_system_prompt_is_not_repeated():
    agent = scripted_agent(echo_last, system_prompt="Be brief.")
    history = agent.trace("one").messages
    roles = [message["role"] for message in agent.trace("two", history).messages]
    assert roles == ["system", "user", "assistant", "user", "assistant"]
    assert len(history) == 3
    assert len(agent.trace("three").messages) == 3


def test_calls_run_side_by_side_and_results_keep_their_order():
    finished = [threading.Event() for _ in range(4)]
    finished[3].set()

    def after_the_next(n: int):
        waited = finished[n + 1].wait(10)  # run one by one, the first call would wait in vain
        finished[n].set()
        return n if waited else "timed out"

    turn = calls(*(call("after_the_next", f"c{n}", n=n) for n in range(3)))
    run = scripted_agent([turn, echo_last], after_the_next).trace("go")
    assert data_of(run) == [0, 1, 2]
    assert [m["tool_call_id"] for m in run.messages if m["role"] == "tool"] == ["c0", "c1", "c2"]


def test_async_calls_run_side_by_side():
    barrier = asyncio.Barrier(3)

    async def meet():
        await asyncio.wait_for(barrier.wait(), 10)
        return "met"

    assert data_of(scripted_agent([calls(*[call("meet")] * 3), echo_last], meet).trace("go")) == ["met"] * 3


def where():
    return threading.get_ident()


def test_one_side_effect_puts_the_whole_turn_in_order():
    registry = registry_of(where)
    registry.register_function(where, name="write", side_effects=True)
    turns = [
        calls(call("where"), call("write"), call("where")),
        calls(call("where"), call("where")),
        echo_last,
    ]
    threads = data_of(scripted_agent(turns, tool_registry=registry).trace("go"))
    assert [thread == where() for thread in threads] == [True, True, True, False, False]


def test_anything_with_schemas_and_call_stands_in_for_a_registry():
    registry = registry_of(where)
    stand_in = SimpleNamespace(schemas=registry.schemas, call=registry.call)
    run = scripted_agent([calls(call("where"), call("where")), echo_last], tool_registry=stand_in).trace("go")
    assert data_of(run) == [where(), where()]


def test_the_step_limit_keeps_the_run():
    with pytest.raises(StepLimitError, match=r"No answer after 3 step") as caught:
        scripted_agent(lambda *_: calls(call("add", a=1)), add, max_steps=3).run("go")
    assert data_of(caught.value.run) == [2, 2, 2]
    assert caught.value.run.answer is None


def test_a_script_that_runs_out_says_so():
    with pytest.raises(LLMError, match="ran out of turns: it has 1"):
        scripted_agent([calls(call("add", a=1))], add).run("go")


@pytest.mark.parametrize(
    "turn", ["hello", {"text": "hi"}, {"tool_calls": [{"arguments": {}}]}, lambda *_: None]
)
def test_a_misshapen_turn_is_shown_the_right_shape(turn):
    with pytest.raises(LLMError, match="Turn 1 of the script must be like"):
        scripted_agent([turn]).run("go")


def test_events_come_as_things_happen():
    seen = []

    def spy():
        return [event.kind for event in seen]

    turns = [{"content": "Looking.", **calls(call("spy"))}, {"content": "Done."}]
    run = scripted_agent(turns, spy, on_event=seen.append).trace("go")
    assert data_of(run) == [["task", "text", "call"]]
    assert spy() == ["task", "text", "call", "result", "text", "answer"]


def test_trimming_changes_the_request_and_not_the_run():
    def count(messages, tools):
        return {"content": str(len(messages))}

    history = [{"role": "user", "content": "old"}, {"role": "assistant", "content": "older"}]
    run = scripted_agent([count], trim_messages=lambda messages: [messages.pop()]).trace("new", history)
    assert (run.answer, len(run.messages)) == ("1", 4)


def test_the_current_run_is_readable_in_threads_and_coroutines():
    def who():
        return vars(current_run.get())

    async def who_async():
        return who()

    run = scripted_agent([calls(call("who"), call("who_async")), echo_last], who, who_async).trace("go")
    assert data_of(run) == [{"id": run.id, "task": "go", "caller": "tester"}] * 2
    assert current_run.get() is None
    with run_context("elsewhere", caller="langchain"):
        assert registry_of(who).call("who").data["caller"] == "langchain"


@pytest.mark.parametrize(
    ("task", "history"), [([{"role": "user"}], ()), ("go", "hello"), ("go", [("user", "hi")])]
)
def test_a_misshapen_task_or_history_is_explained(task, history):
    with pytest.raises(TypeError, match="history"):
        scripted_agent([]).run(task, history)


def test_importing_is_light_and_silent(tmp_path):
    result = python("-c", "import minimal_agents, sys; print(*sys.modules)", cwd=tmp_path)
    loaded = set(result.stdout.split())
    assert "minimal_agents.agent" in loaded
    assert not loaded & {"openai", "langchain", "rich", "pydantic", "jsonschema", "asyncio"}
    assert (result.stderr, len(result.stdout.splitlines()), list(tmp_path.iterdir())) == ("", 1, [])


def test_imports_run_one_way():
    layers = [
        {"course"},
        {"evaluation"},
        {"offline", "display"},
        {"qa", "research", "assistant"},
        {"toolkits", "bridges", "gateway"},
    ]
    for path in (ROOT / "minimal_agents").rglob("*.py"):
        part = path.relative_to(ROOT / "minimal_agents").parts[0]
        level = next((n for n, layer in enumerate(layers) if part in layer), len(layers))
        for other in set().union(*layers[: level + 1]) - {part}:
            assert part == "__main__.py" or f"from minimal_agents.{other}" not in path.read_text("utf-8"), (
                path
            )
