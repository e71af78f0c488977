"""The base of everything that crosses a boundary: history, the store, the journal or a file."""

from typing import Any, Self, TypeAlias

from pydantic import BaseModel, ConfigDict

Ref: TypeAlias = str
"""The SHA-256 of some content in the store."""

Tree: TypeAlias = str
"""A snapshot: the id of a git tree."""


class Value(BaseModel):
    """Immutable, and compared by content. A field added in a later release must have a default."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields replaced."""
        return self.model_copy(update=changes)
