"""Measuring a document against the limits, ahead of loading it wherever that would be the slow part."""

import re
from collections.abc import Iterable

from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, Event, ScalarEvent

from argus.config.limits import DEEPEST, LARGEST_FILE_BYTES, LONGEST_KEY, MOST_VALUES
from argus.core.text import headline

# No alternative can fail once it has begun, so a text that is never closed is read only once.
_TOML_TEXT = re.compile(
    r'''"""(?:[^"\\]++|\\.?|"(?!""))*+"{0,5}'''
    r"""|'''(?:[^']++|'(?!''))*+'{0,5}"""
    r"""|"(?:[^"\\\n]++|\\.?)*+"?|'[^'\n]*+'?|(?P<comment>#[^\n]*+)""",
    re.DOTALL,
)
_TOML_KEY_OR_VALUE = re.compile(r"[^\s=,\[\]{}][^\n=,\[\]{}]*")


class SizeCheck:
    """Measures one document, and raises `ValueError` as soon as it is past a limit."""

    def __init__(self) -> None:
        self._values = self._characters = 0

    def loaded(self, value: object, depth: int = 0) -> None:
        self._add(1, len(value) if isinstance(value, str) else 0, depth)
        if isinstance(value, dict):
            if long := next((key for key in map(str, value) if len(key) > LONGEST_KEY), None):
                raise ValueError(f"the key {headline(long, 40)!r} is over {LONGEST_KEY:,} characters")
            value = [each for pair in value.items() for each in pair]
        for each in value if isinstance(value, list | tuple) else ():
            self.loaded(each, depth + 1)

    def yaml(self, events: Iterable[Event]) -> None:
        """An alias counts as all that it stands for, since a tiny file can stand for billions of values."""
        anchors: dict[str | None, tuple[int, int]] = {}
        opened: list[tuple[str | None, int, int]] = []
        for event in events:
            if isinstance(event, AliasEvent):
                self._add(*anchors.get(event.anchor, (1, 0)), len(opened))
            elif isinstance(event, ScalarEvent):
                anchors[event.anchor] = (1, len(event.value))
                self._add(1, len(event.value), len(opened))
            elif isinstance(event, CollectionStartEvent):
                opened.append((event.anchor, self._values, self._characters))
                self._add(1, 0, len(opened) - 1)
            elif isinstance(event, CollectionEndEvent):
                anchor, values, characters = opened.pop()
                anchors[anchor] = (self._values - values, self._characters - characters)

    def toml(self, text: str) -> None:
        """Each dot in a key is a level, and the loader's time grows as the square of their number."""
        bare = _TOML_TEXT.sub(lambda found: "" if found["comment"] else "x", text)
        for found in _TOML_KEY_OR_VALUE.finditer(bare):
            dots = found[0].count(".")
            self._add(max(dots, 1), 0, dots)

    def _add(self, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        if depth > DEEPEST:
            raise ValueError(f"it is nested over {DEEPEST} levels deep, or refers to itself")
        if self._values > MOST_VALUES:
            raise ValueError(f"it holds over {MOST_VALUES:,} values")
        if self._characters > LARGEST_FILE_BYTES:
            raise ValueError(f"its aliases stand for over {LARGEST_FILE_BYTES:,} characters")
