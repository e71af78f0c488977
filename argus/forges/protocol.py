"""What Argus needs of a forge."""

from typing import Protocol

from argus.core.pull_request.forge import Comment, HostedRepository, Issue, IssueEvent, Job, NewPullRequest, PullRequest


class Forge(Protocol):
    """One repository on a forge, as one token sees it. Calls block, and may come from several threads.

    Nothing is retried. A refusal raises `InputError`, which says what to mend. A rate limit, a server's error or a
    lost connection raises `Unavailable`. Lists are whole, through every page, with the oldest first. A read is never
    stale, and is a conditional request where the forge has those.
    """

    def login(self) -> str:
        """The token's account. Empty for a token that has none, such as a CI job's."""

    def repository(self) -> HostedRepository: ...

    def can_write(self, user: str) -> bool: ...

    def branch_tip(self, branch: str) -> str | None: ...

    def issue(self, number: int) -> Issue: ...

    def labelled(self, label: str) -> list[Issue]:
        """The open issues with this label. Pull requests are not among them."""

    def issue_events(self, number: int) -> list[IssueEvent]: ...

    def issue_comments(self, number: int) -> list[Comment]: ...

    def find_request(self, head_repository: str, branch: str) -> PullRequest | None:
        """The latest request from that branch into this repository, in any state."""

    def open_request(self, new: NewPullRequest) -> PullRequest: ...

    def request(self, number: int) -> PullRequest: ...

    def request_comments(self, number: int) -> list[Comment]:
        """Those of a review that has not been submitted are left out, and so are the forge's own notes."""

    def comment(self, number: int, body: str, reply_to: Comment | None = None) -> None:
        """On a request. In the thread of `reply_to` if it has one, and else in the conversation."""

    def jobs(self, commit: str) -> list[Job]: ...

    def log(self, job: Job) -> str:
        """Its last megabyte. Empty if it has none, or none any more."""

    def git_login(self) -> tuple[str, str]:
        """The user name and password with which git can use the token over HTTP."""
