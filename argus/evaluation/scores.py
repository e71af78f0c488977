"""From outcomes to the figures that compare arms. A case that ended in an error is in none of them."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from argus.core.values import Value
from argus.evaluation.arms import Arm
from argus.evaluation.outcomes import CaseOutcome

_Z = 1.959964
"""For an interval of 95%."""


class WaveScore(Value):
    number: int
    graded: int
    resolved: int
    mean_tokens: int
    mean_seconds: float
    lessons_used: int


class Versus(Value):
    """Against the direct arm, on the tasks that both have finished."""

    tasks: int
    token_ratio: float | None
    gained: int
    """Resolved here, and not there."""
    lost: int


class ArmScore(Value):
    finished: int
    graded: int
    resolved: int
    resolve_rate: float | None
    interval: tuple[float, float] | None
    claimed: int
    false_accepts: int
    false_accepts_visible: int
    """Those of them that fail even the checks that the agent could see."""
    statuses: dict[str, int]
    tokens: int
    cost_usd: float | None
    self_reviews: int
    independent_reviews: int
    vetoes: int
    rescues: int
    """Tasks resolved after work on them was sent back or rolled back."""
    reviewer_rescues: int
    """Those of them where the Reviewer did so."""
    versus_direct: Versus | None
    waves: tuple[WaveScore, ...]


class ComparisonResults(Value):
    format: Literal[1] = 1
    run: str
    suite: str
    folder: str
    tasks: int
    arms: dict[Arm, ArmScore]
    errors: dict[str, str]
    cases: tuple[CaseOutcome, ...]


def wilson(successes: int, trials: int) -> tuple[float, float]:
    rate, spread = successes / trials, _Z**2 / trials
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(rate * (1 - rate) * spread + spread**2 / 4) / (1 + spread)
    return round(max(0.0, centre - half), 4), round(min(1.0, centre + half), 4)


def of(arms: Sequence[Arm], outcomes: Sequence[CaseOutcome]) -> dict[Arm, ArmScore]:
    direct = {each.task: each for each in outcomes if each.arm == "direct"}
    return {
        arm: _score([each for each in outcomes if each.arm == arm], {} if arm == "direct" else direct) for arm in arms
    }


def _score(own: Sequence[CaseOutcome], direct: dict[str, CaseOutcome]) -> ArmScore:
    graded, resolved = sum(bool(each.grade) for each in own), [each for each in own if each.resolved]
    false = [each.grade for each in own if each.false_accept and each.grade]
    costs = [each.cost_usd for each in own if each.cost_usd is not None]
    return ArmScore(
        finished=len(own),
        graded=graded,
        resolved=len(resolved),
        resolve_rate=round(len(resolved) / graded, 4) if graded else None,
        interval=wilson(len(resolved), graded) if graded else None,
        claimed=sum(each.claimed for each in own),
        false_accepts=len(false),
        false_accepts_visible=sum(grade.visible is False for grade in false),
        statuses=Counter(each.status for each in own),
        tokens=sum(each.tokens for each in own),
        cost_usd=round(sum(costs), 6) if own and len(costs) == len(own) else None,
        self_reviews=sum(each.self_reviews for each in own),
        independent_reviews=sum(each.independent_reviews for each in own),
        vetoes=sum(each.vetoes for each in own),
        rescues=sum(each.setbacks > 0 for each in resolved),
        reviewer_rescues=sum(each.vetoes > 0 for each in resolved),
        versus_direct=_versus([(each, direct[each.task]) for each in own if each.task in direct]),
        waves=tuple(
            _wave(number, [each for each in own if each.wave == number]) for number in sorted({o.wave for o in own})
        ),
    )


def _versus(pairs: Sequence[tuple[CaseOutcome, CaseOutcome]]) -> Versus | None:
    if not pairs:
        return None
    theirs = sum(direct.tokens for _, direct in pairs)
    graded = [(own.resolved, direct.resolved) for own, direct in pairs if own.grade and direct.grade]
    return Versus(
        tasks=len(pairs),
        token_ratio=round(sum(own.tokens for own, _ in pairs) / theirs, 3) if theirs else None,
        gained=graded.count((True, False)),
        lost=graded.count((False, True)),
    )


def _wave(number: int, own: Sequence[CaseOutcome]) -> WaveScore:
    return WaveScore(
        number=number,
        graded=sum(bool(each.grade) for each in own),
        resolved=sum(each.resolved for each in own),
        mean_tokens=round(sum(each.tokens for each in own) / len(own)),
        mean_seconds=round(sum(each.seconds for each in own) / len(own), 1),
        lessons_used=sum(each.lessons_used for each in own),
    )
