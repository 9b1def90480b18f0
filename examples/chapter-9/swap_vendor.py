"""One agent on Tavily, on SearXNG, and falling back from one to the other.

Both vendors are local stand-ins that search sample pages, so that one can be made to fail.
"""

import json
from typing import Any

from minimal_agents import HelloAgentsLLM, MinimalAgent, ToolRegistry
from minimal_agents.display import LiveTrace
from minimal_agents.gateway import Policy, ToolGateway
from minimal_agents.offline import OfflineResearch, connect
from minimal_agents.toolkits.web import SearXNG, Tavily

QUESTION = "Look up how to brew green tea."
PROMPT = "Search, and then tell the user what the snippets say, with their figures. A link is not an answer."


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """Search once, and quote the first result."""
    if messages[1]["content"] != QUESTION:
        return {"content": "That question is outside my script."}
    if messages[-1]["role"] == "user":
        return {"tool_calls": [{"id": "call_1", "name": "search", "arguments": {"query": "green tea"}}]}
    result = json.loads(messages[-1]["content"])
    if not result["ok"]:
        return {"content": f"I could not find out. {result['error']['message']}"}
    return {"content": result["data"]["results"][0]["snippet"]}


def main() -> None:
    with connect(script) as endpoint, OfflineResearch() as web:
        llm = HelloAgentsLLM(**endpoint)
        vendors = ToolRegistry()
        vendors.register_function(Tavily(**web.endpoint["tavily"]).search, name="tavily")
        vendors.register_function(SearXNG(**web.endpoint["searxng"]).search, name="searxng")

        def ask(title: str, providers: list[str]) -> None:
            print(f"\n--- {title} ---")
            web.asked.clear()
            gateway = ToolGateway(vendors, policies={"search": Policy(providers=providers)})
            MinimalAgent("researcher", llm, gateway, PROMPT, on_event=LiveTrace(max_chars=90)).run(QUESTION)
            print("Stand-ins asked:", web.asked)

        ask("Tavily first", ["tavily", "searxng"])
        ask("SearXNG first", ["searxng", "tavily"])
        web.fail_next("tavily", "quota")
        ask("Tavily first, with its allowance used up", ["tavily", "searxng"])


if __name__ == "__main__":
    main()
