"""The contract stage: take the base, measure it, and adopt the Manager's objective."""

from argus.core import activities
from argus.core.mission import events as e
from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import Names
from argus.core.mission.narration import advice_on_a_red_base
from argus.core.mission.replay_seed import ReplaySeed
from argus.core.session.proposals import ProposeContract
from argus.core.watch import handoffs
from argus.core.workspace import Base
from argus.workflows.calls import ActivityFailed
from argus.workflows.mission.amendments import request_amendment
from argus.workflows.mission.authority import Authority
from argus.workflows.mission.context import MissionContext
from argus.workflows.mission.sessions import Objection
from argus.workflows.mission.state import Stop
from argus.workflows.mission.watch import MissionWatch


class ContractStage:
    def __init__(self, ctx: MissionContext, authority: Authority) -> None:
        self._ctx, self._authority = ctx, authority
        self._sandbox_spec = ctx.mission.spec.sandbox_spec

    async def agree(self) -> None:
        ctx = self._ctx
        if ctx.mission.agreed:
            return
        try:
            await self._measure_base()
        except ActivityFailed as failure:
            raise Stop("failed", str(failure), refused=failure.kind == "input", broken=True) from failure
        if ctx.mission.spec.ablation.no_manager:
            ctx.emit(e.ContractAgreed(contract=ctx.mission.contract))
        elif ctx.replay_seed and ctx.replay_seed.proposal:
            await self._agree_again(ctx.replay_seed.proposal, ctx.replay_seed)
        else:
            await ctx.sessions.consult("contract", ProposeContract, ctx.mission.tree, self._ask_manager)

    async def _measure_base(self) -> None:
        ctx, playbook = self._ctx, self._ctx.mission.spec.playbook
        if not ctx.mission.base:
            ctx.emit(e.BaseCaptured(base=await self._capture()))
        if ctx.mission.spec.round and not ctx.mission.adopted:
            request = activities.AdoptBranch(sandbox_spec=self._sandbox_spec, round=ctx.mission.spec.round)
            ctx.emit(e.BranchAdopted(branch=await ctx.call(activities.ADOPT_BRANCH, request, "Copy the branch")))
        if not ctx.mission.baseline.details:
            await self._measure(ctx.mission.contract)
            self._authority.issue_grants()
        if playbook and playbook.checks and not ctx.mission.task_baseline.details:
            await self._measure(ctx.mission.contract.only(playbook.checks), of_tasks=True)

    async def _capture(self) -> Base:
        ctx, replay_seed, spec = self._ctx, self._ctx.replay_seed, self._ctx.mission.spec
        trees = (earlier.tree, earlier.delivered) if (earlier := spec.predecessor) else ()
        if replay_seed and spec.replay:
            mission, base = spec.replay.mission, replay_seed.base
            request = activities.InheritBase(
                sandbox_spec=self._sandbox_spec,
                mission=mission,
                base=base,
                trees=(*trees, *(replay_seed.standing.trees if replay_seed.standing else ())),
            )
        elif earlier:
            request = activities.InheritBase(
                sandbox_spec=self._sandbox_spec, mission=earlier.mission, base=earlier.base, trees=trees
            )
        else:
            return await ctx.call(activities.CAPTURE_BASE, self._sandbox_spec, "Copy the working tree")
        return await ctx.call(activities.INHERIT_BASE, request, f"Take over the snapshots of {request.mission}")

    async def _measure(self, contract: Contract, *, of_tasks: bool = False) -> None:
        mission = self._ctx.mission
        provider = mission.route("manager")[0].provider
        request = activities.MeasureBaseline(
            sandbox_spec=self._sandbox_spec, contract=contract, base=mission.captured.tree, provider=provider
        )
        baseline = await self._ctx.call(activities.MEASURE_BASELINE, request, "Run the checks on the base")
        advice = advice_on_a_red_base(contract, baseline.evidence)
        self._ctx.emit(e.BaselineMeasured(baseline=baseline, of_tasks=of_tasks, advice=advice))

    async def _agree_again(self, proposal: ProposeContract, replay_seed: ReplaySeed) -> None:
        """Reuse the replayed mission's proposal. The operator is asked again for whatever they allowed in that
        mission.
        """
        try:
            await self._adopt(proposal)
        except Objection as objection:
            raise Stop("failed", str(objection)) from None
        request_amendment(self._ctx, replay_seed.released, "They were asked for in the mission that this one replays.")

    async def _ask_manager(self, proposal: ProposeContract) -> None:
        await MissionWatch(self._ctx).check_proposal(handoffs.of_contract(self._ctx.mission, proposal))
        await self._adopt(proposal)

    async def _adopt(self, proposal: ProposeContract) -> None:
        contract = self._ctx.mission.contract.but(objective=proposal.objective, added_constraints=proposal.constraints)
        known = {text for check in contract.all_checks for text in (check.name, check.run)}
        if added := tuple(run for run in proposal.checks if run not in known):
            contract = await self._with_checks(contract, added)
        if proposal.must_pass and contract.tolerates_failures:  # otherwise every test is required already
            contract = await self._requiring(contract, proposal.must_pass)
        self._ctx.emit(e.ContractAgreed(contract=contract, one_task=proposal.one_task, leads=proposal.leads))

    async def _with_checks(self, contract: Contract, proposed: tuple[str, ...]) -> Contract:
        commands = dict.fromkeys(proposed)
        if not await self._authority.allows("\n".join(commands), "as the mission's checks"):
            raise Objection("The user did not allow those checks.")
        added = (Check(name=run, run=run, author="manager") for run in commands)
        contract = contract.but(checks=(*contract.checks, *added))
        try:
            await self._measure(contract.but(standards=False))  # They were chosen when the base was first measured.
        except ActivityFailed as failure:
            raise Objection(failure) if failure.kind == "input" else failure from failure
        return contract

    async def _requiring(self, contract: Contract, names: tuple[str, ...]) -> Contract:
        """A test that passes is left out. It must go on passing anyway, and naming it would only forbid changing it."""
        request = activities.FindTests(
            sandbox_spec=self._sandbox_spec, contract=contract, baseline=self._ctx.mission.baseline, names=names
        )
        found = await self._ctx.call(activities.FIND_TESTS, request, "Look up the required tests")
        if found.unknown:
            raise Objection(
                f"The checks run no test called {Names.of(found.unknown)}. In `must_pass`, name only tests that fail "
                "now, as the checks' results write them. Tests that are yet to be written belong in the objective."
            )
        return contract.but(added_must_pass=tuple(dict.fromkeys(contract.added_must_pass + found.failing)))
