"""A campaign's branch on a fleet's worker.

The branch is in the store. Whatever a worker would do in the user's repository it does in a stand-in of its own, and
it sends each commit that it makes there before it reports it.
"""

import tempfile
from asyncio import to_thread
from pathlib import Path

from argus.activities.campaign.branch import merged_branch
from argus.activities.workspace import Workspaces
from argus.core.activities import Deliver, Nothing
from argus.core.campaign.activities import Adopt, Adopted, Advance, CampaignMission, MergeBranch, MergedBranch
from argus.core.errors import InputError
from argus.core.workspace import Delivery, SandboxSpec
from argus.repository import branches, stand_in
from argus.repository.delivery import deliver
from argus.repository.origin import Origin
from argus.repository.shared_branch import SharedBranch, checkout_id
from argus.repository.transfer import SnapshotTransfer, base_name
from argus.store.content import Store
from argus.system.git import Git
from argus.system.home import Home


class FleetCampaigns:
    """Each spec that it is given has this worker's toolchains."""

    def __init__(self, store: Store, home: Home) -> None:
        self._store, self._home = store, home

    def enlist(self, member: CampaignMission) -> None:
        self._store.remember(f"missions/{member.id}/campaign", member)

    def campaign_of(self, mission: str) -> str | None:
        """Of a mission or a copy of the branch."""
        member = self._store.recall(f"missions/{mission}/campaign", CampaignMission)
        return member.campaign if member else None

    def send_base(self, sandbox_spec: SandboxSpec) -> None:
        """For a mission or a copy of a campaign's. Any other has its base from a client.

        It is made apart and then received like any other, so two workers that race end up with the same one.
        """
        campaign = self.campaign_of(sandbox_spec.mission)
        if campaign and sandbox_spec.start and not self._store.has_name(base_name(sandbox_spec.mission)):
            inside = self._checkout(campaign, sandbox_spec, sandbox_spec.start)
            root = Path(inside.repo)  # installed packages stay behind, even under `carry`
            inside = inside.but(
                carry=tuple(each for each in inside.carry if (root / each).exists() or any(root.glob(each)))
            )
            with tempfile.TemporaryDirectory(dir=inside.user_home) as folder:
                SnapshotTransfer(self._store, Path(folder), inside).send_base(hidden=())

    def deliver(self, campaign: str, order: Deliver) -> Delivery:
        assert order.base.head
        inside = self._checkout(campaign, order.sandbox_spec, order.base.head)
        delivery = deliver(inside, Origin(self._home.missions / inside.mission / "origin"), order)
        self._shared(campaign).send(Git.of_user(inside), delivery.commit, since=[order.base.head])
        return delivery

    def merge(self, request: MergeBranch) -> MergedBranch:
        shared = self._shared(campaign := request.sandbox_spec.mission)
        tip, theirs = shared.position("branch").commit, request.theirs
        if theirs and theirs == shared.settings().upstream:
            theirs = shared.position("upstream").commit
        parents = [tip, theirs] if theirs else [tip]
        git = Git.of_user(inside := self._checkout(campaign, request.sandbox_spec, *parents))
        git.run("update-ref", f"refs/heads/{request.branch}", tip)
        merged = merged_branch(request.but(sandbox_spec=inside, theirs=theirs))
        shared.send(git, merged.commit, since=parents)
        return merged

    def advance(self, request: Advance) -> Nothing:
        shared = self._shared(campaign := request.sandbox_spec.mission)
        if (before := shared.position("branch")).commit == request.old and shared.move("branch", before, request.new):
            return Nothing()
        tip = shared.position("branch").commit
        git = Git.of_user(self._checkout(campaign, request.sandbox_spec, tip, request.new))
        if not branches.leads_to(git, request.new, tip):  # otherwise this is a repeat
            raise InputError(f"{request.branch} could not be advanced: a client has sent commits of its own meanwhile.")
        return Nothing()

    async def adopt(self, request: Adopt) -> Adopted:
        campaign = await to_thread(self.campaign_of, request.sandbox_spec.mission)
        assert campaign
        inside = await to_thread(self._checkout, campaign, request.sandbox_spec, request.commit)
        return Adopted(tree=await Workspaces(self._home.missions / inside.mission, inside, {}).adopt(request.commit))

    def _checkout(self, campaign: str, sandbox_spec: SandboxSpec, *commits: str) -> SandboxSpec:
        """The spec, with the stand-in as its repository and none of this worker's git settings."""
        folder, shared = self._home.missions / checkout_id(campaign), self._shared(campaign)
        if not (repository := folder / "repository").exists():
            SnapshotTransfer(self._store, folder, sandbox_spec.but(mission=folder.name)).receive()
            stand_in.repository(sandbox_spec, Origin(folder / "origin"), shared, repository)
        inside = sandbox_spec.but(repo=str(repository), user_home=str(folder), toolchain_env={})
        for commit in commits:
            shared.receive(Git.of_user(inside), commit)
        return inside

    def _shared(self, campaign: str) -> SharedBranch:
        return SharedBranch(self._store, campaign, self._home.path)
