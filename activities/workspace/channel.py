"""The worker's end of a supervisor's socket."""

import asyncio
import json
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from argus.activities.sandbox.supervisor.wire import LENGTHS, Message
from argus.activities.workspace.errors import FileProblem
from argus.core.errors import WorkspaceLost

_LONGEST_ADDRESS_BYTES = 100
_ANSWER_SECONDS = 120


@contextmanager
def _address(folder: Path) -> Iterator[str]:
    """A socket's address has room for about a hundred bytes, so a deep folder is reached through a temporary link."""
    if len(os.fsencode(folder / "socket")) <= _LONGEST_ADDRESS_BYTES:
        yield str(folder / "socket")
        return
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="argus-") as near:
        os.symlink(folder, f"{near}/link")
        yield f"{near}/link/socket"


@contextmanager
def listening(folder: Path) -> Iterator[int]:
    """A descriptor for the supervisor to inherit. Once that is the only one, its death refuses every caller."""
    with socket.socket(socket.AF_UNIX) as listener:
        with _address(folder) as address:
            listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        yield listener.fileno()


async def ask(folder: Path, operation: str, call_id: str | None = None, body: bytes = b"", **fields: Any) -> Message:
    request = Message({"operation": operation, "call_id": call_id, **fields}, body)
    try:
        async with asyncio.timeout(fields.get("timeout_seconds", 0) + _ANSWER_SECONDS):
            reply = await _exchange(folder, request)
    except (FileNotFoundError, ConnectionError, EOFError, TimeoutError) as error:
        raise WorkspaceLost(f"The supervisor of the workspace in {folder} is gone or does not answer.") from error
    if "refusal" in reply.fields:
        raise FileProblem(reply.fields["refusal"], reply.fields["missing"])
    return reply


async def _exchange(folder: Path, request: Message) -> Message:
    with _address(folder) as address:
        reader, writer = await asyncio.open_unix_connection(address)
    with closing(writer):
        writer.write(request.encode())
        await writer.drain()
        header_size, body_size = LENGTHS.unpack(await reader.readexactly(LENGTHS.size))
        return Message(json.loads(await reader.readexactly(header_size)), await reader.readexactly(body_size))
