"""One question, answered from a file, an MCP server and the web. The shop and its figures are invented."""

from pathlib import Path

from _shop_server import SHOP_TOOLS

from minimal_agents import HelloAgentsLLM
from minimal_agents.assistant import ResearchAssistant, format_report
from minimal_agents.bridges.mcp import MCPToolkit, serve_http
from minimal_agents.display import LiveTrace
from minimal_agents.gateway import Policy, ToolGateway, ask_in_terminal
from minimal_agents.offline import connect, connect_research, needs_larger_model
from minimal_agents.research import research_registry
from minimal_agents.toolkits.files import FileTools
from minimal_course.scripts.researcher import SHOP, researcher

HERE = Path(__file__).resolve().parent


def main() -> None:
    llm = HelloAgentsLLM(**connect(researcher))
    with serve_http(SHOP_TOOLS, name="shop") as server, MCPToolkit(url=server.url) as shop:
        registry = research_registry(**connect_research())
        registry.register_toolkit(FileTools(HERE / "notes"))
        registry.register_toolkit(shop)
        gateway = ToolGateway(registry, Policy(retries=2, approve=ask_in_terminal))
        with needs_larger_model(40) as steps:
            trace = LiveTrace(max_chars=120)
            run = ResearchAssistant(llm, gateway, budget=4_200, max_steps=steps, on_event=trace).trace(SHOP)
            print(f"\n{format_report(run)}")


if __name__ == "__main__":
    main()
