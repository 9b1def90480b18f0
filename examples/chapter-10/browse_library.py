"""An agent searches the sample library's catalogue in a real browser, one small step at a time."""

import sys

from _script import searches_the_catalogue

from minimal_agents import HelloAgentsLLM, MinimalAgent, ToolRegistry
from minimal_agents.display import LiveTrace
from minimal_agents.offline import OfflineSite, connect, needs_larger_model
from minimal_agents.toolkits.browser import BrowserNotFound, BrowserTools


def main() -> None:
    with OfflineSite() as site, BrowserTools([site.host]) as browser:
        registry = ToolRegistry()
        registry.register_toolkit(browser)
        llm = HelloAgentsLLM(**connect(searches_the_catalogue))
        with needs_larger_model() as steps:
            agent = MinimalAgent("reader", llm, tool_registry=registry, max_steps=steps, on_event=LiveTrace())
            agent.run(f"Which books on tea does {site.url} have?")
        print("\nA step that fails:", registry.call("click", {"name": "Borrow"}).content)


if __name__ == "__main__":
    try:
        main()
    except BrowserNotFound as error:
        sys.exit(str(error))
