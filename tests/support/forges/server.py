"""HTTP for the loopback forges: ETags, pages, scripted faults, and a record of what was asked."""

import hashlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: object
    user: str = ""
    status: int = 0


@dataclass
class Answer(Exception):
    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


HANG_UP = Answer(0)


class Server:
    def __init__(self):
        self.requests = []
        self.faults = []
        """Each is a method and the answer that the next such request gets."""
        self.mistakes = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()
        assert not self.mistakes, self.mistakes

    def answer(self, request):
        return Answer(404, {"message": "Not Found"})

    def serve(self, request):
        self.requests.append(request)
        if self.faults and self.faults[0][0] == request.method:
            return self.faults.pop(0)[1]
        try:
            return self.answer(request)
        except Answer as answer:
            return answer
        except Exception as error:  # of the test's own server, or a request that the forge does not describe
            self.mistakes.append(f"{request.method} {request.path}: {error!r}")
            return Answer(500)

    def page(self, request, items, key="", shown=lambda item: True):
        size, number = min(int(request.query.get("per_page", 20)), 100), int(request.query.get("page", 1))
        part = list(filter(shown, items[(number - 1) * size : number * size]))
        link = f'<{self.url}{request.path}?{urlencode(request.query | {"page": number + 1})}>; rel="next"'
        body = {"total_count": len(items), key: part} if key else part
        return Answer(200, body, {"Link": link} if len(items) > number * size else {})


class Storage(Server):
    """Another origin, to which a log's download is redirected."""

    def __init__(self):
        super().__init__()
        self.files = {}

    def redirect(self, text):
        self.files[path := f"/{len(self.files)}"] = text.encode()
        return Answer(302, headers={"Location": f"{self.url}{path}?signature=1"})

    def answer(self, request):
        return Answer(200, self.files[request.path])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, json.loads(sent or "null"))
        answer = self.server.owner.serve(request)
        if answer is HANG_UP:
            return
        status, fields = answer.status, dict(answer.headers)
        content = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        if request.method == "GET" and status == 200:
            fields |= {"ETag": f'W/"{hashlib.sha256(content).hexdigest()}"', "Cache-Control": "private, max-age=60"}
            if headers.get("if-none-match") == fields["ETag"]:
                status, content, fields = 304, b"", {"ETag": fields["ETag"]}
        request.status = status
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(content)} | fields).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
