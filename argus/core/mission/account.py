"""What the roles say of their work, and what the inspection found of old tests. A mission's headline rests on it."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

from argus.core.mission.attempts import AcceptedTask
from argus.core.mission.evidence import ChangedTests
from argus.core.text import clip
from argus.core.values import Value

_MOST_ITEMS = 40
_LONGEST_SUMMARY = 20_000


class Account(Value):
    summary: str = ""
    """With `assumptions` and `answer`, the Engineer's own words."""
    assumptions: tuple[str, ...] = ()
    answer: str = ""
    replies: dict[str, str] = {}
    """In a round: by the number of each review comment, the reply to it."""
    left_undone: tuple[str, ...] = ()
    """By the Engineer or the Reviewer. Nothing that either has named is dropped."""
    changed_tests: ChangedTests = ChangedTests()

    @classmethod
    def of(cls, tasks: Sequence[AcceptedTask]) -> Self:
        spoken = [each for each in tasks if each.task.goal and not each.task.each and each.summary]
        summaries = [f"{each.task.id}: {each.summary}" if len(spoken) > 1 else each.summary for each in spoken]
        opinions = (each.review.opinion for each in tasks if each.review and each.review.opinion)
        # Each inspection compares with the base, so the last one covers the tasks before it.
        inspection = next((each.inspection for each in reversed(tasks) if each.inspection), None)
        return cls(
            summary=clip("\n\n".join(summaries), _LONGEST_SUMMARY),
            assumptions=_distinct(each.assumptions for each in tasks),
            answer=next((each.answer for each in reversed(tasks) if each.answer), ""),
            replies={re.sub(r"\D", "", number): text for each in tasks for number, text in each.replies.items()},
            left_undone=_distinct([*(each.left_undone for each in tasks), *(each.left_undone for each in opinions)]),
            changed_tests=inspection.changed_tests if inspection else ChangedTests(),
        )


def _distinct(lists: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    items = tuple(dict.fromkeys(item for each in lists for item in each))
    more = len(items) - _MOST_ITEMS
    return items if more <= 0 else (*items[:_MOST_ITEMS], f"And {more:,} more: see the log.")
