"""A tool call, as the gate sees it."""

from argus.core.authority.allow_rules import CallPart
from argus.core.authority.permissions import Access
from argus.core.session.proposals import Proposal
from argus.core.values import Value


class GatedCall(Value):
    """As much of a tool call as the gate needs. Its arguments stay in the store."""

    id: str
    summary: str
    access: Access = "read"
    shown: str = ""
    """The call in full, for an operator who is asked to allow it."""
    parts: tuple[CallPart, ...] = ()
    """What rules must cover, for it to be allowed unasked. With none, no rule will do."""
    guarded: bool = False
    """Whether a hook must see it first."""
    confined: bool = False
    """A chat's user allowed it to run in the sandbox only."""
    proposal: Proposal | None = None
    """Set if the call is addressed to the control plane, and is valid."""
