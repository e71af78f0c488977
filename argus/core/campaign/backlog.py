"""A campaign's backlog: what is to be done, in what order, and what has become of each item."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256
from typing import Annotated, Any, Literal, Self, TypeAlias
from unicodedata import normalize

from pydantic import Field, StringConstraints

from argus.core.errors import InputError
from argus.core.text import headline
from argus.core.values import Value

MOST_ITEMS = 2_000
LONGEST_TEXT = 8_000
USUAL_PRIORITY = 2

State: TypeAlias = Literal["queued", "working", "done", "partial", "failed", "dropped"]

_MOVES: dict[State, tuple[State, ...]] = {
    "queued": ("working", "dropped"),
    "working": ("done", "partial", "failed", "queued", "dropped"),
    "partial": ("queued", "dropped"),
    "failed": ("queued", "dropped"),
    "dropped": ("queued",),
    "done": (),
}


class ProposedItem(Value):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TEXT)] = Field(
        description="One mission's goal. It must stand alone: the mission hears nothing else from you."
    )
    priority: int = Field(USUAL_PRIORITY, ge=0, le=4, description="0 is the most urgent, and 4 the least.")
    after: tuple[int, ...] = Field((), description="The indexes, from 0, of earlier items here that it builds on.")


class Item(Value):
    id: str
    text: str
    priority: int = USUAL_PRIORITY
    """The lowest number goes first."""
    needs: tuple[str, ...] = ()
    verify: tuple[str, ...] = ()
    """Commands that its mission must pass, besides the campaign's checks."""
    source: Literal["user", "manager", "daemon", "issue"] = "user"
    state: State = "queued"
    returns: int = 0
    """How often it has come back because its result no longer fitted the branch."""
    mission: str | None = None
    """The latest mission to work on it."""
    note: str = ""
    """Why it is in its state."""
    off_the_tracker: bool = False
    """It was dropped because of its issue, and comes back if that does."""

    @property
    def unfinished(self) -> bool:
        return self.state in ("queued", "working")


def id_for(text: str) -> str:
    """The same words get the same id, so a file can be added twice."""
    return sha256(" ".join(normalize("NFKC", text).casefold().split()).encode()).hexdigest()[:8]


class Backlog(Value):
    items: dict[str, Item] = {}
    """In the order in which they were added."""

    def item(self, name: str) -> Item:
        """By its id, or a prefix that only it has."""
        found = [item for item in self.items.values() if name and item.id.startswith(name)]
        if name not in self.items and len(found) != 1:
            raise InputError(f"{len(found)} items have an id that begins with {headline(name)!r}.")
        return self.items.get(name) or found[0]

    def adding(self, arrivals: Iterable[Item]) -> Self:
        """All of them or none. One that is here already keeps its place, and takes the new terms if it is queued."""
        items = dict(self.items)
        for new in arrivals:
            old = items.get(new.id)
            if old is None or (old.state == "dropped" and id_for(old.text) != id_for(new.text)):
                items[new.id] = new
            elif id_for(old.text) != id_for(new.text):
                raise InputError(f"The id {new.id} is taken, by {headline(old.text)!r}. Give the new item another.")
            elif old.state == "queued":
                items[new.id] = old.but(priority=new.priority, needs=new.needs, verify=new.verify)
        _require_workable(items)
        return self.but(items=_within_limit(items))

    def adopting(self, proposed: Iterable[ProposedItem]) -> Self:
        """The Manager can add items. It cannot change or revive one, or give one a check."""
        items: list[Item] = []
        for each in proposed:
            needs = tuple(dict.fromkeys(items[index].id for index in each.after if 0 <= index < len(items)))
            items.append(
                Item(id=id_for(each.text), text=each.text, priority=each.priority, needs=needs, source="manager")
            )
        fresh: dict[str, Item] = {}
        for item in items:
            if item.id not in self.items:
                fresh.setdefault(item.id, item)
        return self.adding(fresh.values())

    def moved(self, name: str, state: State, note: str = "", **changes: Any) -> Self:
        item = self.items[name]
        if state not in _MOVES[item.state]:
            why = "already" if state == item.state else f"and cannot be {state}"
            raise InputError(f"The item {name} is {item.state} {why}.")
        return self.but(items={**self.items, name: item.but(state=state, note=note, **changes)})

    def unmet(self, item: Item) -> tuple[str, ...]:
        return tuple(name for name in item.needs if name in self.items and self.items[name].state != "done")

    @property
    def next(self) -> Item | None:
        """The most urgent of those that can start, and the oldest among equals."""
        ready = (item for item in self.items.values() if item.state == "queued" and not self.unmet(item))
        return min(ready, key=lambda item: item.priority, default=None)


def _require_workable(items: dict[str, Item]) -> None:
    for item in items.values():
        if unknown := next((name for name in item.needs if name not in items), None):
            raise InputError(f"The item {headline(item.text, 60)!r} needs {unknown!r}, and no item has that id.")
    try:
        TopologicalSorter({item.id: item.needs for item in items.values()}).prepare()
    except CycleError as error:
        raise InputError(f"These items need each other, so none could start: {', '.join(error.args[1][1:])}.") from None


def _within_limit(items: dict[str, Item]) -> dict[str, Item]:
    """The oldest finished items make room, so that a campaign can go on for years."""
    excess = len(items) - MOST_ITEMS
    if excess <= 0:
        return items
    forgotten = set(list(_forgettable(items))[:excess])
    if len(forgotten) < excess:
        raise InputError(f"A backlog holds at most {MOST_ITEMS:,} items. Drop some, or add fewer.")
    return {
        name: item.but(needs=tuple(need for need in item.needs if need not in forgotten))
        for name, item in items.items()
        if name not in forgotten
    }


def _forgettable(items: dict[str, Item]) -> Iterator[str]:
    needed = {name for item in items.values() if item.state != "done" for name in item.needs}
    return (name for name, item in items.items() if item.state in ("done", "dropped") and name not in needed)
