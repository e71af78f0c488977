"""A stored patch, as files, hunks and numbered lines."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, Self

from argus.client.records import Records
from argus.client.views.paging import Page, paged
from argus.core.errors import InputError
from argus.core.values import Ref, Value
from argus.store.content import StoreError

_FILES_ON_A_PAGE = 20
_MOST_LINES = 1_500
_LONGEST_LINE = 2_000
_FILE = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_PATH = re.compile(rb'diff --git (?:"a/(?P<quoted>.+)" "b/(?P=quoted)"|a/(?P<plain>.+) b/(?P=plain))\n')
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


class DiffLine(Value):
    kind: Literal["hunk", "context", "added", "removed", "note"]
    text: str
    old: int | None = None
    new: int | None = None


class FileDiff(Value):
    path: str
    notes: tuple[str, ...]
    """What git says besides the lines, such as `new file mode 100755`."""
    binary: bool
    added: int
    removed: int
    lines: tuple[DiffLine, ...]
    left_out: int
    """How many more lines there are. The raw patch has them all."""

    @classmethod
    def of(cls, section: bytes) -> Self:
        head, hunk, rest = section.partition(b"\n@@ ")
        head, binary, _ = head.partition(b"\nGIT binary patch")
        lines = _text(hunk[1:] + rest).removesuffix("\n").split("\n") if hunk else []
        marks = [line[:1] for line in lines]
        return cls(
            path=_path(section),
            notes=tuple(line for line in _text(head).split("\n") if line.startswith(("old ", "new ", "deleted "))),
            binary=bool(binary),
            added=marks.count("+"),
            removed=marks.count("-"),
            lines=tuple(islice(_numbered(lines), _MOST_LINES)),
            left_out=max(0, len(lines) - _MOST_LINES),
        )


def content(records: Records, ref: Ref) -> bytes:
    """A patch or an output, by the reference that a view gives."""
    try:
        return records.store.get(ref)
    except StoreError as error:
        raise InputError(str(error)) from None


def files(patch: bytes, page: int = 1) -> Page[FileDiff]:
    sections = _FILE.split(patch)[1:]
    return paged(len(sections), page, _FILES_ON_A_PAGE, lambda span: (FileDiff.of(sections[at]) for at in span))


def _text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def _path(section: bytes) -> str:
    if not (found := _PATH.match(section)):
        return _text(section.partition(b"\n")[0].removeprefix(b"diff --git "))
    return _text(found["plain"] or codecs.decode(found["quoted"], "unicode_escape").encode("latin-1"))


def _numbered(lines: list[str]) -> Iterator[DiffLine]:
    old = new = 0
    for line in lines:
        mark, text = line[:1], line[1:].removesuffix("\r")
        if len(text) > _LONGEST_LINE:
            text = f"{text[:_LONGEST_LINE]} [and {len(text) - _LONGEST_LINE:,} more characters]"
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            yield DiffLine(kind="hunk", text=mark + text)
        elif mark == "\\":
            yield DiffLine(kind="note", text=text.strip())
        else:
            was, stays = mark != "+", mark != "-"
            yield DiffLine(
                kind="added" if not was else "context" if stays else "removed",
                text=text,
                old=old if was else None,
                new=new if stays else None,
            )
            old, new = old + was, new + stays
