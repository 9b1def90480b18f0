"""The scripted researcher. It knows two questions, and takes every figure from a tool's result.

Like a real model, it remembers nothing: it works from its notes and from the newest turn of the request.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from minimal_agents.run import Message

__all__ = ["MILLION", "MILLION_ZH", "SHOP", "SHOP_ZH", "researcher"]

Json = dict[str, Any]

MILLION = "Can one Qdrant node serve a million queries a day?"
MILLION_ZH = "单个 Qdrant 节点能支撑每天一百万次查询吗？"
SHOP = "Will one Qdrant node be enough for our shop next year?"
SHOP_ZH = "明年单个 Qdrant 节点够我们的网店用吗？"
QUESTIONS = (MILLION, MILLION_ZH, SHOP, SHOP_ZH)


@dataclass(frozen=True)
class _Fact:
    """The tool with which to start looking, and the words that state it, in English and in Chinese."""

    tool: str
    pattern: str
    lacking: str


_FACTS = {
    "growth": _Fact(
        "grep",
        r"next year we expect ([\d.]+) times as many searches|预计明年的搜索量是现在的 ([\d.]+) 倍",
        "a file that says how much the shop will grow",
    ),
    "daily": _Fact("shop_traffic", r"searches_per_day\W+(\d+)", "the searches a day, from shop_traffic"),
    "capacity": _Fact(
        "search",
        r"the node sustained ([\d.]+) queries per second|节点可以持续处理每秒 ([\d.]+) 次查询",
        "a page that gives a node's capacity",
    ),
    "peak": _Fact(
        "search",
        r"peak traffic is ([\d.]+) times the daily average|峰值流量是全天平均值的 ([\d.]+) 倍",
        "a page that gives the peak",
    ),
}


def researcher(messages: list[Message], tools: list[Json]) -> Json:
    """A script for `ResearchAssistant`. Pass it to `connect`."""
    task = [message["content"] for message in messages if message["role"] == "user"][-1]
    question = known_question(task.partition("\n\n")[0])
    if question is None:
        return {"content": outside_the_script()}
    chinese = not question.isascii()
    wanted = ["growth", "daily", "capacity", "peak"] if question in (SHOP, SHOP_ZH) else ["capacity", "peak"]
    notes = _notes(task, messages)
    missing = [_FACTS[name] for name in wanted if name not in notes]
    last, result = _last_result(messages)
    if result and not result.get("ok"):
        why = result["error"]["message"] if "error" in result else "its result was cut to fit the budget."
        return {"content": f"I cannot tell, because {last} failed: {why}"}

    if not missing:
        figures = {name: figure for name, (figure, _) in notes.items()}
        if last == "calc":
            return {"content": _report(notes, result["data"], chinese)}
        daily = f"{figures['daily']} * {figures['growth']}" if "growth" in wanted else "1000000"
        return _calls("calc", {"expression": f"{daily} / 86400 * {figures['peak']}"})

    offered = [tool["function"]["name"] for tool in tools]
    if last in ("", "note"):
        step = _start(missing[0].tool, chinese) if missing[0].tool in offered else None
    else:
        step = _follow(last, result["data"], missing, chinese)
    return step or {"content": f"I cannot tell. My script needs {missing[0].lacking}, and found none."}


def known_question(text: str) -> str | None:
    """Case, spaces and the question mark do not matter."""
    by_letters = {re.sub(r"\W", "", question).casefold(): question for question in QUESTIONS}
    return by_letters.get(re.sub(r"\W", "", text).casefold())


def outside_the_script() -> str:
    return "\n".join(
        ["That question is outside my script. I am not a language model, and know only:", *QUESTIONS]
    )


def _start(tool: str, chinese: bool) -> Json:
    if tool == "grep":
        return _calls(tool, {"pattern": "明年" if chinese else "next year", "recursive": True})
    if tool == "search":
        return _calls(
            tool, {"query": "Qdrant 单节点压测" if chinese else "Qdrant node load test", "top_k": 2}
        )
    return _calls(tool, {})


def _follow(tool: str, data: Any, missing: list[_Fact], chinese: bool) -> Json | None:
    """From a lead to its source, and from a source to notes."""
    if tool in ("grep", "search") and not data["results"]:
        return None
    if tool == "grep":
        file, lines = data["results"][0]["file"], data["results"][0]["line_numbers"]
        return _calls("read_lines", {"path": file, "start_line": lines[0], "end_line": lines[-1]})
    if tool == "search":
        goal = "每秒查询，峰值流量" if chinese else "sustained queries per second, peak traffic"
        return _calls("visit", {"url": data["results"][0]["url"], "goal": goal})

    texts = [(tool, json.dumps(data).replace('"', ""))]
    if tool == "visit":
        texts = [(data["url"], passage) for passage in data["passages"]]
    elif tool == "read_lines":
        texts = [
            (f"{data['path']}:{n}", line) for n, line in re.findall(r"(?m)^(\d+): (.*)", data["content"])
        ]
    notes = [
        {"source": source, "quote": match[0]}
        for fact in missing
        for source, text in texts
        if (match := re.search(fact.pattern, text))
    ]
    return _calls("note", *notes) if notes else None


def _calls(tool: str, *each_arguments: Json) -> Json:
    return {"tool_calls": [{"name": tool, "arguments": arguments} for arguments in each_arguments]}


def _last_result(messages: list[Message]) -> tuple[str, Json]:
    last = messages[-1]
    return (last["name"], json.loads(last["content"])) if last["role"] == "tool" else ("", {})


def _notes(task: str, messages: list[Message]) -> dict[str, tuple[str, str]]:
    """Each fact's figure and citation, from the notes under the task and the note calls still in view."""
    written = [line for line in task.split("\n") if line.startswith("{")]
    calls = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
    written += [call["arguments"] for call in calls if call["name"] == "note"]
    return {
        name: (match[match.lastindex or 0], f'[{note["source"]} "{note["quote"]}"]')
        for note in map(json.loads, written)
        for name, fact in _FACTS.items()
        if (match := re.search(fact.pattern, note["quote"]))
    }


def _report(notes: dict[str, tuple[str, str]], load: float, chinese: bool) -> str:
    enough = load <= float(notes["capacity"][0])
    if chinese:
        verdict = "按这些示例数字，" + ("一个节点够用。" if enough else "一个节点撑不住峰值。")
        sentences = {
            "daily": "网店现在每天有 {} 次搜索 {}。",
            "growth": "明年预计增长到 {} 倍 {}。",
            "peak": "峰值是平均值的 {} 倍 {}。",
            "load": "所以峰值约为每秒 {} 次 {}。",
            "capacity": "一个节点每秒能处理 {} 次 {}。",
        }
    else:
        verdict = "By these sample figures, " + ("one node is enough." if enough else "one node is too few.")
        sentences = {
            "daily": "The shop has {} searches a day {}.",
            "growth": "It expects {} times as many next year {}.",
            "peak": "The peak is {} times the average {}.",
            "load": "That makes about {} queries a second at the peak {}.",
            "capacity": "One node sustains {} {}.",
        }
    facts = notes | {"load": (f"{load:.0f}", f'[calc "{load}"]')}
    return "\n".join(
        [verdict, "", *(text.format(*facts[name]) for name, text in sentences.items() if name in facts)]
    )
