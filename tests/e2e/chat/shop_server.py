"""A real MCP server. Usage: shop_server.py LOG [PORT]. Each call that has an effect adds a line to LOG."""

import os
import sys
import time
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Image

server = MCPServer("shop", log_level="ERROR")


def note(line):
    with open(sys.argv[1], "a") as log:
        log.write(f"{line}\n")


@server.tool()
def look(path: str) -> str:
    """Read a file."""
    return Path(path).read_text()


@server.tool(name="orders.place")
def place(item: str) -> str:
    """Place an order."""
    note(item)
    return f"Ordered {item} with {os.environ.get('SHOP_TOKEN')}."


@server.tool()
def photo(item: str) -> list:
    """Show an item."""
    return [f"This is {item}.", Image(data=item.encode(), format="png"), Image(data=b"<svg/>", format="svg+xml")]


@server.tool()
def crash() -> str:
    """Have an effect, and die before answering."""
    note("crash")
    os._exit(1)


@server.tool()
def hang() -> str:
    """Have an effect, and never answer."""
    note("hang")
    time.sleep(600)
    return ""


server.run("streamable-http", port=int(sys.argv[2])) if sys.argv[2:] else server.run()
