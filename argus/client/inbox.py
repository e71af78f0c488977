"""All that waits for the operator, and answers that are bound to exactly what was shown."""

import hashlib
from datetime import UTC, datetime
from threading import Lock
from typing import Literal, Self, assert_never

from pydantic import ConfigDict, Field

from argus.client import Client
from argus.client.records import Records
from argus.client.views import LeaseView, LimitsView, MissionView, WaitView
from argus.core.authority.waits import Wait
from argus.core.campaign.budget import Cap
from argus.core.errors import InputError
from argus.core.mission.attempts import Patch
from argus.core.mission.state import Mission
from argus.core.text import headline
from argus.core.values import Value
from argus.store.campaigns import CampaignRecords
from argus.store.journal import MissionFilter

_ONE_AT_A_TIME = Lock()
"""A mission takes only the first answer to a wait. With this lock, whoever sent a second one is told so."""


class Stale(InputError):
    """What was shown is no longer what waits."""


class CampaignRoom(Value):
    """The highest limits that a mission can have without taking its campaign past a budget."""

    id: str
    name: str
    most: Cap


class OpenWait(WaitView):
    digest: str
    """A hash of all that is asked and shown, the action and the snapshot included. An answer must quote it."""
    paused: bool
    """The mission is, so an answer alone does not set it going."""
    replies: tuple[str, ...]
    patch: Patch | None
    leases: tuple[LeaseView, ...]
    """The mission's earlier approvals of the same effect, with the uses that they have left."""
    limits: LimitsView
    suggested: dict[str, str]
    """For a spent budget: a limit that would let it go on, such as `max_tokens`."""
    campaign: CampaignRoom | None

    @classmethod
    def shown(cls, records: Records, mission: Mission, wait: Wait) -> Self:
        effect = wait.approval_evidence and wait.approval_evidence.action and wait.approval_evidence.action.effect
        flag, _, value = wait.hint.partition(" ")
        return cls(
            **dict(WaitView.of(mission, wait)),
            digest=hashlib.sha256(wait.model_dump_json().encode()).hexdigest(),
            paused=mission.paused and not mission.ending,
            campaign=_campaign_room(records, mission) if wait.kind == "budget" else None,
            replies=tuple(reply for reply in wait.replies if reply != "expired"),
            patch=wait.approval_evidence.patch if wait.approval_evidence else None,
            leases=tuple(
                LeaseView.of(mission, each) for each in mission.leases.values() if each.action.effect == effect
            ),
            limits=LimitsView(**mission.budget.limits.model_dump()),
            suggested={flag.removeprefix("--").replace("-", "_"): value} if value else {},
        )


def _campaign_room(records: Records, mission: Mission) -> CampaignRoom | None:
    campaign = CampaignRecords(records.store).get(mission.spec.campaign) if mission.spec.campaign else None
    if not campaign or mission.id not in campaign.campaign_budget.holds:
        return None
    most = campaign.campaign_budget.most_for(mission.id, campaign.day(datetime.now(UTC)))
    return CampaignRoom(id=campaign.id, name=campaign.name, most=most) if most else None


class Renewal(Value):
    """As the flags of `argus resume`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=False)

    max_tokens: str | None = None
    max_cost: str | None = None
    max_time: str | None = None
    model: str | None = None
    base_url: str | None = None


class Decision(Renewal):
    digest: str
    reply: Literal["approve", "deny", "answer", "happened", "did_not_happen", "resume"]
    uses: int = Field(1, ge=1)
    expires: str | None = None
    """With `uses`, for `approve`: how long the lease lasts, such as `2h`."""
    text: str = ""
    """For `answer`."""


class Inbox:
    def __init__(self, records: Records, client: Client) -> None:
        self._records, self._client = records, client

    def waits(self) -> list[OpenWait]:
        """The oldest first, so that a new one never takes the place of one that is being read."""
        journal, waiting = self._records.journal, MissionFilter(("waiting",))
        if self._records.has_no_room:  # the journal then lists missions as running that are not
            entries = self._records.alive()
        else:
            entries = journal.listed(waiting, range(sum(journal.counts(waiting).values())))
        found = (OpenWait.shown(self._records, mission, wait) for mission, _ in entries for wait in mission.questions)
        return sorted(found, key=lambda each: (each.opened_at, each.id))

    def decide(self, wait: str, decision: Decision) -> MissionView:
        with _ONE_AT_A_TIME:
            found = next((each for each in self.waits() if each.id == wait), None)
            if not found:
                raise Stale(f"{headline(wait)} is not open: it has been answered or withdrawn. Nothing was done.")
            if found.digest != decision.digest:
                raise Stale(f"{found.id} is not what was shown to you. Nothing was done. Read it again.")
            if decision.reply not in found.replies:
                raise InputError(f"{found.id} takes the reply {' or '.join(found.replies)}, not {decision.reply}.")
            return self._send(found, decision)

    def _send(self, wait: OpenWait, decision: Decision) -> MissionView:
        match decision.reply:
            case "approve":
                return self._client.approve(wait.id, uses=decision.uses, expires=decision.expires)
            case "deny":
                return self._client.deny(wait.id)
            case "answer":
                return self._client.answer(wait.id, decision.text)
            case "happened" | "did_not_happen":
                return self._client.resolve(wait.id, happened=decision.reply == "happened")
            case "resume":
                return self._client.resume(wait.mission, **decision.model_dump(include=set(Renewal.model_fields)))
            case _:
                assert_never(decision.reply)
