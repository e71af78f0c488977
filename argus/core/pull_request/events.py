"""What happens to a pull request. These carry on its mission's sequence of events, after the mission's end."""

from datetime import datetime
from typing import Literal, TypeAlias, assert_never

from argus.core.mission.spec import MissionSpec
from argus.core.pull_request.forge import PullRequest
from argus.core.pull_request.state import Observation, OpenRound, PullRequestState, Reply, RoundOutcome, Unpushed
from argus.core.values import Value


class Requested(Value):
    kind: Literal["pull_request.requested"] = "pull_request.requested"
    spec: MissionSpec
    """The mission's, with its destination and the credentials that its rounds use."""
    unpushed: Unpushed


class Pushed(Value):
    kind: Literal["pull_request.pushed"] = "pull_request.pushed"
    commit: str


class Opened(Value):
    kind: Literal["pull_request.opened"] = "pull_request.opened"
    request: PullRequest


class Observed(Value):
    kind: Literal["pull_request.observed"] = "pull_request.observed"
    observation: Observation


class UpdateWanted(Value):
    kind: Literal["pull_request.update_wanted"] = "pull_request.update_wanted"


class MergeTried(Value):
    kind: Literal["pull_request.merge_tried"] = "pull_request.merge_tried"
    tips: str


class RoundStarted(Value):
    kind: Literal["round.started"] = "round.started"
    round: OpenRound


class RoundEnded(Value):
    kind: Literal["round.ended"] = "round.ended"
    mission: str
    outcome: RoundOutcome


class RoundDropped(Value):
    """What the round was started for is still to do."""

    kind: Literal["round.dropped"] = "round.dropped"
    reason: str


class Handled(Value):
    """It closes the round, if there is one."""

    kind: Literal["pull_request.handled"] = "pull_request.handled"
    keys: tuple[str, ...]
    replies: tuple[Reply, ...]


class Replied(Value):
    kind: Literal["pull_request.replied"] = "pull_request.replied"
    key: str


class TroubleChanged(Value):
    kind: Literal["pull_request.trouble_changed"] = "pull_request.trouble_changed"
    trouble: str


class StopWanted(Value):
    kind: Literal["pull_request.stop_wanted"] = "pull_request.stop_wanted"
    reason: str


class FollowingEnded(Value):
    kind: Literal["pull_request.following_ended"] = "pull_request.following_ended"
    reason: str


PullRequestEvent: TypeAlias = (
    Requested
    | Pushed
    | Opened
    | Observed
    | UpdateWanted
    | MergeTried
    | RoundStarted
    | RoundEnded
    | RoundDropped
    | Handled
    | Replied
    | TroubleChanged
    | StopWanted
    | FollowingEnded
)


def fold(state: PullRequestState | None, event: PullRequestEvent, at: datetime) -> PullRequestState:  # noqa: C901 - a table, in effect
    if isinstance(event, Requested):
        state = state.but(workflows=state.workflows + 1) if state else PullRequestState(changed_at=at)
        state = state.but(changed_at=at, observation=None, stop="", ending="")
        # A request that is taken up again goes on from its branch on the forge. The first look says how it stands.
        if state.request:
            return state.but(request=state.request.but(state="open"), is_unconfirmed=True)
        return state.but(unpushed=event.unpushed)
    assert state
    match event:
        case Pushed():
            return state.but(unpushed=None, pushed=event.commit)
        case Opened():
            return state.but(request=event.request, changed_at=at)
        case Observed(observation=seen):
            only_base = state.observation and state.observation.is_like(seen)
            state = state.but(request=seen.request, observation=seen, is_unconfirmed=False)
            return state if only_base else state.but(changed_at=at)
        case UpdateWanted():
            return state.but(update_wanted=True)
        case MergeTried():
            return state.but(merge_tried=event.tips, update_wanted=False)
        case RoundStarted():
            return state.but(round=event.round, rounds=(*state.rounds, event.round.id))
        case RoundEnded(outcome=outcome):
            ended = state.round and state.round.but(outcome=outcome)
            return state.but(round=ended, unpushed=outcome.result, spent=state.spent + outcome.spent)
        case RoundDropped():
            return state.but(round=None, unpushed=None, merge_tried="", observation=None)
        case Handled():
            replies = state.replies + event.replies
            handled = state.handled + event.keys
            if state.round and state.round.round.merges:
                state = state.but(merged_into=state.round.round.head)
            return state.but(round=None, unpushed=None, observation=None, handled=handled, replies=replies)
        case Replied():
            return state.but(replies=tuple(each for each in state.replies if each.key != event.key))
        case TroubleChanged():
            return state.but(trouble=event.trouble)
        case StopWanted():
            return state.but(stop=state.stop or event.reason)
        case FollowingEnded():
            return state.but(ending=event.reason, round=None, unpushed=None, trouble="", update_wanted=False)
        case _:
            assert_never(event)
