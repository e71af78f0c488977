"""A loopback model for real agent programs."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from support.provider_server import Status
from support.provider_wire import WIRES, Turn

INPUT_TOKENS, OUTPUT_TOKENS = 1_234, 20


@dataclass
class Request:
    body: dict
    headers: object

    @property
    def text(self):
        return json.dumps(self.body)

    @property
    def tools(self):
        """The names of all that the model is offered, wherever in the request they are."""
        listed = [self.body, *(item for item in self.body.get("input", ()) if "tools" in item)]
        tools = [tool for holder in listed for tool in holder.get("tools") or ()]
        return [each.get("name") or each["type"] for tool in tools for each in tool.get("tools", [tool])]

    def calling(self, *calls, text=""):
        """A turn. Each of Argus's tools is called by the name that the program gave it."""
        named = {tool.rpartition("argus_")[2].lstrip("_"): tool for tool in self.tools}
        made = ((f"toolu_{uuid4().hex}", named.get(name, name), json.dumps(args)) for name, args in calls)
        return Turn(text, tuple(made))


class ProgramModel(ThreadingHTTPServer):
    """Speaks Messages and Responses. It is also the programs' proxy, and lets nothing through."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.reply_headers = [], {}
        self.respond = lambda request: Turn("Done.")
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def play(self, *steps):
        """A step is a `Turn`, a `Status` or a list of calls. The last one stays."""
        left = list(steps)

        def respond(request):
            step = left.pop(0) if len(left) > 1 else left[0]
            return request.calling(*step) if isinstance(step, list) else step

        self.respond = respond

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(Status(404, {}))

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if not (wire := next((wire for wire in WIRES.values() if wire.path == path), None)):
            return self.do_GET()
        request = Request(json.loads(raw), self.headers)
        self.server.requests.append(request)
        step = self.server.respond(request)
        if isinstance(step, Turn):
            events = (_in_full(event, step, request) for event in wire.events(step, request.body, INPUT_TOKENS))
            stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events if event)
            step = Status(200, stream, {"content-type": "text/event-stream", **self.server.reply_headers})
        return self._send(step)

    def _send(self, status):
        data = (status.body if isinstance(status.body, str) else json.dumps(status.body)).encode()
        with suppress(ConnectionError):
            self.send_response(status.code)
            for name, value in {
                "content-type": "application/json",
                "content-length": len(data),
                **status.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)


def _in_full(event, turn, request):
    """The programs insist on fields that Argus's own adapters do not read."""
    match event["type"]:
        case "message_start":
            event["message"] |= {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "content": []}
            event["message"]["model"] = request.body["model"]
        case "message_delta" if turn.calls and turn.ending == "finished":
            event["delta"]["stop_reason"] = "tool_use"
        case "response.output_text.delta" | "response.output_item.added":
            return None
        case "response.output_item.done":
            event["item"]["id"] += uuid4().hex
        case "response.completed":
            event["response"]["id"] = f"resp_{uuid4().hex}"
            event["response"]["usage"]["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    return event
