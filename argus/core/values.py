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

_STORED_KEYS = {
    "approval_evidence": "exhibit",
    "attempt_states": "guardians",
    "branch_copies": "benches",
    "campaign_budget": "purse",
    "check_request": "trial",
    "extensions": "kit",
    "hook_result": "heard",
    "location": "place",
    "replay_seed": "legacy",
    "retry_settings": "patience",
    "run_result": "product",
    "sandbox_spec": "site",
    "spec": "charter",
    "step_output": "handover",
    "turn_context": "scene",
    "workspace_pool": "benches",
}
"""The fields whose key in histories, the store and the journal is not their name. Stored keys never change."""


class Value(BaseModel):
    """Immutable, and compared by content. A field added in a later release must have a default."""

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        alias_generator=lambda name: _STORED_KEYS.get(name, name),
        validate_by_name=True,
        serialize_by_alias=True,
    )

    def but(self, **changes: Any) -> Self:
        """A copy with some fields replaced. A plugin in `.ci/` has mypy check their names and types."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}.")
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
