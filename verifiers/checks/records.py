"""Reading JSON, JSON-lines and CSV files as records."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NoReturn, TypeAlias

Format: TypeAlias = Literal["json", "jsonl", "csv", "tsv"]

FORMATS: dict[str, Format] = {"json": "json", "jsonl": "jsonl", "ndjson": "jsonl", "csv": "csv", "tsv": "tsv"}
"""By file ending."""


def read_records(content: bytes, form: Format, types: Mapping[str, list[str]]) -> Iterator[tuple[str, Any]]:
    """Each record with its place. `types` gives CSV columns their JSON types. Raises `ValueError` on a bad file."""
    text = content.decode("utf-8-sig")
    if form == "json":
        document = _parsed(text)
        records = document if isinstance(document, list) else [document]
        yield from ((f"record {number}", record) for number, record in enumerate(records, 1))
    elif form == "jsonl":
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"line {number}", _parsed(line, f"line {number}: ")
    else:
        yield from _rows(text, "," if form == "csv" else "\t", types)


def _parsed(text: str, place: str = "") -> Any:
    try:
        return json.loads(text, parse_constant=_not_json)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{place}not JSON: {error}") from None


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")


def _rows(text: str, delimiter: str, types: Mapping[str, list[str]]) -> Iterator[tuple[str, Any]]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    rows = (row for row in reader if any(cell.strip() for cell in row))
    try:
        header = [name.strip() for name in next(rows, [])]
        if len(set(header)) < len(header):
            raise ValueError("two columns have the same name")
        for row in rows:
            if len(row) != len(header):
                raise ValueError(f"line {reader.line_num}: {len(row)} cells under {len(header)} headings")
            cells = [(name, cell, types.get(name) or ["string"]) for name, cell in zip(header, row, strict=True)]
            present = [(name, cell, kinds) for name, cell, kinds in cells if cell or {"string", "null"} & set(kinds)]
            yield f"line {reader.line_num}", {name: _typed(cell, kinds) for name, cell, kinds in present}
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def _typed(cell: str, kinds: list[str]) -> Any:
    word = cell.strip().lower()
    if "null" in kinds and not word:
        return None
    if "boolean" in kinds and word in ("true", "false"):
        return word == "true"
    if {"integer", "number"} & set(kinds) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", word):
        return int(word) if word.lstrip("+-").isdigit() else float(word) if math.isfinite(float(word)) else cell
    return cell
