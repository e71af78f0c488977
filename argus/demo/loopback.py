"""A Chat Completions server on loopback, whose replies come from a function. Argus talks to it through the real SDK."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, NamedTuple
from uuid import uuid4

Call = tuple[str, dict[str, Any]]


class HttpResponse(NamedTuple):
    body: bytes
    status: int = 200
    headers: dict[str, str] = {"content-type": "text/event-stream"}


def reply(request: bytes, *calls: Call, text: str = "") -> HttpResponse:
    """A streamed turn, with usage counted at four bytes to a token."""
    tool_calls = [
        {
            "index": index,
            "id": f"call_{uuid4().hex[:8]}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(calls)
    ]
    delta = {"role": "assistant", "content": text, "tool_calls": tool_calls}
    usage = {"prompt_tokens": len(request) // 4, "completion_tokens": len(json.dumps(delta)) // 4}
    chunks: list[dict[str, Any]] = [
        {"choices": [{"index": 0, "delta": delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}], "usage": usage},
    ]
    return HttpResponse("".join(f"data: {each}\n\n" for each in (*map(json.dumps, chunks), "[DONE]")).encode())


@contextmanager
def serving(respond: Callable[[bytes, str], HttpResponse]) -> Iterator[str]:
    """Yields the base URL. `respond` gets each request's body and its Authorization header."""

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            response = respond(
                self.rfile.read(int(self.headers["content-length"])), self.headers.get("authorization", "")
            )
            with suppress(ConnectionError):  # the worker may have been killed
                self.send_response(response.status)
                for name, value in {**response.headers, "content-length": str(len(response.body))}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
