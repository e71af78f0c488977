import asyncio
import os
from contextlib import closing

from argus.chat.terminal import keyboard


def test_an_escape_that_comes_as_the_work_ends_does_not_stop_the_next(monkeypatch):
    stops, loop = [], asyncio.new_event_loop()

    async def work(keys):
        later = []
        monkeypatch.setattr(loop, "call_later", lambda _, then: later.append(then))
        with keyboard.Keyboard().watching(lambda: stops.append("Esc")):
            keys.write(b"\x1b")
            while not later:  # noqa: ASYNC110
                await asyncio.sleep(0)
        later[0]()

    typed_at, read_at = os.openpty()
    with open(typed_at, "wb", buffering=0) as keys, open(read_at) as terminal, closing(loop):
        monkeypatch.setattr("sys.stdin", terminal)
        loop.run_until_complete(work(keys))
    assert not stops
