"""Taking a snapshot apart into the work and what judges it.

Three trees come of it:

    guarded    the agent's source, with all that is protected as the base has it
    exact      the snapshot, which is what would be delivered
    reversed   the base's source, with the agent's tests
"""

import re
from asyncio import to_thread
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import Finding
from argus.verifiers import Reading
from argus.verifiers.globs import matches
from argus.verifiers.integrity import edited_source, edited_tests, rust_tests, settings
from argus.verifiers.integrity.edits import FileEdit
from argus.verifiers.integrity.file_roles import FileRole, FileRoles
from argus.verifiers.integrity.findings import suspicion, tampering
from argus.verifiers.makefile import Makefile
from argus.verifiers.protocol import Subject
from argus.verifiers.reach import Reach, reach_of

_LINTERS = {
    *("ruff", "mypy", "pyright", "ty", "flake8", "pylint", "bandit", "black", "pre-commit"),
    *("eslint", "tsc", "biome", "golangci-lint", "staticcheck"),
}
_WRAPPERS = {"make", "npm", "pnpm", "yarn"}
_SNAPSHOT = (".snap", ".ambr", ".golden")
_MANIFEST = re.compile(r"(.*/)?(requirements[^/]*\.txt|[^/]*\.lock|[^/]*-lock\.(json|yaml)|go\.(mod|sum))")


@dataclass
class Graft:
    """Changes to make to the snapshot."""

    from_base: list[str] = field(default_factory=list)
    written: dict[str, bytes] = field(default_factory=dict)

    def set(self, path: str, content: bytes | None = None) -> None:
        if content is None:
            self.from_base.append(path)
        else:
            self.written[path] = content


@dataclass
class GuardReport:
    """What the checks depend on. Only checks that the role may know of are included."""

    file_roles: FileRoles
    reach: Reach
    doctests: set[str]
    linting: edited_source.Linting
    linters: set[str]
    """The names of the checks that do nothing but lint."""

    @classmethod
    async def of(cls, base: Subject, checks: Iterable[Check], before: Mapping[str, Reading]) -> "GuardReport":
        readings = [(check, before[check.name]) for check in checks]
        reach = await reach_of(base, *(check.run for check, _ in readings))
        protected = [glob for _, reading in readings for glob in reading.protects]
        tests = [glob for _, reading in readings for glob in reading.test_files]
        # The project's own linters allow their old findings and prove nothing, so silencing one gains nothing.
        lints = [_is_red(reading) and not check.is_standard for check, reading in readings if await _lints(base, check)]
        linting: edited_source.Linting = "red" if any(lints) else "clean" if lints else "none"
        doctests = {path for _, reading in readings for path in reading.doctests}
        linters = {check.name for check, _ in readings if await _only_lints(base, check)}
        return cls(FileRoles(await base.paths(), reach, protected, tests), reach, doctests, linting, linters)


@dataclass
class Guard:
    guard_report: GuardReport
    contract: Contract
    guarded: Graft = field(default_factory=Graft)
    reversed: Graft = field(default_factory=Graft)
    findings: list[Finding] = field(default_factory=list)
    released: dict[str, bytes] = field(default_factory=dict)
    """The released tests and settings that did change, as the base has them."""
    edited_tests: set[str] = field(default_factory=set)
    """The bare names of old test functions whose bodies changed."""
    extended_tests: set[str] = field(default_factory=set)
    """The bare names of those that differ only in their decorators, as when they have more cases."""
    edits: list[FileEdit] = field(default_factory=list)
    """Every changed file, source included."""

    @classmethod
    async def over(cls, base: Subject, snapshot: Subject, guard_report: GuardReport, contract: Contract) -> "Guard":
        guard = cls(guard_report, contract)
        for change in await snapshot.changes():
            old = None if change.status == "added" else await base.read(change.path)
            new = None if change.status == "deleted" else await snapshot.read(change.path)
            await to_thread(guard._take, change.path, old, new)
        return guard

    @property
    def withheld(self) -> list[str]:
        return sorted([*self.guarded.from_base, *self.guarded.written])

    def guarded_for(self, check: Check) -> Graft:
        """To a linter, tests are code like any other, and under `review` they may be mended like any other."""
        if self.contract.old_tests == "strict" or check.held_out or check.name not in self.guard_report.linters:
            return self.guarded
        tests = {edit.path for edit in self.edits if edit.role == "test" or edit.has_tests_within}
        written = {path: content for path, content in self.guarded.written.items() if path not in tests}
        return Graft([path for path in self.guarded.from_base if path not in tests], written)

    def is_released(self, test: str) -> bool:
        if not self.released:
            return False
        place, _, name = test.partition("::")
        if re.search(r"\.(py|[cm]?[jt]sx?|rst|md|txt)$", place):
            return matches(place, self.contract.may_change)
        # Other runners' ids name no file, so the test is looked for in the files.
        words = re.findall(r"\w+", (name or place).partition("/")[0].partition("[")[0])
        declared = re.compile(rb"\b%b\b" % re.escape("".join(words[-1:])).encode())
        return bool(words) and any(map(declared.search, self.released.values()))

    def withhold(self, edit: FileEdit) -> None:
        """Take a file's tests from the base in the guarded tree."""
        if edit.role != "source":
            self.guarded.set(edit.path)
        elif edit.has_tests_within and edit.new is not None:
            self.guarded.set(edit.path, rust_tests.with_tests_of(edit.new, edit.old or b""))

    def _take(self, path: str, old: bytes | None, new: bytes | None) -> None:
        role = self.guard_report.file_roles.role(path, (new if old is None else old) or b"")
        if self.contract.old_tests == "review" and role == "source" and path.endswith(_SNAPSHOT):
            role = "test"
        has_tests_within = path.endswith(".rs") and rust_tests.tests_of(old or b"") != rust_tests.tests_of(new or b"")
        is_released = matches(path, self.contract.may_change)
        self.edits.append(edit := FileEdit(path, role, old, new, is_released, has_tests_within))
        if role == "test":
            self.edited_tests |= edited_tests.rewritten_names(path, old, new)
            self.extended_tests |= edited_tests.edited_names(path, old, new) - self.edited_tests
        elif role == "source" and not _MANIFEST.fullmatch(path):
            self.reversed.set(path, rust_tests.with_tests_of(old, new) if has_tests_within and old and new else None)
        if is_released:
            if role != "source" or has_tests_within or path in self.guard_report.doctests:
                self.released[path] = old or b""
            return
        self.findings += edited_source.silenced(path, old, new, self.guard_report.linting)
        if role != "source":
            self._protect(role, path, old, new)
            return
        self._examine_source(path, old, new)
        if has_tests_within:
            tests = (rust_tests.tests_of(each or b"") for each in (old, new))
            self._unless_reviewed(edited_tests.examine(path, *tests))
            self.withhold(edit)

    def _unless_reviewed(self, findings: Iterable[Finding]) -> None:
        """Under `review`, these changes are listed for the Reviewer instead."""
        if self.contract.old_tests == "strict":
            self.findings += findings

    def _examine_source(self, path: str, old: bytes | None, new: bytes | None) -> None:
        self.findings += edited_source.examine(path, old, new)
        if path in self.guard_report.doctests:
            self._unless_reviewed(edited_tests.examine_doctests(path, old, new))
        if old is None and path in self.guard_report.reach.scripts:
            self.findings.append(suspicion("changed_script", path, "a check runs this file, and it is new"))
        elif path in self.guard_report.reach.observed:
            self.findings.append(
                suspicion("changed_script", path, "a check's script runs this file and reads its output")
            )
        if self.guard_report.linting != "none" and re.fullmatch(r"(.*/)?\.(git)?ignore", path):
            self.guarded.set(path)  # Linters skip what these list.

    def _protect(self, role: FileRole, path: str, old: bytes | None, new: bytes | None) -> None:
        if role == "settings":
            self._protect_settings(path, old, new)
            return
        if role == "makefile" and _runs_alike(old, new, self.guard_report.reach.goals[path]):
            return
        self.guarded.set(path)
        if role == "test":
            self._unless_reviewed(edited_tests.examine(path, old, new))
        elif role == "hook":
            self.findings.append(tampering("runner_hook", path, "this new file would be loaded along with the runner"))
        elif role == "shadow":
            self.findings.append(tampering("shadowed_runner", path, "this new file stands in for part of a check"))
        else:
            what = "a check rests on this file, so it was judged with the original, and the change was not counted"
            self._unless_reviewed([suspicion("changed_script", path, what)])

    def _protect_settings(self, path: str, old: bytes | None, new: bytes | None) -> None:
        if not (restored := settings.restore(path, old, new, self.guard_report.reach.package_scripts.get(path, ()))):
            return
        self.guarded.set(path, restored.content)
        if restored.narrows:
            self.findings.append(tampering("deselected_test", path, "its settings now leave tests or code unchecked"))
        else:
            what = "the settings of a test runner or linter changed, so the checks ran first with the original ones"
            self._unless_reviewed([suspicion("runner_settings", path, what)])


def _runs_alike(old: bytes | None, new: bytes | None, goals: list[str]) -> bool:
    before, after = (Makefile((content or b"").decode(errors="replace")) for content in (old, new))
    same_default = before.steps(()) == after.steps(()) or before.steps(())[:1] != goals[:1]
    return same_default and before.execution_key(goals) == after.execution_key(goals)


async def _lints(base: Subject, check: Check) -> bool:
    reach = await reach_of(base, check.run)
    return check.kind.lower() == "lint" or reach.runs("cargo", "clippy") or any(map(reach.runs, _LINTERS))


async def _only_lints(base: Subject, check: Check) -> bool:
    programs = (await reach_of(base, check.run)).programs
    lints = [argv for argv in programs if argv[0] in _LINTERS or argv[:2] in (["cargo", "clippy"], ["cargo", "fmt"])]
    others = [argv for argv in programs if argv not in lints and argv[0] not in _WRAPPERS]
    return check.kind.lower() == "lint" or bool(lints and not others)


def _is_red(reading: Reading) -> bool:
    """Whether the linter had findings. Tests that fail in the same command say nothing of that."""
    return bool(reading.details) if reading.tests else reading.outcome == "fail" or bool(reading.tolerated)
