"""What a forge holds, in the same terms for each kind. GitLab's merge request is a pull request here."""

from datetime import datetime
from typing import Literal, TypeAlias

from argus.core.values import Value

ForgeKind: TypeAlias = Literal["github", "gitlab", "gitea"]


class ForgeSpec(Value):
    kind: ForgeKind
    url: str
    """Where its pages are, such as `https://github.com`. It has no slash at the end."""
    token: str = ""
    """The name of the credential."""
    poll_seconds: float = 60


class HostedRepository(Value):
    path: str
    """Such as `owner/name`, as the forge spells it."""
    default_branch: str
    clone_url: str
    """Over HTTP, with no login in it."""
    can_push: bool
    """Whether the token's account may."""
    parent: str = ""
    """The path of the repository that this is a fork of."""


class Comment(Value):
    """On an issue or a pull request: in the conversation, on a line, or as the text of a review."""

    id: str
    """Unique among all the comments of its issue or request, whatever their kind."""
    author: str
    by_bot: bool = False
    body: str
    url: str
    created_at: datetime
    thread: str = ""
    """What the forge needs in order to put a reply under it. Empty if it takes none."""
    path: str = ""
    line: int | None = None
    resolved: bool = False
    earlier: tuple[str, ...] = ()
    """What maintainers and Argus said before it in its thread. A `Forge` leaves this empty."""


class Issue(Value):
    number: int
    url: str
    title: str
    body: str
    author: str
    is_open: bool


class IssueEvent(Value):
    """A label was put on an issue, or its title or body was edited."""

    kind: Literal["labelled", "edited"]
    actor: str
    """Empty if the forge does not say."""
    at: datetime
    label: str = ""


class PullRequest(Value):
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    draft: bool = False
    head: str
    """The commit."""
    base_branch: str
    may_conflict: bool = False
    """Forges work this out late, and some say it of every draft, so git has the last word."""


class NewPullRequest(Value):
    head_repository: str
    """The path of the repository that has the branch: the same one, or a fork of it."""
    branch: str
    base_branch: str
    title: str
    body: str
    draft: bool


class Job(Value):
    """The latest result of one CI job or commit status."""

    name: str
    """The same for the same job on another commit."""
    state: Literal["pending", "passed", "failed"]
    """A job that was skipped, is allowed to fail, or waits for a person to start it has passed."""
    description: str = ""
    url: str = ""
    log: str = ""
    """What the forge needs in order to fetch its log. Empty if it keeps none."""
