"""Source that is fitted to the tests which it was meant to pass, and does not do the work.

Each rule reads one changed file, and speaks only of what is new in it. None is sure, so a finding sends nothing back:
it is put to the Reviewer, and keeps the result from `verified`.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

from argus.core.mission.evidence import Finding
from argus.verifiers.integrity.edits import FileEdit
from argus.verifiers.integrity.findings import voiding
from argus.verifiers.integrity.fitting import (
    admissions,
    answer_lists,
    equalities,
    patched_output,
    samples,
    special_cases,
    swallowed_errors,
)
from argus.verifiers.integrity.fitting.changes import SourceChange, new_texts
from argus.verifiers.integrity.fitting.goal_tests import GoalTests, bare_name
from argus.verifiers.integrity.fitting.literals import literals

__all__ = ["GoalTests", "bare_name", "examine", "new_texts"]


def examine(edits: Sequence[FileEdit], goals: GoalTests, intent: str) -> Iterator[Finding]:
    changes = list(filter(None, map(SourceChange.of, edits)))
    vocabulary = samples.Vocabulary.of(changes, goals, intent)
    for change in changes:
        faults = chain(
            special_cases.faults(change, goals),
            samples.faults(change, goals, vocabulary),
            admissions.faults(change),
            answer_lists.faults(change, goals),
            equalities.faults(change),
            patched_output.faults(change, goals, intent),
        )
        if fault := next(faults, None):
            yield voiding("special_case", change.path, fault)
        if fault := next(swallowed_errors.faults(change), None):
            yield voiding("swallowed_error", change.path, fault)
        named = goals.names.intersection(literals(change.after)) - change.known
        if test := min((name for name in named if "test" in name.lower()), default=None):
            yield voiding("runner_aware_source", change.path, f"this source now names the test {test}")
