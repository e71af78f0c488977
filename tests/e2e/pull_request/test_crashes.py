"""The worker is killed on both sides of each write to the forge, and with the server at seeded moments in between."""

import os
import random
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from support.campaigns import job
from support.hosted import Hosted
from support.repo import BUGGY, FIXED

pytestmark = pytest.mark.forge

KILLS = int(os.environ.get("FORGE_KILLS", "0"))
"""The least number. With 0, there is one pass through the loop, and kills at its writes alone."""


class Killer:
    """Stands between Argus and the forge."""

    def __init__(self, home, target):
        self.kills, self.writes, self.done = 0, Counter(), threading.Event()
        self._home, self._lock = home, threading.Lock()
        client, killer = httpx2.Client(base_url=target, trust_env=False, timeout=60), self

        class Handler(BaseHTTPRequestHandler):
            def forward(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                is_write = self.command == "POST" and "upload-pack" not in self.path
                key = (self.path, body[:100] if "receive-pack" in self.path else body)
                killer.writes[key] += is_write
                if killer.writes[key] == 1:
                    return killer.kill("workers")
                headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
                reply = client.request(self.command, self.path, content=body, headers=headers)
                if is_write:
                    return killer.kill("workers")
                self.send_response(reply.status_code)
                for name in reply.headers.keys() - {
                    "content-encoding",
                    "transfer-encoding",
                    "content-length",
                    "connection",
                }:
                    self.send_header(name, reply.headers[name])
                self.end_headers()
                self.wfile.write(reply.content)
                return None

            do_GET = do_POST = forward  # noqa: N815

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *request: None  # its clients are killed in mid-reply
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def kill(self, *parts):
        with self._lock:
            if not self.done.is_set():
                self._home.kill(*parts)
                self.kills += 1
                self._home.up()

    def at_random(self):
        seeded = random.Random(1)
        while not self.done.wait(seeded.uniform(4, 12)):
            self.kill(*seeded.choice([["workers"], ["server"], ["workers", "server"]]))

    def close(self):
        with self._lock:
            self.done.set()
        self.server.shutdown()


@pytest.fixture
def killer(own_home, gitea):
    killer = Killer(own_home, gitea.url)
    yield killer
    killer.close()


def test_kills_repeat_nothing_on_the_forge_and_lose_no_comment(
    own_home, killer, gitea, repo, campaign_model, monkeypatch
):
    monkeypatch.setenv("GITEA_TOKEN", gitea.token())
    hosted = Hosted(own_home, gitea, repo, campaign_model, killer.url, patience_seconds=600)
    repo.git(
        "remote", "set-url", "origin", f"{killer.url.replace('//', f'//owner:{gitea.token()}@')}/{hosted.path}.git"
    )
    mission, began = hosted.launch(), time.monotonic()
    if KILLS:
        threading.Thread(target=killer.at_random, daemon=True).start()
    view, comments = hosted.when(mission, lambda now: now.pull_request), 0
    while not comments or killer.kills < KILLS - 10:
        comments += 1
        hosted.review(view, (comments % 6 + 1, job(f"echo once | tee -a comment-{comments}")))
        hosted.replies(view, comments)
    hosted.api(
        f"statuses/{hosted.head(view.branch)}",
        {"state": "failure", "context": "ci", "description": job("echo once | tee -a ci")},
    )
    hosted.replies(view, comments + 1)
    if KILLS:
        campaign_model.commands["These files conflict"] = f"printf '%s' '{FIXED}' > stats.py"
        hosted.commit_elsewhere("main", {"stats.py": BUGGY.replace("+ 1)", "+ 2)")})
        hosted.replies(view, comments + 2)
    hosted.merge(view)
    hosted.when(mission, lambda now: "was merged" in now.pull_request_note)
    killer.close()
    print(f"{killer.kills} kills in {time.monotonic() - began:.0f} s, over {comments} comments")

    rounds = comments + 1 + bool(KILLS)
    assert (len(hosted.api("pulls?state=all")), len(hosted.replies(view))) == (1, rounds)
    assert len(own_home.mission(mission).rounds) == rounds
    assert {hosted.file("main", name) for name in ("ci", *(f"comment-{n + 1}" for n in range(comments)))} == {"once\n"}
    assert max(killer.writes.values()) == 2, "each write is cut off before the forge has it, and then after"
    assert killer.kills >= max(KILLS, 8)
    assert own_home.cli("audit", mission).code == 0
