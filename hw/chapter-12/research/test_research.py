"""The autograder for homework 12.2. Its runs are scripted, and its pages and files are made up afresh."""

import re
from pathlib import Path

from minimal_agents import (
    HelloAgentsLLM,
    MinimalAgent,
    Run,
    ScriptedLLMBackend,
    Tool,
    ToolError,
    ToolRegistry,
)
from minimal_agents.course.checks import as_on_chinese_windows, check, expect, expect_equal


class World:
    """A page that is read twice, a lead that is not, a page that is gone, and two lines of a file."""

    def __init__(self, attempt):
        self.page, self.lead, self.gone = (f"https://{attempt.word()}.example" for _ in range(3))
        self.file, self.line = f"{attempt.word()}.md", attempt.random.randint(2, 90)
        self.texts = [f"{attempt.word()} says: {attempt.word()}" for _ in range(5)]
        self.question = f"{attempt.word()} 是什么？"

    def search(self):
        return {"results": [{"url": self.lead, "snippet": self.texts[4]}]}

    def visit(self, url, part):
        if url == self.gone:
            raise ToolError("The page is missing.")
        return {"url": self.page, "passages": [self.texts[part]]}  # any other address redirects here

    def read_lines(self):
        return {
            "path": self.file,
            "content": f"{self.line}: {self.texts[2]}\n{self.line + 1}: {self.texts[3]}\n",
        }

    def agent(self, *ending, max_steps=5):
        registry = ToolRegistry()
        for function in (self.search, self.visit, self.read_lines):
            registry.register(Tool(function.__name__, "A sample tool.", {"type": "object"}, function))
        visits = [(self.gone, 0), (self.page, 0), (f"{self.page}/old", 1)]
        gone, first, second = ({"name": "visit", "arguments": {"url": u, "part": p}} for u, p in visits)
        turns = [
            {"tool_calls": [{"name": "search"}, gone, first]},
            {"tool_calls": [second, {"name": "read_lines"}]},
        ]
        llm = HelloAgentsLLM(backend=ScriptedLLMBackend([*turns, *ending]))
        return MinimalAgent("researcher", llm, registry, max_steps=max_steps)


def report_on(attempt, world, answer):
    report = attempt.code.write_report(world.agent({"content": answer}).trace(world.question))
    expect(isinstance(report, str), "write_report to return a string", report)
    return report


def expect_saved(path, folder, number, world):
    expect(isinstance(path, Path), "research to return the report's Path", path)
    expect_equal(path.name, f"report-{number}.md", "the name of the report")
    for name in (path.name, f"run-{number}.json"):
        expect((folder / name).is_file(), f"{name} in the folder", [file.name for file in folder.glob("*")])
    data = (folder / path.name).read_bytes()
    wanted = 'a report in UTF-8. Write it with encoding="utf-8". Without that, Chinese Windows uses GBK'
    expect(world.question.encode("gbk") not in data, wanted, "a report in GBK")
    text = data.decode("utf-8", "replace")
    expect(world.question in text, f"the question {world.question!r} in the report, in UTF-8", text)
    run = Run.load(folder / f"run-{number}.json")
    expect_equal(sum(len(step.results) for step in run.steps), 5, "the number of results in the saved run")


@check
def test_collects_only_what_was_read(attempt):
    world = World(attempt)
    got = attempt.code.evidence_of(world.agent({"content": "Done."}).trace(world.question))
    expect(isinstance(got, dict), "evidence_of to return a dict", got)
    expected = {world.page: world.texts[:2]}
    expected |= {f"{world.file}:{world.line + n}": [world.texts[2 + n]] for n in (0, 1)}
    why = "A search or a failed visit does not count. Take each URL from the result, not from the call"
    expect(sorted(got) == sorted(expected), f"the sources {sorted(expected)}. {why}", sorted(got))
    for source, texts in expected.items():
        expect_equal(got[source], texts, f"the evidence for {source}")


@check
def test_gives_each_verdict(attempt):
    one, two, three, four = (attempt.word() for _ in range(4))
    evidence = {
        "a.md:1": [f"It is {one}.", f"{two.upper()}  is\nfine."],
        "a.md:2": [f"{three} 很好"],
        "b": [],
    }
    for source, quote, expected in [
        ("a.md:1", f"is {one}", "found"),
        ("a.md:1", f"{two.title()} is  fine", "found"),
        ("a.md:2", "很好", "found"),
        ("a.md:1", f"It is {four}", "misquoted"),
        ("a.md:1", f"{three} 很好", "misquoted"),
        ("a.md:1", f"{one}. {two}", "misquoted"),
        ("b", one, "misquoted"),
        ("a.md:1", " ", "no_quote"),
        ("a.md:3", f"is {one}", "not_read"),
        ("a.md:3", "", "not_read"),
    ]:
        got = attempt.code.verdict(source, quote, evidence)
        expect(got == expected, f"{expected!r} from verdict({source!r}, {quote!r}, {evidence})", got)


@check
def test_the_report_flags_what_is_unsupported(attempt):
    world, claim = World(attempt), attempt.word()
    good = [(world.page, world.texts[1]), (f"{world.file}:{world.line}", world.texts[2])]
    bad = [(world.lead, world.texts[4]), (f"{world.file}:{world.line + 1}", world.texts[2])]
    cited = attempt.random.sample(good + bad, 4)
    report = report_on(attempt, world, claim + "".join(f' [{source} "{quote}"]' for source, quote in cited))
    expect(f"# {world.question}" in report, f"the heading '# {world.question}' in the report", report)
    expect(claim in report, f"the answer in the report. It begins with {claim!r}", report)
    lines = [line for line in report.splitlines() if claim not in line]
    for source, quote in cited:
        own = [line for line in lines if source in line and quote in line]
        expect(own, f"a line with {source!r} and {quote!r}. Each citation needs its own line", lines)
        flagged = (source, quote) in bad
        expect(
            ("UNSUPPORTED" in own[0]) == flagged,
            f"{'' if flagged else 'no '}UNSUPPORTED in this line",
            own[0],
        )


@check
def test_other_peoples_text_stays_text(attempt):
    world = World(attempt)
    world.question = "<q>"
    report = report_on(attempt, world, f'<answer>\n# {attempt.word()} [<source> "<quote>"]')
    for part in ("q", "answer", "source", "quote"):
        expect(f"\\<{part}" in report, f"\\<{part}\\> in the report. Put the text through escape()", report)
        expect(
            not re.search(rf"(?<!\\)<{part}", report),
            f"a backslash before every <{part}>. Use escape() each time",
            report,
        )


@check
def test_saves_without_overwriting(attempt):
    world = World(attempt)
    earlier = [attempt.write(f"out/{name}", "mine") for name in ("report-1.md", "run-2.json", "report-4.md")]
    folder = earlier[0].parent
    for number in (3, 5):
        research, agent = attempt.code.research, world.agent({"content": "Done."})
        with as_on_chinese_windows():
            path = research(agent, world.question, folder)
        for file in earlier:
            expect_equal(file.read_text("utf-8", "replace"), "mine", f"the text of the earlier {file.name}")
        expect_saved(path, folder, number, world)


@check
def test_a_stopped_run_is_saved(attempt):
    def press_ctrl_c(messages, tools):
        raise KeyboardInterrupt

    world, folder = World(attempt), attempt.write("out/readme.txt", "").parent
    for number, agent in enumerate([world.agent(max_steps=2), world.agent(), world.agent(press_ctrl_c)], 1):
        research = attempt.code.research
        try:
            with as_on_chinese_windows():
                path = research(agent, world.question, folder)
        except KeyboardInterrupt:
            expect(
                False,
                "research to catch KeyboardInterrupt. `except Exception` misses it",
                "it was not caught",
            )
        expect_saved(path, folder, number, world)
