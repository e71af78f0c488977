"""The input of a pull request's workflow, which carries on from where its mission's events end."""

from datetime import datetime

from argus.core.authority.waits import ApprovalEvidence
from argus.core.mission.events import Envelope, Outbox
from argus.core.mission.fold import fold
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission, MissionInput
from argus.core.pull_request.events import Requested
from argus.core.pull_request.state import Unpushed


def result_to_push(mission: Mission) -> Unpushed | None:
    best = mission.best
    if not (best and best.inspection and mission.delivery):
        return None
    return Unpushed(
        commit=mission.delivery.commit, evidence=ApprovalEvidence.of(best.work, best.inspection, best.review)
    )


def first_input(mission: Mission, outbox: Outbox, spec: MissionSpec, commit: str, at: datetime) -> MissionInput:
    result = result_to_push(mission)
    assert result
    event, seq = Requested(spec=spec, unpushed=result.but(commit=commit)), outbox.emitted + 1
    envelope = Envelope(mission=mission.id, workflow=mission.id, seq=seq, at=at, event=event)
    return MissionInput(start=fold(mission, event, at), outbox=Outbox(emitted=seq, unsent=(*outbox.unsent, envelope)))
