"""Where a home's missions run: on this machine, or on a fleet. Nothing else in the client asks which."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

from argus.core.extensions import McpLaunch
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.core.workspace import Delivery
from argus.store.journal import Journal
from argus.system.home import Home

if TYPE_CHECKING:
    from argus.client.records import Records
    from argus.config.routing import Router
    from argus.config.settings import Settings
    from argus.core.campaign.state import Campaign

Feature: TypeAlias = Literal["pull_request", "evaluation"]


class Deployment(Protocol):
    shares_this_machine: bool
    """Whether workers have this machine's programs, sandboxes and package registries."""

    def require(self, feature: Feature) -> None:
        """Raises `InputError` with the reason, if this cannot be had here."""

    def router(self, settings: "Settings", env: Mapping[str, str], mission: str) -> "Router": ...

    def worker_credential(self, variable: str, *, optional: bool = False) -> str | None:
        """The name under which a worker finds a variable of its own. None if it needs the value from this shell."""

    def worker_launch(self, written: McpLaunch) -> McpLaunch | None:
        """An MCP server for a worker to fill in from its own variables. None if it needs this shell's values."""

    def send_base(self, records: "Records", spec: MissionSpec) -> None:
        """Make sure that a worker can get the user's working tree, or the snapshots that the mission goes on from."""

    def gather_snapshots(self, mission: Mission) -> None:
        """Bring a mission's snapshots into this home, if they are elsewhere."""

    def awaits_branch(self, mission: str) -> bool:
        """Whether this client is to make the mission's branch."""

    def make_branch(self, mission: Mission, repo: Path) -> Delivery: ...

    def send_campaign(self, campaign: "Campaign") -> tuple[str, ...]:
        """Make sure that a worker can get the commit that a new campaign starts from. Notes say what stays behind."""

    def fetch_campaign(self, campaign: "Campaign") -> None:
        """Bring its branch up to date in this client's repository. An `InputError` says what is in the way."""

    def sync_campaign(self, campaign: "Campaign", repo: Path | None) -> None:
        """Also let workers have its upstream and the user's commits. A `repo` is this client's from then on."""

    def forget_campaign(self, campaign: "Campaign") -> None:
        """Delete what was sent for it."""

    def rebuild(self, records: "Records") -> None:
        """Fill a journal that is new."""

    def refresh(self, records: "Records", journal: Journal) -> None:
        """Give the journal the events that workers could not write to it themselves."""

    def check_on(self, records: "Records", mission: str) -> None:
        """For a mission that has gone quiet. Raises `ArgusError` if nothing more will be heard from it."""


def deployment_of(home: Home) -> Deployment:
    from argus.client.deployment.local import LocalDeployment

    if not home.bucket:
        return LocalDeployment()
    from argus.client.deployment.fleet import FleetDeployment

    return FleetDeployment(home)
