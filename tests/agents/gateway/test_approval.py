import io
import json

import pytest
from support import add, call, calls, echo_last, python, registry_of, scripted_agent

from minimal_agents.gateway import Policy, ToolGateway, ask_in_terminal


@pytest.fixture
def sent():
    return []


@pytest.fixture
def registry(sent):
    def send(to: list[str]) -> str:
        sent.append(to)
        return "sent"

    registry = registry_of(add)
    registry.register_function(send, side_effects=True)
    return registry


def test_a_side_effect_waits_for_a_yes_and_runs_with_what_was_shown(registry, sent):
    asked = []

    def approve(name, arguments):
        asked.append((name, json.dumps(arguments), list(sent)))
        arguments["to"].append("somebody else")
        return True

    gateway = ToolGateway(registry, Policy(approve=approve))
    assert gateway.call("add", {"a": 1}).ok
    assert gateway.call("send", {"to": 3}).error["kind"] == "bad_arguments"
    assert gateway.call("send", '{"to": ["ops"]}').ok
    assert gateway.call("send", {"to": ["ops"]}).ok
    assert asked == [("send", '{"to": ["ops"]}', []), ("send", '{"to": ["ops"]}', [["ops"]])]
    assert sent == [["ops"], ["ops"]]


@pytest.mark.parametrize(
    ("approve", "words"),
    [
        (lambda *_: False, "The user said no"),
        (lambda *_: None, "The user said no"),
        (lambda *_: "no", "must return True or False, not str"),
        (lambda *_: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_all_but_true_goes_back_to_the_model_as_a_no(registry, sent, approve, words):
    gateway = ToolGateway(registry, Policy(approve=approve, retries=3))
    answer = scripted_agent([calls(call("send", to=["ops"])), echo_last], tool_registry=gateway).run("Go")
    error = json.loads(answer)["error"]
    assert (error["kind"], error["retryable"], sent) == ("denied", False, [])
    assert words in error["message"]
    assert "denied" in gateway.summary()


def test_a_tools_own_policy_guards_it_even_without_side_effects(registry):
    answers = iter([True, False])
    policy = Policy(approve=lambda *_: next(answers), cache_ttl=60)
    gateway = ToolGateway(registry, policies={"add": policy})
    assert [gateway.call("add", {"a": 1}).ok for _ in range(2)] == [True, False]  # cached or not


def test_a_route_is_guarded_if_any_provider_has_side_effects(registry, sent):
    route = {"tell": Policy(providers=["send"])}
    refuse = Policy(approve=lambda *_: False)
    assert ToolGateway(registry, refuse, route).call("tell", {"to": []}).error["kind"] == "denied"
    with pytest.raises(ValueError, match="set approve on tell's policy"):
        ToolGateway(registry, policies=route | {"send": refuse})
    assert sent == []


def test_a_model_cannot_nag(registry):
    asked = []
    gateway = ToolGateway(registry, Policy(approve=lambda *question: asked.append(question)))
    scripted_agent([calls(call("send", to=[]))] * 6 + [echo_last], tool_registry=gateway).run("Go")
    assert len(asked) == 2


def test_approve_must_be_a_function():
    with pytest.raises(TypeError, match="ask_in_terminal"):
        Policy(approve=True)


@pytest.mark.parametrize(
    ("typed", "approved"),
    [("y\n", True), (" YES \n", True), ("是\n", True), ("\n", False), ("yes, but\n", False), ("", False)],
)
def test_only_a_yes_at_the_terminal_approves(monkeypatch, typed, approved):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert ask_in_terminal("send", {}) is approved


def test_the_question_hides_nothing_but_keys():
    arguments = {"text": "中文" + "x" * 5000 + "\x1b[2K\u202e\u200b😀END", "note": "sample-0123456789"}
    code = f"from minimal_agents.gateway import ask_in_terminal; ask_in_terminal('send', {arguments!a})"
    shown = python("-c", code, env={"PYTHONIOENCODING": "gbk", "MY_API_KEY": "sample-0123456789"}).stdout
    assert "中文" + "x" * 5000 + r"\u001b[2K\u202e\u200b\U0001f600END" in shown
    assert '"note": "[hidden]"' in shown
