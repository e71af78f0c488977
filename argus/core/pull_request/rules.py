"""What is done next for a pull request, and which of the things on it call for work."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from argus.core.mission.evidence import Names
from argus.core.pull_request.forge import Comment, Job
from argus.core.pull_request.state import Observation, PullRequestState
from argus.core.text import count

Step: TypeAlias = Literal["push", "open", "reply", "collect", "settle", "excuse", "merge", "revise", "finish"]

LONGEST_QUIET = timedelta(days=30)
_MOST_COMMENTS_A_ROUND = 20
_MOST_JOBS_A_ROUND = 10
_QUIET_ENOUGH_TO_SLOW_DOWN = timedelta(days=1)
_SLOWER = 10
_LONGEST_WAIT_FOR_JOBS = timedelta(minutes=30)
_PLEASANTRY = re.compile(
    r"(?:[\s.,!👍🎉🚀🙏✅❤\ufe0f]|:?\+1:?|:(?:tada|rocket|heart|shipit):"
    r"|\b(?:lgtm|looks? (?:good|great|fine)|to me|thank you|thanks?|thx|approved?|nice|great|work"
    r"|ship it|merging|merged)\b)*+",
    re.IGNORECASE,
)
_COMMAND = re.compile(r"/(?:retest|test|ok-to-test|lgtm|approve|(?:un)?hold|(?:un)?assign|cc|label|azp)(?: \S+){0,2}")
_CI_FILE = re.compile(
    r"(?:\.(?:github|gitea|forgejo)/(?:workflows|actions)|\.gitlab/ci|\.circleci|\.buildkite|\.woodpecker|\.ci)/.*"
    r"|(?:.*/)?(?:[^/]*\.gitlab-ci\.yml|Jenkinsfile[^/]*|azure-pipelines[^/]*\.ya?ml|action\.ya?ml)"
    r"|(?:\.travis|\.drone|\.woodpecker|\.cirrus|\.?appveyor|bitbucket-pipelines|cloudbuild|buildspec)\.ya?ml",
    re.IGNORECASE | re.DOTALL,
)


def next_step(state: PullRequestState, now: datetime, *, waiting: bool, settled: bool) -> Step | None:
    """`settled` says that two looks in a row found the same, so that a review which is being typed is taken whole."""
    if state.round and not state.round.outcome:
        return "collect"
    if why_to_stop(state, now):
        return "finish"
    if waiting:
        return None
    due: dict[Step, object] = {
        "push": state.unpushed,
        "open": not state.request,
        "settle": state.round,
        "reply": state.replies,
        "merge": state.observation and (state.update_wanted or _may_conflict(state, state.observation)),
        "excuse": settled and failing_at_base(state),
        "revise": settled and (open_comments(state) or failing_jobs(state, now)),
    }
    return next((step for step, is_due in due.items() if is_due), None)


def why_to_stop(state: PullRequestState, now: datetime) -> str:
    if state.request and state.request.state == "merged":
        return "The pull request was merged."
    if state.observation and state.observation.branch_is_gone:
        return "The pull request's branch was deleted on the forge. The work is kept in your repository."
    if state.request and state.request.state == "closed":
        return "The pull request was closed. The work is kept in your repository."
    if state.request and now - state.changed_at > LONGEST_QUIET:
        return f"Nothing has happened on the pull request for {LONGEST_QUIET.days} days."
    return state.stop


def poll_seconds(state: PullRequestState, usual_seconds: float, now: datetime, *, waiting: bool) -> float:
    quiet = not state.round and now - state.changed_at > _QUIET_ENOUGH_TO_SLOW_DOWN
    return usual_seconds * (_SLOWER if quiet or waiting else 1)


def _may_conflict(state: PullRequestState, seen: Observation) -> bool:
    return seen.request.may_conflict and seen.tips != state.merge_tried and seen.request.head != state.merged_into


def comment_key(comment: Comment) -> str:
    return f"comment {comment.id}"


def job_key(commit: str, job: str) -> str:
    return f"job {commit} {job}"


def base_job_key(job: str) -> str:
    return job_key("base", job)


def asks_for_something(comment: Comment) -> bool:
    """Thanks, an approval and a command for a bot need no round."""
    text = comment.body.strip()
    is_command = not comment.path and _COMMAND.fullmatch(text)
    return not (comment.by_bot or comment.resolved or is_command or _PLEASANTRY.fullmatch(text))


def open_comments(state: PullRequestState) -> tuple[Comment, ...]:
    comments = state.observation.comments if state.observation else ()
    return tuple(each for each in comments if comment_key(each) not in state.handled)[:_MOST_COMMENTS_A_ROUND]


def failing_jobs(state: PullRequestState, now: datetime) -> tuple[Job, ...]:
    """Those that the branch broke, once the other jobs have ended or seem stuck."""
    seen = state.observation
    if not seen or (seen.pending_jobs and now - state.changed_at < _LONGEST_WAIT_FOR_JOBS):
        return ()
    own = (job for job in seen.failed_jobs if job.name not in seen.failed_at_base)
    return tuple(job for job in own if job_key(seen.request.head, job.name) not in state.handled)[:_MOST_JOBS_A_ROUND]


def failing_at_base(state: PullRequestState) -> tuple[str, ...]:
    """The jobs of which that has yet to be said."""
    names = state.observation.failed_at_base if state.observation else ()
    return tuple(name for name in names if base_job_key(name) not in state.handled)


def push_concerns(*, uncommitted: bool, others: list[str], paths: Iterable[str]) -> Iterator[str]:
    """Why the user is asked before a push. `others` are the subjects of commits that Argus did not make."""
    if uncommitted:
        yield "It would publish work that you had not committed when the mission began."
    if others:
        yield f"It would publish {count(len(others), 'commit')} of yours that the forge lacks: {Names.of(others)}."
    if ci_files := sorted(set(filter(_CI_FILE.fullmatch, paths))):
        yield f"It changes CI files, which run with the repository's secrets: {Names.of(ci_files)}."
