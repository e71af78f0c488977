"""A project's knowledge, version by version.

A version's name is written once. Of two writers that race for it one loses, and applies its change
again on top of the winner's, so no change is lost and no lock is needed.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import assert_never

from argus.core.errors import InputError
from argus.core.knowledge import Admit, AdmitProposed, Change, Debrief, Knowledge, Propose, Retire, RollBack, words
from argus.store.content import Store

_MOST_QUERY_WORDS = 200
_FILLER = frozenset(
    words("a an and are as at be by do does for from in is it make of on or so that the this to what with")
)


class KnowledgeStore:
    def __init__(self, store: Store, project: str) -> None:
        self._store = store
        self._prefix = f"knowledge/{project}"

    def versions(self) -> list[int]:
        return sorted(int(name.rpartition("/")[2]) for name in self._store.listed(f"{self._prefix}/versions"))

    def at(self, version: int) -> Knowledge:
        found = self._store.recall(f"{self._prefix}/versions/{version}", Knowledge) if version else Knowledge()
        if found is None:
            raise InputError(
                f"There is no version {version} of the project's knowledge. See `argus knowledge history`."
            )
        return found

    def latest(self) -> Knowledge:
        return self.at(max(self.versions(), default=0))

    def apply(self, change_id: str, change: Change) -> int:
        """Returns the version that holds the change. A change whose id is on record is not applied again."""
        while True:
            latest = self.latest()
            if change_id in latest.changes:
                return latest.changes[change_id]
            version = latest.version + 1
            recent = dict(list(latest.changes.items())[-499:]) | {change_id: version}
            revised = self._revised(latest, change).but(version=version, made_at=datetime.now(UTC), changes=recent)
            self._store.remember(f"{self._prefix}/versions/{version}", revised)

    def _revised(self, latest: Knowledge, change: Change) -> Knowledge:
        match change:
            case Admit():
                return latest.admitting(change.lessons)
            case Debrief():
                return latest.debriefed(change)
            case Retire():
                return latest.retiring(change.lesson)
            case Propose():
                return latest.proposing(change.lessons)
            case AdmitProposed():
                return latest.admitting_proposed(change.lesson)
            case RollBack():
                return self.at(change.version).restored(map(self.at, range(latest.version, change.version, -1)))
            case _:
                assert_never(change)


def rank(texts: Sequence[str], query: str) -> list[int]:
    """The indexes of the texts that share a word with the query, best match first."""
    terms = [word for word in dict.fromkeys(words(query)) if word not in _FILLER][:_MOST_QUERY_WORDS]
    if not texts or not terms:
        return []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize = 'porter unicode61')")
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        either = " OR ".join(f'"{term}"' for term in terms)
        return [
            index for (index,) in db.execute("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank", (either,))
        ]
