"""The contract stage: take the base, measure it, and adopt the Manager's objective."""

from argus.core import events as e
from argus.core import steps, watch_handoffs
from argus.core.contract import Check, Contract
from argus.core.evidence import Names
from argus.core.legacy import Legacy
from argus.core.narration import advice_on_a_red_base
from argus.core.proposals import ProposeContract
from argus.core.workspace import Base
from argus.workflows.amendments import request_amendment
from argus.workflows.authority import Authority
from argus.workflows.desk import Desk, Objection, Stop
from argus.workflows.link import StepFailed
from argus.workflows.lookout import Lookout


class Contracting:
    def __init__(self, desk: Desk, authority: Authority) -> None:
        self._desk, self._authority = desk, authority
        self._site = desk.mission.charter.site

    async def agree(self) -> None:
        desk = self._desk
        if desk.mission.agreed:
            return
        try:
            await self._survey_the_base()
        except StepFailed as failure:
            raise Stop("failed", str(failure), refused=failure.trouble == "input", broken=True) from failure
        if not desk.mission.charter.policy.manager:
            desk.emit(e.ContractAgreed(contract=desk.mission.contract))
        elif desk.legacy and desk.legacy.proposal:
            await self._agree_again(desk.legacy.proposal, desk.legacy)
        else:
            await desk.consult("contract", ProposeContract, desk.mission.tree, self._hear)

    async def _survey_the_base(self) -> None:
        desk, playbook = self._desk, self._desk.mission.charter.playbook
        if not desk.mission.base:
            desk.emit(e.BaseCaptured(base=await self._capture()))
        if not desk.mission.baseline.details:
            await self._measure(desk.mission.contract)
            self._authority.issue_grants()
        if playbook and playbook.checks and not desk.mission.task_baseline.details:
            await self._measure(desk.mission.contract.only(playbook.checks), of_tasks=True)

    async def _capture(self) -> Base:
        desk, legacy, charter = self._desk, self._desk.legacy, self._desk.mission.charter
        trees = (earlier.tree, earlier.delivered) if (earlier := charter.predecessor) else ()
        if legacy and charter.replay:
            mission, base = charter.replay.mission, legacy.base
            request = steps.Inherit(
                site=self._site,
                mission=mission,
                base=base,
                trees=(*trees, *(legacy.standing.trees if legacy.standing else ())),
            )
        elif earlier:
            request = steps.Inherit(site=self._site, mission=earlier.mission, base=earlier.base, trees=trees)
        else:
            return await desk.call(steps.CAPTURE, self._site, "Copy the working tree")
        return await desk.call(steps.INHERIT, request, f"Take over the snapshots of {request.mission}")

    async def _measure(self, contract: Contract, *, of_tasks: bool = False) -> None:
        mission = self._desk.mission
        provider = mission.route("manager")[0].provider
        request = steps.Measure(site=self._site, contract=contract, base=mission.captured.tree, provider=provider)
        baseline = await self._desk.call(steps.MEASURE, request, "Run the checks on the base")
        advice = advice_on_a_red_base(contract, baseline.evidence)
        self._desk.emit(e.BaselineMeasured(baseline=baseline, of_tasks=of_tasks, advice=advice))

    async def _agree_again(self, proposal: ProposeContract, legacy: Legacy) -> None:
        """The Manager is not asked a second time, but the operator is, for whatever they allowed the first."""
        try:
            await self._adopt(proposal)
        except Objection as objection:
            raise Stop("failed", str(objection)) from None
        request_amendment(self._desk, legacy.released, "They were asked for in the mission that this one replays.")

    async def _hear(self, proposal: ProposeContract) -> None:
        await Lookout(self._desk).hear(watch_handoffs.of_contract(self._desk.mission, proposal))
        await self._adopt(proposal)

    async def _adopt(self, proposal: ProposeContract) -> None:
        contract = self._desk.mission.contract.but(objective=proposal.objective, added_constraints=proposal.constraints)
        if proposal.checks and not contract.checks:
            contract = await self._with_checks(contract, proposal.checks)
        if proposal.must_pass and contract.tolerates_failures:  # otherwise every test is required as it is
            contract = await self._requiring(contract, proposal.must_pass)
        self._desk.emit(e.ContractAgreed(contract=contract))

    async def _with_checks(self, contract: Contract, proposed: tuple[str, ...]) -> Contract:
        commands = dict.fromkeys(proposed)
        if not await self._authority.allows("\n".join(commands), "as the mission's checks"):
            raise Objection("The user did not allow those checks.")
        contract = contract.but(checks=tuple(Check(name=run, run=run, author="manager") for run in commands))
        try:
            await self._measure(contract)
        except StepFailed as failure:
            raise Objection(failure) if failure.trouble == "input" else failure from failure
        return contract

    async def _requiring(self, contract: Contract, names: tuple[str, ...]) -> Contract:
        """A test that passes is left out. It must go on passing anyway, and naming it would only forbid changing it."""
        request = steps.FindTests(site=self._site, contract=contract, baseline=self._desk.mission.baseline, names=names)
        found = await self._desk.call(steps.FIND_TESTS, request, "Look up the required tests")
        if found.unknown:
            raise Objection(
                f"The checks run no test called {Names.of(found.unknown)}. In `must_pass`, name only tests that fail "
                "now, as the checks' results write them. Tests that are yet to be written belong in the objective."
            )
        return contract.but(added_must_pass=tuple(dict.fromkeys(contract.added_must_pass + found.failing)))
