"""A line for each mission, straight from the journal's file. It imports no model, so `argus list` starts at once."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

JOURNAL_FORMAT = 7


class Line(NamedTuple):
    id: str
    status: str
    started_at: float
    tokens: int
    cost_usd: float
    title: str


LINES = f"SELECT {', '.join(Line._fields)} FROM listing WHERE status NOT NULL ORDER BY started_at DESC LIMIT ?"


class Listing(NamedTuple):
    lines: list[Line]
    last_event: int
    """Its position in the journal."""


def read(journal: Path, limit: int) -> Listing | None:
    """None if the journal must first be rebuilt. A `limit` of -1 is none."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{journal.as_uri()}?mode=rw", uri=True, timeout=30)) as db:
        current = db.execute("PRAGMA user_version").fetchone()[0] == JOURNAL_FORMAT
        if current and db.execute("SELECT 1 FROM marks WHERE name = 'whole'").fetchone():
            (last_event,) = db.execute("SELECT coalesce(max(position), 0) FROM events").fetchone()
            return Listing([Line(*row) for row in db.execute(LINES, (limit,))], last_event)
    return None
