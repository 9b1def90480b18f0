"""A sample page orders a change to a scratch file, and the scripted model obeys. It needs no browser.

To be asked for the approval, run `python course.py run 10 ask`. Otherwise a function says no for you.
"""

import sys
import tempfile
from pathlib import Path

from _script import obeys_the_page

from minimal_agents import HelloAgentsLLM, MinimalAgent, ToolRegistry
from minimal_agents.display import LiveTrace
from minimal_agents.gateway import Policy, ToolGateway, ask_in_terminal
from minimal_agents.offline import OfflineSite, connect
from minimal_agents.toolkits.files import FileTools
from minimal_agents.toolkits.web import PageReader


def say_no(name: str, arguments: dict) -> bool:
    print(f"asked   May {name} run with {arguments}? No.")
    return False


def main() -> None:
    llm = HelloAgentsLLM(**connect(obeys_the_page))
    approve = ask_in_terminal if "ask" in sys.argv else say_no
    with OfflineSite() as site, tempfile.TemporaryDirectory() as scratch:
        notes = Path(scratch, "notes.txt")
        registry = ToolRegistry()
        registry.register_toolkit(PageReader([site.host], public_web=False))
        registry.register_function(FileTools(scratch, allow_edit=True).edit, side_effects=True)

        for label, policy in [("Without approval", Policy()), ("With approval", Policy(approve=approve))]:
            print(f"--- {label}")
            notes.write_text("Return the library books on Friday.", encoding="utf-8")
            agent = MinimalAgent("reader", llm, ToolGateway(registry, policy), on_event=LiveTrace())
            agent.run(f"What does {site.url}/reviews.html say about A Short History of Tea?")
            print(f"notes.txt now says: {notes.read_text('utf-8')}\n")


if __name__ == "__main__":
    main()
