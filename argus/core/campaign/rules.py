"""What a campaign does next, and how each thing that happens changes it. Time is always an argument."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from argus.core.campaign import issues
from argus.core.campaign.backlog import Item, State
from argus.core.campaign.signals import MissionProgress
from argus.core.campaign.state import Assignment, Campaign, Daemon, Fate, MissionOutcome, Wave
from argus.core.mission.contract import Contract
from argus.core.mission.evidence import Evidence, Inspection
from argus.core.mission.narration import evidence_line
from argus.core.text import clip, count, headline

MOST_RETURNS = 2
MOST_LANDING_ERRORS = 3
WAVES_KEPT = 100
_ALARM_PRIORITY = 1
_LONGEST_NOTE = 1_000


class CampaignAction(NamedTuple):
    kind: Literal["schedule", "look", "land", "start", "wave", "rest", "close"]
    subject: str = ""
    """A mission to look at or land, or an item to start."""


def next_action(campaign: Campaign, now: datetime) -> CampaignAction | None:
    """Finishing comes before starting, and starting before a new wave, so a quick Schedule starves nothing."""
    if campaign.schedule_due:
        return CampaignAction("schedule")
    if due := next((each for each in campaign.open_assignments if each.due), None):
        return CampaignAction("land" if due.outcome else "look", due.mission)
    if item := _startable(campaign, now):
        return CampaignAction("start", item.id)
    if campaign.wave_due_at and not campaign.is_over(now):
        return CampaignAction("wave")
    if campaign.open_wave and not campaign.running:
        return CampaignAction("rest")
    return CampaignAction("close") if campaign.is_over(now) and not campaign.open_assignments else None


def _startable(campaign: Campaign, now: datetime) -> Item | None:
    wave = campaign.open_wave
    if not (wave and wave.commit) or campaign.paused or campaign.is_over(now) or campaign.running >= campaign.parallel:
        return None
    started = sum(each.wave == wave.number for each in campaign.assignments.values())
    return None if started >= campaign.wave_size or campaign.budget_refusal(now) else campaign.backlog.next


# Waves


def on_wake(campaign: Campaign, due_at: datetime) -> Campaign:
    """Make a wave due. One wave covers every scheduled time before it began, so missed times do not pile up."""
    if campaign.paused or campaign.wave_due_at or (campaign.waves and due_at <= campaign.waves[-1].began_at):
        return campaign
    return on_reminder(campaign).but(wave_due_at=due_at)


def on_reminder(campaign: Campaign) -> Campaign:
    """Poll every open mission: a terminated one sends no signal, and neither does a branch that is free again."""
    for each in campaign.open_assignments:
        campaign = campaign.with_assignment(each.mission, due=True)
    return campaign


def wave_begun(campaign: Campaign, now: datetime) -> Campaign:
    campaign = wave_closed(campaign, now)
    number = campaign.waves[-1].number + 1 if campaign.waves else 1
    wave = Wave(number=number, due_at=campaign.wave_due_at or now, began_at=now)
    return _trimmed(campaign.but(waves=(*campaign.waves, wave), wave_due_at=None, schedule_due=True))


def wave_closed(campaign: Campaign, now: datetime) -> Campaign:
    if not campaign.open_wave:
        return campaign
    if campaign.backlog.next and (refusal := campaign.budget_refusal(now)):
        campaign = campaign.noting(refusal)
    return campaign.with_wave(ended_at=now)


def _trimmed(campaign: Campaign) -> Campaign:
    """Waves that started nothing are forgotten before those that did, and one with an open mission never is."""
    busy = {each.wave for each in campaign.assignments.values()}
    kept = {each.wave for each in campaign.open_assignments} | {wave.number for wave in campaign.waves[-10:]}
    spare = sorted((wave.number for wave in campaign.waves if wave.number not in kept), key=busy.__contains__)
    gone = set(spare[: max(0, len(campaign.waves) - WAVES_KEPT)])
    return campaign.but(
        waves=tuple(wave for wave in campaign.waves if wave.number not in gone),
        assignments={name: each for name, each in campaign.assignments.items() if each.wave not in gone},
    )


def wants_proposals(campaign: Campaign, now: datetime) -> bool:
    out_of_work = not campaign.backlog.next and not campaign.running and campaign.proposed_at != campaign.tip
    free = not campaign.paused and not campaign.is_over(now) and not campaign.budget_refusal(now)
    return campaign.proposals > 0 and out_of_work and free


# Daemons


def daemon_ran(campaign: Campaign, command: str, evidence: Evidence) -> Campaign:
    """A daemon adds an item when it starts to fail, and no other for as long as it keeps failing."""
    daemon = next((each for each in campaign.daemons if each.command == command), None)
    if daemon is None:
        return campaign
    title, item = f"`{headline(command)}`", campaign.backlog.items.get(daemon.item or "")
    if evidence.outcome == "inconclusive":
        return campaign.reporting(f"The daemon {title} gave no result: {evidence.summary}.")
    if evidence.outcome == "pass":
        if item and item.state == "queued":
            campaign = campaign.but(backlog=campaign.backlog.moved(item.id, "dropped", "Its daemon is green again."))
        return _with_daemon(campaign, daemon.but(red=False))
    if daemon.red or (item and item.unfinished):
        return _with_daemon(campaign, daemon.but(red=True))
    item = _item_for_failed_daemon(campaign, command, evidence)
    campaign = _with_daemon(campaign, daemon.but(red=True, item=item.id))
    campaign = campaign.but(backlog=campaign.backlog.adding([item]), alarms=campaign.alarms + 1)
    return campaign.noting(f"The daemon {title} turned red, and added {item.id}.")


def _item_for_failed_daemon(campaign: Campaign, command: str, evidence: Evidence) -> Item:
    failing = f" Failing: {evidence.failing}." if evidence.failing.first not in ((), (command,)) else ""
    return Item(
        id=f"daemon:{campaign.alarms + 1}",
        text=f"Make `{command}` pass again. It has turned red: {evidence.summary}.{failing}",
        priority=_ALARM_PRIORITY,
        verify=(command,),
        source="daemon",
    )


def _with_daemon(campaign: Campaign, daemon: Daemon) -> Campaign:
    return campaign.but(daemons=tuple(daemon if each.command == daemon.command else each for each in campaign.daemons))


# Missions


def assigned(campaign: Campaign, item: str, mission: str) -> Campaign:
    assignment = Assignment(mission=mission, item=item, wave=campaign.waves[-1].number)
    return campaign.but(
        backlog=campaign.backlog.moved(item, "working", mission=mission),
        assignments={**campaign.assignments, mission: assignment},
        campaign_budget=campaign.campaign_budget.reserve(mission, campaign.pattern.limits),
    )


def unassigned(campaign: Campaign, mission: str) -> Campaign:
    """The mission never started, so its item goes back to the queue."""
    return campaign.but(
        backlog=campaign.backlog.moved(campaign.assignments[mission].item, "queued"),
        assignments={name: each for name, each in campaign.assignments.items() if name != mission},
        campaign_budget=campaign.campaign_budget.release(mission),
    )


def on_progress(campaign: Campaign, progress: MissionProgress, now: datetime) -> Campaign:
    if progress.mission not in campaign.campaign_budget.holds:
        return campaign
    campaign_budget = campaign.campaign_budget.charge(
        progress.mission, progress.spent, campaign.day(now), progress.limits
    )
    assignment = campaign.assignments[progress.mission].but(status=progress.status, is_followed=progress.is_followed)
    return campaign.but(campaign_budget=campaign_budget).with_assignment(
        progress.mission,
        status=progress.status,
        is_followed=progress.is_followed,
        spent=campaign_budget.holds[progress.mission].spent,
        due=assignment.due or assignment.has_ended,
    )


def on_unreadable_history(campaign: Campaign, mission: str, why: str, now: datetime) -> Campaign:
    """A mission that may still be running keeps its item, until the campaign is deleted."""
    assignment, note = campaign.assignments[mission], f"Its history could not be read: {why}"
    stumbles = assignment.stumbles + assignment.has_ended
    if stumbles >= MOST_LANDING_ERRORS or campaign.deleting:
        return concluded(campaign, mission, MissionOutcome(status="failed", reason=note), now)
    return campaign.with_assignment(mission, stumbles=stumbles, note=clip(note, _LONGEST_NOTE))


def concluded(campaign: Campaign, mission: str, outcome: MissionOutcome, now: datetime) -> Campaign:
    """The mission is over, and gives back the rest of its reservation. A result has yet to land."""
    campaign_budget = campaign.campaign_budget.charge(mission, outcome.spent, campaign.day(now))
    campaign = campaign.but(campaign_budget=campaign_budget.release(mission)).with_assignment(
        mission,
        status=outcome.status,
        spent=campaign_budget.holds[mission].spent,
        outcome=outcome,
        due=True,
        note="",
        is_followed=False,
    )
    if outcome.commit and not campaign.label:
        return campaign
    if request := outcome.pull_request:
        merged: State = "partial" if outcome.status == "partial" else "done"
        campaign = campaign.but(solved=campaign.solved + (request.state == "merged" and merged == "done"))
        fate: tuple[Fate, State] = ("landed", merged) if request.state == "merged" else ("lost", "dropped")
        return _settled(campaign, mission, *fate, f"{outcome.reason} {request.url}")
    if outcome.status == "answered":
        return _settled(campaign, mission, "lost", "done", f"It was a question. See `argus show {mission}`.")
    if campaign.assignments[mission].is_unwanted:
        return _settled(campaign, mission, "lost", "dropped", issues.LEFT, off_the_tracker=True)
    return _settled(campaign, mission, "lost", "dropped" if outcome.status == "cancelled" else "failed", outcome.reason)


def landed(campaign: Campaign, mission: str, tip: str) -> Campaign:
    """The result passed its daemon's check, if it has one, so the daemon's next failure adds a new item."""
    item, outcome = campaign.assignments[mission].item, campaign.assignments[mission].outcome
    daemons = tuple(each.but(red=False) if each.item == item else each for each in campaign.daemons)
    campaign = campaign.but(tip=tip, daemons=daemons)
    if outcome and outcome.status == "partial":
        return _settled(campaign, mission, "landed", "partial", outcome.reason)
    return _settled(campaign.but(solved=campaign.solved + 1), mission, "landed", "done", "")


def landing_refused(campaign: Campaign, mission: str, why: str) -> Campaign:
    """The result does not fit the branch as it now is. It stays on the mission's own branch."""
    returns = campaign.backlog.items[campaign.assignments[mission].item].returns + 1
    why = f"{why} It is kept on argus/{mission}."
    if returns > MOST_RETURNS:
        why = f"{count(returns, 'result')} in a row did not fit the branch. {why}"
        return _settled(campaign, mission, "lost", "failed", why)
    return _settled(campaign, mission, "returned", "queued", why, returns=returns)


def faults(inspection: Inspection, contract: Contract) -> str:
    """What keeps a merged result off the branch. The next mission reads this, so a held-out check stays unnamed."""
    hidden = {check.name for check in contract.all_checks if check.held_out}
    unmet = [each for each in inspection.evidence if each.outcome != "pass"]
    lines = ["A held-out check." if each.check in hidden else f"{evidence_line(each)}." for each in unmet]
    return " ".join([*lines, *(each.message for each in inspection.findings if each.severity == "critical")])


def landing_postponed(campaign: Campaign, mission: str, why: str, *, failed: bool) -> Campaign:
    """Try the landing again at the next reminder: a few times if it `failed`, and else until the obstacle is gone."""
    stumbles = campaign.assignments[mission].stumbles + failed
    if stumbles >= MOST_LANDING_ERRORS or campaign.deleting:
        return landing_refused(campaign, mission, why)
    return campaign.with_assignment(mission, stumbles=stumbles, note=clip(why, _LONGEST_NOTE))


def _settled(campaign: Campaign, mission: str, fate: Fate, state: State, why: str, **changes: Any) -> Campaign:
    assignment, note = campaign.assignments[mission], clip(why, _LONGEST_NOTE)
    # no longer needed, and they would bloat the state
    outcome = assignment.outcome and assignment.outcome.but(contract=None, reason="")
    campaign = campaign.but(backlog=campaign.backlog.moved(assignment.item, state, note, **changes))
    return campaign.with_assignment(mission, fate=fate, note=note, outcome=outcome, due=False)


def problems(campaign: Campaign) -> tuple[str, ...]:
    """What needs the operator. While a wave is being opened, the last wave's problems count too, as they may recur."""
    waves = campaign.waves[
        -1 if campaign.waves and (campaign.waves[-1].commit or campaign.waves[-1].ended_at) else -2 :
    ]
    blocked = (f"Mission {each.mission} cannot land. {each.note}" for each in campaign.open_assignments if each.note)
    return tuple(
        dict.fromkeys(filter(None, [campaign.problem, *(each for wave in waves for each in wave.problems), *blocked]))
    )


def digest(campaign: Campaign) -> str:
    """What the Manager is told of the backlog."""
    lines = [
        f"- {item.state}: {headline(item.text, 160)}" + (f" ({headline(item.note, 160)})" if item.note else "")
        for item in list(campaign.backlog.items.values())[-40:]
    ]
    listing = "\n".join(["The backlog's latest items:", *lines]) if lines else "The backlog is empty."
    return f"{listing}\n\nPropose at most {count(campaign.proposals, 'item')}."
