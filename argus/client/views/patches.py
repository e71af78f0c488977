"""A stored patch, as files, hunks and numbered lines."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple, Self, TypeAlias

from argus.client.records import Records
from argus.client.views.paging import Page, paged
from argus.core import diffs
from argus.core.errors import InputError
from argus.core.values import Ref, Value
from argus.store.content import StoreError

Kind: TypeAlias = Literal["hunk", "context", "added", "removed", "note"]

FILES_ON_A_PAGE = 20
_MOST_LINES = 1_500
_LONGEST_LINE = 2_000
_KINDS: dict[str, Kind] = {"+": "added", "-": "removed"}


class DiffLine(Value):
    kind: Kind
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
    def of(cls, file: diffs.FilePatch) -> Self:
        return cls(
            path=file.path,
            notes=tuple(line for line in file.header.split("\n") if line.startswith(("old ", "new ", "deleted "))),
            binary=file.binary,
            added=sum(hunk.added for hunk in file.hunks),
            removed=sum(hunk.removed for hunk in file.hunks),
            lines=tuple(islice(_lines(file), _MOST_LINES)),
            left_out=max(0, sum(1 + len(hunk) for hunk in file.hunks) - _MOST_LINES),
        )


class Section(NamedTuple):
    path: str
    text: str

    def files(self) -> Iterator[FileDiff]:
        return map(FileDiff.of, diffs.parse(self.text))


def content(records: Records, ref: Ref) -> bytes:
    """A patch or an output, by the reference that a view gives."""
    try:
        return records.store.get(ref)
    except StoreError as error:
        raise InputError(str(error)) from None


def sections(patch: bytes) -> list[Section]:
    """One for each file. Only the headers are read, which is quick however long the patch is."""
    texts = diffs.sections(patch.decode(errors="backslashreplace"))
    return [
        Section(next((each.path for each in diffs.parse(text.partition("\n")[0] + "\n")), ""), text) for text in texts
    ]


def files(patch: bytes, page: int = 1) -> Page[FileDiff]:
    return page_of(sections(patch), page)


def page_of(every: Sequence[Section], page: int) -> Page[FileDiff]:
    return paged(len(every), page, FILES_ON_A_PAGE, lambda span: (file for at in span for file in every[at].files()))


def _lines(file: diffs.FilePatch) -> Iterator[DiffLine]:
    for hunk in file.hunks:
        old, new = _range(hunk.source_start, hunk.source_length), _range(hunk.target_start, hunk.target_length)
        yield DiffLine(kind="hunk", text=f"@@ -{old} +{new} @@ {hunk.section_header}".rstrip())
        for line in hunk:
            text = line.value.removesuffix("\n").removesuffix("\r")
            if len(text) > _LONGEST_LINE:
                text = f"{text[:_LONGEST_LINE]} [and {len(text) - _LONGEST_LINE:,} more characters]"
            if line.line_type == "\\":
                yield DiffLine(kind="note", text=text.strip())
            else:
                kind = _KINDS.get(line.line_type, "context")
                yield DiffLine(kind=kind, text=text, old=line.source_line_no, new=line.target_line_no)


def _range(start: int, length: int) -> str:
    return str(start) if length == 1 else f"{start},{length}"
