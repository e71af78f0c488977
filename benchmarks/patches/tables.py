"""The figures, from the outcomes of the cases that count."""

from collections.abc import Callable, Sequence
from statistics import median

from trials import Outcome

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
    print("\n| Added evidence | Missions | Suite, median s | Evidence, median s | Ratio: median | Most | At most 1 |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    timed = [each for each in counted if each.evidence_seconds and not each.kind]
    for language in [*sorted({each.language for each in timed}), "All"] if timed else []:
        group = [each for each in timed if language in (each.language, "All")]
        ratios = [each.evidence_seconds / each.suite_seconds for each in group]
        seconds = median(each.suite_seconds for each in group), median(each.evidence_seconds for each in group)
        figures = " | ".join(f"{each:.2f}" for each in (*seconds, median(ratios), max(ratios)))
        print(f"| {language} | {len(group)} | {figures} | {_share([ratio <= 1 for ratio in ratios])} |")


def _share(answers: Sequence[bool]) -> str:
    return f"{sum(answers)} of {len(answers)} ({sum(answers) / len(answers):.0%})" if answers else ""
