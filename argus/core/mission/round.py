"""A round is a mission that builds on another mission's branch, to answer review, mend CI or merge the base."""

from argus.core.values import Value


class Round(Value):
    mission: str
    """The mission that made the branch."""
    intent: str
    """That mission's."""
    branch: str
    head: str
    """The commit to build on."""
    base: str
    """The commit that all of the branch is judged against."""
    merges: str = ""
    """If `base` is to be merged into the branch, the name of the branch that it is the tip of."""
    for_request: bool = False
    """A pull request's workflow started it, and not the user."""
