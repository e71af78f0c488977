"""Putting what a forge says into the order and form that `Forge` promises."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from argus.core.errors import InputError
from argus.core.pull_request.forge import Comment, IssueEvent, Job

_GRAVITY = {"passed": 0, "pending": 1, "failed": 2}
_TICK = timedelta(seconds=1)
"""A label and the change that it makes to its issue are timed separately, in whole seconds."""


def comments_in_order(comments: Iterable[Comment]) -> list[Comment]:
    """An id is a word for its kind, a dash and a number, which settles the order within one second."""
    return sorted(comments, key=lambda comment: (comment.created_at, int(comment.id.rpartition("-")[2])))


def events_in_order(events: Iterable[IssueEvent]) -> list[IssueEvent]:
    return sorted(events, key=lambda event: event.at)


def possible_edit(created_at: str, updated_at: str, events: Iterable[IssueEvent]) -> list[IssueEvent]:
    """For a forge that tells only when an issue last changed in any way: an edit as late as one can have been.

    Where that change was a label, the edit is put just before it. Otherwise no label could ever count.
    """
    if updated_at == created_at:
        return []
    at = datetime.fromisoformat(updated_at)
    labels = [each.at for each in events if each.kind == "labelled" and at - _TICK <= each.at <= at]
    return [IssueEvent(kind="edited", actor="", at=min(labels) - timedelta.resolution if labels else at)]


def has_label(names: Iterable[str], label: str) -> bool:
    return label.casefold() in map(str.casefold, names)


def one_job_per_name(jobs: Iterable[Job]) -> list[Job]:
    """A job can run for both the push and the request. The worse result counts."""
    worst: dict[str, Job] = {}
    for job in jobs:
        if job.name not in worst or _GRAVITY[job.state] > _GRAVITY[worst[job.name].state]:
            worst[job.name] = job
    return list(worst.values())


def not_an_issue(url: str) -> InputError:
    return InputError(f"{url} is a pull request. Give the address of an issue.")


def no_branch(site: str, repository: str, branch: str) -> InputError:
    return InputError(f"{site} has no branch {branch} in {repository}. Push it, and try again.")
