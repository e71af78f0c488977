"""The part of the client that needs only the journal and the store, and so works with Temporal down."""

import os
from collections.abc import Callable, Iterator

from argus.client.records import Records
from argus.client.views import ChatView, ComparisonView, LogLine, MissionView, WaitView
from argus.config.fleet import located
from argus.core.authority.waits import Reply, Wait
from argus.core.errors import InputError
from argus.core.mission.events import Envelope, WaitClosed
from argus.core.mission.narration import narrate
from argus.core.mission.state import Mission
from argus.core.text import headline, printable
from argus.store.chats import Chats
from argus.system.files import work_tree_of


class Reader:
    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        on_notice: Callable[[str], None] | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> None:
        """`on_notice` hears of choices made on the caller's behalf, such as which test command is used.

        If `cwd` is in a repository, `last` is that repository's last mission, and `apply` writes to no other.
        """
        self._home = located(home)
        self._records = Records(self._home, work_tree_of(cwd) if cwd else None)
        self._tell = on_notice or (lambda text: None)

    def missions(self, *, limit: int | None = None) -> list[MissionView]:
        """The newest first."""
        entries = self._records.journal.entries(limit=-1 if limit is None else limit)
        return [MissionView.of(self._records.as_it_stands(entry)) for entry in entries]

    def mission(self, mission: str) -> MissionView:
        return MissionView.of(self._records.entry(mission))

    def waits(self) -> list[WaitView]:
        return [wait for entry in self._records.alive() for wait in MissionView.of(entry).waits]

    def log(self, mission: str) -> list[LogLine]:
        events = self._records.journal.events(self._records.entry(mission).mission.id)
        return [line for _, envelope in sorted(events, key=lambda each: each[1].order) for line in log_lines(envelope)]

    def diff(self, mission: str) -> bytes:
        """The patch of the result, or else of the draft or the accepted tasks. For a wait, the one that it shows."""
        if "-w" in mission:
            approval_evidence = self._wait(mission)[1].approval_evidence
            return self._records.store.get(approval_evidence.patch.ref) if approval_evidence else b""
        work = self._records.entry(mission).mission.work
        return self._records.store.get(work.whole.ref) if work else b""

    def compare(self, a: str, b: str) -> ComparisonView:
        from argus.client.views.comparison import compare

        return compare(self._records, a, b)

    def chats(self) -> list[ChatView]:
        """The latest first."""
        return [ChatView.of(chat) for chat in Chats(self._home.chats).all(self._tell)]

    def export(self, name: str) -> Iterator[str]:
        """The trajectories of a chat, a mission or one of its sessions, as JSON lines with keys masked."""
        from argus.client.views.trajectories import export

        return export(self._records, name)

    def report(self, mission: str) -> str:
        """In Markdown, from recorded facts."""
        from argus.client.views.report import report

        return report(self._records.entry(mission), self.diff(mission))

    def _wait(self, name: str) -> tuple[Mission, Wait]:
        name = name.strip().lower()
        for mission, _ in self._records.journal.entries(alive=True):
            if name in mission.waits:
                return mission, mission.waits[name]
        closed = self._reply_to(name)
        raise InputError(
            f"{name} is already closed: {closed}."
            if closed
            else f"There is no open wait {headline(name)!r}. See `argus approvals`."
        )

    def _reply_to(self, wait: str) -> Reply | None:
        events = (envelope.event for _, envelope in self._records.journal.events(wait.partition("-")[0]))
        return next((each.answer.reply for each in events if isinstance(each, WaitClosed) and each.wait == wait), None)


def log_lines(envelope: Envelope) -> list[LogLine]:
    return [LogLine(at=envelope.at, kind=envelope.event.kind, text=printable(text)) for text in narrate(envelope.event)]
