"""MCP for an agent that starts its servers itself. What it starts is a relay to a socket in the private folder."""

import asyncio
import hmac
import json
import secrets
import sys
from contextlib import closing, suppress

from argus.activities.turn.models.programs.process import LONGEST_LINE_BYTES, Json, Process, parsed
from argus.activities.turn.models.programs.tool_server import SERVER

_RELAY = """
import os, socket, sys, threading
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
link.sendall(os.environb[b"ARGUS_TOOLS_PASSWORD"] + b"\\n")
def down():
    while data := link.recv(65536):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
threading.Thread(target=down, daemon=True).start()
while data := os.read(0, 65536):
    link.sendall(data)
"""
"""It outlasts the socket. If it did not, an agent whose worker had died would ask its model about the failed call."""


async def serve(process: Process) -> Json:
    """The server, as ACP describes one. The password is for this user's sandboxes, which may see the folder."""
    path, password = process.private / "tools", secrets.token_hex(16)

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def respond(response: Json) -> None:
            writer.write(json.dumps(response).encode() + b"\n")

        with closing(writer), suppress(ConnectionError, ValueError, asyncio.CancelledError):
            if hmac.compare_digest((await reader.readline()).strip(), password.encode()):
                async for line in reader:
                    if request := parsed(line):
                        process.deliver({"mcp": request, "respond": respond})

    server = await asyncio.start_unix_server(connected, path, limit=LONGEST_LINE_BYTES)
    process.at_end.callback(server.close)
    (relay := process.private / "relay.py").write_text(_RELAY)
    return {
        "name": SERVER,
        "command": sys.executable,
        "args": ["-I", "-S", str(relay), str(path)],
        "env": [{"name": "ARGUS_TOOLS_PASSWORD", "value": password}],
    }
