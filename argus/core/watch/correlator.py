"""The correlator: from the step that failed, back to the one that is to blame.

It tries three explanations, from the firmest: a snapshot broke a test; a step dropped or spoiled a value that
the failure points at; a step upstream failed silently. Failing those, the step that failed is its own culprit.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from argus.core.mission.evidence import Finding
from argus.core.text import headline
from argus.core.values import Value

Shape: TypeAlias = Literal["empty", "text", "number", "list", "mapping", "object"]

_SPEAKS_OF_ABSENCE = re.compile(r"none|null|nil\b|undefined|empty|index|zero|missing", re.IGNORECASE)
_SPEAKS_OF_TYPES = re.compile(r"type|attribute", re.IGNORECASE)
_DEEPEST_FIELD = 4
_MOST_FIELDS = 500


class StepRecord(Value):
    """One run of one step."""

    step: str
    needs: tuple[str, ...] | None = None
    """The steps that fed it. None means the one before."""
    takes: dict[str, Shape] = {}
    gives: dict[str, Shape] = {}
    findings: tuple[Finding, ...] = ()
    error: str = ""
    broken: tuple[str, ...] | None = None
    """The tests that passed at the base and fail on this step's snapshot. None if they were not run on it."""

    @property
    def failed(self) -> bool:
        return bool(self.error or self.broken or any(each.severity == "critical" for each in self.findings))


class Blame(Value):
    culprit: str
    reason: str
    chain: tuple[str, ...]
    """The steps from the culprit to the one that failed."""


class _Cause(NamedTuple):
    at: int
    reason: str


def correlate(links: Sequence[StepRecord]) -> Blame | None:
    """`links` are in the order in which they ended. A failure that a later run of its step made good is passed over."""
    standing = sorted({link.step: at for at, link in enumerate(links)}.values())
    troubled = [at for at in standing if links[at].failed] or [at for at in standing if links[at].findings]
    if not troubled:
        return None
    end = troubled[-1]
    toward = _upstream(links, end)
    upstream = {at: links[at] for at in sorted(toward, reverse=True)}
    cause = _broke_a_test(upstream, end) or _lost_a_value(upstream, end) or _failed_silently(upstream, toward, end)
    chain = [cause.at]
    while chain[-1] != end:
        chain.append(toward[chain[-1]])
    return Blame(culprit=links[cause.at].step, reason=cause.reason, chain=tuple(links[at].step for at in chain))


def shapes(value: object) -> dict[str, Shape]:
    """The fields of a value, by dotted path: all that the correlator needs to know of it."""
    found: dict[str, Shape] = {}
    level = [("", value)]
    for _ in range(_DEEPEST_FIELD):
        mappings = [(path, each) for path, each in level if isinstance(each, Mapping)]
        level = [(f"{path}{key}.", field) for path, each in mappings for key, field in each.items()][:_MOST_FIELDS]
        found |= {path[:-1]: _shape(field) for path, field in level}
    return found


def _shape(value: object) -> Shape:
    match value:
        case None:
            return "empty"
        case str():
            return "text" if value.strip() else "empty"
        case int() | float():
            return "number"
        case Mapping():
            return "mapping" if value else "empty"
        case list() | tuple():
            return "list" if value else "empty"
        case _:
            return "object"


def _upstream(links: Sequence[StepRecord], end: int) -> dict[int, int]:
    """Each record that fed the one at `end`, however remotely, mapped to the next record on the way there."""
    latest: dict[str, int] = {}
    feeders = []
    for at, link in enumerate(links[: end + 1]):
        before = [at - 1] if at else []
        feeders.append(before if link.needs is None else [latest[name] for name in link.needs if name in latest])
        latest[link.step] = at
    toward = {end: end}
    for at in range(end, -1, -1):
        if at in toward:
            toward |= dict.fromkeys(feeders[at], at)
    return toward


def _broke_a_test(upstream: dict[int, StepRecord], end: int) -> _Cause | None:
    if not (broken := upstream[end].broken):
        return None
    test = broken[0]
    since = list(takewhile(lambda at: (tests := upstream[at].broken) is None or test in tests, upstream))
    first = min(at for at in since if upstream[at].broken)
    untried = [upstream[at].step for at in reversed(since) if at < first]
    caveat = f" The test was not run after {', '.join(untried)}." if untried else ""
    return _Cause(first, f"Its snapshot is the first on which {headline(test, 200)} fails.{caveat}")


def _lost_a_value(upstream: dict[int, StepRecord], end: int) -> _Cause | None:
    causes = (_who_lost(field, upstream, end) for field in _suspect_fields(upstream, end))
    return next(filter(None, causes), None)


def _suspect_fields(upstream: dict[int, StepRecord], end: int) -> Iterator[str]:
    """Those that the error names; then, if it only says what went wrong, those that went wrong in that way."""
    error, takes = upstream[end].error, upstream[end].takes
    named = set(re.findall(r"""['"`]([\w-]+)['"`]""", error) or re.findall(r"\w+", error))
    fields = dict.fromkeys(field for link in upstream.values() for field in (*link.gives, *link.takes))
    yield from (field for field in fields if field.rpartition(".")[2] in named)
    if _SPEAKS_OF_ABSENCE.search(error):
        yield from (field for field, shape in takes.items() if shape == "empty")
    if _SPEAKS_OF_TYPES.search(error):
        yield from (field for field, shape in takes.items() if shape != "empty")


def _who_lost(field: str, upstream: dict[int, StepRecord], end: int) -> _Cause | None:
    """The last step that received the field intact and lost or changed it, or else the first to leave it empty."""
    arrived = upstream[end].takes.get(field)
    emptied: int | None = None
    after: int | None = None
    for at in (at for at in upstream if at != end):
        given, left = upstream[at].takes.get(field, "empty"), upstream[at].gives.get(field)
        if arrived not in (None, "empty"):
            if left == arrived and given not in ("empty", arrived):
                return _Cause(at, f"It turned `{field}` from {given} into {arrived}.")
        elif left not in (None, "empty"):
            lost = after if emptied is None else emptied
            return None if lost is None else _Cause(lost, f"It lost `{field}`, which {upstream[at].step} had given.")
        elif given != "empty":
            return _Cause(at, f"It was given `{field}`, and {'emptied' if left else 'dropped'} it.")
        elif left == "empty" and field not in upstream[at].takes:
            emptied = at
        after = at
    return None if emptied is None else _Cause(emptied, f"It left `{field}` empty.")


def _failed_silently(upstream: dict[int, StepRecord], toward: dict[int, int], end: int) -> _Cause:
    """The first step that failed. A mere warning counts only if the trouble runs unbroken from there to the end."""
    unbroken = {end}
    for at, link in upstream.items():
        if (link.findings or link.failed) and toward[at] in unbroken:
            unbroken.add(at)
    last_runs = {link.step: at for at, link in reversed(upstream.items())}.values()
    first = min(at for at in last_runs if at in unbroken or upstream[at].failed)
    link = upstream[first]
    said = link.error or (link.findings[0].message if link.findings else f"It broke {', '.join(link.broken or ())}.")
    return _Cause(first, headline(said, 300))
