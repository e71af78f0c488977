"""The terminal's input, with a bound on a paste: the line editor takes seconds to draw a long text, at every key."""

import select
from collections.abc import Callable
from typing import TextIO

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from argus.config.limits import LONGEST_PASTE

_MORE_THAN_TYPING = 200
_LULL_SECONDS = 0.02


class BoundedInput(Vt100Input):
    def __init__(self, stdin: TextIO) -> None:
        super().__init__(stdin)
        self.on_refusal: Callable[[str], None] = print

    def read_keys(self) -> list[KeyPress]:
        self.vt100_parser.feed(self._burst())
        return [press for press in super().read_keys() if self._admits(press)]

    def _burst(self) -> str:
        """The parser searches the whole of an open paste each time that it is fed, so it is fed seldom."""
        pieces = [self.stdin_reader.read()]
        if len(pieces[0]) > _MORE_THAN_TYPING:
            while not self.closed and select.select([self.fileno()], [], [], _LULL_SECONDS)[0]:
                pieces.append(self.stdin_reader.read())
        return "".join(pieces)

    def _admits(self, press: KeyPress) -> bool:
        if press.key != Keys.BracketedPaste or len(press.data) <= LONGEST_PASTE:
            return True
        refusal = (
            f"The paste has {len(press.data):,} characters, and the limit is {LONGEST_PASTE:,}, so it is left out. "
            "What you typed is kept. Save the text in a file, and name that."
        )
        run_in_terminal(lambda: self.on_refusal(refusal))
        return False
