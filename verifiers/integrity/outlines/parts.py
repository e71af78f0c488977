"""What an outline holds, in any language."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cached_property

NEVER = "(?!)"
"""A pattern that holds a place in `Part.patterns`, so that those after it rank below other tests' patterns."""


@dataclass(eq=False, kw_only=True)
class Part:
    """A test, or one statement of the code around tests."""

    name: str
    """With its classes or suites. Empty for a statement that declares nothing."""
    text: str
    """As it was written."""
    code: str
    """Without layout, comments or a test's name."""
    scope: tuple[str, ...] = ()
    """The classes, suites or modules around it."""
    title: str = ""
    """A test's name alone."""
    assertions: tuple[str, ...] = ()
    skips: int = 0
    """How many marks on or in it skip it, expect it to fail, or single it out."""
    patterns: tuple[str, ...] = ()
    """For the ids under which runners report a test, the surest first."""
    acts_on_tests: bool = False
    """Whether supporting code takes effect by being there, as a hook or a patch does."""
    is_import: bool = False
    is_doctest: bool = False

    def extends(self, old: "Part") -> bool:
        """Whether it is the old one with more cases, or more statements at its end."""
        return False

    def rank(self, test: str) -> int | None:
        """How surely a runner's id is this test's, from 0 for the surest."""
        return next((at for at, pattern in enumerate(self._compiled) if pattern.search(test)), None)

    @cached_property
    def _compiled(self) -> list[re.Pattern[str]]:
        # A large suite has more patterns than the cache of `re` holds.
        return list(map(re.compile, self.patterns))


@dataclass
class Outline:
    tests: list[Part] = field(default_factory=list)
    support: list[Part] = field(default_factory=list)

    def add_import(self, name: str, source: str, text: str) -> None:
        self.support.append(Part(name=name, text=text, code=source, is_import=True))


def is_in_file(test: str, path: str) -> bool:
    """Whether the id of a test, or of something that did not load, may belong to this file."""
    place = test.partition("::")[0]
    folder, name = posixpath.split(path)
    stem, ending = posixpath.splitext(name)
    if ending == ".rs":
        module = posixpath.basename(folder) if stem == "mod" else stem.replace("-", "_")
        is_root = stem in ("lib", "main") and not re.search(r"[./]", place)
        return "::" in test and (is_root or module in re.findall(r"\w+", test))
    if ending == ".go":
        return not re.search(r"\.(py|[cm]?[jt]sx?)$", place) and f"/{place}".endswith(f"/{folder}".rstrip("/"))
    if "/" in place or place.endswith((ending or "/", ".py")):
        return place == path or path.startswith(f"{place}/")
    modules = place.split(".")
    if ending != ".py":
        return stem == modules[-1]  # A JUnit report names the class.
    # A dotted name starts wherever the runner's search did.
    return stem in modules and f"/{folder}/{stem}".endswith("/" + "/".join(modules[: modules.index(stem) + 1]))
