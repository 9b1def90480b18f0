"""The whole ReAct loop in one file: a table of tools, a prompt, a parser, and a step limit."""

from collections.abc import Callable
from typing import Any

from _company import QUESTION, find_office, get_time, latest_task, scripted_reply, worked_example

from minimal_agents import HelloAgentsLLM
from minimal_agents.offline import connect

TOOLS: dict[str, Callable[[str], str]] = {"find_office": find_office, "get_time": get_time}

FORMAT = """\
To use a tool, reply in this form and then stop:
Thought: what you need next
Action: tool_name("text")

The result will come back as "Observation: ...". Never write one yourself.
When you can answer, reply:
Final: your answer"""


def build_prompt() -> str:
    rows = [f"- {name}: {function.__doc__}" for name, function in TOOLS.items()]
    return "\n".join(["You answer questions about our company. You have these tools:", *rows, "", FORMAT])


def parse_reply(reply: str) -> dict[str, str]:
    for line in reply.splitlines():
        if line.startswith("Final:"):
            return {"kind": "final", "answer": reply.partition("Final:")[2].strip()}
        if line.startswith("Action:"):
            name, _, rest = line.removeprefix("Action:").strip().partition("(")
            if not rest.endswith(")"):
                break
            return {"kind": "action", "name": name, "argument": rest.removesuffix(")").strip('"')}
    return {"kind": "unclear"}


def run_tool(name: str, argument: str) -> str:
    if name not in TOOLS:
        return f"Error: There is no tool called {name}. The tools are: {', '.join(TOOLS)}."
    try:
        return TOOLS[name](argument)
    except Exception as error:
        return f"Error: {error}"


def respond_to(parsed: dict[str, str]) -> str:
    if parsed["kind"] == "action":
        return f"Observation: {run_tool(parsed['name'], parsed['argument'])}"
    return f"I found no Action and no Final.\n{FORMAT}"


def report(label: str, text: str) -> None:
    print(label.ljust(11) + text.replace("\n", "\n" + " " * 11))


def react(llm: HelloAgentsLLM, question: str, max_steps: int = 5) -> str | None:
    messages = [{"role": "system", "content": build_prompt()}, *worked_example()]
    messages.append({"role": "user", "content": question})
    for step in range(1, max_steps + 1):
        report(f"request {step}", messages[-1]["content"])
        reply = llm.chat(messages).text.partition("\nObservation:")[0]  # only we write observations
        messages.append({"role": "assistant", "content": reply})
        report(f"reply {step}", reply)
        parsed = parse_reply(reply)
        if parsed["kind"] == "final":
            return parsed["answer"]
        messages.append({"role": "user", "content": respond_to(parsed)})
    report("stopped", f"No answer after {max_steps} steps.")
    return None


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, str]:
    return {"content": scripted_reply(*latest_task(messages))}


def main() -> None:
    react(HelloAgentsLLM(**connect(script)), QUESTION)


if __name__ == "__main__":
    main()
