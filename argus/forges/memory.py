"""What a client remembers between calls. Each kind has a bound, and may be used from several threads."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable

from argus.forges.replies import Reply

ACCESS_SECONDS = 180
_MOST_USERS = 1000
_MOST_BYTES = 8_000_000
_ENTRY_BYTES = 4000  # for its address and headers


class TaggedReplies:
    """The replies that came with an ETag, by address. The one used longest ago goes first."""

    def __init__(self, most_bytes: int = _MOST_BYTES) -> None:
        self._replies: OrderedDict[str, Reply] = OrderedDict()
        self._free_bytes = most_bytes
        self._lock = threading.Lock()

    def get(self, url: str) -> Reply | None:
        with self._lock:
            if url in self._replies:
                self._replies.move_to_end(url)
            return self._replies.get(url)

    def keep(self, url: str, reply: Reply) -> None:
        with self._lock:
            if old := self._replies.pop(url, None):
                self._free_bytes += _size(old)
            self._replies[url] = reply
            self._free_bytes -= _size(reply)
            while self._free_bytes < 0:
                self._free_bytes += _size(self._replies.popitem(last=False)[1])


def _size(reply: Reply) -> int:
    return len(reply.content) + _ENTRY_BYTES


class Writers:
    """Who has write access. An answer lasts only minutes, because access can be taken away."""

    def __init__(self, ask: Callable[[str], bool]) -> None:
        self._ask = ask
        self._answers: dict[str, tuple[bool, float]] = {}

    def __contains__(self, user: str) -> bool:
        now, known = time.monotonic(), self._answers.get(user)
        if known and now - known[1] < ACCESS_SECONDS:
            return known[0]
        answer = bool(user) and self._ask(user)
        if len(self._answers) >= _MOST_USERS:
            self._answers.clear()
        self._answers[user] = answer, now
        return answer

    def forget(self, user: str) -> None:
        self._answers.pop(user, None)
