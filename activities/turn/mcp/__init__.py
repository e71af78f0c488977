"""MCP servers: reaching them, listing their tools, and calling each at most once."""

from argus.activities.turn.mcp.servers import Catalogue, Servers

__all__ = ["Catalogue", "Servers"]
