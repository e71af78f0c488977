"""A campaign's missions: starting one, learning how it ended, and landing its result on the branch."""

from contextlib import suppress

from temporalio import workflow
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes
from temporalio.exceptions import FailureError

from argus.core import campaign_rules as rules
from argus.core import campaign_steps as own
from argus.core import names, steps
from argus.core.campaign import Outcome
from argus.core.charter import Charter
from argus.core.contract import Contract
from argus.core.evidence import Trial
from argus.core.mission import MissionInput
from argus.core.text import headline
from argus.workflows.campaign_office import Office
from argus.workflows.link import Interrupted, StepFailed


class Missions:
    def __init__(self, office: Office) -> None:
        self._office = office

    async def start(self, item: str) -> None:
        office, mission = self._office, workflow.uuid4().hex[:8]
        charter = office.campaign.charter_for(office.campaign.backlog.items[item], mission)
        office.campaign = rules.assigned(office.campaign, item, mission)
        try:
            await office.call(own.ENLIST, own.Member(campaign=office.campaign.id, id=mission), f"Enlist {mission}")
            await _launch(charter)
        except (StepFailed, FailureError) as error:
            outcome = Outcome(status="failed", reason=f"Its mission could not be started: {error}")
            office.campaign = rules.concluded(office.campaign, mission, outcome, workflow.now())

    async def look(self, mission: str) -> None:
        office = self._office
        office.campaign = office.campaign.with_assignment(mission, due=False)
        ending = office.campaign.assignments[mission].has_ended
        if office.campaign.deleting and not ending:
            with suppress(FailureError):  # it has closed
                await workflow.get_external_workflow_handle(mission).signal("cancel")
        try:
            sighting = await office.call(own.LOOK, own.Sought(mission=mission, ending=ending), f"Look at {mission}")
        except StepFailed as failure:
            office.campaign = rules.unread(office.campaign, mission, str(failure), workflow.now())
            return
        if sighting.outcome:
            office.campaign = rules.concluded(office.campaign, mission, sighting.outcome, workflow.now())

    async def land(self, mission: str) -> None:
        office = self._office
        office.campaign = office.campaign.with_assignment(mission, due=False)
        try:
            await self._land(mission)
        except StepFailed as failure:
            office.campaign = rules.held_up(office.campaign, mission, str(failure), stumbled=True)
        except Interrupted:
            office.campaign = rules.returned(office.campaign, mission, "The campaign was deleted before it landed.")

    async def _land(self, mission: str) -> None:
        office, outcome = self._office, self._office.campaign.assignments[mission].outcome
        assert outcome
        assert outcome.contract
        try:
            merged = await office.merge(outcome.commit, f"Merge argus/{mission} into {office.campaign.branch}")
        except StepFailed as failure:
            self._wait_for_repository(mission, str(failure))
            return
        if merged.obstacle:
            self._wait_for_repository(mission, merged.obstacle)
            return
        objection = merged.conflicts and f"It conflicts with what the branch gained meanwhile, in {merged.conflicts}."
        if merged.commit not in (merged.tip, outcome.commit):
            objection = await self._check_again(merged, outcome.contract)
        if objection:
            office.campaign = rules.returned(office.campaign, mission, objection)
            return
        try:
            await office.advance(merged)
        except StepFailed as failure:
            self._wait_for_repository(mission, str(failure))
            return
        office.campaign = rules.landed(office.campaign, mission, merged.commit)

    def _wait_for_repository(self, mission: str, obstacle: str) -> None:
        """With no limit, since doing the work again would meet the same obstacle."""
        self._office.campaign = rules.held_up(self._office.campaign, mission, obstacle, stumbled=False)

    async def _check_again(self, merged: own.Merged, contract: Contract) -> str:
        """Judge the merge against the branch, as the result was judged against its base. Returns any objection."""
        office = self._office
        commands = tuple(check.run for check in contract.all_checks if check.run and not check.held_out)
        async with office.bench(merged.tip, commands) as (site, base):
            baseline = await office.measure(site, base, contract, "Run the checks on the branch")
            adopted = await office.call(own.ADOPT, own.Adopt(site=site, commit=merged.commit), "Copy the merge")
            trial = Trial(base=base.tree, baseline=baseline, tree=adopted.tree, final=True)
            request = steps.Inspect(site=site, contract=contract, trial=trial, name="merge")
            inspection = await office.call(steps.INSPECT, request, "Run the checks on the merge", steady=False)
        faults = rules.faults(inspection, contract)
        return faults and f"Merged with what the branch gained meanwhile, it does not pass: {faults}"


async def _launch(charter: Charter) -> None:
    """Abandoned, so that a mission that waits for days outlives each run of its campaign."""
    attributes = {names.PROJECT_ATTRIBUTE: charter.project, names.STATUS_ATTRIBUTE: "running"}
    pairs = [SearchAttributePair(SearchAttributeKey.for_keyword(name), value) for name, value in attributes.items()]
    await workflow.start_child_workflow(
        names.MISSION,
        MissionInput(start=charter),
        id=charter.id,
        parent_close_policy=workflow.ParentClosePolicy.ABANDON,
        cancellation_type=workflow.ChildWorkflowCancellationType.ABANDON,
        search_attributes=TypedSearchAttributes(pairs) if charter.searchable else None,
        static_summary=headline(charter.contract.intent),
    )
