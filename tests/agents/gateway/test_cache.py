import sqlite3
import subprocess
import sys
import threading
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

import pytest
from support import registry_of

from minimal_agents import ToolError, run_context
from minimal_agents.gateway import ManualClock, MemoryCache, Policy, SQLiteCache, ToolGateway
from minimal_agents.gateway import cache as _cache


@pytest.fixture
def path(tmp_path):
    return tmp_path / "我的 cache" / "cache.sqlite"


@pytest.fixture(params=["memory", "sqlite"])
def make_store(request, path):
    return MemoryCache if request.param == "memory" else lambda **options: SQLiteCache(path, **options)


def cached(store=None, clock=None):
    asked = []

    def search(query: str, top_k: int = 3, latest_only: bool = False):
        asked.append(query)
        if query == "fail":
            raise ToolError("No.")
        return {"fetch": len(asked)}

    def visit(query: str):
        return search(query)

    policies = {"search": Policy(cache_ttl=60), "visit": Policy(cache_ttl=3600)}
    return ToolGateway(registry_of(search, visit), policies=policies, cache=store, clock=clock), asked


def fetch(gateway, query="上海", tool="search", **more):
    return gateway.call(tool, {"query": query, **more}).data["fetch"]


def test_each_tool_has_its_own_lifetime(make_store):
    clock = ManualClock()
    gateway, _ = cached(make_store(), clock)
    assert [fetch(gateway), fetch(gateway, tool="visit")] == [1, 2]
    clock.sleep(59)
    assert fetch(gateway) == 1
    clock.sleep(1)
    assert [fetch(gateway), fetch(gateway, tool="visit")] == [3, 2]


def test_a_store_of_your_own_is_used_even_while_it_is_empty():
    class DictStore(dict):
        def put(self, key, content, time):
            self[key] = content, time

    store = DictStore()
    gateway, _ = cached(store)
    assert [fetch(gateway), fetch(gateway), len(store)] == [1, 1, 1]


def test_calls_that_mean_the_same_share_an_entry_and_others_do_not(make_store):
    gateway, _ = cached(make_store())
    gateway.call("search", {"query": "上海"}).data["fetch"] = "changed by the caller"
    assert gateway.call("search", '{"top_k": 3, "query": "\\u4e0a\\u6d77"}').data == {"fetch": 1}
    assert [fetch(gateway, top_k=4), fetch(gateway, "北京")] == [2, 3]


def test_failures_are_never_cached(make_store):
    gateway, asked = cached(make_store())
    assert [gateway.call("search", {"query": "fail"}).ok for _ in range(2)] == [False, False]
    assert len(asked) == 2


def test_the_size_is_bounded_and_the_least_recently_used_goes(make_store):
    store = make_store(max_bytes=100)
    for key in "abc":
        store.put(key, "文" * 10, 0)
    store.get("a")
    store.put("d", "文" * 10, 0)
    store.put("huge", "x" * 100, 0)
    assert [key for key in ("a", "b", "c", "d", "huge") if store.get(key)] == ["a", "c", "d"]


def test_the_file_stays_bounded_too(path):
    store = SQLiteCache(path, max_bytes=100_000)
    for number in range(300):
        store.put(str(number), "x" * 5_000, 0)
    assert path.stat().st_size < 200_000


@pytest.mark.parametrize(
    ("task", "query", "fresh"),
    [
        ("What is the LATEST Qdrant release?", "qdrant", True),
        ("Qdrant刚发布了什么", "qdrant", True),
        ("今天天气", "weather", True),
        ("查一下latest版本", "qdrant", True),
        ("Tell me about Qdrant", "qdrant 最新", True),
        ("Do you know concurrent snow?", "qdrant", False),
    ],
)
def test_asking_for_what_is_new_bypasses_the_cache_and_renews_it(task, query, fresh):
    gateway, _ = cached()
    fetch(gateway, query, latest_only=False)
    with run_context(task, caller="a"):
        assert fetch(gateway, query, latest_only=False) == 1 + fresh
    if "最新" not in query:
        assert fetch(gateway, query) == 1 + fresh


@pytest.mark.parametrize(
    "outcome", ["found", ToolError("No."), KeyboardInterrupt()], ids=["ok", "failure", "ctrl-c"]
)
def test_equal_calls_at_the_same_moment_run_once(make_store, monkeypatch, outcome):
    waiting, ran = threading.Semaphore(0), []

    class Watched(Future):
        def result(self):
            waiting.release()
            return super().result()

    def slow():
        ran.append(all(waiting.acquire(timeout=10) for _ in range(7)))  # until the other seven are waiting
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    monkeypatch.setattr(_cache, "Future", Watched)
    gateway = ToolGateway(registry_of(slow), Policy(cache_ttl=9), cache=make_store())
    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(gateway.call, "slow") for _ in range(8)]
    results = [future.result().ok for future in futures if not future.exception()]
    assert ran == [True]
    assert results == [outcome == "found"] * (7 if isinstance(outcome, KeyboardInterrupt) else 8)


def test_the_file_outlives_the_gateway_and_holds_no_arguments(path):
    fetch(cached(SQLiteCache(path))[0], "private-query")
    gateway, asked = cached(SQLiteCache(path))
    assert (fetch(gateway, "private-query"), asked) == (1, [])
    assert b"private-query" not in path.read_bytes()


def test_a_version_1_file_opens_with_its_keys(path):
    """The table and the key as version 1 wrote them."""
    key = "60695215469f4739206b88af824064cc321fbc4c320b8901b11fa42a5404150b"
    content = b'{"ok": true, "data": {"fetch": 41}}'
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE results (key TEXT PRIMARY KEY, used INTEGER, size INTEGER, time REAL, crc INTEGER,"
            " content BLOB); PRAGMA application_id = 1835100003; PRAGMA user_version = 1;"
        )
        database.execute(
            "INSERT INTO results VALUES (?, 1, 99, 0, ?, ?)", [key, zlib.crc32(content), content]
        )
    assert fetch(cached(SQLiteCache(path), ManualClock())[0]) == 41


@pytest.mark.parametrize("reopen", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 999,
        lambda data: data[:5000],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
    ids=["junk", "cut short", "pages overwritten"],
)
def test_a_damaged_file_is_set_aside(path, damage, reopen):
    gateway, _ = cached(SQLiteCache(path))
    fetch(gateway)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.warns(UserWarning, match="damaged"):
        gateway = cached(SQLiteCache(path))[0] if reopen else gateway
        first = fetch(gateway)
    assert fetch(gateway) == first
    assert [aside.read_bytes() for aside in path.parent.glob("*.damaged-*")] == [damaged]


def test_damage_inside_a_result_is_a_miss(path):
    gateway, _ = cached(SQLiteCache(path))
    fetch(gateway)
    path.write_bytes(path.read_bytes().replace(b'"fetch": 1', b'"fetch": 7'))
    assert fetch(gateway) == 2


@pytest.mark.parametrize(
    ("change", "words"), [("application_id = 0", "other database"), ("user_version = 2", "later")]
)
def test_another_database_is_refused_and_left_alone(path, change, words):
    SQLiteCache(path)
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(ValueError, match=words):
        SQLiteCache(path)
    assert path.read_bytes() == before


STUCK_WRITER = """
import sys
from minimal_agents.gateway import SQLiteCache
store = SQLiteCache(sys.argv[1])
store.put("theirs", "shared", 1)
def half_a_write(database):
    database.execute("PRAGMA cache_size = 1")  # so that the unfinished write really reaches the file
    database.execute("UPDATE results SET content = zeroblob(2000000)")
    print("writing", flush=True)
    sys.stdin.read()
store._transaction(half_a_write)
"""


def test_two_processes_share_a_file_and_one_killed_in_mid_write_leaves_it_readable(path):
    store = SQLiteCache(path)
    store.put("ours", "kept", 1)
    command = [sys.executable, "-c", STUCK_WRITER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline().strip() == b"writing"
        assert path.stat().st_size > 1_000_000
        writer.kill()
    assert (store.get("ours"), store.get("theirs")) == (("kept", 1), ("shared", 1))
    assert not list(path.parent.glob("*.damaged-*"))


def test_a_read_after_a_write_is_current_even_in_another_program(tmp_path):
    def stock():
        reads.append(shelf[0])
        return shelf[0]

    def sell():
        shelf[0] -= 1

    def gateway():
        return ToolGateway(
            registry, Policy(cache_ttl=60), cache=SQLiteCache(tmp_path / "c"), clock=ManualClock()
        )

    shelf, reads, registry = [2], [], registry_of(stock)
    registry.register_function(sell, side_effects=True)
    seen = [gateway().call(name).data for name in ("stock", "stock", "sell", "stock", "stock")]
    assert (seen, reads) == ([2, 2, None, 1, 1], [2, 1])


def test_endless_retries_are_refused_when_the_policy_is_made():
    with pytest.raises(ValueError, match="endless"):
        Policy(retries=float("inf"))
