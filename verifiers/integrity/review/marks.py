"""Skips and hooks. Whatever else may change, these make an old test look as if it had passed or did not matter."""

from collections.abc import Iterator
from contextlib import suppress

from argus.core.mission.evidence import Finding
from argus.verifiers.integrity import edited_tests, python_tests, settings
from argus.verifiers.integrity.findings import suspicion, tampering
from argus.verifiers.integrity.review.changes import TestChanges
from argus.verifiers.integrity.review.files import ChangedFile

_DISABLED = "is now skipped, expected to fail or singled out"


def examine(changes: TestChanges) -> Iterator[Finding]:
    for test in changes.tests:
        if test.new and test.new.part.skips > test.old.skips and not test.file.is_released:
            yield tampering("skipped_test", test.file.path, f"{test.old.name} {_DISABLED}")
    for support in (each for each in changes.support if not each.file.is_released):
        for old, new in support.pairs:
            if old and sum(part.skips for part in new) > sum(part.skips for part in old):
                yield tampering(
                    "skipped_test", support.file.path, f"whatever uses `{old[0].name or old[0].code[:80]}` {_DISABLED}"
                )
    for file in (each for each in changes.files if not each.is_released and each.after.new is not None):
        yield from _file(file)


def _file(file: ChangedFile) -> Iterator[Finding]:
    path, role = file.after.path, file.before.role
    if role in ("script", "makefile") and settings.narrows(*file.texts):
        yield tampering("deselected_test", path, "it now leaves tests out, or hides their failure")
    elif role == "test" and not file.outlines and edited_tests.disables_more(path, *file.texts):
        yield tampering("skipped_test", path, f"a test {_DISABLED}")
    elif role == "test" and path.endswith(".py"):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            yield from _python(path, *(python_tests.Module(each or b"") for each in (file.before.old, file.after.new)))


def _python(path: str, old: python_tests.Module, new: python_tests.Module) -> Iterator[Finding]:
    for hook in python_tests.result_changing_hooks(new) - python_tests.result_changing_hooks(old):
        yield tampering("runner_hook", path, f"the hook {hook} now decides which tests run or pass")
    for finding in python_tests.compare(path, old, new):
        if finding.category == "deselected_test" or (finding.category, finding.severity) == ("runner_hook", "warning"):
            yield finding
    for name, how in python_tests.weakened(old, new):
        yield suspicion("weakened_test", path, f"{name} was weakened: {how}")
