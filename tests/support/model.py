"""A scripted model behind a real Chat Completions endpoint. As any role but the Engineer, it agrees to everything."""

import json
import re
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass

from argus.demo.loopback import HttpResponse, reply, serving

AGREEABLE = {
    "propose_contract": {"objective": "Do what the intent asks."},
    "propose_plan": {"approach": "Change the code.", "tasks": [{"id": "work", "goal": "Meet the objective."}]},
    "decide": {"decision": "persist", "reason": "Another way may work."},
    "give_verdict": {"verdict": "accept", "reason": "It meets the objective."},
    "explain": {"failed": False, "explanation": "It only looks odd."},
}


def bash(command, **options):
    return "bash", {"command": command, **options}


def read(path):
    return "read_file", {"path": path}


def write(path, content):
    return "write_file", {"path": path, "content": content}


def edit(path, old, new):
    return "edit_file", {"path": path, "old": old, "new": new}


def submit(**options):
    return "submit", {"summary": "The work is in the workspace.", **options}


def effect(name, /, **args):
    return "request_effect", {"name": name, "args": args}


def plan(*tasks):
    return {"approach": "Step by step.", "tasks": [{"goal": f"Do {task['id']}\nWith care.", **task} for task in tasks]}


def refusal(status, message="No.", code=None, **headers):
    body = json.dumps({"error": {"message": message, "code": code}}).encode()
    return HttpResponse(body, status, {name.replace("_", "-"): str(value) for name, value in headers.items()})


SUBMIT = submit()
FIX = edit("stats.py", "(len(xs) + 1)", "len(xs)")
BREAK = edit("stats.py", "return sum(xs)", "return sum(xs) * 1.5")


def results_in(messages):
    """Without the tail, which the last one carries."""
    results = (message["content"] for message in messages if message["role"] == "tool")
    return [re.split(r"\n\n<(?:ledger|inquiry|checklist)>\n", result)[0] for result in results]


@dataclass
class Request:
    raw: bytes
    key: str
    received: float
    closing: str = "summary"
    step: int | None = None
    answered: float = 0

    @property
    def text(self):
        return self.raw.decode()

    @property
    def messages(self):
        return json.loads(self.raw)["messages"]

    @property
    def results(self):
        return results_in(self.messages)


class Model:
    """Plays `steps` as the Engineer, round and round.

    A step is a call, a list of calls, plain text, or a function from the request to one of these. Within a
    session the step follows from the transcript, so a request that is sent twice gets the same reply. A new
    session goes on after the last step played.

    `answers` replaces a closing tool's arguments; a list is used up in turn, and its last stays. `intercept`
    sees every request first, and may return a `HttpResponse`.
    """

    def __init__(self, *steps, intercept=lambda request: None, **answers):
        self.requests = []
        self._steps, self._intercept = steps, intercept
        self._answers = {
            name: list(each) if isinstance(each, list) else [each] for name, each in (AGREEABLE | answers).items()
        }
        self._openings = {}
        self._last_step = -1
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self.url = self._stack.enter_context(serving(self._respond))

    def close(self):
        self._stack.close()

    def seen_by(self, closing):
        return [request for request in self.requests if request.closing == closing]

    def result_of(self, step):
        """What the Engineer was told after a step."""
        return next(request for request in self.seen_by("submit") if request.step == step + 1).results[-1]

    def _respond(self, raw, authorization):
        request = Request(raw, authorization.removeprefix("Bearer "), time.monotonic())
        body = json.loads(raw)
        if tools := body.get("tools"):
            request.closing = tools[-1]["function"]["name"]
        with self._lock:
            if request.closing == "submit":
                request.step = self._step_for(body)
            self.requests.append(request)
        response = _refuse_if_malformed(body["messages"]) or self._intercept(request) or self._reply(request)
        request.answered = time.monotonic()
        return response

    def _step_for(self, body):
        for message in reversed(body["messages"]):
            if message["role"] == "assistant" and (mark := re.match(r"\[step (\d+)\]", message["content"] or "")):
                return int(mark[1]) + 1
        return self._openings.setdefault(body["messages"][1]["content"], self._last_step + 1)

    def _reply(self, request):
        if request.closing == "summary":
            return reply(request.raw, text="So far, so good.")
        if request.closing != "submit":
            answers = self._answers[request.closing]
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            return reply(request.raw, answer if isinstance(answer, tuple) else (request.closing, answer))
        self._last_step = max(self._last_step, request.step)
        step = self._steps[request.step % len(self._steps)]
        step = step(request) if callable(step) else step
        calls = [] if isinstance(step, str) else step if isinstance(step, list) else [step]
        return reply(request.raw, *calls, text=f"[step {request.step}] {'' if calls else step}")


def _refuse_if_malformed(messages):
    unanswered = set()
    for message in messages:
        if re.search("[\0\ud800-\udfff]", str(message.get("content"))):
            return refusal(400, "A message is not valid text.")
        if message["role"] == "tool" and message["tool_call_id"] in unanswered:
            unanswered.remove(message["tool_call_id"])
        elif unanswered or message["role"] == "tool":
            return refusal(400, "Calls and results are not paired.")
        else:
            unanswered = {call["id"] for call in message.get("tool_calls") or ()}
    return refusal(400, "A call has no result.") if unanswered else None
