"""An MCP server's tools as ours, and ours as an MCP server. docs/mcp.md is the reference."""

from minimal_agents._internal.settings import require

require("mcp", "mcp", "uvicorn")

from minimal_agents.bridges.mcp.config import read_mcp_config
from minimal_agents.bridges.mcp.serve import serve_http, serve_stdio
from minimal_agents.bridges.mcp.toolkit import MCPConnectionError, MCPToolkit

__all__ = ["MCPConnectionError", "MCPToolkit", "read_mcp_config", "serve_http", "serve_stdio"]
