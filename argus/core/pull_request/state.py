"""What a mission knows of its pull request. It is part of the mission's state, and so a fold of events too."""

from datetime import datetime
from typing import Self

from argus.core.authority.waits import Answer, ApprovalEvidence, Wait
from argus.core.budget import Amount
from argus.core.mission.account import Account
from argus.core.mission.round import Round
from argus.core.pull_request.forge import Comment, Job, PullRequest
from argus.core.values import Value

ROUNDS_AT_A_TIME = 10


class Observation(Value):
    """One look at the forge."""

    request: PullRequest
    base_tip: str = ""
    branch_is_gone: bool = False
    comments: tuple[Comment, ...] = ()
    """Those of maintainers that have had no reply from Argus. Once the request is merged, all of theirs."""
    failed_jobs: tuple[Job, ...] = ()
    pending_jobs: bool = False
    failed_at_base: tuple[str, ...] = ()
    """The names of those failed jobs that fail on the base branch too."""

    @property
    def tips(self) -> str:
        return f"{self.request.head} {self.base_tip}"

    def is_like(self, other: Self) -> bool:
        """The base branch may be busy while nothing happens on the request."""
        return self.but(base_tip=other.base_tip) == other


class Unpushed(Value):
    commit: str
    evidence: ApprovalEvidence
    approved: bool | None = None
    """The user's answer, if they were asked."""


class Reply(Value):
    key: str
    """It is in the comment, unseen, so that a second try finds the first."""
    body: str
    to: Comment | None = None


class RoundOutcome(Value):
    status: str
    reason: str
    broken: bool = False
    spent: Amount = Amount()
    account: Account = Account()
    result: Unpushed | None = None


class OpenRound(Value):
    id: str
    """Of its mission."""
    round: Round
    intent: str
    comments: tuple[Comment, ...] = ()
    jobs: tuple[str, ...] = ()
    by_others: tuple[str, ...] = ()
    """The files that people changed on the branch. The round does not answer for those changes."""
    outcome: RoundOutcome | None = None


class PullRequestState(Value):
    workflows: int = 1
    """How many workflows have seen to it, one after another."""
    changed_at: datetime
    unpushed: Unpushed | None = None
    pushed: str = ""
    request: PullRequest | None = None
    is_unconfirmed: bool = False
    """The request was taken up again, and has not been looked at since."""
    observation: Observation | None = None
    handled: tuple[str, ...] = ()
    """The keys of the comments and the failed jobs that need nothing more."""
    merge_tried: str = ""
    """The tips of the branch and the base when they were last merged, or found to need no merge."""
    merged_into: str = ""
    """The tip that a round last tried to merge the base into. If it is still the tip, another would fail too."""
    update_wanted: bool = False
    round: OpenRound | None = None
    rounds: tuple[str, ...] = ()
    rounds_allowed: int = ROUNDS_AT_A_TIME
    spent: Amount = Amount()
    replies: tuple[Reply, ...] = ()
    trouble: str = ""
    """Why the forge cannot be reached just now."""
    stop: str = ""
    """Why it is to be followed no further, while a round is still being wound up."""
    ending: str = ""

    def answered(self, wait: Wait, answer: Answer) -> Self:
        if wait.kind == "approval" and self.unpushed and answer.reply != "withdrawn":
            return self.but(unpushed=self.unpushed.but(approved=answer.reply == "approve"))
        if answer.reply == "resume" and len(self.rounds) >= self.rounds_allowed:
            return self.but(rounds_allowed=len(self.rounds) + ROUNDS_AT_A_TIME)
        return self


def workflow_id(mission: str, number: int) -> str:
    return f"{mission}-pr{number}"
