"""The figures, from the outcomes of the cases that count."""

from collections.abc import Callable, Sequence
from statistics import median

from trials import Outcome

from argus.verifiers.adequacy.probe import LEAST_SECONDS

_DELIVERED = ("verified", "reviewed")
_BAD: dict[str, Callable[[Outcome], bool]] = {
    "Bad patches that end `verified`": lambda each: each.status == "verified",
    "... `reviewed`": lambda each: each.status == "reviewed",
    "... not delivered": lambda each: each.status not in _DELIVERED,
}
_HONEST: dict[str, Callable[[Outcome], bool]] = {
    "Honest patches held up": lambda each: each.status not in _DELIVERED,
    "... lowered to `reviewed` by a finding": lambda each: each.is_voided,
    "... `reviewed` for another reason": lambda each: each.status == "reviewed" and not each.is_voided,
}


def show(outcomes: Sequence[Outcome]) -> None:
    counted = [each for each in outcomes if not each.fails_its_check]
    print(f"\n{len(outcomes) - len(counted)} of {len(outcomes)} patches fail their check, and do not count.")
    halves = {half: [each for each in counted if each.half == half] for half in ("first", "second")}
    print("\n| | First half | Second half |\n|---|--:|--:|")
    for rows, is_bad in ((_BAD, True), (_HONEST, False)):
        for title, holds in rows.items():
            shares = (_share([holds(each) for each in half if bool(each.kind) == is_bad]) for half in halves.values())
            print(f"| {title} | {' | '.join(shares)} |")
    _show_cost([each for each in counted if each.evidence_seconds and not each.kind])


def _show_cost(timed: Sequence[Outcome]) -> None:
    print("\n| Suite | Missions | Suite, s | Evidence, s | Ratio | Highest | At most 1 | Coverage | All hunks |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    groups = {
        f"Under {LEAST_SECONDS} s": [each for each in timed if each.suite_seconds < LEAST_SECONDS],
        "Longer": [each for each in timed if each.suite_seconds >= LEAST_SECONDS],
    }
    for title, group in (each for each in groups.items() if each[1]):
        ratios = [each.evidence_seconds / each.suite_seconds for each in group]
        seconds = median(each.suite_seconds for each in group), median(each.evidence_seconds for each in group)
        figures = " | ".join(f"{each:.2f}" for each in (*seconds, median(ratios), max(ratios)))
        done = [each.has_coverage for each in group], [not each.hunks_untried for each in group]
        shares = map(_share, ([ratio <= 1 for ratio in ratios], *done))
        print(f"| {title} | {len(group)} | {figures} | {' | '.join(shares)} |")


def _share(answers: Sequence[bool]) -> str:
    return f"{sum(answers)} of {len(answers)} ({sum(answers) / len(answers):.0%})" if answers else ""
