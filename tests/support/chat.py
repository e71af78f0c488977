"""Fixtures for chat: its scripted model, `argus -p` and a hooks file."""

import json
import os
import subprocess
from contextlib import ExitStack

import pytest

from argus.demo.loopback import reply, serving
from support.home import ARGUS, Finished
from support.model import results_in


class ChatModel:
    """Plays its steps in the order that requests come: a call, a list of calls, text, or a function of the request."""

    def __init__(self, steps):
        self.steps, self.requests, self.keys = list(steps), [], []

    def __call__(self, raw, authorization):
        self.requests.append(json.loads(raw))
        self.keys.append(authorization.removeprefix("Bearer "))
        step = self.steps.pop(0) if self.steps else "Done."
        step = step(self.requests[-1]) if callable(step) else step
        return (
            reply(raw, text=step) if isinstance(step, str) else reply(raw, *step if isinstance(step, list) else [step])
        )

    @property
    def flags(self):
        return ["--model", "scripted", "--base_url", self.url]

    @property
    def results(self):
        return results_in(self.requests[-1]["messages"])

    def offered(self, request=0):
        return [tool["function"]["name"] for tool in self.requests[request]["tools"]]


@pytest.fixture
def chat_model():
    with ExitStack() as stack:

        def start(*steps):
            scripted = ChatModel(steps)
            scripted.url = stack.enter_context(serving(scripted))
            return scripted

        yield start


@pytest.fixture
def prompt(argus, repo):
    def send(scripted, *flags, text="Do it.", stdin="", cwd=None, env=None):
        done = subprocess.run(
            [ARGUS, "-p", *filter(None, [text]), *scripted.flags, *map(str, flags)],
            cwd=cwd or repo.path,
            env={**os.environ, "ARGUS_HOME": str(argus.path), **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Finished(done.returncode, done.stdout, done.stderr)

    return send


@pytest.fixture
def hooks(argus):
    def write(**events):
        groups = {event: [{"matcher": m, "hooks": [{"command": c}]} for m, c in each] for event, each in events.items()}
        (argus.path / "argus_hooks.yaml").write_text(json.dumps({"hooks": groups}))

    yield write
    (argus.path / "argus_hooks.yaml").unlink(missing_ok=True)
