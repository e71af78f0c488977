"""The changed tests as a list for the report, and before and after for the Reviewer."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import unified_diff
from typing import Literal, NamedTuple

from argus.core.mission.evidence import ChangedTest, Names
from argus.core.text import clip
from argus.verifiers.checks.comparison import family
from argus.verifiers.integrity.edits import FileEdit, text_of
from argus.verifiers.integrity.outlines import Part
from argus.verifiers.integrity.outlines.parts import is_in_file
from argus.verifiers.integrity.review.changes import SupportChange, TestChange, TestChanges
from argus.verifiers.integrity.tolerance import fails_as_a_whole
from argus.verifiers.protocol import Moves, Reading

_LONGEST_TEXT = 12_000
_LONGEST_DIFFED_LINES = 50_000


class ListedChange(NamedTuple):
    test: ChangedTest
    shown: str


@dataclass
class Observed:
    """What the runs showed, over all checks."""

    outdated: set[str] = field(default_factory=set)
    """The ids of tests that do not pass as the base has them."""
    checks: set[str] = field(default_factory=set)
    """The checks that pass only with the snapshot's tests and settings."""
    is_unattributed: bool = False
    """Whether one of those checks did not say which of its tests are the reason."""
    moves: Moves = field(default_factory=Moves)

    def add_moves(self, moves: Moves) -> None:
        self.moves.renamed.update(moves.renamed)
        self.moves.removed.update(moves.removed)

    def add_outdated(self, check: str, base: Reading, old: Reading) -> None:
        """`old` is a run that failed with the base's tests, of a check that passes with the snapshot's."""
        before, ran = base.tests or {}, old.tests or {}
        families = set(map(family, ran))
        self.outdated.update(
            test for test, status in before.items() if status == "pass" and family(test) not in families
        )
        self.outdated.update(test for test in old.failing if ran.get(test, before.get(test, "error")) != "error")
        self.checks.add(check)
        self.is_unattributed |= fails_as_a_whole(old)


def entries(changes: TestChanges, observed: Observed) -> list[ListedChange]:
    stale = {changes.owner(test) for test in observed.outdated}
    tests = {
        change: _test(change, changes, is_stale=change in stale or (observed.is_unattributed and _differs(change)))
        for change in changes.tests
        if _differs(change) or change.is_renamed or (change.extent == "extended" and change in stale)
    }
    others = sorted(test for test in observed.outdated if changes.owner(test) not in tests)
    listed = [*tests.values(), *_supporting(changes, observed, others), *_by_id(changes, observed.moves, tests)]
    if observed.checks and not any(entry.test.outdated for entry in listed):
        # Nothing but additions can have made the difference.
        known = {entry.test.path for entry in listed}
        listed = [ListedChange(entry.test.but(outdated=True), entry.shown) for entry in listed]
        edits = (file.after for file in changes.files if file.path not in known and not (known or file.is_released))
        listed += [_whole(edit, _reason(observed, others)) for edit in edits]
    return listed


def released(listed: Iterable[ListedChange], edits: Iterable[FileEdit]) -> list[ListedChange]:
    """With the files that pass only by a release that the operator has yet to grant."""
    waiting = {edit.path: edit for edit in edits}
    known = [ListedChange(e.test.but(outdated=True), e.shown) if e.test.path in waiting else e for e in listed]
    paths = {entry.test.path for entry in known}
    return known + [_whole(edit, "") for path, edit in waiting.items() if path not in paths]


def swapped(old: str, new: str) -> ListedChange:
    """A case that the source makes, and so changed with no change to a test's file."""
    test = ChangedTest(path=old.partition("::")[0], test=old, change="changed", outdated=True)
    return ListedChange(test, f"This case failed at the base. It no longer runs, and {new} runs in its place.")


def comparison(listed: Iterable[ListedChange]) -> str:
    return "\n\n".join(f"{_heading(test)}\n{shown}".rstrip() for test, shown in listed) + "\n"


def _heading(test: ChangedTest) -> str:
    note = "; outdated, so the work passes only with this change" if test.outdated and test.change != "removed" else ""
    return f"=== {test.path}{': ' if test.test else ''}{test.test} ({test.change}{note})"


def _differs(change: TestChange) -> bool:
    return change.extent not in ("same", "extended")


def _test(change: TestChange, changes: TestChanges, *, is_stale: bool) -> ListedChange:
    path, shown = change.file.path, f"--- before\n{_shown([change.old])}\n"
    if not change.new:
        added = Names.of(each.part.name for each in changes.added if each.path == change.file.after.path)
        shown += "--- after\nIt is gone." + (f" New in this file: {added}." if added else "")
        return ListedChange(ChangedTest(path=path, test=change.old.name, change="removed", outdated=True), shown)
    place = f", as {change.new.path}: {change.new.part.name}" if change.is_renamed else ""
    shown += f"--- after{place}\n{_shown([change.new.part])}"
    # An example shares its file with the source, so its old version cannot be run.
    is_stale |= change.old.is_doctest and _differs(change)
    # With both another name and other code, it may as well be another test.
    is_stale |= change.is_renamed and change.extent == "changed"
    kind: Literal["renamed", "changed"] = "renamed" if change.is_renamed and change.extent != "changed" else "changed"
    return ListedChange(ChangedTest(path=path, test=change.old.name, change=kind, outdated=is_stale), shown)


def _supporting(changes: TestChanges, observed: Observed, others: list[str]) -> Iterator[ListedChange]:
    """An outdated test that reads as before is put down to its own file if that changed, and else to all that did."""
    listed = [change for change in changes.support if change.extent != "extended"]
    own = {change: [test for test in others if is_in_file(test, change.file.path)] for change in listed}
    explained = {test for tests in own.values() for test in tests}
    rest = [test for test in others if test not in explained]
    for change in listed:
        file = change.file
        holds_tests = bool(file.outlines and file.outlines[0].tests)
        tests = own[change] or ([] if holds_tests else rest)
        is_stale = bool(tests) or observed.is_unattributed
        is_moved = len(file.paths) > 1 and change.extent == "follows"
        kind: Literal["removed", "renamed", "changed"] = (
            "removed" if change.extent == "removed" else "renamed" if is_moved else "changed"
        )
        test = ChangedTest(path=file.path, change=kind, outdated=is_stale or kind == "removed")
        yield ListedChange(test, (_reason(observed, tests) if is_stale else "") + _support(change))


def _by_id(changes: TestChanges, moves: Moves, listed: Collection[TestChange]) -> Iterator[ListedChange]:
    """Tests that only a run shows to be gone or renamed, such as one case of many."""
    for test in sorted({*moves.removed, *moves.renamed}):
        owner = changes.owner(test)
        if owner in listed and (test in moves.renamed or (owner and not owner.new)):
            continue
        files = (file.path for file in changes.files if is_in_file(test, file.path))
        path = owner.file.path if owner else next(files, test.partition("::")[0])
        if test in moves.removed:
            yield ListedChange(ChangedTest(path=path, test=test, change="removed", outdated=True), "It no longer runs.")
        else:
            yield ListedChange(
                ChangedTest(path=path, test=test, change="renamed"), f"It now runs as {moves.renamed[test]}."
            )


def _reason(observed: Observed, tests: list[str]) -> str:
    return f"With the base's tests and settings, these do not pass: {Names.of(tests or sorted(observed.checks))}.\n"


def _support(change: SupportChange) -> str:
    file = change.file
    moved = f"Moved to {file.after.path}.\n" if len(file.paths) > 1 else ""
    if not change.pairs:
        return moved + _diff(file.before.old, file.after.new)
    before, after = ([part for pair in change.pairs for part in pair[side]] for side in (0, 1))
    return f"{moved}--- before\n{_shown(before)}\n--- after\n{_shown(after)}"


def _whole(edit: FileEdit, reason: str) -> ListedChange:
    test = ChangedTest(path=edit.path, change="removed" if edit.new is None else "changed", outdated=True)
    return ListedChange(test, reason + _diff(edit.old, edit.new))


def _shown(parts: Iterable[Part]) -> str:
    return clip("\n".join(dict.fromkeys(part.text for part in parts)), _LONGEST_TEXT) or "(nothing)"


def _diff(old: bytes | None, new: bytes | None) -> str:
    before, after = text_of(old).splitlines(), text_of(new).splitlines()
    if any(b"\0" in (each or b"") for each in (old, new)) or len(before) + len(after) > _LONGEST_DIFFED_LINES:
        return f"It cannot be shown. It had {len(old or b''):,} bytes, and has {len(new or b''):,}."
    return clip("\n".join(unified_diff(before, after, "before", "after", lineterm="")), _LONGEST_TEXT)
