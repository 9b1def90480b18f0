"""A fixed workflow of four agents on LangChain: keyword, search, read, answer.

What passes from one to the next is what the tools returned, never an agent's account of it.
"""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any

from minimal_agents._extras import require

require("langchain", "langchain_classic")

from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate

from minimal_agents import Tool, ToolRegistry
from minimal_agents.bridges.langchain import to_langchain
from minimal_agents.qa import _prompts
from minimal_agents.qa._evidence import NOT_FOUND, Place, best_hits, lines_read, places_cited
from minimal_agents.toolkits.files import FileTools

__all__ = ["Answer", "ask_files"]

_MOST_KEYWORDS = 12
_MOST_READ = 5  # hits that the read agent is shown
_MOST_ROUNDS = 4  # requests that the search agent or the read agent may make


@dataclass
class Answer:
    """The answer, and what each stage made on the way. A stage not reached leaves its field empty."""

    text: str = ""
    citations: list[Place] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    hits: list[dict[str, Any]] = field(default_factory=list)
    evidence: dict[Place, str] = field(default_factory=dict)
    draft: str = ""  # the answer agent's words, before they were checked

    @property
    def found(self) -> bool:
        return bool(self.citations)


def ask_files(llm: BaseChatModel, folder: str | os.PathLike[str], question: str) -> Answer:
    """Answer a question from the files under `folder`, citing lines that were read, or say "Not found"."""
    files, answer = FileTools(folder), Answer()
    asked = {"question": " ".join(question.split())}

    answer.keywords = (_prompts.KEYWORD | llm | StrOutputParser() | _split_keywords).invoke(asked)
    if not answer.keywords:
        return _not_found(answer, "The question gave no keywords.")

    def grep(pattern: str) -> dict[str, Any]:
        """Find the lines that contain one keyword. Give the keyword as the pattern."""
        return files.grep(pattern, recursive=True, ignore_case=True)  # fixed here, so never forgotten

    searches = _tool_results(
        llm, Tool.from_function(grep), _prompts.SEARCH, {**asked, "keywords": answer.keywords}
    )
    answer.hits = best_hits(searches)
    if not answer.hits:
        return _not_found(answer, "No line matched." if searches else "The search agent completed no search.")

    read_lines = Tool.from_function(files.read_lines)
    answer.evidence = lines_read(
        _tool_results(llm, read_lines, _prompts.READ, {**asked, "hits": answer.hits[:_MOST_READ]})
    )
    if not answer.evidence:
        return _not_found(answer, "The read agent read no line.")

    evidence = "\n".join(f"[{file}:{line}] {text}" for (file, line), text in answer.evidence.items())
    answer.draft = (_prompts.ANSWER | llm | StrOutputParser()).invoke({**asked, "evidence": evidence})
    return _checked(answer)


def _split_keywords(reply: str) -> list[str]:
    """We asked for one a line. Allow for commas, bullets, numbering and quotes all the same."""
    plain = re.sub(r"(?m)^\s*(?:[-*•]|\d+[.)])\s|^```.*", "", reply)  # no bullets, numbering or fences
    pieces = re.split(r"[\n，、]|,(?!\d)", plain)  # but not at the comma of 1,000
    keywords = dict.fromkeys(piece.strip().strip("\"'`*“”") for piece in pieces)
    return [keyword for keyword in keywords if keyword][:_MOST_KEYWORDS]


def _tool_results(
    llm: BaseChatModel, tool: Tool, prompt: ChatPromptTemplate, inputs: dict[str, Any]
) -> list[dict[str, Any]]:
    """Run an agent that has one tool. Return the data of each call that worked, and drop its summary."""
    registry = ToolRegistry()
    registry.register(tool)
    tools = to_langchain(registry)
    executor = AgentExecutor(
        agent=create_tool_calling_agent(llm, tools, prompt),
        tools=tools,
        max_iterations=_MOST_ROUNDS,
        return_intermediate_steps=True,
        handle_parsing_errors=True,
    )
    steps = executor.invoke(inputs)["intermediate_steps"]
    results = [json.loads(observation) for action, observation in steps if action.tool == tool.name]
    return [result["data"] for result in results if result["ok"]]


def _checked(answer: Answer) -> Answer:
    """Let the draft through only if it cites something, and nothing but lines that were read."""
    if answer.draft.lstrip(' \n"*').lower().startswith(NOT_FOUND.lower().rstrip(".")):
        return _not_found(answer, "The lines that were read do not answer the question.")
    cited = places_cited(answer.draft, answer.evidence)
    if not cited:
        return _not_found(answer, "The draft answer cited no line.")
    if any(place not in answer.evidence for place in cited):
        return _not_found(answer, "The draft answer cited a line that was not read.")
    answer.text, answer.citations = answer.draft.strip(), cited
    return answer


def _not_found(answer: Answer, reason: str) -> Answer:
    answer.text = f"{NOT_FOUND} {reason}"
    return answer
