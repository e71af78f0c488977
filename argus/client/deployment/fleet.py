"""Workers on other machines. They share only the store, so the client sends the base and makes the branch."""

import math
import os
import time
from collections.abc import Mapping
from pathlib import Path

from argus.client.deployment import Feature
from argus.client.deployment.campaign_branch import CampaignBranch
from argus.client.records import DELIVERED, Records
from argus.config.routing import FleetRouter, Router
from argus.config.settings import Settings
from argus.core.activities import Deliver
from argus.core.campaign.state import Campaign
from argus.core.errors import InputError
from argus.core.extensions import McpLaunch
from argus.core.mission.replay import snapshots_in
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.core.workspace import Delivery, SandboxSpec
from argus.repository import branches
from argus.repository.delivery import deliver
from argus.repository.origin import Origin
from argus.repository.shared_branch import SharedBranch
from argus.repository.snapshot_pack import SnapshotPack, inherited
from argus.repository.transfer import SnapshotTransfer, base_name, delivery_name
from argus.store.content import Store
from argus.store.credentials import Credentials
from argus.store.feed import Feed
from argus.store.journal import Journal
from argus.store.snapshot_packs import SnapshotPacks
from argus.system.files import delete_tree, write_whole
from argus.system.home import Home
from argus.system.mcp_launch import written_secret

_LISTING_SECONDS = 1
_REFUSALS: dict[Feature, str] = {
    "pull_request": (
        "A fleet's workers cannot reach your repository or your forge token, so they cannot open a pull request. "
        "Leave out --pr or --issues, or use a home that is not a fleet's."
    ),
    "evaluation": "An evaluation runs its missions on this machine. Use a home that is not a fleet's.",
}


class FleetDeployment:
    shares_this_machine = False

    def __init__(self, home: Home) -> None:
        self._home, self._store = home, Store.of(home)
        self._feed, self._listed_at = Feed(self._store), -math.inf
        self._expected = home.run / "expected"

    def require(self, feature: Feature) -> None:
        raise InputError(_REFUSALS[feature])

    def router(self, settings: Settings, env: Mapping[str, str], mission: str) -> Router:
        return FleetRouter(settings, env, mission)

    def worker_credential(self, variable: str, *, optional: bool = False) -> str | None:
        return Credentials.of_worker(variable, optional=optional)

    def worker_launch(self, written: McpLaunch) -> McpLaunch | None:
        if place := written_secret(written):
            raise InputError(
                f"a secret is written out in {place}, and would be in the mission's history. "
                "Write ${VARIABLE} there, with no default, and export that on every worker"
            )
        return written

    def send_base(self, records: Records, spec: MissionSpec) -> None:
        _require_no_repository_effect(spec)
        self._transfer(spec.sandbox_spec).send_base([self._home.path], self._inherited(records, spec))
        write_whole(self._expected / spec.id, b"")

    def gather_snapshots(self, mission: Mission) -> None:
        if self._store.has_name(base_name(mission.id)):
            self._transfer(_here(mission.spec.sandbox_spec)).receive()
        elif SnapshotPacks(self._home).has_pack(mission.id):
            delete_tree(self._home.missions / mission.id)  # it may lack some that another client's `gc` has packed

    def awaits_branch(self, mission: str) -> bool:
        return (self._expected / mission).exists()

    def make_branch(self, mission: Mission, repo: Path) -> Delivery:
        """The commits are the same in any clone that has the base, and on every repeat."""
        here = _here(mission.spec.sandbox_spec).but(repo=str(repo))
        if mission.delivery and self._receive_from_campaign(mission, here, mission.delivery.commit):
            branches.create(branches.author(here), mission.delivery.branch, mission.delivery.commit)
            return mission.delivery
        if (order := self._store.recall(delivery_name(mission.id), Deliver)) is None:
            raise InputError(
                f"Mission {mission.id} has no branch to fetch. `argus apply {mission.id}` takes its patch."
            )
        self._transfer(here).receive()
        delivery = deliver(here, Origin(self._home.missions / mission.id / "origin"), order)
        self._store.remember(f"{DELIVERED}/{mission.id}", delivery)
        (self._expected / mission.id).unlink(missing_ok=True)
        return delivery

    def send_campaign(self, campaign: Campaign) -> tuple[str, ...]:
        _require_no_repository_effect(campaign.pattern)
        return self._branch_of(campaign).create()

    def fetch_campaign(self, campaign: Campaign) -> None:
        self._branch_of(campaign).fetch()

    def sync_campaign(self, campaign: Campaign, repo: Path | None) -> None:
        branch = self._branch_of(campaign)
        if repo:
            branch.use(repo)
        branch.send()
        branch.fetch()

    def forget_campaign(self, campaign: Campaign) -> None:
        self._branch_of(campaign).forget()

    def rebuild(self, records: Records) -> None:
        """Nothing to do: `refresh` fills the journal."""

    def refresh(self, records: Records, journal: Journal) -> None:
        if time.monotonic() - self._listed_at <= _LISTING_SECONDS:
            return
        ended = set(journal.ids()) - {entry.mission.id for entry in journal.entries(alive=True)}
        for mission in (each for each in records.started() if each not in ended):
            if self._store.has_name(f"archives/{mission}"):
                records.catch_up(mission)
            else:
                journal.append(list(self._feed.news(mission)))
        self._listed_at = time.monotonic()

    def check_on(self, records: Records, mission: str) -> None:
        if records.is_closed(mission) is not None:
            records.catch_up(mission)

    def _inherited(self, records: Records, spec: MissionSpec) -> SnapshotPack | None:
        """Ignored files come from the checkout as it is today, so only a client can put such a base together."""
        if not (source := spec.replay or spec.predecessor):
            return None
        earlier = records.entry(source.mission).mission
        self._receive_from_campaign(earlier, spec.sandbox_spec, earlier.captured.head)
        trees = snapshots_in(envelope for _, envelope in records.journal.events(earlier.id))
        return inherited(records.snapshots(earlier), earlier.id, spec.sandbox_spec, earlier.captured, trees)

    def _receive_from_campaign(self, mission: Mission, sandbox_spec: SandboxSpec, commit: str | None) -> bool:
        """False if the mission is no campaign's, or its campaign has been deleted."""
        if not (mission.spec.campaign and commit):
            return False
        shared, git = SharedBranch(self._store, mission.spec.campaign, self._home.path), branches.author(sandbox_spec)
        if found := shared.has(commit):
            shared.require_clone(git)
            shared.receive(git, commit)
        return found

    def _branch_of(self, campaign: Campaign) -> CampaignBranch:
        self._home.create()
        return CampaignBranch(self._home, self._store, campaign, _here(campaign.pattern.sandbox_spec))

    def _transfer(self, sandbox_spec: SandboxSpec) -> SnapshotTransfer:
        return SnapshotTransfer(self._store, self._home.missions / sandbox_spec.mission, sandbox_spec)


def _require_no_repository_effect(spec: MissionSpec) -> None:
    for effect in spec.contract.effects.values():
        if effect.when == "accepted" and {"branch", "repo"} & set(effect.parameters):
            raise InputError(f"The effect {effect.name} needs your repository, which a fleet's workers cannot reach.")


def _here(sandbox_spec: SandboxSpec) -> SandboxSpec:
    """Another client may have written the spec."""
    return sandbox_spec.but(path=os.environ.get("PATH", os.defpath), user_home=str(Path.home()))
