"""`research`, offline and with .env pointing at a scripted model on loopback."""

import io
import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import ROOT, call, calls, needs_libraries_of, registry_of

from minimal_agents import HelloAgentsLLM, Run, ScriptedLLMBackend, offline
from minimal_agents.assistant import ResearchAssistant, check_citations, estimate_tokens
from minimal_agents.offline import OfflineModel, OfflineResearch, misbehave
from minimal_course.commands import research as command
from minimal_course.scripts.researcher import MILLION, MILLION_ZH, SHOP, SHOP_ZH, researcher

needs_libraries_of(12)
NOTES = ROOT / "examples/chapter-12/notes"
SUM = calls(call("calc", expression="6*7"))


def report(name="report.md"):
    return Path("research-results", name).read_text("utf-8")


@pytest.fixture
def serve(env_file, course, monkeypatch):
    """Name a model in .env. The research services stay on loopback."""
    with ExitStack() as stack:
        services = stack.enter_context(OfflineResearch())
        monkeypatch.setattr(offline, "connect_research", lambda: offline.Endpoint(services.endpoint))

        def serve(turns):
            model = stack.enter_context(OfflineModel(turns))
            env_file.write_text(
                f"LLM_MODEL_ID=scripted\nLLM_API_KEY=k\nLLM_BASE_URL={model.endpoint['base_url']}"
            )
            return model

        yield serve


def test_offline_it_writes_a_report_and_a_run_whatever_env_says(serve, cli):
    model = serve([])
    code, out, err = cli("research", MILLION_ZH, "--offline")
    assert (code, model.requests, os.environ.get("MINIMAL_AGENTS_OFFLINE")) == (0, [], None)
    assert "scripted" in err
    assert "3 found in their sources, 0 unsupported" in out
    assert all(
        words in report() for words in ["一个节点够用", "每秒 116 次", "scripted model", "sample pages"]
    )
    assert "calc" in cli("trace", "research-results/run.json")[1]


def test_files_mcp_and_web_under_a_tight_budget_and_the_answer_follows_the_data(serve, cli):
    from minimal_agents.bridges.mcp import serve_http

    def shop_traffic() -> dict[str, int]:
        """Searches a day."""
        return {"searches_per_day": 800_000}

    model, tools = serve(researcher), registry_of(shop_traffic)
    tools.register_function(shop_traffic, name="note")
    plan = shutil.copytree(NOTES, Path("notes")) / "plan.md"
    plan.write_text(plan.read_text("utf-8").replace("3 times", "2 times"), "utf-8")
    with serve_http(tools) as server:
        Path("mcp.json").write_text(json.dumps({"mcpServers": {"shop": {"url": server.url}}}))
        for question in (SHOP, SHOP_ZH):
            assert (
                cli("research", question, "--files", "notes", "--mcp", "mcp.json", "--budget", "4300")[0] == 0
            )
    assert "one node is enough" in report()
    assert "一个节点撑不住" in report("report-2.md")
    assert "Your notes so far" in model.requests[-1]["messages"][1]["content"]
    assert max(estimate_tokens(r["messages"]) + estimate_tokens(r["tools"]) for r in model.requests) <= 4300
    assert max(step.usage.prompt_tokens for step in Run.load("research-results/run-2.json").steps) <= 4300
    assert "shop_note" in json.dumps(model.requests[0]["tools"])


@pytest.mark.parametrize(("options", "runs"), [([], False), (["--yes"], True)])
def test_a_side_effect_needs_approval(serve, cli, monkeypatch, options, runs):
    ran = []
    tools = registry_of(lambda: ran.append(1), name="send", description="Send.", side_effects=True).tools()
    monkeypatch.setattr("minimal_course.commands.tools._mcp_tools", lambda *_: [("mail", tools)])
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    serve([calls(call("send")), {"content": "Done."}])
    cli("research", "Send it", "--mcp", "mcp.json", *options)
    assert bool(ran) == runs


def test_a_live_model_takes_any_question_and_its_false_citation_is_flagged(serve, cli):
    serve([SUM, {"content": 'It is 42 [calc "42"], they say [https://never.example "the answer is 42"].'}])
    code, out, _ = cli("research", "What is six sevens?")
    assert code == 1
    assert "[2] https://never.example: No tool returned this source" in out
    assert "1 found in their sources, 1 unsupported" in report()
    assert "scripted model wrote" not in report()


@pytest.mark.parametrize(
    ("ending", "code", "words"),
    [(SUM, 1, "--max-steps"), (misbehave("no_balance"), 2, "Top it up"), (KeyboardInterrupt, 130, "Ctrl-C")],
    ids=["limit", "model", "ctrl-c"],
)
def test_a_run_that_stops_early_is_saved_with_its_notes(serve, cli, monkeypatch, ending, code, words):
    class Interrupted(command.LiveTrace):
        def __call__(self, event):
            if len(event.run.steps) == 3:
                raise KeyboardInterrupt

    if ending is KeyboardInterrupt:
        monkeypatch.setattr(command, "LiveTrace", Interrupted)
    serve([SUM, calls(call("note", source="calc", quote="42")), SUM if code == 130 else ending])
    assert cli("research", "Six sevens?", "--max-steps", "3")[0] == code
    assert all(each in report() for each in [words, "Unfinished", "> 42"])
    assert Run.load("research-results/run.json").steps[0].results[0].data == 42


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["Who won?"], f"outside my script. I am not a language model, and know only:\n{MILLION}"),
        ([" "], "question is empty"),
        ([MILLION, "--max-steps", "0"], "Give 1 or more"),
        ([MILLION, "--budget", "0"], "Give at least"),
        ([MILLION, "--files", "nope"], "not a folder"),
        ([MILLION, "--out", "taken/below"], "Give --out another folder"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(cli, arguments, words):
    Path("taken").touch()
    code, _, err = cli("research", *arguments)
    assert (code, Path("research-results").exists()) == (2, False)
    assert words in err


def test_a_replay_checks_the_citations_against_todays_pages(tmp_path):
    from minimal_agents.research import research_registry

    def research(turns, question=MILLION):
        return ResearchAssistant(HelloAgentsLLM(backend=turns), tools).trace(question)

    with OfflineResearch() as web:
        tools = research_registry(**web.endpoint)
        research(ScriptedLLMBackend(researcher)).save(tmp_path / "run.json")
        saved = Run.load(tmp_path / "run.json")
        assert [c.verdict for c in check_citations(research(ScriptedLLMBackend.from_run(saved)))] == [
            "found"
        ] * 3
        web.fail_next("pages", times=2)
        verdicts = [c.verdict for c in check_citations(research(ScriptedLLMBackend.from_run(saved)))]
        assert verdicts == ["snippet_only", "found", "snippet_only"]
        assert "visit failed" in research(ScriptedLLMBackend(researcher)).answer
        assert "needs a file" in research(ScriptedLLMBackend(researcher), SHOP).answer
        assert "outside my script" in research(ScriptedLLMBackend(researcher), "Who won?").answer


def test_a_run_that_cannot_be_saved_is_shown(cli, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("minimal_course.commands.research.save_report", full)
    code, out, err = cli("research", MILLION)
    assert (code, "## Citations" in out, "No space left" in err) == (2, True, True)
