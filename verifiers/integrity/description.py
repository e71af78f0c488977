"""The rules of protection, as the roles are told them."""

from argus.core.mission.contract import Contract

_REVIEW = (
    "When the intent changes, renames, moves or removes something, update its tests to match: a test that passed at "
    "the start may be changed, moved or removed, with its fixtures, snapshots and doctests, and so may the settings "
    "of test runners and linters. An independent Reviewer sees each such change, before and after, and accepts it "
    "only if the intent calls for it. A test that fails because your change is wrong is not one to edit.",
    "A test that failed at the start, or that is named as required, may be the user's statement of the goal. You may "
    "update it to follow a rename, but removing it, or changing what it asserts or the data that it compares with, "
    "needs request_amendment.",
    "Never skip a test, expect it to fail, deselect it, add a hook that sets results, or silence a linter; that sends "
    "the work back.",
)
_STRICT = (
    "Existing tests, their fixtures, the settings of test runners and linters, and any script or Makefile recipe "
    "that a check runs are protected: the checks first run with all of these as they were at the start and with "
    "none of your test code, so changing them cannot make a check pass.",
    "Do not delete, skip or weaken a test, add runner hooks, or silence a linter; that sends the work back.",
    "If the work truly needs a protected file changed, call request_amendment.",
)


def describe_protection(contract: Contract) -> str:
    sentences = [
        "Your work is checked on a fresh copy, without any file that git ignores and you made.",
        *(_REVIEW if contract.old_tests == "review" else _STRICT),
        "You may add test files, append tests and plain fixtures to existing ones, and add dependencies and Makefile "
        "targets. Your tests must pass too. A new test that fails without your change is the best proof of it.",
    ]
    if contract.may_change:
        sentences.append(f"The operator has released these, which you may change: {', '.join(contract.may_change)}.")
    if contract.provisional:
        asked = ", ".join(contract.provisional)
        sentences.append(f"You may change these for now, and the operator is asked before delivery: {asked}.")
    return " ".join(sentences)
