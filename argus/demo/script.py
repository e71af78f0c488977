"""The demo's scripted model. Its first idea breaks a test, and its second is right."""

import json

from argus.demo.loopback import Call, HttpResponse, reply

_READ: Call = "read_file", {"path": "cache.py"}
_STOP_EVICTING: list[Call] = [
    _READ,
    ("edit_file", {"path": "cache.py", "old": "> self.capacity:", "new": "> self.capacity + 1:"}),
    ("submit", {"summary": "The cache keeps one more entry, so the key is no longer evicted."}),
]
_REFRESH = "        if key in self._items:\n            self._items.move_to_end(key)\n"
_COUNT_READS: list[Call] = [
    _READ,
    (
        "edit_file",
        {
            "path": "cache.py",
            "old": "        return self._items.get(",
            "new": f"{_REFRESH}        return self._items.get(",
        },
    ),
    ("bash", {"command": "git diff --stat"}),
    ("submit", {"summary": "get() now marks a key as recently used."}),
]


def respond(request: bytes, authorization: str) -> HttpResponse:
    """The reply depends on the request alone, so the demo survives a retry as any mission does."""
    body = json.loads(request)
    wiser = b"# Rejected routes" in request
    turn = sum(message["role"] == "assistant" for message in body["messages"])
    plan = (
        ("Treat a read as a use.", "Count a read as a use when evicting")
        if wiser
        else ("Evict later, so that the key survives.", "Evict one entry later")
    )
    calls: dict[str, list[Call]] = {
        "propose_contract": [
            ("propose_contract", {"objective": "A key that was just read is not the next to be evicted."})
        ],
        "propose_plan": [("propose_plan", {"approach": plan[0], "tasks": [{"id": "eviction", "goal": plan[1]}]})],
        "submit": _COUNT_READS if wiser else _STOP_EVICTING,
        "decide": [
            ("decide", {"decision": "persist", "reason": "The capacity was right. It is the order that is wrong."})
        ],
        "give_verdict": [
            ("give_verdict", {"verdict": "accept", "reason": "get() refreshes the key, and nothing else changes."})
        ],
    }
    script = calls[body["tools"][-1]["function"]["name"]]
    return reply(request, script[min(turn, len(script) - 1)])
