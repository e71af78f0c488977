"""The earlier mission that a mission follows up."""

from argus.core.knowledge import DeadEnd
from argus.core.mission.account import Account
from argus.core.values import Tree, Value
from argus.core.workspace import Base


class Predecessor(Value):
    mission: str
    base: Base
    """The original one, however long the line of follow-ups. All the work since is judged against it."""
    tree: Tree
    """Where the work goes on from: the earlier result or draft."""
    delivered: Tree
    """The last snapshot of the line that the user was given as a result, or else the base."""
    commit: str = ""
    """Holds `delivered`, unless that is the base."""
    intents: tuple[str, ...]
    """Of the line so far, the oldest first."""
    status: str
    reason: str
    account: Account = Account()
    dead_ends: tuple[DeadEnd, ...] = ()
