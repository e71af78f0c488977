"""The base of everything that crosses a boundary: history, the store, the journal or a file."""

from collections.abc import Iterator
from typing import Annotated, Any, Self, TypeAlias, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict

_IN_THE_STORE = object()

Ref: TypeAlias = Annotated[str, _IN_THE_STORE]
"""The SHA-256 of some content in the store."""

Tree: TypeAlias = str
"""A snapshot: the id of a git tree."""

AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
"""For an enumerated value that a person or a model writes."""


class Value(BaseModel):
    """Immutable, and compared by content. A field added in a later release must have a default."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields replaced."""
        return self.model_copy(update=changes)


def refs_in(value: object, *, marked: bool = False) -> Iterator[Ref]:
    """Every `Ref` that a value holds, at any depth."""
    if isinstance(value, Value):
        for name, field in type(value).model_fields.items():
            yield from refs_in(getattr(value, name), marked=any(map(_is_marked, (field.annotation, *field.metadata))))
    elif isinstance(value, tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from refs_in(each, marked=marked)
    elif marked and isinstance(value, str):
        yield value


def _is_marked(annotation: object) -> bool:
    return annotation is _IN_THE_STORE or any(map(_is_marked, get_args(annotation)))
