"""A mission's new input: the fold of its events, and whatever was under way that no event records yet."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from argus.core import activities
from argus.core.budget import Amount
from argus.core.mission import events as e
from argus.core.mission.fold import fold, folded
from argus.core.mission.state import Mission, MissionInput
from argus.core.session.proposals import Job
from argus.core.session.state import Session
from argus.core.upgrade.restart import OpenCommand, OperatorSignal, Restart, session_slot
from argus.core.upgrade.run import Activity, ChildSession, RecordedRun, Signal
from argus.core.upgrade.session import at_last_turn, spent_in
from argus.core.version import WORKFLOW_VERSION

_CONCLUDED_BY: dict[type[e.MissionEvent], Job] = {
    e.ContractAgreed: "contract",
    e.PlanCompiled: "plan",
    e.WorkReviewed: "review",
    e.DecisionMade: "decide",
}


def restarted(run: RecordedRun, sessions: Mapping[str, RecordedRun], recorded: Sequence[e.Envelope]) -> MissionInput:
    """`sessions` has the last run of each session that this one started. `recorded` are all the mission's events."""
    given = MissionInput.model_validate_json(run.input)
    restart = _under_way(run, given.restart, sessions).but(signals=given.restart.signals + _unhandled_signals(run))
    if not (carried := {(each.workflow, each.seq) for activity in run.activities for each in activity.events}):
        return given.but(restart=restart)
    unsent = tuple(each for each in given.outbox.unsent if (each.workflow, each.seq) not in carried)
    mission_events = sorted(
        (each for each in (*recorded, *unsent) if each.workflow == each.mission), key=lambda each: each.seq
    )
    mission = folded(mission_events)
    assert mission
    for seq, event in enumerate(list(_closing_events(mission, recorded)), mission_events[-1].seq + 1):
        mission = fold(mission, event, run.closed_at)
        unsent += (e.Envelope(mission=mission.id, workflow=mission.id, seq=seq, at=run.closed_at, event=event),)
    return MissionInput(
        start=mission,
        outbox=e.Outbox(
            emitted=max(each.seq for each in (*mission_events, *unsent) if each.workflow == mission.id), unsent=unsent
        ),
        replay_seed=given.replay_seed if mission.stage in ("contract", "allocation") else None,
        restart=restart.but(signals=restart.signals[len(given.restart.signals) :] + _cancelled(run, given)),
    )


def _closing_events(mission: Mission, recorded: Sequence[e.Envelope]) -> Iterator[e.MissionEvent]:
    """Every session is settled and ended. One that goes on is started again under its old name."""
    if mission.ending:
        return
    yield e.MissionRestarted(version=WORKFLOW_VERSION)
    for name in dict.fromkeys([*mission.sessions, *mission.budget.reserved]):
        paid = (each.event for each in recorded if isinstance(each.event, e.BudgetSpent))
        settled = sum((each.amount for each in paid if each.session == name), Amount())
        yield e.BudgetSpent(session=name, amount=spent_in(each for each in recorded if each.workflow == name) - settled)
        if name in mission.sessions:
            yield e.SessionEnded(session=name)
    if mission.stage == "end" and not (mission.stop or mission.result):
        reason = "It stopped just as Argus was upgraded, and the reason was not recorded. See `argus log`."
        yield e.MissionStopped(ending=e.MissionEnded(status="failed", reason=reason))


def _under_way(run: RecordedRun, earlier: Restart, runs: Mapping[str, RecordedRun]) -> Restart:
    sessions, commands = dict(earlier.sessions), dict(earlier.commands)
    seen: set[int] = set()
    for entry in run.entries:
        if isinstance(entry, ChildSession):
            session = Session.model_validate_json(entry.input)
            sessions[session_slot(session.job, session.workspace.name, session.tree)] = session
        elif isinstance(entry, Activity):
            for envelope in (each for each in entry.events if each.workflow == each.mission and each.seq not in seen):
                seen.add(envelope.seq)
                _forget_concluded(envelope.event, sessions, commands)
            if entry.name == activities.EXECUTE.name:
                request = entry.read(activities.EXECUTE)[0]
                commands[request.location.workspace.name] = OpenCommand(
                    key=request.key, workspace=request.location.workspace
                )
    latest = {slot: at_last_turn(runs[each.id], run) if each.id in runs else each for slot, each in sessions.items()}
    return Restart(sessions={slot: each.but(unsettled=Amount()) for slot, each in latest.items()}, commands=commands)


def _forget_concluded(event: e.Event, sessions: dict[str, Session], commands: dict[str, OpenCommand]) -> None:
    if isinstance(event, e.RunEnded | e.WorkLeft) and (workspace := event.run_result.workspace):
        sessions.pop(session_slot("work", workspace.name), None)
        commands.pop(workspace.name, None)
    elif (
        isinstance(event, e.WaitOpened)
        and (approval_evidence := event.wait.approval_evidence)
        and approval_evidence.action
    ):
        sessions.pop(session_slot("advise", tree=approval_evidence.tree), None)
    elif job := _CONCLUDED_BY.get(type(event)):  # type: ignore[arg-type]
        sessions.pop(session_slot(job), None)


def _unhandled_signals(run: RecordedRun) -> tuple[OperatorSignal, ...]:
    signals = []
    for signal in (each for each in run.late_signals if each.name != "ask"):  # a session asks again
        with suppress(ValueError):  # typed by hand, and not JSON
            signals.append(OperatorSignal(name=signal.name, inputs=tuple(map(json.loads, signal.inputs))))
    return tuple(signals)


def _cancelled(run: RecordedRun, given: MissionInput) -> tuple[OperatorSignal, ...]:
    """A cancellation is in no event until all that was under way has stopped."""
    received = [each.name for each in run.entries if isinstance(each, Signal) and each.to is None]
    asked = "cancel" in (*received, *(each.name for each in given.restart.signals))
    return (OperatorSignal(name="cancel"),) * asked
