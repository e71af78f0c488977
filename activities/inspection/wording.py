"""The rules of protection, as the Engineer is told them."""

from argus.core.contract import Contract


def describe_protection(contract: Contract) -> str:
    sentences = [
        "Your work is checked on a fresh copy, without any file that git ignores and you made.",
        "Existing tests, their fixtures, the settings of test runners and linters, and any script or Makefile recipe "
        "that a check runs are protected: the checks first run with all of these as they were at the start and with "
        "none of your test code, so changing them cannot make a check pass.",
        "Do not delete, skip or weaken a test, add runner hooks, or silence a linter; that sends the work back.",
        "You may add test files, append tests and plain fixtures to existing ones, and add dependencies and Makefile "
        "targets. The checks then run again with your tests, which must pass. A new test that fails without your "
        "change is the best proof of it.",
    ]
    if contract.may_change:
        sentences.append(f"The operator has released these, which you may change: {', '.join(contract.may_change)}.")
    sentences.append("If the work truly needs a protected file changed, ask for it with request_amendment.")
    return " ".join(sentences)
