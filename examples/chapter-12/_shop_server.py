"""An MCP server for the sample shop. `mcp.json` starts it."""

from minimal_agents import ToolRegistry
from minimal_agents.bridges.mcp import serve_stdio


def shop_traffic() -> dict[str, int]:
    """How many searches the sample shop's customers make on an average day."""
    return {"searches_per_day": 800_000}


if __name__ == "__main__":
    registry = ToolRegistry()
    registry.register_function(shop_traffic)
    serve_stdio(registry, name="shop")
