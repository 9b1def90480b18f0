"""Homework 12.2: a report whose citations are checked. The brief is README.md.
作业 12.2：写一份引用经过核对的报告。题目见 README.zh.md。

Run it / 运行:    python course.py run 12.2
Grade it / 评分:  python course.py check 12.2
"""

import re
import tempfile
from pathlib import Path

from minimal_agents import (
    HelloAgentsLLM,
    LLMError,
    MinimalAgent,
    Run,
    ScriptedLLMBackend,
    StepLimitError,
    ToolRegistry,
)
from minimal_agents.course import run_homework, todo

CITATION = re.compile(r'\[(\S+) "([^"]*)"\]')  # [source "quote"]


def plain(text: str) -> str:
    """Given: the text in lower case, with single spaces between its words."""
    return " ".join(text.lower().split())


def escape(text: str) -> str:
    """Given: the text on one line, with a backslash before each character that Markdown acts on."""
    return re.sub(r"[\\`*_\[\]<>&#|~$]", r"\\\g<0>", " ".join(text.split()))


def evidence_of(run: Run) -> dict[str, list[str]]:
    # TODO 1: Return what was really read: each page's passages under its URL, and each line of a
    #         file under "path:number". Failed calls and search results are not evidence.
    # TODO 1：返回真正读到的内容：网页的各个段落记在网址名下，文件的每一行记在 "路径:行号" 名下。
    #         失败的调用和搜索结果都不算证据。
    # BEGIN SOLUTION: todo(1)
    evidence = {}
    for step in run.steps:
        for call, result in zip(step.calls, step.results, strict=True):
            if not result.ok:
                continue
            if call.name == "visit":
                evidence.setdefault(result.data["url"], []).extend(result.data["passages"])
            elif call.name == "read_lines":
                for line in result.data["content"].splitlines():
                    number, text = line.split(": ", 1)
                    evidence.setdefault(f"{result.data['path']}:{number}", []).append(text)
    return evidence
    # END SOLUTION


def verdict(source: str, quote: str, evidence: dict[str, list[str]]) -> str:
    # TODO 2: Return "not_read", "no_quote", "found" or "misquoted": the first that applies.
    #         Compare through plain().
    # TODO 2：依次判断 "not_read"、"no_quote"、"found"、"misquoted"，返回第一个符合的。
    #         比较之前先用 plain() 处理。
    # BEGIN SOLUTION: todo(2)
    if source not in evidence:
        return "not_read"
    if not plain(quote):
        return "no_quote"
    if any(plain(quote) in plain(text) for text in evidence[source]):
        return "found"
    return "misquoted"
    # END SOLUTION


def write_report(run: Run) -> str:
    # TODO 3: Return Markdown: the task as a heading, the answer, and a line for each citation.
    #         Flag those that are not "found" with the string "UNSUPPORTED".
    #         Put other people's text through escape().
    # TODO 3：返回 Markdown：任务作标题，然后是回答，再给每条引用各写一行。
    #         结论不是 "found" 的要标上字符串 "UNSUPPORTED"。凡不是你自己写的文字，都要经过 escape()。
    # BEGIN SOLUTION: todo(3)
    evidence = evidence_of(run)
    answer = "The run ended without an answer." if run.answer is None else run.answer
    lines = [f"# {escape(run.task)}", "", escape(answer), ""]
    for source, quote in CITATION.findall(answer):
        outcome = verdict(source, quote, evidence)
        flag = "" if outcome == "found" else "UNSUPPORTED, "
        lines.append(f"- {flag}{outcome}: {escape(source)}, {escape(quote)}")
    return "\n".join(lines) + "\n"
    # END SOLUTION


def research(agent: MinimalAgent, question: str, folder: Path) -> Path:
    # TODO 4: Run the agent. Save run-N.json and report-N.md in the folder, with the lowest N from 1
    #         for which neither exists, and return the report's path.
    #         Do so after StepLimitError, LLMError and KeyboardInterrupt too.
    # TODO 4：运行智能体，在 folder 里保存 run-N.json 和 report-N.md，返回报告的路径。
    #         N 从 1 开始，取这两个文件都还不存在的最小值。
    #         遇到 StepLimitError、LLMError 或 KeyboardInterrupt 时也要照常保存并返回。
    # BEGIN SOLUTION: todo(4)
    try:
        agent.trace(question)
    except (StepLimitError, LLMError, KeyboardInterrupt) as error:
        print(f"Stopped early: {error}")
    number = 1
    while (folder / f"report-{number}.md").exists() or (folder / f"run-{number}.json").exists():
        number += 1
    agent.last_run.save(folder / f"run-{number}.json")
    report = folder / f"report-{number}.md"
    report.write_text(write_report(agent.last_run), encoding="utf-8")
    return report
    # END SOLUTION


def visit(url: str) -> dict:
    """Read a sample page."""
    return {"url": url, "passages": ["Steep green tea for two minutes.", "绿茶不宜用沸水冲泡。"]}


def read_lines(path: str) -> dict:
    """Read a sample file."""
    return {"path": path, "content": "7: Bought: green tea, 100 g.\n8: Bought: coffee.\n"}


def careless_agent() -> MinimalAgent:
    """Given: a scripted model that reads two sources, and then gets two of its three citations wrong."""
    registry = ToolRegistry()
    registry.register_function(visit)
    registry.register_function(read_lines)
    url = "https://tea.example/green"
    calls = [
        {"name": "visit", "arguments": {"url": url}},
        {"name": "read_lines", "arguments": {"path": "a.md"}},
    ]
    answer = f'Two minutes [{url} "for two minutes"]. You have some [a.md:8 "green tea"]. '
    answer += 'It cures colds [https://health.example "tea cures colds"].'
    llm = HelloAgentsLLM(backend=ScriptedLLMBackend([{"tool_calls": calls}, {"content": answer}]))
    return MinimalAgent("researcher", llm, registry)


def main() -> None:
    question = "How long do I steep green tea?"
    run = careless_agent().trace(question)
    evidence = evidence_of(run)
    print("1. What the scripted model read:", evidence)
    print(
        "2. Verdicts:", [verdict(source, quote, evidence) for source, quote in CITATION.findall(run.answer)]
    )
    print(f"3. The report:\n\n{write_report(run)}")
    with tempfile.TemporaryDirectory() as folder:
        print(
            "4. Two runs wrote:", [research(careless_agent(), question, Path(folder)).name for _ in range(2)]
        )


if __name__ == "__main__":
    run_homework(main)
