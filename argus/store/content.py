"""The store: immutable content by hash, and names that are written once.

    v1/objects/ab/cdef...   content, under its SHA-256
    v1/names/<name>         a ref; the first writer wins, which is what makes a retried activity harmless

The folder's name is the format's version, and each saved value carries its own.
"""

import gzip
import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Generic, Literal, Self, TypeVar, cast

from argus.core.errors import ArgusError
from argus.core.values import Ref, Value
from argus.store.media import Folder, Medium
from argus.store.s3 import S3
from argus.system.home import Home

V = TypeVar("V", bound=Value)

STARTED = "started"
"""The store has a name under this prefix for every mission, so that a lost journal knows what to look for."""

REF = re.compile(r"[0-9a-f]{64}")
_OBJECTS, _NAMES = "v1/objects/", "v1/names/"
_HEX_RUN = re.compile(rb"[0-9a-f]{64,}")


class StoreError(ArgusError):
    """Content is missing, or is not what its hash says."""


class _Saved(Value, Generic[V]):
    format: Literal[1]
    value: V


def ref_of(content: bytes) -> Ref:
    return hashlib.sha256(content).hexdigest()


class Store:
    def __init__(self, medium: Path | Medium) -> None:
        self.medium = Folder(medium) if isinstance(medium, Path) else medium

    @classmethod
    def of(cls, home: Home) -> Self:
        return cls(S3(home.bucket) if home.bucket else home.store)

    def put(self, content: bytes | IO[bytes]) -> Ref:
        """A file is streamed, from its start."""
        file = BytesIO(content) if isinstance(content, bytes) else content
        file.seek(0)
        ref = hashlib.file_digest(cast(BytesIO, file), "sha256").hexdigest()
        file.seek(0)
        self.medium.write(_object(ref), file)  # even if it exists: the new time keeps a running `gc` from deleting it
        return ref

    def get(self, ref: Ref) -> bytes:
        if (content := self.medium.read(_object(ref))) is None:
            raise StoreError(f"The store has no content {ref}.")
        if ref_of(content) != ref:
            raise StoreError(f"The stored content {ref} has been altered.")
        return content

    def text(self, ref: Ref) -> str:
        return self.get(ref).decode(errors="backslashreplace")

    def save(self, value: Value) -> Ref:
        return self.put(b'{"format":1,"value":%b}' % value.model_dump_json().encode())

    def load(self, ref: Ref, kind: type[V]) -> V:
        return _Saved[kind].model_validate_json(self.get(ref)).value  # type: ignore[valid-type]

    def remember(self, name: str, value: V) -> V:
        """Give a value a name, and return the value that has that name: an earlier one, if there was one."""
        ref = self.save(value)
        self.medium.write_once(_NAMES + name, ref.encode())
        winner = self._ref(name) or ref
        return value if winner == ref else self.load(winner, type(value))

    def recall(self, name: str, kind: type[V]) -> V | None:
        return self.load(ref, kind) if (ref := self._ref(name)) else None

    def has_name(self, name: str) -> bool:
        return self._ref(name) is not None

    def named_at(self, name: str) -> float | None:
        """When the name was written, as a timestamp."""
        facts = self.medium.facts(_NAMES + name)
        return facts.written_at if facts else None

    def listed(self, prefix: str = "", *, after: str = "") -> list[str]:
        """Every name under a prefix such as `knowledge/`, in order."""
        return [key.removeprefix(_NAMES) for key in self.medium.keys(_NAMES + prefix, after and _NAMES + after)]

    def names(self, prefix: str = "") -> dict[str, Ref]:
        return {name: ref for name in self.listed(prefix) if (ref := self._ref(name))}

    def forget(self, prefix: str) -> None:
        self.medium.delete_all(_NAMES + prefix)

    def __contains__(self, ref: Ref) -> bool:
        return self.medium.facts(_object(ref)) is not None

    def __iter__(self) -> Iterator[Ref]:
        return (key.removeprefix(_OBJECTS).replace("/", "") for key in self.medium.keys(_OBJECTS))

    def reachable(self, roots: Iterable[bytes]) -> set[Ref]:
        """All stored content that the roots mention, or that such content does. It errs toward too much."""
        found: set[Ref] = set()
        for root in roots:
            unread = [root]
            while unread:
                content = unread.pop()
                with suppress(OSError, EOFError, zlib.error):  # histories are kept gzipped
                    content = gzip.decompress(content)
                mentioned = {
                    run[at : at + 64].decode() for run in _HEX_RUN.findall(content) for at in (0, len(run) - 64)
                }
                fresh = {ref for ref in mentioned - found if ref in self}
                found |= fresh
                unread += [self.medium.read(_object(ref)) or b"" for ref in fresh]
        return found

    def discard(self, ref: Ref, *, unused_since: float) -> int:
        """Delete content that has not been put since a given time. Returns the bytes freed."""
        facts = self.medium.facts(_object(ref))
        if facts is None or facts.written_at >= unused_since:
            return 0
        self.medium.delete(_object(ref))
        return facts.size

    def _ref(self, name: str) -> Ref | None:
        return None if (content := self.medium.read(_NAMES + name)) is None else content.decode()


def _object(ref: Ref) -> str:
    if not REF.fullmatch(ref):
        raise StoreError(f"{ref[:80]!r} is not a reference to stored content.")
    return f"{_OBJECTS}{ref[:2]}/{ref[2:]}"
