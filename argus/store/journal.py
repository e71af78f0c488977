"""The journal: a SQLite read model of the events. It decides nothing, and can be deleted and rebuilt.

Events may arrive twice or out of order. Each is kept once, and a mission's state is folded only as
far as its sequence is unbroken. A connection lasts one operation, so deleting the file is always safe.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from argus.core import events as e
from argus.core.mission import Mission, fold
from argus.core.tally import Tally

_FORMAT = 1
_SCHEMA = (
    """CREATE TABLE events (
        position INTEGER PRIMARY KEY, mission TEXT NOT NULL, workflow TEXT NOT NULL, seq INTEGER NOT NULL,
        envelope TEXT NOT NULL, UNIQUE (workflow, seq))""",
    "CREATE INDEX events_of_mission ON events (mission, position)",
    """CREATE TABLE missions (
        id TEXT PRIMARY KEY, project TEXT, started_at REAL, ended INTEGER NOT NULL DEFAULT 0,
        folded INTEGER NOT NULL DEFAULT 0, tally TEXT NOT NULL DEFAULT '{}', state TEXT)""",
    "CREATE INDEX missions_by_age ON missions (started_at)",
    "CREATE INDEX missions_alive ON missions (ended)",
    "CREATE TABLE marks (name TEXT PRIMARY KEY)",
    f"PRAGMA user_version = {_FORMAT}",
)


class Entry(NamedTuple):
    mission: Mission
    tally: Tally


class Journal:
    def __init__(self, file: Path) -> None:
        self._file = file

    def append(self, envelopes: Iterable[e.Envelope]) -> None:
        with self._connect() as db:
            db.execute("BEGIN IMMEDIATE")
            news: dict[str, list[e.Envelope]] = {}
            for each in envelopes:
                row = each.mission, each.workflow, each.seq, each.model_dump_json()
                if db.execute("INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?)", row).rowcount:
                    news.setdefault(each.mission, []).append(each)
            for mission, arrivals in news.items():
                _add_up(db, mission, arrivals)
                if any(each.workflow == mission for each in arrivals):
                    _fold(db, mission)
            db.execute("COMMIT")

    def entry(self, mission: str) -> Entry | None:
        return next(iter(self._entries("id = ?", mission)), None)

    def entries(self, *, alive: bool = False, limit: int = -1) -> list[Entry]:
        """The newest first."""
        return self._entries(f"{'NOT ended' if alive else 'TRUE'} ORDER BY started_at DESC LIMIT ?", limit)

    def ids(self, prefix: str = "") -> list[str]:
        """The newest first."""
        query = "SELECT id FROM missions WHERE state NOT NULL AND substr(id, 1, ?) = ? ORDER BY started_at DESC"
        with self._connect() as db:
            return [mission for (mission,) in db.execute(query, (len(prefix), prefix))]

    def events(self, mission: str, after: int = 0) -> list[tuple[int, e.Envelope]]:
        """In order of arrival, each with the position to go on from."""
        query = "SELECT position, envelope FROM events WHERE mission = ? AND position > ? ORDER BY position"
        with self._connect() as db:
            rows = db.execute(query, (mission, after)).fetchall()
        return [(position, e.Envelope.model_validate_json(text)) for position, text in rows]

    @property
    def whole(self) -> bool:
        """False for a new file, until it has been filled from the histories."""
        with self._connect() as db:
            return db.execute("SELECT 1 FROM marks WHERE name = 'whole'").fetchone() is not None

    def mark_whole(self) -> None:
        with self._connect() as db:
            db.execute("INSERT OR IGNORE INTO marks VALUES ('whole')")

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        with self._connect() as db:
            rows = db.execute(
                f"SELECT state, tally FROM missions WHERE state NOT NULL AND {condition}", values
            ).fetchall()
        return [Entry(Mission.model_validate_json(state), Tally.model_validate_json(tally)) for state, tally in rows]

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=30, isolation_level=None)) as db:
                db.execute("PRAGMA synchronous = NORMAL")
                if _version(db) != _FORMAT:
                    _create(db)
                yield db
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._file.unlink(missing_ok=True)  # the next reader finds it new, and rebuilds it
            raise


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create(db: sqlite3.Connection) -> None:
    """A journal of another format is not migrated but emptied, since the histories can refill it."""
    db.execute("BEGIN IMMEDIATE")
    if _version(db) != _FORMAT:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            db.execute(f'DROP TABLE "{table}"')
        for statement in _SCHEMA:
            db.execute(statement)
    db.execute("COMMIT")


def _add_up(db: sqlite3.Connection, mission: str, arrivals: list[e.Envelope]) -> None:
    db.execute("INSERT OR IGNORE INTO missions (id) VALUES (?)", (mission,))
    tally = Tally.model_validate_json(db.execute("SELECT tally FROM missions WHERE id = ?", (mission,)).fetchone()[0])
    for each in arrivals:
        tally = tally.after(each.event)
    db.execute("UPDATE missions SET tally = ? WHERE id = ?", (tally.model_dump_json(), mission))


def _fold(db: sqlite3.Connection, mission: str) -> None:
    folded, text = db.execute("SELECT folded, state FROM missions WHERE id = ?", (mission,)).fetchone()
    state = Mission.model_validate_json(text) if text else None
    later = db.execute(
        "SELECT seq, envelope FROM events WHERE workflow = ? AND seq > ? ORDER BY seq", (mission, folded)
    )
    for seq, text in later.fetchall():
        if seq != folded + 1:
            break
        envelope, folded = e.Envelope.model_validate_json(text), seq
        if isinstance(envelope.event, e.MissionStarted):
            state = Mission.begun(envelope.event.charter, envelope.at)
        elif state and isinstance(envelope.event, e.MissionEvent):
            state = fold(state, envelope.event, envelope.at)
    if state:
        db.execute(
            "UPDATE missions SET project = ?, started_at = ?, ended = ?, folded = ?, state = ? WHERE id = ?",
            (
                state.charter.project,
                state.started_at.timestamp(),
                bool(state.ending),
                folded,
                state.model_dump_json(),
                mission,
            ),
        )
