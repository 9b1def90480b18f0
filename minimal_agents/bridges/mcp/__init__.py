"""An MCP server's tools as ours, and ours as an MCP server. docs/mcp.md is the reference."""

from minimal_agents._extras import require

require("mcp", "mcp", "uvicorn")

from minimal_agents.bridges.mcp._config import read_mcp_config
from minimal_agents.bridges.mcp._serve import serve_stdio
from minimal_agents.bridges.mcp._serve_http import serve_http
from minimal_agents.bridges.mcp._toolkit import MCPConnectionError, MCPToolkit

__all__ = ["MCPConnectionError", "MCPToolkit", "read_mcp_config", "serve_http", "serve_stdio"]
