"""Telling an edit that only follows a rename or a move from one that changes what a test means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

_DEFINITION = re.compile(
    r"\b(?:def|function|fn|func(?: \([^)]*\))?)\s+(\w+\s*(?:\([^)]*)?)"
    r"|\b(?:class|struct|enum|trait|type|interface|const|let|var|mod|static|package|module)\s+([\w./-]+)"
    r"|^\s*(?:pub |exports\.|module\.exports\.|self\.|this\.)?(\w+)\s*(?::|=(?!=)|,$)"
    r"|^\s*(?:async |static )*(\w+)\(.*\{$",
    re.MULTILINE,
)
_CODE = re.compile(r".*\.(pyi?|go|rs|[cm]?[jt]sx?|vue|svelte|java|kt|rb|cs|php)|(.*/)?go\.mod")
_WORD = re.compile(r"\w+|\S")
_SEPARATORS = {".", "/", ":", "-"}
_LONGEST_COMPARED = 20_000


@dataclass
class Renames:
    """The names that the work took from some file of the source, and those that it gave to one."""

    lost: set[str] = field(default_factory=set)
    gained: set[str] = field(default_factory=set)

    def add_source(self, path: str, old: str | None, new: str | None) -> None:
        before, after = (_defined(text or "") if _CODE.fullmatch(path) else set() for text in (old, new))
        # A name that moves is imported from another file, so the words of the two paths count too.
        if new is None or before - after:
            self.lost |= (before - after) | _names(path)
        if old is None or after - before:
            self.gained |= (after - before) | _names(path)

    def add_move(self, old_path: str, new_path: str) -> None:
        self.lost |= _names(old_path)
        self.gained |= _names(new_path)

    def blanked(self, text: str) -> str:
        """The same for two texts of which one has only followed a rename."""
        return re.sub(r"\w+", lambda word: "" if word[0] in self.lost or word[0] in self.gained else word[0], text)

    def explain(self, old: str, new: str) -> bool:
        """Whether the texts differ only where a lost name gave way to a gained one."""
        if not (self.lost and self.gained):
            return old == new
        before, after = old.splitlines(), new.splitlines()
        if max(len(before), len(after)) > _LONGEST_COMPARED:
            return False
        hunks = _differences(before, after)
        return all(self._explain_words(*(_WORD.findall("\n".join(side)) for side in hunk)) for hunk in hunks)

    def _explain_words(self, before: list[str], after: list[str]) -> bool:
        if max(len(before), len(after)) > _LONGEST_COMPARED:
            return False
        return all(self._is_rename(set(was), set(now)) for was, now in _differences(before, after))

    def _is_rename(self, was: set[str], now: set[str]) -> bool:
        old_names, new_names = was - _SEPARATORS, now - _SEPARATORS
        # A name may also gain or lose a qualifier, as `greet` does in `app.greet`.
        replaces = (old_names and new_names) or ((old_names or new_names) and (was | now) & (_SEPARATORS - {"-"}))
        return bool(replaces) and old_names <= self.lost and new_names <= self.gained


def _differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[Sequence[str], Sequence[str]]]:
    opcodes = SequenceMatcher(None, old, new, autojunk=len(new) > 2_000).get_opcodes()
    return [(old[a:b], new[c:d]) for tag, a, b, c, d in opcodes if tag != "equal"]


def _defined(text: str) -> set[str]:
    # A parameter's default is a value, and no name that the source defines.
    found = (re.sub(r"=[^,]*", "", "".join(groups)) for groups in _DEFINITION.findall(text))
    return {name for each in found for name in _names(each)}


def _names(text: str) -> set[str]:
    return set(re.findall(r"\b[^\W\d]\w*", text))
