"""One run's history, cut down to what an upgrade reads. Payloads are JSON."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self, TypeAlias

from argus.core.activities import ActivitySpec, In, Out
from argus.core.mission.events import Envelope


@dataclass
class Activity:
    name: str
    request: bytes
    events: tuple[Envelope, ...]
    result: bytes | None = None
    failed: bool = False

    @classmethod
    def quick(cls, recorded: bytes) -> Self | None:
        """From a local activity's `QuickResult`. None if it left the work to an ordinary one."""
        quick = json.loads(recorded)
        request, done = (json.dumps(quick[part]).encode() for part in ("request", "done"))
        return cls(quick["activity"], request, (), done) if quick["done"] else None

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

    def events_of(self, workflow: str) -> dict[int, Envelope]:
        """By their numbers, the events of one workflow that this run sent. A mission also sends its sessions' last."""
        return {each.seq: each for activity in self.activities for each in activity.events if each.workflow == workflow}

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
