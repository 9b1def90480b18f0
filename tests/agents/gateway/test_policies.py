"""Time here is a ManualClock's, so nothing waits. Timeouts on events only bound a failure."""

import json
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import add, call, calls, echo_last, needs, python, registry_of, scripted_agent

from minimal_agents import MinimalAgent, ReActAgent, ToolError, ToolRegistry, current_run, run_context
from minimal_agents.gateway import ManualClock, Policy, ToolGateway, summarize_log

BUSY = ToolError("Busy.", retryable=True)
KEY = "sample-0123456789"


def service(*outcomes):
    """A tool that raises or returns each outcome in turn, and then the last for ever."""

    def search(query: str = "q"):
        search.calls += 1
        outcome = outcomes[min(search.calls, len(outcomes)) - 1]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    search.calls = 0
    return search


def guarded(function, side_effects=False, **policy):
    clock = ManualClock()
    return ToolGateway(registry_of(function, side_effects=side_effects), Policy(**policy), clock=clock), clock


def kind(result):
    return result.error["kind"] if result.error else "ok"


def as_caller(caller, gateway, name="search", task="task"):
    with run_context(task, caller=caller):
        return kind(gateway.call(name))


@pytest.mark.parametrize(
    ("agent", "first"), [(MinimalAgent, calls(call("add", a=1))), (ReActAgent, {"content": "Action: add(1)"})]
)
def test_an_agent_cannot_tell_it_from_the_registry(agent, first):
    registry = registry_of(add)
    runs = [
        scripted_agent([first, {"content": "Final: 2"}], kind=agent, tool_registry=tools).trace("go").messages
        for tools in (registry, ToolGateway(registry))
    ]
    assert runs[0] == runs[1]


@pytest.mark.parametrize(
    ("name", "arguments"), [("nope", {}), ("add", {}), ("add", "{"), ("add", '{"a": "2"}')]
)
def test_results_are_the_registrys_own(name, arguments):
    assert ToolGateway(registry_of(add)).call(name, arguments) == registry_of(add).call(name, arguments)


def test_it_serves_a_langchain_agent_through_the_bridge():
    needs("langchain_openai", "langchain")
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    from minimal_agents.bridges.langchain import to_langchain
    from minimal_agents.offline import connect

    gateway, _ = guarded(service(BUSY, "found"), retries=1, callers=["team"])

    tools = to_langchain(gateway)

    def answer(caller):
        with connect([calls(call("search")), echo_last]) as endpoint, run_context("go", caller=caller):
            agent = create_agent(ChatOpenAI(**endpoint), tools)
            return agent.invoke({"messages": "go"})["messages"][-1].text

    assert answer("team") == '{"ok": true, "data": "found"}'
    assert "forbidden" in answer("guest")


def test_a_tools_policy_is_laid_over_the_default_and_later_tools_are_served():
    search, registry = service(BUSY, "found"), ToolRegistry()
    registry.register_function(search)
    gateway = ToolGateway(registry, Policy(retries=1), {"search": Policy(cache_ttl=9)}, clock=ManualClock())
    assert [gateway.call("search").data for _ in range(2)] == ["found"] * 2
    assert search.calls == 2
    registry.register_function(add)
    assert gateway.call("add", {"a": 1}).data == 2


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: {"ad": Policy()}, "names 'ad', but the tools are: add"),
        (lambda: {"sum": Policy(providers=["plus"])}, "names 'plus'"),
        (lambda: {"求和": Policy(providers=["add"])}, "cannot name a tool"),
        (lambda: {"add": Policy(credentials={"key": "KEY"})}, "no parameter 'key'"),
        (
            lambda: {"sum": Policy(providers=["add"]), "add": Policy(callers=[])},
            "set callers on sum's policy",
        ),
        (lambda: Policy(callers="alice"), "list of names"),
        (lambda: Policy(retries=-1), "0 or more"),
        (lambda: Policy(quota={"a": "5"}), "0 or more"),
        (lambda: Policy(quota={"a": 5}), "what other callers get"),
        (lambda: Policy(timeout=0), "math.inf"),
    ],
)
def test_a_policy_that_could_not_work_is_refused(make, words):
    with pytest.raises((TypeError, ValueError), match=words):
        ToolGateway(registry_of(add), policies=make())


def routed(first, second, side_effects=False, policies=None):
    registry = ToolRegistry()
    registry.register_function(first, name="first", side_effects=side_effects)
    registry.register_function(second, name="second")
    policies = {"search": Policy(providers=["first", "second"], retries=1), **(policies or {})}
    return ToolGateway(registry, policies=policies, clock=ManualClock())


@pytest.mark.parametrize(("failure", "attempts"), [(BUSY, 2), (ToolError("Bad key."), 1)])
def test_a_route_falls_back_and_hides_its_providers(failure, attempts):
    first = service(failure)
    gateway = routed(first, service("second's"))
    assert [schema["function"]["name"] for schema in gateway.schemas()] == ["search"]
    assert (gateway.call("search").data, first.calls) == ("second's", attempts)
    assert kind(gateway.call("second")) == "unknown_tool"


def test_when_every_provider_fails_the_model_hears_each_cause():
    first = service(BUSY)
    error = (
        routed(first, service(ToolError("Bad key.")), policies={"first": Policy(retries=3)})
        .call("search")
        .error
    )
    assert (error["message"], error["retryable"]) == (
        "Every source for search failed. (1) Busy. (2) Bad key.",
        True,
    )
    assert first.calls == 4


def test_a_side_effect_is_never_retried_cached_or_sent_to_a_second_provider():
    first, second = service(BUSY), service("second's")
    gateway = routed(first, second, side_effects=True)
    assert gateway.has_side_effects("search")
    assert (kind(gateway.call("search")), first.calls, second.calls) == ("tool_error", 1, 0)
    send = service("sent")
    gateway, _ = guarded(send, side_effects=True, cache_ttl=99)
    assert (gateway.call("search").ok, gateway.call("search").ok, send.calls) == (True, True, 2)


def test_the_model_never_sees_a_credential(env_file, tmp_path):
    def fetch(query: str, login: str):
        if query == "fail":
            raise OSError(f"GET /?k={login}")
        return {"echo": f"/?k={login}", "right": login == KEY}

    log = tmp_path / "log.jsonl"
    gateway = ToolGateway(
        registry_of(fetch), policies={"fetch": Policy(credentials={"login": "SITE"})}, log=log
    )
    assert "put it in .env" in gateway.call("fetch", {"query": "a"}).error["message"]
    env_file.write_text(f"SITE={KEY}")
    results = [gateway.call("fetch", arguments) for arguments in ({"query": "a"}, {"query": "fail"}, {})]
    assert results[0].data == {"echo": "/?k=[hidden]", "right": True}
    seen = str(gateway.schemas()) + "".join(result.content for result in results)
    assert "login" not in seen
    assert KEY not in seen + log.read_text("utf-8")
    assert kind(gateway.call("fetch", {"query": "a", "login": "mine"})) == "bad_arguments"


def test_permissions_hide_a_tool_and_refuse_it_even_when_it_is_cached():
    gateway, _ = guarded(service("found"), callers=["alice"], cache_ttl=99)
    assert [as_caller(name, gateway) for name in ("alice", "bob")] == ["ok", "forbidden"]
    assert kind(gateway.call("search")) == "forbidden"
    with run_context("task", caller="bob"):
        assert gateway.schemas() == []
    run = scripted_agent([{"content": "Final: no"}], kind=ReActAgent, tool_registry=gateway).trace("go")
    assert "search" not in run.messages[0]["content"]


def test_a_quota_is_for_each_caller_and_bad_calls_use_none():
    gateway, clock = guarded(service("found"), quota={"alice": 2, "*": 1})
    assert kind(gateway.call("search", {"query": []})) == "bad_arguments"
    assert gateway.call("search").ok
    assert [as_caller("alice", gateway) for _ in range(3)] == ["ok", "ok", "quota_exceeded"]
    clock.sleep(10**6)
    assert [as_caller("bob", gateway) for _ in range(2)] == ["ok", "quota_exceeded"]


def test_the_rate_limits_window_slides():
    gateway, clock = guarded(service("found"), rate_limit=2, rate_window=10)
    outcomes = []
    for pause in (0, 9, 0, 1, 0, 9):
        clock.sleep(pause)
        outcomes.append(gateway.call("search"))
    assert [result.ok for result in outcomes] == [True, True, False, True, False, True]
    assert (outcomes[4].retry_after, outcomes[4].error["retryable"]) == (9, True)
    assert "Try again in 9 s" in outcomes[4].content


@pytest.mark.parametrize("limit", ["quota", "rate_limit"])
def test_threads_cannot_squeeze_past_a_limit(limit):
    gateway, _ = guarded(service("found"), **{limit: 50})
    with ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(lambda _: gateway.call("search").ok, range(400))) == 50


def test_waits_double_up_to_a_ceiling():
    search = service(BUSY)
    gateway, clock = guarded(search, retries=4, backoff=1, max_wait=5)
    assert gateway.call("search").error["message"] == "Busy."
    assert search.calls == 5
    assert all(top / 2 <= wait <= top for wait, top in zip(clock.slept, [1, 2, 4, 5], strict=True))


def test_an_endless_backoff_waits_at_the_ceiling_from_the_start():
    gateway, clock = guarded(service(BUSY), retries=2, backoff=math.inf, max_wait=5)
    gateway.call("search")
    assert [2.5 <= wait <= 5 for wait in clock.slept] == [True, True]


@pytest.mark.parametrize(("asked", "slept", "outcome"), [(7, [7], "ok"), (600, [], "tool_error")])
def test_retry_after_is_honoured_or_else_there_is_no_retry(asked, slept, outcome):
    gateway, clock = guarded(service(ToolError("Slow down.", True, retry_after=asked), "found"), retries=2)
    assert (kind(gateway.call("search")), clock.slept) == (outcome, slept)


@pytest.mark.parametrize(
    ("error", "attempts"), [(ToolError("No."), 1), (KeyError(), 1), (ConnectionError(), 3)]
)
def test_only_transient_failures_are_retried(error, attempts):
    search = service(error)
    guarded(search, retries=2)[0].call("search")
    assert search.calls == attempts


@pytest.mark.parametrize("side_effects", [False, True])
def test_a_timeout_returns_while_the_tool_still_hangs(side_effects):
    release, finished = threading.Event(), []

    def hang():
        release.wait(60)
        finished.append(1)

    error = guarded(hang, side_effects, timeout=0.01)[0].call("hang").error
    assert (error["kind"], error["retryable"], finished) == ("timeout", not side_effects, [])
    assert ("may still take effect" in error["message"]) is side_effects
    release.set()


def test_hung_tools_let_the_program_exit():
    code = """
import asyncio, threading
from minimal_agents import *
from minimal_agents.gateway import *
async def forever(): await asyncio.Event().wait()
registry = ToolRegistry()
registry.register_function(lambda: threading.Event().wait(), name="hang")
registry.register_function(forever)
turn = {"tool_calls": [{"name": "hang"}, {"name": "forever"}]}
llm = HelloAgentsLLM(backend=ScriptedLLMBackend([turn, {"content": "done"}]))
print(MinimalAgent("a", llm, ToolGateway(registry, Policy(timeout=0.01))).trace("go").steps[0].results)
"""
    assert python("-c", code, timeout=60).stdout.count("'timeout'") == 2


def test_the_run_is_still_readable_inside_a_timed_tool():
    gateway = ToolGateway(registry_of(lambda: current_run.get().caller, name="who"))
    with run_context("task", caller="alice"):
        assert gateway.call("who").data == "alice"


def test_a_model_that_repeats_itself_is_told_to_try_another_way():
    search = service("nothing")
    gateway, _ = guarded(search)
    turns = [calls(call("search")), calls(call("search", query="q")), calls(call("search")), echo_last]
    for runs in (1, 2):
        assert "Try another way" in scripted_agent(turns, tool_registry=gateway).run("go")
        assert search.calls == 2 * runs
    assert all(gateway.call("search").ok for _ in range(5))  # outside a run, nobody is stuck


def test_trying_again_after_a_transient_failure_is_no_repeat():
    gateway, _ = guarded(service(BUSY, BUSY, BUSY, "found"))
    with run_context("task", caller="a"):
        assert [gateway.call("search").ok for _ in range(4)] == [False, False, False, True]


def test_a_route_passes_on_the_shortest_wait():
    first, second = (service(ToolError("Later.", True, retry_after=wait)) for wait in (90, 60))
    assert routed(first, second).call("search").retry_after == 60


def test_progress_is_no_repeat():
    registry = registry_of(service(1, 2, 3, 4))
    registry.register_function(lambda: "saved", name="save", side_effects=True)
    gateway = ToolGateway(registry)
    with run_context("task", caller="a"):
        assert [kind(gateway.call("search")) for _ in range(6)] == ["ok"] * 5 + ["repeated_call"]
        gateway.call("save")
        assert gateway.call("search").ok


def test_every_call_is_logged_once_without_secrets_and_summed_up(tmp_path, monkeypatch):
    monkeypatch.setenv("SITE_TOKEN", KEY)
    log = tmp_path / "日志" / "calls.jsonl"
    registry = registry_of(service(BUSY, "a private result"))
    gateway = ToolGateway(registry, Policy(retries=1, cache_ttl=99), log=log, clock=ManualClock())
    with run_context("task", caller="alice") as run:
        for arguments in [{"query": f"上海\u2028{KEY}"}] * 2 + [
            {"password": "hunter2"},
            '{"password": "hunter2',
        ]:
            gateway.call("search", arguments)
        gateway.call("nope\n", {"x": object()})
    text = log.read_text("utf-8")
    entries = [json.loads(line) for line in text.splitlines()]
    assert entries[0] | {"seconds": None} == {
        "version": 1,
        "time": "1970-01-01T00:00:00.000+00:00",
        "run": run.id,
        "caller": "alice",
        "tool": "search",
        "outcome": "ok",
        "attempts": 2,
        "provider": "search",
        "cache": "miss",
        "seconds": None,
        "arguments": {"query": "上海\u2028[hidden]"},
    }
    assert [entry["outcome"] for entry in entries] == [
        "ok",
        "ok",
        "bad_arguments",
        "bad_arguments",
        "unknown_tool",
    ]
    assert not any(secret in text for secret in (KEY, "hunter2", "private"))
    assert gateway.summary() == summarize_log(log)
    assert gateway.summary().splitlines()[-1].split()[:5] == ["search", "4", "2", "2", "1"]


def test_a_version_1_log_opens_and_a_torn_line_costs_only_itself(tmp_path):
    log = tmp_path / "calls.jsonl"
    old = '{"version": 1, "tool": "add", "outcome": "timeout", "attempts": 3, "cache": "off", "seconds": 2.0}'
    log.write_text(f'{old}\n{{"version": 1, "to')
    ToolGateway(registry_of(add), log=log, clock=ManualClock()).call("add", {"a": 1})
    assert summarize_log(log).splitlines()[1:] == [
        "add       2   1         4       0     1000  timeout 1",
        "1 line(s) left out: damaged, not UTF-8, or from a later version.",
    ]


def test_ctrl_c_is_logged_and_a_lost_log_does_not_lose_the_result(tmp_path):
    def stop():
        raise KeyboardInterrupt

    log = tmp_path / "calls.jsonl"
    gateway = ToolGateway(registry_of(stop, add), log=log)
    with pytest.raises(KeyboardInterrupt):
        gateway.call("stop")
    assert json.loads(log.read_text())["outcome"] == "interrupted"
    log.unlink()
    log.mkdir()
    with pytest.warns(UserWarning, match="could not be logged"):
        assert gateway.call("add", {"a": 1}).data == 2
