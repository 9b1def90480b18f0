"""Local first, web second: chapter 6's workflow, with a search server for what the files cannot answer."""

import json
from pathlib import Path
from typing import Any

from langchain_openai import ChatOpenAI

from minimal_agents import ToolRegistry, ToolResult
from minimal_agents.bridges.mcp import MCPConnectionError, MCPToolkit
from minimal_agents.offline import connect, connect_search_mcp, file_qa, needs_larger_model
from minimal_agents.qa.workflow import ask_files

KNOWLEDGE = Path(__file__).resolve().parent.parent / "chapter-6" / "knowledge"
QUESTIONS = [
    "云天明买了什么送给谁",
    "Which star does Yun Tianming purchase for Cheng Xin?",  # the files say "buys", so one keyword misses
    "What do Yun Tianming's three fairy tales secretly mean?",  # the files only name them
]
WEB_PROMPT = "Answer from these search results alone, and give the URL. If they do not answer it, say so."


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """Quote the first search result. Every other request is one of chapter 6's."""
    if messages[0]["content"] != WEB_PROMPT:
        return file_qa.script(messages, tools)
    results = json.loads(messages[-1]["content"])["results"]
    if isinstance(results, str):
        return {"content": results}
    return {"content": f"{results[0]['content']} [{results[0]['url']}] (Scripted: the first result, quoted.)"}


def search_web(server: dict[str, Any], question: str) -> ToolResult:
    registry = ToolRegistry()
    try:
        with MCPToolkit(**server) as toolkit:
            for tool in registry.register_toolkit(toolkit):
                if tool.name.endswith(("_search", "-search")):  # the spelling differs between versions
                    return registry.call(tool.name, {"query": question, "max_results": 5})
    except MCPConnectionError as error:
        return ToolResult.failure("connection", str(error))
    return ToolResult.failure("unknown_tool", "The server has no search tool.")


def answer(llm: ChatOpenAI, server: dict[str, Any], question: str) -> str:
    local = ask_files(llm, KNOWLEDGE, question)
    print(f"files   {len(local.hits)} lines matched, {len(local.citations)} cited")
    if local.found:  # decided by a checked citation: not by the hits, and not by the answer's wording
        return f"From the files: {local.text}"
    search = search_web(server, question)
    if search.error:
        return f"Not in the files, and the search failed. {search.error['message']}"
    results = search.data.get("results") if isinstance(search.data, dict) else search.data
    if not results:
        return "Not in the files, and the search found nothing."
    request = json.dumps({"question": question, "results": results}, ensure_ascii=False)
    return f"From the web: {llm.invoke([('system', WEB_PROMPT), ('user', request)]).text}"


def main() -> None:
    with connect(script) as endpoint, connect_search_mcp() as server:
        llm = ChatOpenAI(**endpoint)
        with needs_larger_model(len(QUESTIONS), brief=1) as most:
            for question in QUESTIONS[:most]:
                print(f"\ntask    {question}")
                print(f"answer  {answer(llm, server, question)}")


if __name__ == "__main__":
    main()
