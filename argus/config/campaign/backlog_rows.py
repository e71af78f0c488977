"""Each format of backlog file, as rows of named cells. `backlog_file` gives them their meaning."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from argus.config.documents import key_of
from argus.config.limits import TOO_DEEP, is_too_deep

FIELDS = {
    "text": ("text", "title", "summary", "task", "item", "goal", "intent", "name"),
    "details": ("details", "description", "body", "notes"),
    "id": ("id", "key", "issue_key", "number", "#"),
    "priority": ("priority", "prio"),
    "needs": ("needs", "depends_on", "dependencies", "blocked_by", "after"),
    "verify": ("verify", "check"),
    "status": ("status", "state", "done"),
}
_MOST_COLUMNS = 1_000
_DELIMITERS = ",;\t|"
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*(?:\[(?P<tick>[ xX]?)\](?:\s+|$))?")
_SETTING = re.compile(r"\s*(?:[-*+]\s+)?(id|priority|needs|depends[ _-]on|verify)\s*:(.*)", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: dict[str, object]


class BadRow(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@lru_cache(maxsize=4 * _MOST_COLUMNS)
def field_for(name: str) -> tuple[str, int] | None:
    """The field that a column or a key stands for, and how good a name for it this is."""
    key = key_of(name).replace("_", "")
    spellings = ((field, rank, each) for field, names in FIELDS.items() for rank, each in enumerate(names))
    return next(((field, rank) for field, rank, each in spellings if each.replace("_", "") == key), None)


def plain_lines(text: str) -> Iterator[Row]:
    return (Row(number, {"text": line}) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def json_lines(text: str) -> Iterator[Row]:
    """Values one after another, on a line each or not. An array stands for its values."""
    decoder, at, line = json.JSONDecoder(), 0, 1
    while found := re.compile(r"[^\s,\ufeff]").search(text, at):
        line += text.count("\n", at, found.start())
        try:
            value, at = decoder.raw_decode(text, found.start())
        except RecursionError:
            raise BadRow(line, f"This {TOO_DEEP}.") from None
        except ValueError as error:
            raise BadRow(line, f"This is not JSON: {getattr(error, 'msg', 'a number is too long')}.") from None
        if is_too_deep(value):
            raise BadRow(line, f"This {TOO_DEEP}.")
        for each in value if isinstance(value, list) else [value]:
            if not isinstance(each, dict | str | None):
                raise BadRow(line, "An item must be an object or a string.")
            if each:
                yield Row(line, each if isinstance(each, dict) else {"text": each})
        line += text.count("\n", found.start(), at)


def delimited(text: str) -> Iterator[Row]:
    """The delimiter is the one under which a line names the most known columns. Lines above that are titles."""
    lines = text.split("\n")
    headers = [
        (len(_known(cells)), -number, -rank)
        for number, line in enumerate(lines[:20])
        for rank, delimiter in enumerate(_DELIMITERS)
        if _is_header(cells := [cell.strip(' "') for cell in line.split(delimiter, _MOST_COLUMNS)])
    ]
    if not headers:
        raise BadRow(1, f"No header names a column with the items' text. Call it one of: {', '.join(FIELDS['text'])}.")
    _, skipped, rank = map(abs, max(headers))
    return _table(_records("\n".join(lines[skipped:]), _DELIMITERS[rank], skipped))


def _records(text: str, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise BadRow(line, f"The row cannot be read: {error}. Check its quotation marks.") from None


def _known(cells: Iterable[str]) -> set[str]:
    return {found[0] for cell in cells if (found := field_for(cell))}


def _is_header(cells: Iterable[str]) -> bool:
    return bool(_known(cells) & {"text", "details"})


def _table(records: Iterator[tuple[int, list[str]]]) -> Iterator[Row]:
    first, header = next(records)
    if len(header) > _MOST_COLUMNS:
        raise BadRow(first, f"There are over {_MOST_COLUMNS:,} columns, which is the limit.")
    header = [name.strip() for name in header]
    named = [key_of(name) for name in header if field_for(name)]
    if len(set(named)) < len(named):
        raise BadRow(first, "Two columns have the same name.")
    for line, written in records:
        cells = [cell.strip() for cell in written]
        if any(cells[len(header) :]):
            raise BadRow(line, "The row has more cells than the header. Put quotes around text with a separator in it.")
        if any(cells) and cells != header:
            yield Row(line, {name: cell for name, cell in zip(header, cells, strict=False) if name})


def markdown(text: str) -> Iterator[Row]:
    """Each entry of an outermost list, with all that is under it, and each row of a table of items."""
    lines, rows = text.split("\n"), list[Row]()
    front_matter = re.match(r"---\n(?:\w+:.*\n(?:[ -].*\n)*?)+---\n", text)
    body = "\n" * front_matter[0].count("\n") + text[front_matter.end() :] if front_matter else text
    for block in SyntaxTreeNode(MarkdownIt().enable("table").disable("inline").parse(body)).children:
        if block.type in ("bullet_list", "ordered_list"):
            rows += [_entry(lines, *each.map) for each in block.children if each.map and each.children]
        elif block.type == "table":
            records = [(row.map[0] + 1, _cells(row)) for row in block.walk() if row.type == "tr" and row.map]
            rows += _table(iter(records)) if _is_header(records[0][1]) else ()
    if not rows:
        raise BadRow(0, "There is no list or table of items in it. Begin each item with `- `.")
    return (row for row in rows if row.cells.get("text") != "" or len(row.cells) > 2)


def _cells(row: SyntaxTreeNode) -> list[str]:
    return [_unquoted(cell.children[0].content) for cell in row.children]


def _entry(lines: list[str], start: int, end: int) -> Row:
    marker = _MARKER.match(lines[start])
    assert marker
    cells: dict[str, object] = {"status": "done" if (marker["tick"] or "").strip() else "open"}
    rest, checks, fenced = [], [], False
    for line in lines[start + 1 : end]:
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if fenced or not (setting := _SETTING.fullmatch(line)):
            rest.append(line)
        elif setting[1].lower() == "verify":
            checks.append(_unquoted(setting[2]))
        else:
            cells[setting[1]] = _unquoted(setting[2])
    text = "\n".join([lines[start][marker.end() :].rstrip(), textwrap.dedent("\n".join(rest))]).strip()
    return Row(start + 1, {**cells, "text": text, **({"verify": checks} if checks else {})})


def _unquoted(text: str) -> str:
    return code[1] if (code := re.fullmatch(r"`([^`]+)`", text.strip())) else text.strip()
