"""Putting what a forge says into the order and form that `Forge` promises."""

from collections.abc import Iterable

from argus.core.errors import InputError
from argus.core.pull_request.forge import Comment, IssueEvent, Job

_GRAVITY = {"passed": 0, "pending": 1, "failed": 2}


def comments_in_order(comments: Iterable[Comment]) -> list[Comment]:
    """An id is a word for its kind, a dash and a number, which settles the order within one second."""
    return sorted(comments, key=lambda comment: (comment.created_at, int(comment.id.rpartition("-")[2])))


def events_in_order(events: Iterable[IssueEvent]) -> list[IssueEvent]:
    return sorted(events, key=lambda event: event.at)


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
