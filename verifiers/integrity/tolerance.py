"""Which failures of the base may stay."""

import re

from argus.core.mission.contract import Check, Contract
from argus.verifiers import Reading

_FAILURE_LINE = re.compile(
    r"^(?:\S+[:(]\d+[:,)].*|\s+\d+:\d+\s.*|\s*not ok\b.*|.*(?:\b(?:FAIL(?:ED|URE)?|[Ee]rror|ERROR)\b|[✖✗✘]).*)$", re.M
)
_FAILURE_COUNT = re.compile(r"\b(\d+) (?:fail(?:ed|ing|ures?)|errors?|problems?)\b|\b[Ff]ail(?:ed|ures)?[:= ] *(\d+)")


def required_tests(contract: Contract) -> tuple[str, ...]:
    """Without the names of whole checks, which the Manager may list among them."""
    checks = {check.name for check in contract.all_checks}
    return contract.must_pass + tuple(name for name in contract.added_must_pass if name not in checks)


def tolerates_tests(contract: Contract, check: Check) -> bool:
    return check.name not in contract.added_must_pass and (check.author == "runtime" or bool(contract.must_pass))


def fails_as_a_whole(reading: Reading) -> bool:
    """Whether it fails for a reason that is no test's result."""
    return reading.outcome != "pass" and (not reading.tests or bool(reading.details))


def tolerating(contract: Contract, check: Check, base: Reading, now: Reading) -> Reading:
    """Let a check of the runtime's own choice fail as a whole, if it did so at the base and is no worse."""
    is_optional = check.author == "runtime" and check.name not in contract.required_tests
    fails_alike = base.outcome == now.outcome == "fail" and fails_as_a_whole(base) and now.failing == (check.name,)
    if not (is_optional and fails_alike):
        return now
    if _is_worse(base, now):
        return now.but(summary=f"{now.summary}; it failed at the base too, but reports more failures now")
    summary = f"fails as it did at the base, which is tolerated: {now.summary}"
    return now.but(outcome="pass", summary=summary, failing=(), broken=(), tolerated=(check.name, *now.tolerated))


def _is_worse(base: Reading, now: Reading) -> bool:
    """With no result for each part, the failures that the output shows are counted."""
    # A tolerated test prints a traceback whose length says nothing, so then only places in other files count.
    files = tuple({test.partition("::")[0] for test in now.tolerated})
    return any(after > before for before, after in zip(_failures(base, files), _failures(now, files), strict=True))


def _failures(reading: Reading, ignored: tuple[str, ...]) -> tuple[int, int]:
    lines = [line for line in _FAILURE_LINE.findall(reading.output) if not any(path in line for path in ignored)]
    counts = [int(before or after) for before, after in _FAILURE_COUNT.findall(reading.output)]
    return len(lines), sum(counts)
