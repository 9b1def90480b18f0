"""The autograder for homework 9.2. It hands your code a ManualClock, so nothing really waits."""

from minimal_agents import Tool, ToolError, ToolRegistry, ToolResult
from minimal_agents.course.checks import check, expect
from minimal_agents.gateway import ManualClock


class Bench:
    """The student's cache, over tools that number their runs. They fail while `down` is set."""

    def __init__(self, attempt):
        self.clock = ManualClock(attempt.random.randrange(1000, 9000))
        self.ttl = attempt.random.randrange(100, 900)
        self.arguments = {"query": attempt.word()}
        self.runs, self.down = 0, False
        registry = ToolRegistry()
        for name in ("search", "visit", "calc", "send"):
            registry.register(Tool(name, name, {"type": "object"}, self.tool, side_effects=name == "send"))
        ttls = {"search": self.ttl, "visit": self.ttl * 10, "send": self.ttl}
        self.cache = attempt.code.Cache(registry, ttls, self.clock)

    def tool(self, query):
        self.runs += 1
        if self.down:
            raise ToolError("The service is down.", retryable=True)
        return f"run {self.runs}"

    def ask(self, name="search", question="What is it?"):
        result = self.cache.call(name, dict(self.arguments), question)
        expect(isinstance(result, ToolResult), "call to return a ToolResult", result)
        return result.data if result.ok else "a failure"


def expect_data(got, wanted, why):
    expect(got == wanted, f"{wanted!r} from call. {why}", got)


@check
def test_equal_calls_share_a_key(attempt):
    word = attempt.word()

    def key(name, arguments):
        got = attempt.code.cache_key(name, arguments)
        expect(isinstance(got, str), "cache_key to return a string", got)
        return got

    one = {"query": word, "filter": {"year": 2024, "sites": ["a", "b"]}}
    same = {"filter": {"sites": ["a", "b"], "year": 2024}, "query": word}
    keys = key("search", one), key("search", same)
    expect(keys[0] == keys[1], f"the same key for {one} and {same}", keys)
    for first, second in [
        (("search", one), ("scholar", one)),
        (("search", {"query": word}), ("search", {"query": word + "s"})),
        (("search", {"query": word}), ("search", {"title": word})),
        (("search", {"sites": ["a", "b"]}), ("search", {"sites": ["b", "a"]})),
    ]:
        expect(key(*first) != key(*second), f"different keys for {first} and {second}", key(*first))


@check
def test_spots_a_question_about_what_is_new(attempt):
    word = attempt.word()
    fresh = [f"Latest {word}?", f"Is {word} out NOW?", f"today's {word}", f"{word}的latest版本"]
    fresh += [f"{word}今天怎么样", f"{word}的最新版本", f"刚发布的{word}"]
    for question in [*fresh, f"Do you know {word}?", f"{word} is nowhere", f"{word}的新手教程", ""]:
        got = attempt.code.wants_fresh(question)
        expect(bool(got) == (question in fresh), f"wants_fresh({question!r}) to be {question in fresh}", got)


@check
def test_each_tool_has_its_lifetime(attempt):
    bench = Bench(attempt)
    cache, arguments, ttl = bench.cache, bench.arguments, bench.ttl
    got = cache.look_up("search", arguments)
    expect(got is None, "None from look_up. The cache is empty", got)
    results = {name: ToolResult.success(attempt.word()) for name in ("search", "visit")}
    for name, result in results.items():
        cache.store(name, arguments, result)
    start = bench.clock.now()
    for name, age in [("search", ttl - 1), ("search", ttl), ("visit", ttl), ("visit", ttl * 10)]:
        bench.clock.sleep(start + age - bench.clock.now())
        lifetime = ttl if name == "search" else ttl * 10
        got, wanted = cache.look_up(name, arguments), results[name] if age < lifetime else None
        why = f"The entry for {name} is {age} s old. Its lifetime is {lifetime} s"
        expect(got == wanted, f"{'the stored result' if age < lifetime else None} from look_up. {why}", got)
    cache.store("calc", arguments, ToolResult.success(1))
    got = cache.look_up("calc", arguments)
    expect(got is None, "None from look_up. calc is not in ttls, so its lifetime is 0", got)


@check
def test_a_hit_saves_a_call(attempt):
    bench = Bench(attempt)
    expect_data(bench.ask(), "run 1", "This is the first call")
    bench.clock.sleep(bench.ttl - 1)
    expect_data(bench.ask(), "run 1", "The same call is stored, and has 1 s left to live")
    expect(bench.runs == 1, "1 run of the tool. The second call was a hit, and must not run it", bench.runs)
    bench.clock.sleep(2)
    expect_data(bench.ask(), "run 2", "The lifetime is over. A hit must not make it longer")
    expect_data(bench.ask(), "run 2", "The old entry ran out, and the new result must be stored")


@check
def test_failures_and_side_effects_are_not_reused(attempt):
    bench = Bench(attempt)
    bench.down = True
    expect_data(bench.ask(), "a failure", "The service is down")
    bench.down = False
    expect_data(bench.ask(), "run 2", "The service works again. Do not store a failure")
    bench = Bench(attempt)
    got = [bench.ask("send"), bench.ask("send")]
    expect_data(got, ["run 1", "run 2"], "A tool with side effects runs every time, even if it is in ttls")


@check
def test_a_fresh_question_renews_the_entry(attempt):
    bench = Bench(attempt)
    bench.ask()
    expect_data(bench.ask(question="What is the latest?"), "run 2", "The question has 'latest': run the tool")
    expect_data(bench.ask(), "run 2", "The last question had 'latest'. Its result must replace the old one")
    bench.down = True
    expect_data(bench.ask(question="今天呢"), "a failure", "The question has '今天', and the service is down")
    expect_data(bench.ask(), "run 2", "The last call failed. That must not change the stored entry")
