"""The earlier mission that a mission follows up."""

from argus.core.knowledge import DeadEnd
from argus.core.mission.account import Account
from argus.core.values import Tree, Value
from argus.core.workspace import Base


class Predecessor(Value):
    mission: str
    base: Base
    """The first mission's base, however many follow-ups there were. All the work since is judged against it."""
    tree: Tree
    """Where the work goes on from: the earlier result or draft."""
    delivered: Tree
    """The last snapshot that one of these missions delivered as a result, or else the base."""
    commit: str = ""
    """The commit of `delivered`, unless that is the base."""
    intents: tuple[str, ...]
    """Of all the earlier missions, the oldest first."""
    status: str
    reason: str
    account: Account = Account()
    dead_ends: tuple[DeadEnd, ...] = ()
