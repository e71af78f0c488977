"""One prompt, with nobody to ask: whatever would need a yes is denied."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from argus.activities.runtime.observer import Edit
from argus.chat.conversation import Conversation, Listener
from argus.chat.setup import ChatSetup
from argus.client.views import UsageView
from argus.core.session.gated_call import GatedCall
from argus.core.session.state import Response
from argus.core.text import printable

Format: TypeAlias = Literal["text", "json", "stream-json"]

EXIT_CODES = {"done": 0, "failed": 1, "interrupted": 130}
_DENIED = "Not run: it needs the user's leave, and nobody is there to ask. Do what you can without it, and say so."


class _Reporter(Listener):
    def __init__(self, form: Format) -> None:
        self._streams, self._aside = form == "stream-json", False
        self.shows_output = self._streams
        self.denied: list[str] = []
        self.on_hang_up: Callable[[], None] = lambda: None

    def emit(self, kind: str, words: str = "", **fields: object) -> None:
        """If the reader has gone, as `head` does, the work stops. An error here would fail the activity that called
        this.
        """
        stream = sys.stdout if self._streams else sys.stderr
        try:
            if line := json.dumps({"type": kind, **fields}) if self._streams else printable(words):
                print(line, file=stream, flush=True)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            self.on_hang_up()

    def notice(self, text: str) -> None:
        self.emit("notice", text, text=text)

    def reply_begins(self, *, aside: bool) -> None:
        self._aside = aside

    def text(self, piece: str) -> None:
        if not self._aside:
            self.emit("text", text=piece)

    def call_begins(self, call: GatedCall) -> None:
        self.emit("tool_call", call.summary, id=call.id, summary=call.summary)

    def output(self, lines: str) -> None:
        self.emit("tool_output", text=lines)

    def call_ends(self, call: GatedCall, result: str, *, failed: bool, edits: Sequence[Edit] = ()) -> None:
        self.emit("tool_result", id=call.id, text=result, failed=failed)

    async def permit(self, call: GatedCall, edits: Sequence[Edit], rules: Sequence[str]) -> Response:
        self.denied.append(call.summary)
        self.emit("denied", f"Denied, as nobody can be asked: {call.summary}", id=call.id, summary=call.summary)
        return Response(granted=False, text=_DENIED)


async def run(setup: ChatSetup, prompt: str, image_files: Sequence[Path], form: Format) -> int:
    reporter = _Reporter(form)
    conversation = Conversation(setup, reporter, "resume" if setup.chat.sessions else "startup")
    about = {"chat": setup.chat.id, "agent": setup.agent.name, "model": setup.route[0].label}
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, conversation.interrupt)
    reporter.on_hang_up = conversation.interrupt
    reporter.emit("start", **about)
    async with conversation.opened():
        answer = await conversation.rejoin() if setup.chat.in_flight else None
        if answer is None or (prompt and answer.status != "interrupted"):
            answer = await conversation.say(prompt, image_files)
    result = {
        **about,
        "status": answer.status,
        "result": answer.text,
        "reason": answer.reason or None,
        "turns": answer.turns,
        "usage": UsageView.of(answer.usage).model_dump(),
        "denied": reporter.denied,
    }
    reporter.emit("result", answer.reason and f"argus: {answer.reason}", **result)
    if form == "json":
        print(json.dumps(result, indent=2))
    elif form == "text" and answer.text:
        print(printable(answer.text).rstrip("\n"))
    return EXIT_CODES[answer.status]
