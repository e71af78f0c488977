"""The per-test rules: from two runs' results to what is failing, broken, fixed and tolerated."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from argus.verifiers.protocol import Moves, Status

K = TypeVar("K")
Results: TypeAlias = Mapping[str, Status]

PASSED: tuple[Status, ...] = ("pass", "flaky")
FAILED: tuple[Status, ...] = ("fail", "error")
TEARDOWN = " (teardown)"
_VOLATILE = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?(?:\.\d+)?|\d{9,}(?:\.\d+)?|\d+\.\d{6,}|datetime\([\d, ]+"  # the time
    r"|0x[0-9a-f]{6,}|[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|/tmp/[^\s\]]+"  # what is new in each process
    r"|\b(?:line[ _:=-]?|L)\d+|(?<=[A-Za-z])(?::\d+)+"  # a line number
)


def lies_in(test: str, group: str) -> bool:
    """Whether a test is, or is part of, a folder, file, class or parametrised function."""
    return test == group or (test.startswith(group) and test.startswith(("::", "/", ".", "[", " > "), len(group)))


def is_named(test: str, name: str) -> bool:
    """Whether the operator means this test. They may leave out folders at the front, as a runner started there does."""
    name = name.removeprefix("./").rstrip("/")
    starts = [0, *(match.end() for match in re.finditer("/|::", test.partition("[")[0]))]
    return any(lies_in(test[start:], name) for start in (starts if "/" not in name or "::" in name else starts[:1]))


def may_hide(results: Results, name: str) -> bool:
    """Whether a named test could be in something that did not load."""
    heads = {name[: match.start()] for match in re.finditer(r"::|\.|/", name)}
    errors = (test for test, status in results.items() if status == "error")
    return any(error == head or error.endswith(f"/{head}") for error in errors for head in heads)


def family(test: str) -> str:
    """What stays the same when an id holds a parameter, the time or a line number."""
    function, bracket, _ = test.partition("[")
    if bracket and test.endswith("]"):
        return function
    place, separator, name = test.rpartition("::")
    return place + separator + re.sub(r"(?<![\w])\d+", "#", name)


def swapped_cases(before: Results, now: Results) -> dict[str, str]:
    """Failing cases that are gone, each with the new case of the same test that stands in its place."""
    gone = [test for test in before if test not in now]
    alike = grouped((test for test in now if test not in before), lambda test: _VOLATILE.sub("#", test))
    unmatched = []
    for test in gone:
        if same := alike[_VOLATILE.sub("#", test)]:
            same.pop()
        elif before[test] == "fail":
            unmatched.append(test)
    others = grouped((test for tests in alike.values() for test in tests if now[test] != "fail"), _parent)
    return {test: others[_parent(test)].pop(0) for test in unmatched if others[_parent(test)]}


def _parent(test: str) -> str:
    """The function, suite or class that a case belongs to."""
    if test.endswith("]") and "[" in test:
        return family(test)
    place, separator, name = test.partition("::")
    if not separator:
        return test.rpartition(".")[0]
    return f"{place}::{name.rpartition(' > ')[0] or name.rpartition('/')[0]}"


@dataclass
class Comparison:
    before: Results
    now: Results
    must_pass: tuple[str, ...] = ()
    is_released: Callable[[str], bool] = lambda test: False
    loaded: Collection[str] = ()
    """The files that loaded this time, with or without tests in them."""
    tolerant: bool = False
    moves: Moves = field(default_factory=Moves)
    failing: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    tolerated: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        renamed, removed = self.moves.renamed, self.moves.removed
        unseen = [name for name in self.must_pass if may_hide(self.before, name)]
        unseen = [name for name in unseen if not may_hide({t: self.before[t] for t in removed}, name)]
        self.must_pass += tuple(new for old, new in renamed.items() if self._is_named(old))
        self.before = {renamed.get(test, test): status for test, status in self.before.items() if test not in removed}
        self._unloaded = [test for test, status in self.before.items() if status == "error"]
        gone = grouped((test for test in self.before if test not in self.now), family)
        new = grouped((test for test in self.now if test not in self.before), family)
        for test in self.before:
            if test in self.now:
                self._compare(test, self.before[test], self.now[test])
        for key in dict.fromkeys([*gone, *new]):
            self._compare_family(gone[key], new[key])
        self.failing += [name for name in unseen if not any(is_named(test, name) for test in self.now)]

    def _compare_family(self, gone: list[str], new: list[str]) -> None:
        """Ids that differ between the runs are paired best with best, which compares their numbers of passes."""
        order = [*PASSED, *FAILED, "skip"]
        gone.sort(key=lambda test: order.index(self.before[test]))
        new.sort(key=lambda test: order.index(self.now[test]))
        for old, test in zip(gone, new, strict=False):
            self._compare(test, self.before[old], self.now[test])
        for test in gone[len(new) :]:
            if not self._was_fixed(test):
                self._compare(test, self.before[test], None)
        for test in new[len(gone) :]:
            was_hidden = not self.before or any(lies_in(test, group) for group in self._unloaded)
            self._compare(test, "error" if was_hidden and self.now[test] != "skip" else None, self.now[test])

    def _compare(self, test: str, before: Status | None, now: Status | None) -> None:
        if now in PASSED:
            if before in FAILED and now == "pass" and not self.is_released(test):
                self.fixed.append(test)
        elif self._is_named(test) and (now != "skip" or before not in (None, "skip") or test in self.must_pass):
            self._fail(test, before)
        elif now not in FAILED and (before in (None, "skip") or self.is_released(test)):
            return
        elif self.tolerant and before in (*FAILED, "flaky"):
            self.tolerated.append(test)
        else:
            self._fail(test, before)

    def _fail(self, test: str, before: Status | None) -> None:
        self.failing.append(test)
        if before == "pass":
            self.broken.append(test)

    def _is_named(self, test: str) -> bool:
        return any(is_named(test, name) for name in self.must_pass)

    def _was_fixed(self, gone: str) -> bool:
        """An error has no result once it is mended. Skipping all that it hid is not mending it."""
        if self.before[gone] == "skip":  # A file that was skipped whole has no result either, once its tests run.
            return any(lies_in(test, gone) for test in self.now)
        if self.before[gone] != "error":
            return False
        inside = [status for test, status in self.now.items() if lies_in(test, gone)]
        if inside:
            return any(status != "skip" for status in inside)
        if fixed := gone in self.loaded or gone.endswith(TEARDOWN):
            self.fixed.append(gone)
        return fixed


def grouped(tests: Iterable[str], key: Callable[[str], K]) -> defaultdict[K, list[str]]:
    groups: defaultdict[K, list[str]] = defaultdict(list)
    for test in tests:
        groups[key(test)].append(test)
    return groups
