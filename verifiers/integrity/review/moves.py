"""What became of the tests whose ids a run no longer reports."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from argus.verifiers.checks.comparison import Results, family, grouped, lies_in
from argus.verifiers.integrity.outlines.parts import is_in_file
from argus.verifiers.integrity.review.changes import TestChange, TestChanges
from argus.verifiers.protocol import Moves


def moves_of(changes: TestChanges, before: Results, is_goal: Callable[[str], bool], now: Results) -> Moves:
    """A test that is still in its file and no longer runs was deselected, and so stays missing."""
    gone, new = [test for test in before if test not in now], [test for test in now if test not in before]
    renamed = _renamed(changes, gone, new)
    renamed |= _moved_files(changes, _errors(before, gone), _errors(now, new))
    successors = set(renamed.values())
    replacements = grouped((test for test in new if test not in successors), family)
    errors = _errors(now, now)
    removals, removed = _Removals(changes, now), set()
    for key, tests in grouped((test for test in gone if test not in renamed), family).items():
        # Ids of one family stand in for each other, so only the surplus is gone.
        surplus = sorted(tests, key=is_goal, reverse=True)[len(replacements[key]) :]
        unloaded = {test for test in surplus if any(lies_in(test, error) for error in errors)}
        removed |= {test for test in surplus if test not in unloaded and not is_goal(test) and removals.explain(test)}
    return Moves(renamed, removed)


def _errors(results: Results, tests: Iterable[str]) -> list[str]:
    return [test for test in tests if results[test] == "error"]


def _moved_files(changes: TestChanges, gone: list[str], new: list[str]) -> dict[str, str]:
    """A file that does not load is reported under its own name."""
    moved = (file for file in changes.files if len(file.paths) > 1)
    return {
        old: successor
        for file in moved
        for old in gone
        for successor in new
        if is_in_file(old, file.before.path) and is_in_file(successor, file.after.path)
    }


def _renamed(changes: TestChanges, gone: list[str], new: list[str]) -> dict[str, str]:
    files = {file.before.path: file.after.path for file in changes.files}
    renamed = {test: files[test] for test in gone if files.get(test) in new}
    owned = grouped(gone, changes.owner)
    free = dict.fromkeys(new)
    within = cache(lambda path: [test for test in new if is_in_file(test, path)])
    for change, tests in owned.items():
        if change and change.new and (change.is_renamed or change.extent == "follows"):
            path, part = change.new
            ranks = {test: part.rank(test) for test in within(path) if test in free}
            best = min((rank for rank in ranks.values() if rank is not None), default=-1)
            for old, successor in _matched(tests, [test for test, rank in ranks.items() if rank == best]).items():
                renamed[old] = successor
                del free[successor]
    # Another runner, or a new name for the package or the suite, gives the same tests other ids.
    for key in (_tail, _file_and_title):
        candidates = grouped(free, key)
        for test in gone:
            owner = changes.owner(test)
            if test not in renamed and (owner is None or owner.new) and (found := candidates[key(test)]):
                renamed[test] = found.pop(0)
                del free[renamed[test]]
    return renamed


def _matched(old: list[str], new: list[str]) -> dict[str, str]:
    """The cases of one test, by their parameters, or in order if all of those changed with it."""
    cases, pairs = grouped(new, _case), {}
    for test in old:
        if cases[_case(test)]:
            pairs[test] = cases[_case(test)].pop(0)
    rest, others = [test for test in old if test not in pairs], [test for each in cases.values() for test in each]
    return pairs | (dict(zip(rest, others, strict=True)) if len(rest) == len(others) else {})


class _Removals:
    def __init__(self, changes: TestChanges, now: Results) -> None:
        self._changes, self._now = changes, now
        self._families = set(map(family, now))
        deleted = (each.file.path for each in changes.support if each.extent == "removed")
        self._deleted = {posixpath.basename(path).partition(".")[0] for path in deleted} - {""}

    def explain(self, test: str) -> bool:
        """Whether the test itself is gone, or one case of a test that still runs."""
        parents = (test[: match.start()] for match in re.finditer("/| > ", test))
        if family(test) in self._families or any(parent in self._now for parent in parents):
            return True
        if owner := self._changes.owner(test):
            return owner.new is None or owner in self._running or self._is_a_case_of_a_renamed_test(owner)
        # It has no outline, or was made by code. Then its name must be gone from a changed file, or be a deleted one's.
        name = re.findall(r"\w+", family(test))[-1:] or [test]
        for file in self._changes.files:
            old, new = file.texts
            may_hold = is_in_file(test, file.path) or (
                not file.outlines and file.before.role == "test" and name[0] in old
            )
            if may_hold and (file.after.new is None or name[0] not in new):
                return True
        return any(re.search(rf"\b{re.escape(stem)}\b", test.partition("::")[2]) for stem in self._deleted)

    @cached_property
    def _running(self) -> set[TestChange | None]:
        return set(map(self._changes.owner, self._now))

    def _is_a_case_of_a_renamed_test(self, owner: TestChange) -> bool:
        assert owner.new
        path, part = owner.new
        return any(is_in_file(test, path) and part.rank(test) is not None for test in self._now)


def _case(test: str) -> str:
    return test[test.index("[") :] if "[" in test else test.partition("::")[2].partition("/")[2]


def _file_and_title(test: str) -> str:
    place, _, name = test.partition("::")
    return f"{place}::{re.split('::| > ', name)[-1]}"


def _tail(test: str) -> str:
    """An id without its file or package."""
    return test.partition("::")[2].replace("::", ".") or ".".join(test.split(".")[-2:])
