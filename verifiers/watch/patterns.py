"""Patterns, on RE2: matching takes linear time whoever wrote them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import re2

from argus.core.errors import InputError
from argus.core.watch.signatures import Signature
from argus.verifiers.watch.reading import own_words, tidy

_FLAGS = "(?im)"


def _options(memory_mb: int) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, memory_mb << 20
    return options


@lru_cache(maxsize=4_096)
def _compiled(pattern: str) -> Any:
    try:
        return re2.compile(_FLAGS + pattern, _options(2))
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


def spans(pattern: str, text: bytes) -> Iterator[tuple[int, int]]:
    """Raises ValueError if the pattern is not RE2."""
    return (match.span() for match in _compiled(pattern).finditer(text))


def first_match(pattern: str, text: str) -> str | None:
    match = _compiled(pattern).search(text.encode())
    return match[0].decode(errors="replace") if match else None


def catches(signature: Signature, example: str) -> bool:
    """As the watch would, so a quotation in prose does not count."""
    text = tidy(example)
    views = (text, own_words(text)) if signature.scope == "prose" else (text,)
    return all(first_match(signature.pattern, view) is not None for view in views)


class PatternSet:
    """Any number of signatures, tried in one pass over a text."""

    def __init__(self, signatures: Sequence[Signature]) -> None:
        self._signatures = signatures
        self._set = re2.Set.SearchSet(_options(128))
        try:
            for signature in signatures:
                self._set.Add(_FLAGS + signature.pattern)
            self._set.Compile()
        except re2.error:
            raise InputError("The signatures are too large to compile together. Remove some of them.") from None

    def __call__(self, text: str) -> list[Signature]:
        found = self._set.Match(text.encode())
        return [self._signatures[index] for index in sorted(found)] if found else []
