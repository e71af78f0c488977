"""The sessions of a mission or a chat, as JSON lines."""

import os
from collections.abc import Iterator
from typing import Any

from argus.client.records import Records
from argus.core.errors import InputError
from argus.core.mission.events import TurnTaken
from argus.core.values import Ref
from argus.store.chats import Chats
from argus.store.content import Store
from argus.store.credentials import Redactor
from argus.store.trajectories import as_lines, turns


def export(records: Records, name: str) -> Iterator[str]:
    """`name` is a chat, a mission, or one of a mission's sessions."""
    redact = redactor()
    store = Store(records.home.store) if name.lower().startswith("chat-") else records.store  # a chat is always local
    for session, heads in _sessions(records, name.strip().lower()).items():
        for line in turns(store, heads):
            yield as_lines([masked({"format": 1, "session": session, **line}, redact)])


def redactor() -> Redactor:
    """For what is in this environment, and whatever else looks like a key."""
    return Redactor.of((f"env.{key}", value) for key, value in os.environ.items() if not is_a_path(value)).widened()


def is_a_path(value: str) -> bool:
    """Whether a value is an existing path, and so no secret. A leading slash is not enough: base64 can have one."""
    return value.startswith("/") and os.path.lexists(value)


def masked(value: Any, redact: Redactor) -> Any:
    """Mask before encoding as JSON, whose escapes would disguise a key."""
    if isinstance(value, dict):
        return {key: masked(each, redact) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [masked(each, redact) for each in value]
    return redact(value) if isinstance(value, str) else value


def _sessions(records: Records, name: str) -> dict[str, list[Ref]]:
    if name.startswith("chat-"):
        chat = Chats(records.home.chats).find(name)
        return {chat.id: [chat.thread.head] if chat.thread else [], f"{chat.id}/sub-agents": list(chat.asides)}
    mission, found = records.entry(name.partition("-")[0]).mission.id, dict[str, list[Ref]]()
    for _, envelope in sorted(records.journal.events(mission), key=lambda each: each[1].order):
        if isinstance(turn := envelope.event, TurnTaken):
            found.setdefault(envelope.workflow + "/sub-agents" * turn.aside, []).append(turn.head)
    if "-" not in name:
        return found
    wanted = f"{mission}-{name.partition('-')[2]}"
    if wanted not in found:
        raise InputError(f"There is no session {wanted}. There are: {', '.join(found) or 'none yet'}.")
    return {session: heads for session, heads in found.items() if session.partition("/")[0] == wanted}
