"""The same case and the same tools, as text ReAct. The sample pages' figures are invented."""

from _script import QUESTION, with_text

from minimal_agents import HelloAgentsLLM, ReActAgent
from minimal_agents.display import LiveTrace
from minimal_agents.offline import connect, connect_research, needs_larger_model
from minimal_agents.research import research_registry


def main() -> None:
    llm = HelloAgentsLLM(**connect(with_text))
    registry = research_registry(**connect_research())
    with needs_larger_model() as steps:
        ReActAgent("researcher", llm, registry, max_steps=steps, on_event=LiveTrace(max_chars=600)).run(
            QUESTION
        )


if __name__ == "__main__":
    main()
