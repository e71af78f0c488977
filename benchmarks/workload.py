"""The workload that every contender runs: an instant model, and one shell call a turn that prints 2 to 3 KB."""

import json
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from argus.demo.loopback import Call, HttpResponse, reply, serving
from support.home import TestHome
from support.model import AGREEABLE, FIX, SUBMIT
from support.repo import BUGGY, Repo

CACHED_SHARE = 0.1


@dataclass
class Recording:
    """Times are of the working turns. Bytes are of every request, those of the other roles and of summaries too."""

    turns: int
    ending: list[Call]
    reply_seconds: float = 0
    writes: bool = False
    started: float = field(default_factory=time.monotonic)
    start_seconds: float = 0
    """From `started` to the first request."""
    received: list[float] = field(default_factory=list)
    answered: list[float] = field(default_factory=list)
    sent_bytes: int = 0
    billable_bytes: float = 0
    _previous: bytes = b""

    @property
    def gaps_ms(self) -> list[float]:
        return [1_000 * (later - earlier) for earlier, later in zip(self.answered, self.received[1:], strict=False)]

    def respond(self, request: bytes, authorization: str) -> HttpResponse:
        now = time.monotonic()
        self.start_seconds = self.start_seconds or now - self.started
        self._bill(request)
        body = json.loads(request)
        tools = [tool["function"]["name"] for tool in body.get("tools") or ()]
        if not tools or tools[-1] in AGREEABLE:
            return reply(
                request, *[(name, AGREEABLE[name]) for name in tools[-1:]], text="" if tools else "So far, so good."
            )
        turn = len(self.received)
        self.received.append(now)
        first = 100_000 + 1_000 * turn
        calls = [("bash", {"command": f"seq {first} {first + 300 + turn * 37 % 100}" + " | tee log" * self.writes})]
        calls = calls if turn < self.turns else self.ending[turn - self.turns :][:1]
        response = reply(request, *calls, text=f"Turn {turn}.")
        response = response if body.get("stream") else _unstreamed(response)
        time.sleep(self.reply_seconds)
        self.answered.append(time.monotonic())
        return response

    def _bill(self, request: bytes) -> None:
        self.sent_bytes += len(request)
        self.billable_bytes += billable_bytes(request, self._previous)
        self._previous = request


def billable_bytes(request: bytes, previous: bytes) -> float:
    """What repeats the previous request's prefix costs less, as with a prompt cache. Providers put the tools first."""
    bodies = (json.loads(each or "{}") for each in (request, previous))
    request, previous = (json.dumps([each.get("tools"), each.get("messages")]).encode() for each in bodies)
    low, high = 0, min(len(request), len(previous))
    while low < high:  # the length of the common prefix
        middle = (low + high + 1) // 2
        low, high = (middle, high) if request[:middle] == previous[:middle] else (low, middle - 1)
    return len(request) - low * (1 - CACHED_SHARE)


def _unstreamed(response: HttpResponse) -> HttpResponse:
    first, last = (json.loads(each) for each in re.findall(rb"data: (\{.*)", response.body))
    choice = {"index": 0, "message": first["choices"][0]["delta"], "finish_reason": last["choices"][0]["finish_reason"]}
    usage = {**last["usage"], "total_tokens": sum(last["usage"].values())}
    whole = {
        "id": "x",
        "object": "chat.completion",
        "created": 1,
        "model": "instant",
        "choices": [choice],
        "usage": usage,
    }
    return HttpResponse(json.dumps(whole).encode(), headers={"content-type": "application/json"})


@contextmanager
def argus_mission(
    turns: int, *, files: int = 0, reply_seconds: float = 0, writes: bool = False, **settings: object
) -> Iterator[tuple[TestHome, str, Recording]]:
    """A running mission in a new home, with the sandbox, snapshots and durability all on."""
    recording = Recording(turns, [FIX, SUBMIT], reply_seconds, writes)
    with tempfile.TemporaryDirectory() as folder, serving(recording.respond) as url:
        repo, home = Repo(Path(folder, "repo")), TestHome(Path(folder, "home"))
        repo.commit({"stats.py": BUGGY} | {f"src/{n // 2_500}/{n // 50}/{n}.txt": f"{n}\n" for n in range(files)})
        home.configure(model="openai-chat:instant", base_url=url, max_tokens="100000M", **settings)
        try:
            yield home, home.launch(repo, None), recording
        finally:
            home.close()


def require_verified(home: TestHome, mission: str) -> None:
    if (done := home.follow(mission)).status != "verified":
        sys.exit(f"The mission is {done.status}: {done.reason}")
