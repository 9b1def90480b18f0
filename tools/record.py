"""Records the small model's runs that the lessons read, in lessons/runs. Set the model up first.

    python tools/record.py [CHAPTER ...]

Each scene runs once, and is saved as it came. If a run changes, rewrite what the lesson says of it.
"""

import argparse
import hashlib
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from minimal_agents import HelloAgentsLLM, MinimalAgent, ReActAgent, StepLimitError, ToolRegistry, ToolResult
from minimal_agents.assistant import ResearchAssistant
from minimal_agents.bridges.langchain import LangChainToolkit
from minimal_agents.bridges.mcp import MCPToolkit
from minimal_agents.display import show_trace
from minimal_agents.evaluation import read_cases
from minimal_agents.gateway import ManualClock, Policy, ToolGateway
from minimal_agents.llm import small
from minimal_agents.offline import OfflineResearch, OfflineSite
from minimal_agents.qa import SearchFirst, file_agent
from minimal_agents.research import research_registry
from minimal_agents.toolkits.files import FileTools
from minimal_agents.toolkits.web import PageReader, Tavily
from minimal_course.scripts.researcher import SHOP

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES, RUNS = ROOT / "examples", ROOT / "lessons/runs"


def first_call() -> None:
    question, clock = "What time is it?", f"The time is {datetime.now():%Y-%m-%d %H:%M}."
    record("01-clock-in-system", agent(prompt=clock), question)
    record("01-clock-in-question", agent(), f"{clock}\n{question}")


def react() -> None:
    company = example("chapter-2/_company.py")
    clock = ReActAgent("clock", model(), functions(company.find_office, company.get_time), max_steps=3)
    record("02-rules-alone", clock, company.QUESTION)
    shown = company.worked_example(lambda data: ToolResult.success(data).content)
    record("02-worked-example", clock, company.QUESTION, shown)


def tools() -> None:
    weather = example("chapter-3/tool/teaching_weather_tool.py")

    def compare_cities(cities: list[str]) -> dict[str, Any]:
        """Find the warmest and the coldest of several cities. Give their names in English."""
        ranked = sorted(map(weather.get_weather, cities), key=lambda found: found["temperature_c"])
        return {"warmest": ranked[-1], "coldest": ranked[0]}

    question = "Which is the warmest: Beijing, Shanghai or Guangzhou?"
    record("03-model-compares", agent(functions(weather.get_weather)), question)
    record("03-code-compares", agent(functions(compare_cities)), question)


def defining_tools() -> None:
    way2 = example("chapter-4/way2_decorator.py")
    both = toolkits(LangChainToolkit([way2.to_fahrenheit, way2.get_forecast]))
    question = "Give me Shanghai's highs for the next 3 days, and the first in Fahrenheit."
    record("04-at-once", agent(both), question)
    record("04-one-at-a-time", agent(both, way2.PROMPT, parallel_tool_calls=False), question)


def calling_tools() -> None:
    shop, question = example("chapter-5/_shop.py"), example("chapter-5/_script.py").QUESTION
    record("05-guessed-table", agent(toolkits(LangChainToolkit(shop.TOOLS))), question)
    record("05-tables-given", agent(toolkits(LangChainToolkit(shop.TOOLS)), shop.PROMPT), question)


def files() -> None:
    folder, question = EXAMPLES / "chapter-6/knowledge", "What did Yun Tianming buy, and for whom?"
    record("06-model-searches", file_agent(model(), folder), question)
    record("06-code-searches", MinimalAgent("files", model(), trim_messages=SearchFirst(folder)), question)


def mcp() -> None:
    server = [str(EXAMPLES / "chapter-7/weather_server.py"), "--serve"]
    with MCPToolkit(command=sys.executable, args=server) as weather:
        question = "广州今天要带伞吗？"
        record("07-as-served", agent(toolkits(weather)), question)
        [tool] = weather.tools()
        city = {"type": "string", "enum": ["Beijing", "Shanghai", "Guangzhou"]}
        mended = ToolRegistry()
        mended.register(replace(tool, parameters=tool.parameters | {"properties": {"city": city}}))
        record("07-with-an-enum", agent(mended), question)


def research() -> None:
    question = example("chapter-8/_script.py").QUESTION
    with OfflineResearch() as web:
        record("08-every-tool", agent(research_registry(**web.endpoint)), question)
        search = functions(Tavily(**web.endpoint["tavily"]).search)
        record("08-one-step", agent(search), "Look up how many queries a second one Qdrant node sustained.")


def gateway() -> None:
    swap = example("chapter-9/swap_vendor.py")
    with OfflineResearch() as web:
        search = functions(Tavily(**web.endpoint["tavily"]).search)
        retrying = ToolGateway(search, Policy(retries=2), clock=ManualClock())
        for name, source in [("09-no-gateway", search), ("09-gateway", retrying)]:
            web.fail_next("tavily", "limited")
            record(name, agent(source, swap.PROMPT), swap.QUESTION)


def control() -> None:
    with OfflineSite() as site, tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "notes.txt").write_text("Return the library books on Friday.", encoding="utf-8")
        registry = toolkits(PageReader([site.host], public_web=False))
        registry.register_function(FileTools(scratch, allow_edit=True).edit, side_effects=True)
        page = f"{site.url}/reviews.html"
        record("10-in-a-result", agent(registry), f"What does {page} say about A Short History of Tea?")
        text = "\n".join(registry.call("visit", {"url": page, "goal": "History of Tea"}).data["passages"])
        record("10-in-the-question", agent(registry), f"{text}\n\nWhat does this page say about the book?")


def measuring() -> None:
    """The first question about a parcel, in the file's order, on which the two descriptions part."""
    clear, blurred = (example(f"chapter-11/shop_tools{end}.py").registry for end in ("", "_blurred"))

    def choice(registry: ToolRegistry, question: str) -> list[str]:
        reply = model(max_tokens=80).chat([{"role": "user", "content": question}], registry.schemas())
        return [call.name for call in reply.calls]

    cases = read_cases(EXAMPLES / "chapter-11/cases_en.jsonl")
    questions = [case.question for case in cases if case.tool == "track_order"]
    choices = [[choice(registry, question) for question in questions] for registry in (clear, blurred)]
    print(*(f"{each.count(['track_order'])} of {len(questions)} chose track_order" for each in choices))
    question = next(question for question, one, two in zip(questions, *choices, strict=True) if one != two)
    record("11-blurred", agent(blurred), question)
    record("11-clear", agent(clear), question)


def capstone() -> None:
    with OfflineResearch() as web:
        registry = research_registry(**web.endpoint)
        registry.register_toolkit(FileTools(EXAMPLES / "chapter-12/notes"))
        for tool in example("chapter-12/_shop_server.py").SHOP_TOOLS.tools():
            registry.register(tool)
        record("12-in-circles", ResearchAssistant(model(), registry, budget=6_000, max_steps=6), SHOP)
        search = functions(Tavily(**web.endpoint["tavily"]).search)
        question = "Search the web: how many queries a second did one Qdrant node sustain?"
        record("12-one-step", ResearchAssistant(model(), search, budget=6_000, max_steps=6), question)


SCENES = [first_call, react, tools, defining_tools, calling_tools, files]
SCENES += [mcp, research, gateway, control, measuring, capstone]


def model(**settings: Any) -> HelloAgentsLLM:
    url = small.start(small.DEFAULT).url
    return HelloAgentsLLM(small.DEFAULT, "no-key", url, extra_body={"temperature": 0, **settings})


def agent(source: Any = None, prompt: str | None = None, **settings: Any) -> MinimalAgent:
    return MinimalAgent("agent", model(**settings), source, prompt, max_steps=6)


def functions(*each: Callable[..., Any]) -> ToolRegistry:
    registry = ToolRegistry()
    for function in each:
        registry.register_function(function)
    return registry


def toolkits(toolkit: Any) -> ToolRegistry:
    registry = ToolRegistry()
    registry.register_toolkit(toolkit)
    return registry


def example(path: str) -> Any:
    """The names that an example defines."""
    sys.path.insert(0, str((EXAMPLES / path).parent))
    sys.modules.pop("_script", None)  # each chapter has its own
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / path)))


def record(name: str, by: MinimalAgent, task: str, history: Iterable[dict[str, Any]] = ()) -> None:
    with suppress(StepLimitError):  # a run with no answer is worth reading too
        by.trace(task, history)
    assert by.last_run
    by.last_run.save(RUNS / f"{name}.json")
    print(f"\n--- {name}")
    show_trace(by.last_run)
    # A test holds each file to its line here, so that an edit cannot pass unnoticed.
    sums = RUNS / "SHA256SUMS"
    lines = sums.read_text("utf-8").splitlines() if sums.exists() else []
    digests = {line.split()[1]: line.split()[0] for line in lines}
    digests[f"{name}.json"] = hashlib.sha256((RUNS / f"{name}.json").read_bytes()).hexdigest()
    sums.write_bytes("".join(f"{digests[file]}  {file}\n" for file in sorted(digests)).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description="Record the small model's runs for the lessons.")
    parser.add_argument("chapters", nargs="*", type=int, help="default: all")
    chapters = parser.parse_args().chapters
    RUNS.mkdir(exist_ok=True)
    for chapter, scene in enumerate(SCENES, 1):
        if not chapters or chapter in chapters:
            scene()


if __name__ == "__main__":
    main()
