"""The lines that a unified diff adds, file by file."""

import re
from dataclasses import dataclass, field
from itertools import chain

from argus.core import diffs

_OPENING = re.compile(r"diff -|--- |Index: |Only in |(?:From|commit) [0-9a-f]{40}|[0-9a-f]{7,40} ")
_GAP = "\x1e"
"""Stands between runs of added lines, so that no pattern takes two of them for neighbours."""
_DOCUMENT = re.compile(r"\.(?:md|mdx|markdown|rst|txt|adoc|patch|diff|rej)\Z", re.IGNORECASE)
_SAMPLE = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|testdata|fixtures?|examples?|samples?|docs?|prompts?|templates?)[/_.-]"
    r"|\.(?:ya?ml|toml|jinja2?|j2|tmpl|snap)\Z",
    re.IGNORECASE,
)


@dataclass
class Addition:
    path: str
    lines: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    """Where each of `lines` is in the new file."""

    def add(self, number: int, line: str) -> None:
        if number != (self.numbers[-1] if self.numbers else 0) + 1:
            self.lines.append(_GAP)
            self.numbers.append(number)
        self.lines.append(line.rstrip())
        self.numbers.append(number)

    @property
    def is_document(self) -> bool:
        return bool(_DOCUMENT.search(self.path))

    @property
    def may_hold_samples(self) -> bool:
        """Tests, templates and data may have a fault in them on purpose."""
        return bool(_SAMPLE.search(self.path))


def looks_like_a_diff(text: str) -> bool:
    """As `diff -u`, `git diff`, `git show` and `git format-patch` write one."""
    has_hunks = "\n+++ " in text and "\n@@ -" in text
    return text.startswith("diff --git ") or (has_hunks and bool(_OPENING.match(text)))


def read_diff(diff: str) -> tuple[list[Addition], set[str]]:
    """What was added, and the lines that were removed, without their indentation."""
    additions: list[Addition] = []
    removed: set[str] = set()
    for file in (each for each in diffs.parse(diff) if each.hunks):
        additions.append(addition := Addition(file.path))
        for line in chain.from_iterable(file.hunks):
            if line.is_added:
                addition.add(line.target_line_no or 0, line.value)
            elif line.is_removed:
                removed.add(line.value.strip())
    return additions, removed
