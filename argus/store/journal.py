"""The journal: a SQLite read model of the events. It decides nothing, and can be deleted and rebuilt.

Events may arrive twice or out of order. Each is kept once, and a mission's state is folded only as
far as its sequence is unbroken. A connection lasts one operation, so deleting the file is always safe.

`listing` and `sessions` are kept up as events arrive, so that reading a page costs the same however long the record is.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from argus.core.mission import events as e
from argus.core.mission.fold import fold
from argus.core.mission.spend import Spend
from argus.core.mission.state import Mission
from argus.core.session.proposals import Job
from argus.core.text import first_paragraph
from argus.store.listing import JOURNAL_FORMAT, LINES, Line

_SCHEMA = (
    """CREATE TABLE events (
        position INTEGER PRIMARY KEY, mission TEXT NOT NULL, workflow TEXT NOT NULL, seq INTEGER NOT NULL,
        kind TEXT NOT NULL, envelope TEXT NOT NULL, UNIQUE (workflow, seq))""",
    "CREATE INDEX events_of_mission ON events (mission, position)",
    "CREATE INDEX events_by_kind ON events (workflow, kind, seq)",
    """CREATE TABLE missions (
        id TEXT PRIMARY KEY, started_at REAL, ended INTEGER NOT NULL DEFAULT 0,
        folded INTEGER NOT NULL DEFAULT 0, tally TEXT NOT NULL DEFAULT '{}', state TEXT)""",
    "CREATE INDEX missions_by_age ON missions (started_at)",
    "CREATE INDEX missions_alive ON missions (ended)",
    """CREATE TABLE listing (
        id TEXT PRIMARY KEY, status TEXT, urgency INTEGER, moved_at REAL, project TEXT, repo TEXT,
        replay_of TEXT, tokens INTEGER, cost_usd REAL, words TEXT, started_at REAL, title TEXT, unasked INTEGER)""",
    "CREATE INDEX listing_in_order ON listing (urgency, moved_at DESC, status)",
    "CREATE INDEX listing_by_status ON listing (status, urgency, moved_at DESC)",
    "CREATE INDEX listing_by_project ON listing (project, moved_at)",
    "CREATE INDEX listing_of_replays ON listing (replay_of, moved_at) WHERE replay_of NOT NULL",
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY, mission TEXT NOT NULL, job TEXT, task TEXT, started_at REAL, ended_at REAL,
        tally TEXT NOT NULL DEFAULT '{}')""",
    "CREATE INDEX sessions_of_mission ON sessions (mission, started_at)",
    "CREATE TABLE marks (name TEXT PRIMARY KEY)",
    f"PRAGMA user_version = {JOURNAL_FORMAT}",
)
_URGENCY = {"waiting": 0, "paused": 0, "running": 1}
_ENDED = 2
_SEARCHED_CHARS = 2_000


class MissionEntry(NamedTuple):
    mission: Mission
    tally: Spend


class SessionEntry(NamedTuple):
    id: str
    job: Job
    task: str | None
    started_at: datetime
    ended_at: datetime | None
    tally: Spend


class Total(NamedTuple):
    status: str
    missions: int
    tokens: int
    cost_usd: float


class MissionFilter(NamedTuple):
    """Which missions to list. An empty field does not filter."""

    statuses: Collection[str] = ()
    project: str = ""
    text: str = ""
    """Words that must each occur in the id or the intent, in any letter case."""

    def sql(self) -> tuple[str, list[str]]:
        words = self.text.casefold().split()
        status = f"status IN ({_marks(self.statuses)})" if self.statuses else "status NOT NULL"
        terms = [status, *["project = ?"] * bool(self.project), *["instr(words, ?)"] * len(words)]
        return " AND ".join(terms), [*self.statuses, *filter(None, [self.project]), *words]


class Journal:
    def __init__(self, file: Path) -> None:
        self._file = file

    def append(self, envelopes: Iterable[e.Envelope]) -> None:
        with self._connect() as db:
            db.execute("BEGIN IMMEDIATE")
            new_events: dict[str, list[e.Envelope]] = {}
            for each in envelopes:
                row = each.mission, each.workflow, each.seq, each.event.kind, each.model_dump_json()
                if db.execute("INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?)", row).rowcount:
                    new_events.setdefault(each.mission, []).append(each)
            for mission, arrivals in new_events.items():
                _add_up(db, mission, arrivals)
                for each in arrivals:
                    _follow_session(db, each)
                if any(each.workflow == mission for each in arrivals):
                    _fold(db, mission)
            db.execute("COMMIT")

    def entry(self, mission: str) -> MissionEntry | None:
        return next(iter(self._entries("id = ?", mission)), None)

    def entries(self, *, alive: bool = False, limit: int = -1) -> list[MissionEntry]:
        """The newest first."""
        return self._entries(f"{'NOT ended' if alive else 'TRUE'} ORDER BY started_at DESC LIMIT ?", limit)

    def lines(self, limit: int | None = None) -> list[Line]:
        return [Line(*row) for row in self._rows(LINES, limit or -1)]

    def ids(self, prefix: str = "") -> list[str]:
        """The newest first."""
        query = "SELECT id FROM missions WHERE state NOT NULL AND id BETWEEN ? AND ? ORDER BY started_at DESC"
        return [mission for (mission,) in self._rows(query, prefix, f"{prefix}\U0010ffff")]

    def last(self, repo: str | None = None) -> str | None:
        """The id of the newest, in one repository or in any. A round on a pull request does not count."""
        query = "SELECT id FROM listing WHERE repo = coalesce(?, repo) AND NOT unasked ORDER BY started_at DESC LIMIT 1"
        return next((mission for (mission,) in self._rows(query, repo)), None)

    def events(self, mission: str, after: int = 0) -> list[tuple[int, e.Envelope]]:
        """In order of arrival, each with the position to go on from."""
        query = "SELECT position, envelope FROM events WHERE mission = ? AND position > ? ORDER BY position"
        rows = self._rows(query, mission, after)
        return [(position, e.Envelope.model_validate_json(text)) for position, text in rows]

    # A page at a time. `span` is of places in the whole list, from 0.

    def listed(self, mission_filter: MissionFilter, span: range) -> list[MissionEntry]:
        """Those that need the operator, then those that run, then those that have ended; the latest first in each."""
        condition, values = mission_filter.sql()
        query = f"SELECT id FROM listing WHERE {condition} ORDER BY urgency, moved_at DESC LIMIT ? OFFSET ?"
        ids = [mission for (mission,) in self._rows(query, *values, len(span), span.start)]
        return sorted(self._entries(f"id IN ({_marks(ids)})", *ids), key=lambda entry: ids.index(entry.mission.id))

    def replays(self, mission: str, limit: int) -> list[MissionEntry]:
        """The newest first."""
        replays = "SELECT id FROM listing WHERE replay_of = ? ORDER BY moved_at DESC LIMIT ?"
        return self._entries(f"id IN ({replays}) ORDER BY started_at DESC", mission, limit)

    def counts(self, mission_filter: MissionFilter) -> dict[str, int]:
        """The number of missions in each status."""
        condition, values = mission_filter.sql()
        return dict(self._rows(f"SELECT status, count(*) FROM listing WHERE {condition} GROUP BY status", *values))

    def totals(self, since: datetime) -> list[Total]:
        """By status, the totals of the missions that are under way, or have ended since then."""
        # The + keeps SQLite from walking the whole index of statuses.
        query = """SELECT status, count(*), sum(tokens), sum(cost_usd) FROM listing
            WHERE urgency < ? OR (urgency = ? AND moved_at >= ?) GROUP BY +status"""
        return [Total(*row) for row in self._rows(query, _ENDED, _ENDED, since.timestamp())]

    def projects(self) -> dict[str, str]:
        """By id, the repository of each one's latest mission. It takes one step in the index for each project."""
        query = "SELECT project, repo FROM listing WHERE project < ? ORDER BY project DESC, moved_at DESC LIMIT 1"
        found: dict[str, str] = {}
        with self._connect() as db:
            while row := db.execute(query, (next(reversed(found), "\U0010ffff"),)).fetchone():
                found[row[0]] = row[1]
        return found

    def of_kinds(self, workflow: str, kinds: Collection[str], span: range | None = None) -> list[e.Envelope]:
        """One workflow's events of these kinds, in sequence order."""
        condition = f"workflow = ? AND kind IN ({_marks(kinds)}) ORDER BY seq"
        return self._envelopes(condition, span, workflow, *kinds)

    def latest(self, workflow: str) -> e.Envelope | None:
        return next(iter(self._envelopes("workflow = ? ORDER BY seq DESC", range(1), workflow)), None)

    def stretch(self, mission: str, span: range) -> list[e.Envelope]:
        """A range of the events of a mission and its sessions, in order of arrival."""
        return self._envelopes("mission = ? ORDER BY position", span, mission)

    def has_sleeper(self, *, waking_before: datetime) -> bool:
        query = """SELECT json_extract(wait.value, '$.resumes_at') AS at
            FROM missions, json_each(state, '$.waits') AS wait WHERE NOT ended AND at NOT NULL"""
        return any(datetime.fromisoformat(at) < waking_before for (at,) in self._rows(query))

    def last_seq(self, workflow: str) -> int:
        return int(self._rows("SELECT coalesce(max(seq), 0) FROM events WHERE workflow = ?", workflow)[0][0])

    def event_count(self, mission: str) -> int:
        return int(self._rows("SELECT count(*) FROM events WHERE mission = ?", mission)[0][0])

    def sessions(self, mission: str, span: range) -> list[SessionEntry]:
        return self._sessions("mission = ? ORDER BY started_at, rowid LIMIT ? OFFSET ?", mission, len(span), span.start)

    def session(self, mission: str, session: str) -> SessionEntry | None:
        return next(iter(self._sessions("mission = ? AND id = ?", mission, session)), None)

    def session_count(self, mission: str) -> int:
        return int(self._rows("SELECT count(started_at) FROM sessions WHERE mission = ?", mission)[0][0])

    @property
    def whole(self) -> bool:
        """False for a new file, until it has been filled from the histories."""
        with self._connect() as db:
            return db.execute("SELECT 1 FROM marks WHERE name = 'whole'").fetchone() is not None

    def mark_whole(self) -> None:
        with self._connect() as db:
            db.execute("INSERT OR IGNORE INTO marks VALUES ('whole')")

    def _entries(self, condition: str, *values: object) -> list[MissionEntry]:
        rows = self._rows(f"SELECT state, tally FROM missions WHERE state NOT NULL AND {condition}", *values)
        return [
            MissionEntry(Mission.model_validate_json(state), Spend.model_validate_json(tally)) for state, tally in rows
        ]

    def _envelopes(self, condition: str, span: range | None, *values: object) -> list[e.Envelope]:
        """The page is found in an index alone, so the rows before it are never read."""
        places = f"SELECT position FROM events WHERE {condition} LIMIT ? OFFSET ?"
        bounds = (-1, 0) if span is None else (len(span), span.start)
        rows = self._rows(f"SELECT envelope FROM events WHERE position IN ({places})", *values, *bounds)
        return sorted((e.Envelope.model_validate_json(text) for (text,) in rows), key=lambda each: each.order)

    def _sessions(self, condition: str, *values: object) -> list[SessionEntry]:
        query = f"SELECT id, job, task, started_at, ended_at, tally FROM sessions WHERE job NOT NULL AND {condition}"
        return [
            SessionEntry(name, job, task, _moment(began), ended and _moment(ended), Spend.model_validate_json(tally))
            for name, job, task, began, ended, tally in self._rows(query, *values)
        ]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._connect() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=30, isolation_level=None)) as db:
                db.execute("PRAGMA synchronous = NORMAL")
                if _version(db) != JOURNAL_FORMAT:
                    _create(db)
                yield db
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._file.unlink(missing_ok=True)  # the next reader finds it new, and rebuilds it
            raise


def _marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def _moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def _put(db: sqlite3.Connection, table: str, key: str, **columns: object) -> None:
    """Set some columns of a row, which is made if need be."""
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns)
    insert = f"INSERT INTO {table} (id, {', '.join(columns)}) VALUES (?, {_marks(columns)})"
    db.execute(f"{insert} ON CONFLICT (id) DO UPDATE SET {changes}", (key, *columns.values()))


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create(db: sqlite3.Connection) -> None:
    """A journal of another format is not migrated but emptied, since the histories can refill it."""
    db.execute("BEGIN IMMEDIATE")
    if _version(db) != JOURNAL_FORMAT:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            db.execute(f'DROP TABLE "{table}"')
        for statement in _SCHEMA:
            db.execute(statement)
    db.execute("COMMIT")


def _tally(db: sqlite3.Connection, table: str, key: str) -> Spend:
    row = db.execute(f"SELECT tally FROM {table} WHERE id = ?", (key,)).fetchone()
    return Spend.model_validate_json(row[0]) if row else Spend()


def _add_up(db: sqlite3.Connection, mission: str, arrivals: list[e.Envelope]) -> None:
    tally = _tally(db, "missions", mission)
    for each in arrivals:
        tally = tally.after(each.event)
    usage = tally.usage
    _put(db, "missions", mission, tally=tally.model_dump_json())
    _put(db, "listing", mission, tokens=usage.tokens, cost_usd=usage.cost_usd)


def _follow_session(db: sqlite3.Connection, envelope: e.Envelope) -> None:
    mission, at = envelope.mission, envelope.at.timestamp()
    match event := envelope.event:
        case e.SessionStarted():
            _put(db, "sessions", event.session, mission=mission, job=event.job, started_at=at, ended_at=None)
        case e.SessionEnded():
            _put(db, "sessions", event.session, mission=mission, ended_at=at)
        case e.TurnTaken():
            tally = _tally(db, "sessions", envelope.workflow).after(event)
            _put(db, "sessions", envelope.workflow, mission=mission, tally=tally.model_dump_json())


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
            state = Mission.begun(envelope.event.spec, envelope.at)
        elif state and isinstance(envelope.event, e.MissionEvent):
            state = fold(state, envelope.event, envelope.at)
        if state and isinstance(envelope.event, e.SessionStarted):
            _put(db, "sessions", envelope.event.session, mission=mission, task=_task_at_hand(state, envelope.event.job))
    if state:
        began, ended = state.started_at.timestamp(), bool(state.ending and not state.waits)
        _put(db, "missions", mission, started_at=began, ended=ended, folded=folded, state=state.model_dump_json())
        _index_mission(db, state)


def _task_at_hand(state: Mission, job: Job) -> str | None:
    """The task that a session works on. Its event does not say, so this is None if several are open."""
    tasks = {each.task.id for each in ([state.attempt] if state.attempt and job == "review" else state.open_attempts)}
    return tasks.pop() if len(tasks) == 1 else None


def _index_mission(db: sqlite3.Connection, state: Mission) -> None:
    _put(
        db,
        "listing",
        state.id,
        status=state.status,
        urgency=_URGENCY.get(state.status, _ENDED),
        moved_at=(state.ended_at or state.started_at).timestamp(),
        started_at=state.started_at.timestamp(),
        title=first_paragraph(state.contract.intent, 50),
        project=state.spec.project,
        repo=state.spec.sandbox_spec.repo,
        unasked=bool(state.spec.round and state.spec.round.for_request),
        replay_of=state.spec.replay and state.spec.replay.mission,
        words=f"{state.id} {state.contract.intent[:_SEARCHED_CHARS]}".casefold(),
    )
