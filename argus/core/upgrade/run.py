"""One run's history, cut down to what an upgrade reads. Payloads are JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TypeAlias

from argus.core.activities import ActivitySpec, In, Out
from argus.core.mission.events import Envelope


@dataclass
class Activity:
    name: str
    request: bytes
    events: tuple[Envelope, ...]
    result: bytes | None = None
    failed: bool = False

    def read(self, spec: ActivitySpec[In, Out]) -> tuple[In, Out | None]:
        done = spec.done.model_validate_json(self.result) if self.result else None
        return spec.takes.model_validate_json(self.request), done.result if done else None


@dataclass
class Signal:
    name: str
    inputs: list[bytes]
    to: str | None = None
    """The workflow that this run sent it to. None if this run received it."""


@dataclass
class ChildSession:
    input: bytes


Entry: TypeAlias = Activity | Signal | ChildSession


@dataclass
class RecordedRun:
    input: bytes
    entries: list[Entry]
    closed_at: datetime

    @property
    def activities(self) -> Iterator[Activity]:
        return (each for each in self.entries if isinstance(each, Activity))

    def signals(self, name: str, *, to: str | None = None) -> Iterator[bytes]:
        """The first input of each."""
        found = (each for each in self.entries if isinstance(each, Signal))
        return (each.inputs[0] for each in found if (each.name, each.to) == (name, to) and each.inputs)

    @property
    def late_signals(self) -> list[Signal]:
        """Received after the last activity was scheduled, so no event or record can reflect them."""
        late: list[Signal] = []
        for entry in self.entries:
            if isinstance(entry, Activity):
                late.clear()
            elif isinstance(entry, Signal) and entry.to is None:
                late.append(entry)
        return late
