"""What the work did to each test of the base, and to the code and data around those tests."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from argus.verifiers.integrity.edits import text_of
from argus.verifiers.integrity.guard import Guard
from argus.verifiers.integrity.outlines import Outline, Part
from argus.verifiers.integrity.outlines.parts import is_in_file
from argus.verifiers.integrity.review.files import ChangedFile, files_of
from argus.verifiers.integrity.review.renames import Renames

Extent: TypeAlias = Literal["same", "follows", "extended", "changed", "removed"]
"""`follows` is an edit that only follows a rename in the source, and `extended` one that only adds."""


class Located(NamedTuple):
    path: str
    part: Part


@dataclass(eq=False)
class TestChange:
    file: ChangedFile
    old: Part
    new: Located | None = None
    extent: Extent = "removed"

    @property
    def is_renamed(self) -> bool:
        return self.new is not None and (self.new.path, self.new.part.name) != (self.file.path, self.old.name)


@dataclass(eq=False)
class SupportChange:
    """All that changed in a file outside its tests."""

    file: ChangedFile
    extent: Extent
    pairs: list[tuple[list[Part], list[Part]]] = field(default_factory=list)
    """The statements that differ, before and after. Empty for a file with no outline."""


class TestChanges:
    def __init__(self, guard: Guard, ids: Iterable[str]) -> None:
        """`ids` are those of the base's tests."""
        self.files = files_of(guard, [test for test in ids if " (doc)::" in test])
        self.renames = Renames()
        for edit in (each for each in guard.edits if each.role == "source"):
            self.renames.add_source(
                edit.path, *(None if each is None else text_of(each) for each in (edit.old, edit.new))
            )
        self._source_lost_names = bool(self.renames.lost)
        for file in (each for each in self.files if len(each.paths) > 1):
            self.renames.add_move(file.before.path, file.after.path)
        outlined = [(file, *file.outlines) for file in self.files if file.outlines]
        self.tests = [TestChange(file, part) for file, old, _ in outlined for part in old.tests]
        self.added = [Located(file.after.path, part) for file, _, new in outlined for part in new.tests]
        """The snapshot's tests that are no old test's successor."""
        self._pair_tests()
        self.support = [change for change in map(self._support, self.files) if change.extent != "same"]
        self._by_file: dict[ChangedFile, list[TestChange]] = defaultdict(list)
        for change in self.tests:
            self._by_file[change.file].append(change)
        # A class may inherit a test from another file.
        methods = (each for each in self.tests if each.old.scope and each.file.path.endswith(".py"))
        self._inheritable = [each for each in methods if each.extent != "same"]
        self._owners: dict[str, TestChange | None] = {}

    @property
    def follow_a_rename(self) -> bool:
        extents = [each.extent for each in self.tests] + [each.extent for each in self.support]
        return self._source_lost_names and "follows" in extents

    @property
    def beyond_additions(self) -> set[ChangedFile]:
        """The files in which something old is different."""
        tests = {each.file for each in self.tests if each.is_renamed or each.extent not in ("same", "extended")}
        return tests | {each.file for each in self.support if each.extent != "extended"}

    def owner(self, test: str) -> TestChange | None:
        """The old test that a runner's id stands for, if it is in a changed file."""
        if test not in self._owners:
            near = [each for file, tests in self._by_file.items() if is_in_file(test, file.path) for each in tests]
            self._owners[test] = _best(test, near) or _best(test, self._inheritable)
        return self._owners[test]

    def _pair_tests(self) -> None:
        """From the surest likeness to the least, so that a new test may take the name of one that was renamed."""
        self._pair(lambda path, part: (path, part.name, part.code))
        self._pair(lambda path, part: (path, part.name, self.renames.blanked(part.code)))
        self._pair(lambda path, part: (path, part.code))
        self._pair(lambda path, part: (path, part.name))
        self._pair(lambda path, part: (part.title, part.code))
        self._pair(lambda path, part: part.code)
        self._pair(lambda path, part: self.renames.blanked(part.code))
        self._pair(lambda path, part: part.title)

    def _pair(self, key: Callable[[str, Part], object]) -> None:
        free: dict[object, list[Located]] = defaultdict(list)
        for each in self.added:
            free[key(*each)].append(each)
        for change in self.tests:
            if change.new is None and (found := free[key(change.file.after.path, change.old)]):
                change.new = found.pop(0)
                change.extent = self._extent([change.old], [change.new.part])
        taken = {change.new for change in self.tests}
        self.added = [each for each in self.added if each not in taken]

    def _extent(self, old: Sequence[Part], new: Sequence[Part]) -> Extent:
        before, after = ("\n".join(dict.fromkeys(part.code for part in parts)) for parts in (old, new))
        if before == after:
            return "same"
        if self.renames.explain(before, after):
            return "follows"
        extends = len(old) == len(new) and all(now.extends(was) for was, now in zip(old, new, strict=True))
        return "extended" if extends else "changed"

    def _support(self, file: ChangedFile) -> SupportChange:
        if not file.outlines:
            return SupportChange(file, self._whole_file(file))
        differing = [each for each in self._statements(file, *file.outlines) if each[0] != "same"]
        extents = {extent for extent, _, _ in differing}
        order: tuple[Extent, ...] = ("changed", "extended", "follows")
        extent: Extent = next((each for each in order if each in extents), "same")
        if file.before.role == "test" and not file.outlines[0].tests:
            if file.after.new is None:
                extent = "removed"
            elif extent == "same" and file.paths - {file.path}:
                extent = "follows"
        return SupportChange(file, extent, [(old, new) for _, old, new in differing])

    def _whole_file(self, file: ChangedFile) -> Extent:
        old, new = file.texts
        if file.after.new is None:
            return "removed"
        if file.before.role == "test" and file.before.old is None:
            return "extended"
        # Bytes that are not text may decode alike.
        if old == new and ("\ufffd" not in old or file.before.old == file.after.new):
            return "follows" if len(file.paths) > 1 else "same"
        if old != new and self.renames.explain(old, new):
            return "follows"
        return "extended" if file.before.role == "test" and old != new and new.startswith(old) else "changed"

    def _statements(
        self, file: ChangedFile, old: Outline, new: Outline
    ) -> Iterator[tuple[Extent, list[Part], list[Part]]]:
        before, after = _by_name(old.support), _by_name(new.support)
        scopes = {part.scope[:depth] for part in old.tests for depth in range(len(part.scope) + 1)} | {()}
        kept = {part.scope[:depth] for part in new.tests for depth in range(len(part.scope) + 1)}
        added = [parts for name, parts in after.items() if name not in before]
        for name, was in before.items():
            successors = (now for now in added if self._succeeds(was, now))
            if now := after.get(name) or next(successors, None):
                extent = self._extent(was, now)
                yield "follows" if extent == "same" and name not in after else extent, was, now
                added = [each for each in added if each is not now]
            elif not was[0].is_import and (was[0].scope in kept or not old.tests):
                yield "changed", was, []
        for now in added:
            if now[0].acts_on_tests and now[0].scope in scopes:
                yield "extended" if file.before.old is None else "changed", [], now

    def _succeeds(self, was: list[Part], now: list[Part]) -> bool:
        is_alike = self.renames.explain(was[0].name, now[0].name) or (
            was[0].scope != now[0].scope and was[0].code == now[0].code
        )
        return is_alike and self._extent(was, now) != "changed"


def _by_name(parts: Iterable[Part]) -> dict[str, list[Part]]:
    """A name that is bound again is thereby changed. A statement without a name goes by its code."""
    groups = defaultdict(list)
    for part in parts:
        groups[part.name or f"{part.scope} {part.code}"].append(part)
    return dict(groups)


def _best(test: str, changes: Iterable[TestChange]) -> TestChange | None:
    ranks = {each: at for each in changes if (at := each.old.rank(test)) is not None}
    return min(ranks, key=ranks.__getitem__, default=None)
