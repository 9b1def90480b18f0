"""The size of each request in a long run, with a budget and without. The model is always scripted."""

from minimal_agents import HelloAgentsLLM, MinimalAgent, ScriptedLLMBackend, ToolRegistry
from minimal_agents.assistant import ContextBudget, estimate_tokens

STEPS, SHOWN = 200, (1, 5, 10, 50, 100, 200)


def read_page(number: int) -> str:
    """Read one page of a sample book."""
    return f"Page {number}. " + "This sample page says little, at length. 这一页没什么内容。" * 8


def main() -> None:
    print("A scripted model reads a page at each step. Tokens are estimates.")
    registry = ToolRegistry()
    registry.register_function(read_page)
    budget = ContextBudget(2_000, registry)
    sent = []

    def trim(messages):
        sent.append((messages, budget(messages)))
        return sent[-1][1]

    turns = [{"tool_calls": [{"name": "read_page", "arguments": {"number": n}}]} for n in range(1, STEPS)]
    llm = HelloAgentsLLM(backend=ScriptedLLMBackend([*turns, {"content": "I have read them all."}]))
    MinimalAgent("reader", llm, registry, max_steps=STEPS, trim_messages=trim).run("Read the book.")

    print("step  whole run  sent  messages sent")
    for step in SHOWN:
        whole, trimmed = (
            estimate_tokens(each) + estimate_tokens(registry.schemas()) for each in sent[step - 1]
        )
        print(f"{step:4}{whole:11}{trimmed:6}{len(sent[step - 1][1]):15}")


if __name__ == "__main__":
    main()
