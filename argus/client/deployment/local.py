"""Workers on this machine. They share the home, and reach the user's repository themselves."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from argus.client.deployment import Feature
from argus.core.errors import ArgusError, InputError
from argus.core.extensions import McpLaunch
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.core.workspace import Delivery
from argus.store.journal import Journal

if TYPE_CHECKING:
    from argus.client.records import Records
    from argus.config.routing import Router
    from argus.config.settings import Settings
    from argus.core.campaign.state import Campaign


class LocalDeployment:
    shares_this_machine = True

    def require(self, feature: Feature) -> None:
        pass

    def router(self, settings: "Settings", env: Mapping[str, str], mission: str) -> "Router":
        from argus.config.routing import Router

        return Router(settings, env, mission)

    def worker_credential(self, variable: str, *, optional: bool = False) -> str | None:
        return None

    def worker_launch(self, written: McpLaunch) -> McpLaunch | None:
        return None

    def send_base(self, records: "Records", spec: MissionSpec) -> None:
        pass

    def gather_snapshots(self, mission: Mission) -> None:
        pass

    def awaits_branch(self, mission: str) -> bool:
        return False

    def make_branch(self, mission: Mission, repo: Path) -> Delivery:
        raise InputError(f"Only a fleet's results need fetching. `argus show {mission.id}` names this one's branch.")

    def send_campaign(self, campaign: "Campaign") -> tuple[str, ...]:
        return ()

    def fetch_campaign(self, campaign: "Campaign") -> None:
        pass

    def sync_campaign(self, campaign: "Campaign", repo: Path | None) -> None:
        own = Path(campaign.pattern.sandbox_spec.repo)
        if repo not in (None, own):
            raise InputError(f"Only a fleet's campaigns need syncing. {campaign.branch} is in {own}.")

    def forget_campaign(self, campaign: "Campaign") -> None:
        pass

    def rebuild(self, records: "Records") -> None:
        for mission in records.started():
            records.catch_up(mission)

    def refresh(self, records: "Records", journal: Journal) -> None:
        pass

    def check_on(self, records: "Records", mission: str) -> None:
        if records.is_down:
            if not records.local.keeper():
                raise ArgusError(f"Argus is down, so mission {mission} is on hold. `argus up` lets it go on.")
        elif records.is_closed(mission):
            records.catch_up(mission)
            if (entry := records.journal.entry(mission)) and not entry.mission.ending:  # left in mid-upgrade
                raise records.stuck(mission)
            if entry and entry.mission.is_followed and records.is_closed(mission):
                raise ArgusError(f"The workflow of its pull request has closed. `argus pr {mission}` starts another.")
