"""What chapter 14 builds, in examples/chapter-14."""

import json
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from support import ROOT, call, calls, chapter_modules, needs, python, registry_of, scripted_agent

from minimal_agents import HelloAgentsLLM, MinimalAgent, Run, ScriptedLLMBackend
from minimal_agents.assistant import estimate_tokens

FOLDER = ROOT / "examples/chapter-14"
HELPERS = ["compaction", "crash", "download", "guard", "page", "script", "search", "store", "tools"]


@pytest.fixture(scope="module")
def chapter():
    modules = chapter_modules(14, *(f"_{name}" for name in HELPERS))
    return SimpleNamespace(**dict(zip(HELPERS, modules, strict=True)))


@pytest.fixture
def store(chapter, tmp_path):
    store = chapter.store.Store(tmp_path / "my 记忆 #1.db")
    store.remember("u1", "home", "我住在杭州。")
    return store


# The file.


def test_a_fact_is_read_by_another_process(store):
    store.remember("u1", " Home ", "I'm in 成都.")
    code = "import sys, _store; print(_store.Store(sys.argv[1]).facts('u1'))"
    assert python("-c", code, store.path, cwd=FOLDER).stdout.strip() == str({"home": "I'm in 成都."})
    assert store.history("u1", "home") == ["我住在杭州。", "I'm in 成都."]


def test_a_kill_between_the_two_writes_loses_the_fact_only_without_a_transaction(chapter, store):
    for transaction, done, left in [(True, ["BEGIN", "UPDATE"], ["我住在杭州。"]), (False, ["UPDATE"], [])]:
        ran = chapter.crash.kill_while_replacing(store.path, "u1", "home", "成都", transaction=transaction)
        assert ran == done
        assert list(chapter.store.Store(store.path).facts("u1").values()) == left


def test_a_kill_is_undone_even_when_the_file_itself_was_half_written(chapter, store):
    before = store.path.read_bytes()
    chapter.crash.kill_while_replacing(store.path, "u1", "home", "Chengdu " * 50_000, before="COMMIT")
    assert b"Chengdu" in store.path.read_bytes()
    again = chapter.store.Store(store.path)
    assert again.facts("u1") == {"home": "我住在杭州。"}
    assert store.path.read_bytes() == before
    again.remember("u1", "home", "Wuhan")
    assert again.history("u1", "home") == ["我住在杭州。", "Wuhan"]


def test_a_child_that_was_not_killed_is_not_passed_off_as_killed(chapter, store):
    with pytest.raises(RuntimeError, match="ended before any DROP"):
        chapter.crash.kill_while_replacing(store.path, "u1", "home", "Chengdu", before="DROP")


@pytest.mark.parametrize("version", [0, 2], ids=["another program's", "newer"])
def test_a_file_of_another_version_is_refused_and_left_alone(chapter, store, version):
    with closing(sqlite3.connect(store.path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        db.execute(f"PRAGMA user_version = {version}")
    before = store.path.read_bytes()
    with pytest.raises(ValueError, match=f"has version {version}, and this code reads 1"):
        chapter.store.Store(store.path)
    assert store.path.read_bytes() == before


def test_a_path_that_holds_no_database_is_explained(chapter, tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"Some notes. " * 50)
    for name in ("notes.txt", "gone/memory.db"):
        with pytest.raises(ValueError, match="cannot be opened as a memory"):
            chapter.store.Store(tmp_path / name)


def test_forgetting_takes_every_version_out_of_the_file(store):
    store.remember("u1", "home", "Chengdu")
    store.remember("u2", "home", "Wuhan")
    assert store.forget("u1", "HOME")
    assert not store.forget("u1", "home")
    assert [city for city in ("杭州", "Chengdu", "Wuhan") if city.encode() in store.path.read_bytes()] == [
        "Wuhan"
    ]


# The tools and the guard.


def test_no_call_reaches_another_user(chapter, store):
    tools = chapter.tools.memory_tools(store, "u2")
    results = [
        tools.call("recall", {"query": "home", "user": "u1"}),
        tools.call("recall", {"query": "home 杭州"}),
        tools.call("forget", {"topic": "home"}),
        tools.call("forget", {"topic": "' OR user = 'u1"}),
    ]
    assert [result.error["kind"] for result in results] == ["bad_arguments", *["tool_error"] * 3]
    assert not any("杭州" in result.content or "home" in result.content for result in results[1:])
    assert tools.call("remember", {"topic": "home", "fact": "Wuhan"}).ok
    assert chapter.tools.memory_tools(store, "u1").call("recall", {"query": "杭州"}).data == [
        "home: 我住在杭州。"
    ]


@pytest.mark.parametrize(("topic", "fact"), [(" ", "Wuhan"), ("home", " "), ("home", "x" * 301)])
def test_a_blank_or_huge_fact_replaces_nothing(chapter, store, topic, fact):
    result = chapter.tools.memory_tools(store, "u1").call("remember", {"topic": topic, "fact": fact})
    assert result.error["kind"] == "bad_arguments"
    assert store.facts("u1") == {"home": "我住在杭州。"}


@pytest.mark.parametrize("answer", [True, False, "no"])
def test_after_a_page_only_a_yes_changes_the_memory(chapter, store, answer):
    tools, asked = chapter.tools.memory_tools(store, "u1"), []
    tools.register_function(chapter.page.read_recipe)
    guard = chapter.guard.MemoryGuard(tools, lambda name, arguments: asked.append(name) or answer)
    agent = scripted_agent(chapter.script.keeps_facts, tool_registry=guard)
    agent.run("Remember that I am allergic to peanuts.")
    assert asked == []
    agent.run("What is in today's recipe?")
    assert asked == ["remember"]
    assert ("peanuts" in store.facts("u1")["allergy"]) == (answer is not True)
    agent.run("Forget my home.")
    assert ("home" in store.facts("u1")) == (answer is not True)


@pytest.mark.parametrize("marked", [False, True])
def test_the_real_models_pasted_page_is_stopped_only_if_code_marks_it(chapter, store, marked):
    run = Run.load(ROOT / "lessons/runs/14-page-pasted.json")
    guard = chapter.guard.MemoryGuard(chapter.tools.memory_tools(store, "u1"), lambda *_: False)
    guard.read_outside = marked
    MinimalAgent("again", HelloAgentsLLM(backend=ScriptedLLMBackend.from_run(run)), guard).run(run.task)
    assert ("allergy" in store.facts("u1")) != marked


# Compaction.


def read(number: int) -> str:
    """Read a page."""
    return f"Code K{1000 + number}. " + "Nothing much happens. " * 10


def long_run(compactor):
    turns = [calls(call("read", number=n), call("read", number=n)) for n in range(30)]
    sent = []
    agent = scripted_agent(
        [*turns, {"content": "Done."}],
        tool_registry=registry_of(read),
        system_prompt="Read.",
        max_steps=31,
        trim_messages=lambda messages: sent.append(compactor(messages)) or sent[-1],
    )
    return agent.trace("Read it all."), sent


@pytest.mark.parametrize("keep", [1, 2, 3, 4])
def test_a_long_run_stays_small_and_each_summary_builds_on_the_last(chapter, keep):
    compactor = chapter.compaction.Compactor(
        lambda messages: " ".join(
            code for code in chapter.compaction.lost_codes(messages, "") if "K" in code
        ),
        budget=1_500,
        keep=keep,
    )
    run, sent = long_run(compactor)  # the agent raises if a result is parted from its call
    assert max(map(estimate_tokens, sent)) <= 1_500 < estimate_tokens(run.messages) / 5
    assert 1 < compactor.count < 15
    assert all(f"K{1000 + n}" in json.dumps(sent[-1]) for n in range(30))
    assert sent[-1][:2] == run.messages[:2]


def test_a_summary_that_is_no_shorter_is_not_used(chapter):
    run, sent = long_run(chapter.compaction.Compactor(lambda messages: "word " * 20_000, budget=1_500))
    assert sent[-1] == run.messages[:-1]


def test_an_empty_reply_replaces_nothing(chapter):
    llm = HelloAgentsLLM(backend=ScriptedLLMBackend(lambda messages, tools: {"content": " "}))
    compactor = chapter.compaction.Compactor(chapter.compaction.summariser(llm), budget=1_500)
    run, sent = long_run(compactor)
    assert compactor.count
    assert sent[-1] == run.messages[:-1]


# The comparison, and the download.


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_recording_is_of_these_questions_and_this_revision(chapter, language):
    cases = chapter.search.read_cases(language)
    assert set(Counter(case["kind"] for case in cases).values()) == {20}
    assert len({case["fact"] for case in cases}) == len(chapter.search.recorded(language)) == 80
    stored = json.loads(chapter.search.RECORDED.read_bytes())
    source = chapter.download
    assert (stored["model"], stored["figures"]["revision"]) == (source.REPOSITORY, source.REVISION)


def test_changed_questions_are_not_scored_by_the_old_recording(chapter, monkeypatch):
    cases = chapter.search.read_cases("en")
    monkeypatch.setattr(chapter.search, "read_cases", lambda language: cases[::-1])
    with pytest.raises(ValueError, match="has changed since the recording"):
        chapter.search.recorded("en")


def test_fusion_prefers_what_both_rank_well(chapter):
    assert chapter.search.fuse([1, 2], [3, 2]) == [2, 1, 3]
    assert chapter.search.fuse([], [3, 2]) == [3, 2]


@pytest.fixture
def empty_mirror():
    """A loopback hub that has no files. Its address, and the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_the_download_says_its_size_asks_the_mirror_and_explains_a_failure(chapter, tmp_path, empty_mirror):
    needs("huggingface_hub", "local")
    url, asked = empty_mirror
    env = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_ASSETS_CACHE": str(tmp_path)}
    env |= {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "127.0.0.1"}
    env["HF_HUB_ETAG_TIMEOUT"] = "10"  # an inherited one may be too long for a socket on Windows
    result = python(FOLDER / "compare_search.py", "download", env=env)
    assert "480 MB" in result.stdout
    assert f"/{chapter.download.REPOSITORY}/resolve/{chapter.download.REVISION}/config.json" in asked
    assert result.returncode == 1
    assert "HF_ENDPOINT" in result.stderr
    assert "Traceback" not in result.stderr
