"""What became of the tests whose ids a run no longer reports."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from argus.activities.inspection.outlines.parts import is_in_file
from argus.activities.inspection.review.changes import Changes, TestChange
from argus.verifiers.comparison import Results, family, lies_in
from argus.verifiers.protocol import Moves


def moves_of(changes: Changes, before: Results, is_goal: Callable[[str], bool], now: Results) -> Moves:
    """A test that is still in its file and no longer runs was deselected, and so stays missing."""
    gone, new = [test for test in before if test not in now], [test for test in now if test not in before]
    renamed = _renamed(changes, gone, new)
    successors = set(renamed.values())
    replacements = _grouped((test for test in new if test not in successors), family)
    errors = [test for test, status in now.items() if status == "error"]
    removals, removed = _Removals(changes, now), set()
    for key, tests in _grouped((test for test in gone if test not in renamed), family).items():
        # Ids of one family stand in for each other, so only the surplus is gone.
        surplus = sorted(tests, key=is_goal, reverse=True)[len(replacements[key]) :]
        unloaded = {test for test in surplus if any(lies_in(test, error) for error in errors)}
        removed |= {test for test in surplus if test not in unloaded and not is_goal(test) and removals.explain(test)}
    return Moves(renamed, removed)


def _renamed(changes: Changes, gone: list[str], new: list[str]) -> dict[str, str]:
    files = {file.before.path: file.after.path for file in changes.files}
    renamed = {test: files[test] for test in gone if files.get(test) in new}
    owned: dict[TestChange | None, list[str]] = defaultdict(list)
    for test in gone:
        owned[changes.owner(test)].append(test)
    free = dict.fromkeys(new)
    for change, tests in owned.items():
        if change and change.new and (change.is_renamed or change.extent == "follows"):
            path, part = change.new
            ranks = {test: part.rank(test) for test in free if is_in_file(test, path)}
            best = min((rank for rank in ranks.values() if rank is not None), default=-1)
            for old, successor in _matched(tests, [test for test, rank in ranks.items() if rank == best]).items():
                renamed[old] = successor
                del free[successor]
    # Another runner, or a new name for the package, gives the same tests other ids.
    tails = _grouped(free, _tail)
    for test in gone:
        owner = changes.owner(test)
        if test not in renamed and (owner is None or owner.new) and (found := tails[_tail(test)]):
            renamed[test] = found.pop(0)
    return renamed


def _matched(old: list[str], new: list[str]) -> dict[str, str]:
    """The cases of one test, by their parameters, or in order if all of those changed with it."""
    cases, pairs = _grouped(new, _case), {}
    for test in old:
        if cases[_case(test)]:
            pairs[test] = cases[_case(test)].pop(0)
    rest, others = [test for test in old if test not in pairs], [test for each in cases.values() for test in each]
    return pairs | (dict(zip(rest, others, strict=True)) if len(rest) == len(others) else {})


class _Removals:
    def __init__(self, changes: Changes, now: Results) -> None:
        self._changes, self._now = changes, now
        self._families = set(map(family, now))
        self._running = {changes.owner(test) for test in now}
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
            if is_in_file(test, file.path) and (file.after.new is None or name[0] not in new):
                return True
            if not file.outlines and name[0] in old and name[0] not in new and file.before.role == "test":
                return True
        return any(stem in test.partition("::")[2] for stem in self._deleted)

    def _is_a_case_of_a_renamed_test(self, owner: TestChange) -> bool:
        assert owner.new
        path, part = owner.new
        return any(is_in_file(test, path) and part.rank(test) is not None for test in self._now)


def _grouped(tests: Iterable[str], key: Callable[[str], str]) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for test in tests:
        groups[key(test)].append(test)
    return groups


def _case(test: str) -> str:
    return test[test.index("[") :] if "[" in test else test.partition("::")[2].partition("/")[2]


def _tail(test: str) -> str:
    """An id without its file or package."""
    return test.partition("::")[2].replace("::", ".") or ".".join(test.split(".")[-2:])
