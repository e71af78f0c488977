"""Files of signatures, and the checks that every signature must pass, whatever its tier."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field
from ruamel.yaml import YAML

from argus.config.documents import Section, read, validated
from argus.core.errors import InputError
from argus.core.text import headline
from argus.core.watch.signatures import Category, Scope, Severity, Signature
from argus.verifiers.watch.patterns import catches

LONGEST_PATTERN = 2_000

_HERE = Path(__file__).parent
_Examples = Annotated[tuple[str, ...] | str, Field(min_length=1)]


class _Entry(Section):
    category: Category | None = None
    scope: Scope | None = None
    severity: Severity = "warning"
    message: Annotated[str, Field(min_length=1, max_length=200)]
    pattern: Annotated[str, Field(min_length=1, max_length=LONGEST_PATTERN)]
    matches: _Examples
    spares: _Examples


class _File(Section):
    format: Literal[1, "1"]
    category: Category | None = None
    scope: Scope = "prose"
    signatures: dict[str, _Entry]


def read_signatures(file: Path) -> list[Signature]:
    written = validated(_File, read(file), str(file))
    return [_signature(name, entry, written, file) for name, entry in written.signatures.items()]


def _signature(name: str, entry: _Entry, defaults: _File, file: Path) -> Signature:
    if not re.fullmatch(r"[\w-]{1,64}", name.strip()):
        raise InputError(f"{file}: the id {headline(name)!r} should be up to 64 letters, digits and hyphens.")
    if not (category := entry.category or defaults.category):
        raise InputError(f"{file}: `signatures.{name}.category` is missing.")
    matches, spares = ((each,) if isinstance(each, str) else each for each in (entry.matches, entry.spares))
    return Signature(
        id=name.strip().lower(),
        category=category,
        severity=entry.severity,
        scope=entry.scope or defaults.scope,
        message=headline(entry.message, 200).rstrip("."),
        pattern=entry.pattern.rstrip("\n"),
        matches=matches,
        spares=spares,
    )


def as_yaml(signature: Signature) -> str:
    entry = signature.model_dump(mode="json", exclude={"id"})
    YAML().dump({"format": 1, "signatures": {signature.id: entry}}, text := StringIO())
    return text.getvalue()


@cache
def bundled() -> tuple[Signature, ...]:
    return tuple(each for file in sorted((_HERE / "bundled").glob("*.toml")) for each in read_signatures(file))


@cache
def known_good() -> dict[str, list[str]]:
    """By scope."""
    return tomllib.loads((_HERE / "known_good.toml").read_text("utf-8"))


def faults(signature: Signature, also_good: Iterable[str] = ()) -> Iterator[str]:
    """Why a signature is not fit for use."""
    try:
        missed = [example for example in signature.matches if not catches(signature, example)]
    except ValueError as error:
        yield f"its pattern is not RE2, which has no lookaround or backreferences ({headline(str(error))})"
        return
    yield from (f"it does not match its example {headline(example)!r}" for example in missed)
    for good in dict.fromkeys((*signature.spares, *known_good()[signature.scope], *also_good)):
        if catches(signature, good):
            yield f"it matches the good output {headline(good)!r}"
