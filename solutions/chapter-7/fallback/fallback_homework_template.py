"""Homework 7.2: go to the web only when the files cannot answer. The brief is README.md.
作业 7.2：本地文件答不了，才去联网搜索。题目见 README.zh.md。

Run it / 运行:    python course.py run 7.2
Grade it / 评分:  python course.py check 7.2
"""

import os
from typing import Any

from minimal_agents import ToolRegistry
from minimal_agents.bridges.mcp import MCPConnectionError, MCPToolkit
from minimal_agents.course import run_homework, todo
from minimal_agents.offline import connect_search_mcp

# Sample data: what a search of the local files might report for two questions.
SAMPLE_REPORTS: dict[str, dict[str, Any]] = {
    "Which star does Yun Tianming purchase?": {
        "matches": {"star": 3, "Yun Tianming": 4, "purchase": 0},
        "read": ["santi_en.txt:23", "santi_en.txt:24"],
        "cited": ["santi_en.txt:24"],
        "draft": "He buys the star DX3906.",
    },
    "What do the fairy tales secretly mean?": {
        "matches": {"fairy tales": 1, "secretly": 0, "mean": 0},
        "read": ["santi_en.txt:30"],
        "cited": [],
        "draft": "The file names the tales, and says no more about them.",
    },
}


def needs_web(report: dict[str, Any]) -> bool:
    # TODO 1: Return False if the report cites at least one line, and only lines that were read.
    #         Otherwise return True.
    # TODO 1：报告至少引用了一行，并且引用的每一行都读过，就返回 False；否则返回 True。
    # BEGIN SOLUTION: todo(1)
    return not report["cited"] or any(place not in report["read"] for place in report["cited"])
    # END SOLUTION


def open_search(url: str) -> MCPToolkit:
    # TODO 2: Return a toolkit for `url` that sends the environment variable SEARCH_TOKEN as a bearer
    #         token. If that is missing or empty, raise MCPConnectionError with a message that names it.
    # TODO 2：返回连接 url 的工具包，把环境变量 SEARCH_TOKEN 作为 Bearer 令牌发送。
    #         变量不存在或者为空时抛出 MCPConnectionError，并在错误信息里写明变量名。
    # BEGIN SOLUTION: todo(2)
    token = os.environ.get("SEARCH_TOKEN")
    if not token:
        raise MCPConnectionError("Set SEARCH_TOKEN to the search server's token.")
    return MCPToolkit(url=url, headers={"Authorization": f"Bearer {token}"})
    # END SOLUTION


def pick_search_tool(names: list[str]) -> str | None:
    # TODO 3: Return the first name that is "search", or ends in "_search" or "-search". None if none does.
    # TODO 3：返回第一个等于 "search"，或者以 "_search"、"-search" 结尾的名字；没有则返回 None。
    # BEGIN SOLUTION: todo(3)
    for name in names:
        if name == "search" or name.endswith(("_search", "-search")):
            return name
    return None
    # END SOLUTION


def find_sources(question: str, report: dict[str, Any], url: str) -> dict[str, Any]:
    # TODO 4: Return {"from": "files", "sources": the cited lines} without connecting, if the files will do.
    #         Otherwise search once, close the toolkit, and return {"from": "web", "sources": the URLs}.
    #         If that finds no page, for whatever reason, return {"from": "nowhere", "problem": why}.
    # TODO 4：本地文件够用时，不连接服务器，直接返回 {"from": "files", "sources": 引用的行}。
    #         否则搜索一次，关闭工具包，返回 {"from": "web", "sources": 各网页的 URL}。
    #         不论什么原因，只要没搜到网页，就返回 {"from": "nowhere", "problem": 原因}。
    # BEGIN SOLUTION: todo(4)
    if not needs_web(report):
        return {"from": "files", "sources": report["cited"]}
    registry = ToolRegistry()
    try:
        with open_search(url) as toolkit:
            name = pick_search_tool([tool.name for tool in registry.register_toolkit(toolkit)])
            if name is None:
                return {"from": "nowhere", "problem": "The server has no search tool."}
            result = registry.call(name, {"query": question})
    except MCPConnectionError as error:
        return {"from": "nowhere", "problem": str(error)}
    if result.error:
        return {"from": "nowhere", "problem": result.error["message"]}
    if not result.data["results"]:
        return {"from": "nowhere", "problem": "The search found no page."}
    return {"from": "web", "sources": [page["url"] for page in result.data["results"]]}
    # END SOLUTION


def main() -> None:
    print("1. Needs the web:", {question: needs_web(report) for question, report in SAMPLE_REPORTS.items()})
    with connect_search_mcp() as server:
        # This stands in for setting the variable in your terminal.
        os.environ["SEARCH_TOKEN"] = server["headers"]["Authorization"].removeprefix("Bearer ")
        with open_search(server["url"]) as toolkit:
            names = [tool.name for tool in toolkit.tools()]
        print("2. The server offers:", names)
        print("3. The search tool is:", pick_search_tool(names))
        for question, report in SAMPLE_REPORTS.items():
            print(f"4. {question}\n  ", find_sources(question, report, server["url"]))


if __name__ == "__main__":
    run_homework(main)
