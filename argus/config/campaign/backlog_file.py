"""A backlog as people keep one: a Markdown list or table, a spreadsheet's export, JSON lines, or plain lines."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from argus.config.campaign import backlog_rows
from argus.config.campaign.backlog_rows import FIELDS, Row, field_for
from argus.config.documents import text_of
from argus.config.limits import LARGEST_FILE_BYTES
from argus.core.campaign.backlog import LONGEST_TEXT, USUAL_PRIORITY, Item, id_for
from argus.core.errors import InputError
from argus.core.text import headline, sendable

_MOST_ITEMS = 10_000
_MOST_LINES = 20_000
_PRIORITIES = {"critical": 0, "urgent": 0, "highest": 0, "high": 1, "medium": 2, "normal": 2, "low": 3, "lowest": 4}
_FINISHED = re.compile(r"done|closed|completed?|resolved|finished|fixed|cancell?ed|dropped|won.?t (do|fix)|x|yes|true")
_UNFINISHED = re.compile(r"|open|new|to.?do|backlog|ready|queued|pending|not started|in.progress|doing|no|false")
_NOTHING = ("", "-", "n/a", "na", "none", "null")
_READERS = {
    **dict.fromkeys((".md", ".markdown"), backlog_rows.markdown),
    **dict.fromkeys((".csv", ".tsv"), backlog_rows.delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), backlog_rows.json_lines),
    ".txt": backlog_rows.plain_lines,
}


class BacklogFile(NamedTuple):
    items: tuple[Item, ...]
    finished: int
    """How many rows were left out because they are marked as done."""
    unread: tuple[str, ...]
    """The columns or keys that mean nothing here."""


def load(file: Path) -> BacklogFile:
    if (reader := _READERS.get(file.suffix.lower())) is None:
        raise InputError(f"{file} is not a backlog file. Its name must end in one of {', '.join(_READERS)}.")
    text = text_of(file, LARGEST_FILE_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    if text.count("\n") > _MOST_LINES:
        raise InputError(f"{file} has over {_MOST_LINES:,} lines, which is the limit.")
    try:
        return _gather(reader(text))
    except backlog_rows.BadRow as problem:
        raise InputError(f"{file}{f', line {problem.line}' if problem.line else ''}: {problem}") from None


def item(fields: Mapping[str, object]) -> Item:
    """From values under the names in `FIELDS`. Raises `ValueError`."""
    text = sendable("\n\n".join(filter(None, (_words(fields.get(name)) for name in ("text", "details")))))
    if not 0 < len(text) <= LONGEST_TEXT:
        raise ValueError(f"An item's text must be 1 to {LONGEST_TEXT:,} characters, and this has {len(text):,}.")
    needs = (name for each in _several(fields.get("needs")) for name in re.split(r"[,;\s]+", each) if name)
    return Item(
        id=_id(name) if (name := _given(fields.get("id"))) else id_for(text),
        text=text,
        priority=_priority(_given(fields.get("priority"))),
        needs=tuple(dict.fromkeys(map(_reference, needs))),
        verify=tuple(map(sendable, _several(fields.get("verify")))),
    )


def _gather(rows: Iterable[Row]) -> BacklogFile:
    items: dict[str, Item] = {}
    finished, unread = set[str](), dict[str, None]()
    for number, (line, cells) in enumerate(rows, 1):
        if number > _MOST_ITEMS:
            raise backlog_rows.BadRow(line, f"There are over {_MOST_ITEMS:,} items, which is the limit for one file.")
        try:
            fields = _fields(cells)
            found, done = item(fields), _is_finished(_given(fields.get("status")))
        except ValueError as error:
            raise backlog_rows.BadRow(line, str(error)) from None
        if items.setdefault(found.id, found).text != found.text and found.id != id_for(found.text):
            raise backlog_rows.BadRow(line, f"The id {found.id} is used twice.")
        finished |= {found.id} if done else set()
        unread |= {name: None for name in cells if not field_for(name)}
    if not items:
        raise backlog_rows.BadRow(0, "There are no items in it.")
    left = (each for each in items.values() if each.id not in finished)
    kept = tuple(each.but(needs=tuple(name for name in each.needs if name not in finished)) for each in left)
    return BacklogFile(kept, len(finished), tuple(unread))


def _fields(cells: Mapping[str, object]) -> dict[str, object]:
    """Where a row has several names for one field, the first in `FIELDS` that holds anything counts."""
    known = sorted((found, name) for name in cells if (found := field_for(name)) and cells[name] not in (None, ""))
    fields = {field: cells[name] for (field, _), name in reversed(known)}
    if cells and not fields.keys() & {"text", "details"}:
        raise ValueError(f"The item has no text. Give it under one of: {', '.join(FIELDS['text'])}.")
    return fields


def _words(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        raise ValueError(f"{headline(repr(value), 60)} stands where a text or a number belongs.")
    return "" if value is None else str(value).strip()


def _given(value: object) -> str:
    return "" if (words := _words(value)).lower() in _NOTHING else words


def _several(value: object) -> list[str]:
    return list(filter(None, map(_given, value if isinstance(value, list | tuple) else [value])))


def _reference(written: str) -> str:
    """A spreadsheet may have made `7.0` of 7, and people write `#7`."""
    return re.sub(r"^(\d+)\.0$", r"\1", written.lower().removeprefix("#"))


def _id(written: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name := _reference(written)):
        raise ValueError(f"{headline(written)!r} cannot be an id. Use up to 64 letters, digits, dots and hyphens.")
    return name


def _priority(written: str) -> int:
    if number := re.fullmatch(r"p?(\d{1,3})(\.0+)?", written.lower()):
        return int(number[1])
    if written and written.lower() not in _PRIORITIES:
        raise ValueError(
            f"{headline(written)!r} is not a priority. Write 0 (the first) to 999, or one of: {', '.join(_PRIORITIES)}."
        )
    return _PRIORITIES.get(written.lower(), USUAL_PRIORITY)


def _is_finished(status: str) -> bool:
    if not _FINISHED.fullmatch(status.lower()) and not _UNFINISHED.fullmatch(status.lower()):
        raise ValueError(f"The status {headline(status)!r} does not say whether to do the item. Write open or done.")
    return bool(_FINISHED.fullmatch(status.lower()))
