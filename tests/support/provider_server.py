"""A loopback server that plays a script in one provider's wire format."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from argus.activities.turn.models import Access, complete
from argus.core.models import ModelError, ModelSettings
from argus.core.session.conversation import Prompt, ToolMessage, ToolResult, ToolSpec, UserMessage
from support.provider_wire import WIRES, Refused, Turn, require

KEY = "sk-the-missions-own-key"
BASH = ToolSpec(name="bash", description="Run a command.", parameters={"type": "object"})
PROMPT = Prompt(system="Be exact.", messages=(UserMessage(text="Fix it."),), tools=(BASH,), max_output_tokens=2_000)
LS = ("call_1", "bash", '{"command": "ls"}')


def only(*providers):
    return pytest.mark.parametrize("provider", providers)


def after(prompt, message, output="done"):
    """The next prompt, with the reply answered, as it comes back from the store."""
    results = tuple(ToolResult(call_id=call.id, text=output) for call in message.calls)
    answer = ToolMessage(results=results) if results else UserMessage(text="Go on.")
    return Prompt.model_validate_json(prompt.but(messages=(*prompt.messages, message, answer)).model_dump_json())


@dataclass
class Status:
    code: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """A turn or raw events, and `then` one of "end", "drop", "keep-alive" or an event to repeat for ever."""

    events: object
    then: object = "end"


@dataclass
class Seen:
    body: dict
    headers: object
    size: int
    port: int
    path: str


class ProviderServer(ThreadingHTTPServer):
    def __init__(self, provider, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.wire = WIRES[provider]
        self.model = ModelSettings(provider=provider, name="m", base_url=url)
        self.script, self.seen = [], []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def body(self):
        return self.seen[-1].body

    async def ask(self, *script, prompt=PROMPT, key=KEY, on_text=None, headers=None, env=None, **settings):
        self.script = list(script)
        access = Access(key, headers or {}, env or {})
        return await complete(self.model.but(**settings), access, prompt, on_text=on_text)

    async def fault(self, *script, **options):
        with pytest.raises(ModelError) as caught:
            await self.ask(*script, **options)
        return caught.value.fault


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        server = self.server
        raw = self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(raw)
        server.seen.append(Seen(body, self.headers, len(raw), self.client_address[1], self.path))
        try:
            require(self.path.partition("?")[0] == server.wire.path, "no such path")
            require(self.headers["content-type"] == "application/json", "the body must be JSON")
            server.wire.check(body, self.headers)
            step = server.script.pop(0) if server.script else Turn("Done.")
        except Refused as problem:
            step = Status(400, {"error": {"type": "invalid_request_error", "message": str(problem)}})
        with suppress(ConnectionError):
            if isinstance(step, Status):
                self._refuse(step)
            else:
                self._stream(step if isinstance(step, Stream) else Stream(step), body, len(raw) // 4)

    def _begin(self, code, headers):
        self.send_response(code)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _refuse(self, status):
        data = (status.body if isinstance(status.body, str) else json.dumps(status.body)).encode()
        self._begin(status.code, {"content-length": len(data), **status.headers})
        self.wfile.write(data)

    def _stream(self, stream, body, tokens):
        wire, events = self.server.wire, stream.events
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in wire.events(events, body, events.input_tokens or tokens) if isinstance(events, Turn) else events:
            self._send(event)
        if stream.then == "end":
            self.wfile.write(b"0\r\n\r\n")
            return
        self.close_connection = True
        while stream.then != "drop" and not self.server.closing.wait(0.02):
            self._send(wire.keep_alive if stream.then == "keep-alive" else stream.then)

    def _send(self, event):
        if isinstance(event, dict):
            name = f"event: {event['type']}\n" if "type" in event else ""
            event = f"{name}data: {json.dumps(event)}\n\n"
        self.wfile.write(b"%x\r\n%s\r\n" % (len(event.encode()), event.encode()))
