"""The sample shop's tools. Run as a program, as `mcp.json` runs it, this is an MCP server."""

from minimal_agents import ToolRegistry
from minimal_agents.bridges.mcp import serve_stdio


def shop_traffic() -> dict[str, int]:
    """How many searches the sample shop's customers make on an average day."""
    return {"searches_per_day": 800_000}


SHOP_TOOLS = ToolRegistry()
SHOP_TOOLS.register_function(shop_traffic)

if __name__ == "__main__":
    serve_stdio(SHOP_TOOLS, name="shop")
