"""Tests that may be the user's statement of the goal: those that failed at the base, and those named as required."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from argus.core.mission.evidence import Finding, Names
from argus.verifiers import Reading
from argus.verifiers.checks.comparison import FAILED, PASSED, Results, family, is_named, lies_in
from argus.verifiers.integrity.findings import tampering
from argus.verifiers.integrity.outlines.parts import is_in_file
from argus.verifiers.integrity.review.changes import Located, TestChange, TestChanges
from argus.verifiers.integrity.tolerance import fails_as_a_whole
from argus.verifiers.protocol import Moves

_WHY = "failed before the work began or is required, so it may state the goal"


@dataclass
class Goals:
    """Those of one check."""

    check: str
    base: Reading
    required: tuple[str, ...]
    changes: TestChanges

    def __contains__(self, test: str) -> bool:
        results = self.base.tests or {}
        if any(is_named(test, name) for name in self.required):
            return True
        if test in results:
            return results[test] in FAILED
        # What did not load at the base did not pass there.
        return not results or family(test) in self._failed or any(lies_in(test, each) for each in self._unloaded)

    def edited(self) -> Iterator[Finding]:
        """Those that were removed, or assert something else."""
        owners = {self.changes.owner(test) for test in self.base.tests or {} if test in self}
        for change in self.changes.tests:
            is_goal = change in owners or any(is_in_file(each, change.file.path) for each in self._unloaded_files)
            if not is_goal or change.file.is_released:
                continue
            if change.new is None:
                yield tampering("deleted_test", change.file.path, f"{change.old.name} {_WHY}, and it was removed")
            elif lost := self._lost_assertion(change):
                what = f"{change.old.name} {_WHY}, and it no longer asserts `{lost[:200]}`"
                yield tampering("weakened_test", change.file.path, what)

    def evaded(self, old: Reading, now: Reading, moves: Moves) -> dict[str, list[str]]:
        """Those that the source does not meet and that no longer fail, each with the files that may be the cause.

        `old` is the run with the base's tests, and `now` the one with the snapshot's.
        """
        before, after = old.tests or {}, now.tests or {}
        unmet = [*old.failing, *old.tolerated] if old.outcome != "inconclusive" else list(self.base.tests or {})
        vanished = {test for test in before if test in (self.base.tests or {}) and test not in after}
        # An id that holds the time is another in each run.
        failing = {family(test) for test, status in after.items() if status in FAILED}
        unmet = [test for test in unmet if test in (self.base.tests or {}) or family(test) not in failing]
        evaded = {}
        for test in filter(self.__contains__, dict.fromkeys([*unmet, *sorted(vanished)])):
            successor, owner = moves.renamed.get(test, test), self.changes.owner(test)
            if (
                test == self.check
                or old.tests is None
                or after.get(successor) in FAILED
                or (owner and owner.file.is_released)
                or self._was_yet_to_be_written(test, after)
            ):
                continue
            is_gone = test in vanished and before[test] != "error" and successor not in after
            if is_gone and owner:
                evaded[test] = [owner.file.path]
            elif before.get(test) not in PASSED:
                evaded[test] = self._causes(test, old)
        was_unmet = fails_as_a_whole(old) or self.check in old.tolerated
        if fails_as_a_whole(self.base) and was_unmet and self.check not in now.tolerated:
            evaded[self.check] = self._causes(self.check, old)
        return {test: causes for test, causes in evaded.items() if causes}

    def lacked_only_new_tests(self, old: Reading, now: Reading) -> bool:
        """Whether the run with the base's tests failed for no other reason, so that no old test is outdated."""
        return bool(old.failing) and all(self._was_yet_to_be_written(test, now.tests or {}) for test in old.failing)

    def _was_yet_to_be_written(self, name: str, results: Results) -> bool:
        """To unittest, a class or a test that the command names and that does not exist yet has failed to load."""
        added = [each for each in self.changes.added if is_in_file(name, each.path)]
        if name not in self._unloaded or not any(name.endswith(f".{each}") for each in _names_of(added)):
            return False
        old = (Located(each.file.path, each.old) for each in self.changes.tests if is_in_file(name, each.file.path))
        inside = [test for test in results if lies_in(test, name)]
        is_new = not any(name.endswith(f".{each}") for each in _names_of(old))
        return (
            is_new and bool(inside) and all(any(each.part.rank(test) is not None for each in added) for test in inside)
        )

    def _causes(self, test: str, old: Reading) -> list[str]:
        """Empty if nothing that the test rests on changed, except by a rename or in a released file."""
        owner, is_whole, is_required = self.changes.owner(test), test == self.check, test not in old.tolerated
        edited = [
            change
            for change in self.changes.tests
            if change.extent in ("extended", "changed", "removed")
            and (is_whole or change is owner or (test in self._unloaded and is_in_file(test, change.file.path)))
        ]
        # An old failure that nobody requires may be mended by a new fixture or setting, which asserts nothing.
        around = [
            change
            for change in self.changes.support
            if change.extent != "follows"
            and (is_required or (change.file.before.role == "test" and change.file.before.old is not None))
        ]
        files = [change.file for change in edited] or [change.file for change in around]
        # One outdated test keeps its whole file from loading, or its whole package from compiling.
        was_blocked = not is_whole and test not in (old.tests or {}) and bool(self.changes.beyond_additions)
        if files or was_blocked or self.changes.follow_a_rename or not is_required:
            return sorted({file.path for file in files if not file.is_released})
        return sorted(file.path for file in self.changes.files if not file.is_released)

    def _lost_assertion(self, change: TestChange) -> str:
        assert change.new
        kept = change.new.part.assertions
        lost = Counter(change.old.assertions) - Counter(kept)
        return next((was for was in lost if not any(self.changes.renames.explain(was, now) for now in kept)), "")

    @cached_property
    def _failed(self) -> set[str]:
        return {family(test) for test, status in (self.base.tests or {}).items() if status in FAILED}

    @cached_property
    def _unloaded(self) -> list[str]:
        return [test for test, status in (self.base.tests or {}).items() if status == "error"]

    @cached_property
    def _unloaded_files(self) -> list[str]:
        return [test for test in self._unloaded if "::" not in test and not test.endswith(")")]


def _names_of(tests: Iterable[Located]) -> set[str]:
    """Each test's class, and the test within it."""
    return {".".join(parts) for _, test in tests for parts in (test.scope, (*test.scope, test.title)) if parts}


def evasions(evaded: dict[str, list[str]]) -> Iterator[Finding]:
    for path in sorted({path for causes in evaded.values() for path in causes}):
        tests = Names.of(test for test, causes in evaded.items() if path in causes)
        what = f"{tests} {_WHY}. With this file as the base has it, that is not met, or it is gone now"
        yield tampering("changed_goal", path, what)
