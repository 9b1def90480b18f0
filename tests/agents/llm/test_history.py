import json

import pytest
from support import add, call, calls, echo_last, needs, scripted_agent

from minimal_agents import LLMError, ReActAgent
from minimal_agents.assistant import ContextBudget
from minimal_agents.llm.history import after_trimming
from minimal_agents.llm.rules import BadRequest, check_request

needs("hypothesis", "test")

from hypothesis import given
from hypothesis import strategies as st


def prompts(run):
    return [message["content"] for message in run.messages if message["role"] == "system"]


def test_an_earlier_runs_prompt_is_replaced_and_the_users_own_is_kept():
    history = [{"role": "system", "content": "I am vegetarian."}]
    for day in ("Monday", "Tuesday", "Tuesday"):
        run = scripted_agent(echo_last, system_prompt=day).trace("go", history)
        assert prompts(run) == [day, "I am vegetarian."]
        history = run.messages


def conversation():
    turns = [calls(call("add", a=1), call("add", a=2)), calls(call("add", a=3)), {"content": "4"}]
    earlier = scripted_agent(turns, add, system_prompt="Be brief.").trace("First")
    return (
        scripted_agent(turns, add, system_prompt="Be brief.").trace("Second", earlier.messages).messages[:-1]
    )


MESSAGES = conversation()


@given(st.lists(st.booleans(), min_size=len(MESSAGES), max_size=len(MESSAGES)))
def test_whatever_is_trimmed_the_request_is_valid_with_its_task_or_is_not_sent(keep):
    kept = [message for message, wanted in zip(MESSAGES, keep, strict=True) if wanted]
    try:
        sent = after_trimming(kept, MESSAGES)
    except LLMError:
        with pytest.raises(BadRequest):
            check_request({"model": "m", "messages": kept})
        return
    check_request({"model": "m", "messages": sent})
    assert sent.count({"role": "user", "content": "Second"}) == 1
    assert [message for message in sent if any(message is each for each in kept)] == kept


def test_a_task_that_a_trimmer_reworded_is_not_sent_as_it_was():
    agent = scripted_agent(
        lambda messages, tools: {"content": json.dumps(messages)},
        trim_messages=lambda messages: [{"role": "user", "content": "My number is [removed]."}],
    )
    assert "555" not in agent.run("My number is 555.")


@pytest.mark.parametrize("trim", [ContextBudget(500), lambda messages: messages[-2:]])
def test_react_keeps_its_task(trim):
    def model(messages, tools):
        assert any(message["content"].startswith("Count on.") for message in messages)
        sizes.append(len(messages))
        return {"content": "Action: add(1)" if len(sizes) < 30 else "Final: done"}

    sizes = []
    assert (
        scripted_agent(model, add, kind=ReActAgent, max_steps=30, trim_messages=trim).run("Count on.")
        == "done"
    )
    assert max(sizes) < 30
