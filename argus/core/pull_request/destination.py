"""Where a mission's work comes from and goes to on a forge. The user settles both when the mission starts."""

from argus.core.pull_request.forge import ForgeSpec
from argus.core.values import Value


class IssueLink(Value):
    repository: str
    number: int
    url: str


class Remote(Value):
    """One repository on the forge, as git reaches it."""

    path: str
    clone_url: str
    name: str = ""
    """The user's name for it, if they have one. Its URL may hold a password, so that is looked up at each use."""


class Destination(Value):
    forge: ForgeSpec
    target: Remote
    """The repository that the request is made to."""
    source: Remote
    """The one that the branch is pushed to: the same, or a fork of it."""
    base_branch: str
    git_env: dict[str, str] = {}
    """Variables by which git finds the user's own credentials, each with the name of the credential that holds it."""
