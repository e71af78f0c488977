"""Whoever watches a session as it happens. Nobody watches a mission's; a chat's process does."""

from collections.abc import Sequence
from typing import NamedTuple

from argus.core.session.gated_call import GatedCall
from argus.core.session.state import Response


class Edit(NamedTuple):
    path: str
    old: bytes | None
    """None if there is no such file, before or after."""
    new: bytes | None


class Observer:
    """None of this is durable, and a retry may show a thing twice."""

    shows_output = False
    """Whether a command's output is to be fetched while it runs."""

    def reply_begins(self, *, aside: bool) -> None:
        """`aside` says that a sub-agent speaks."""

    def text(self, piece: str) -> None:
        pass

    def call_begins(self, call: GatedCall) -> None:
        pass

    def output(self, lines: str) -> None:
        """Whole lines from the command that is running. The result will hold them again."""

    def call_ends(self, call: GatedCall, result: str, *, failed: bool, edits: Sequence[Edit] = ()) -> None:
        pass

    async def permit(self, call: GatedCall, edits: Sequence[Edit], rules: Sequence[str]) -> Response:
        """`rules` would allow it always."""
        return Response(granted=False)
