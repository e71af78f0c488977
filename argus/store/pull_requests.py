"""The workflows that see to missions' pull requests, so that an upgrade, an audit and `gc` can find them."""

from argus.core.activities import MissionId
from argus.store.content import Store
from argus.store.histories import archive_name

_PREFIX = "pull-requests"


def mission_of(workflow: str) -> str:
    return workflow.partition("-pr")[0]


def register(store: Store, workflow: str) -> None:
    """Before it is started. From then until it is archived, its mission's credentials are kept."""
    store.remember(f"{_PREFIX}/{mission_of(workflow)}/{workflow}", MissionId(mission=mission_of(workflow)))


def workflows(store: Store, mission: str = "") -> list[str]:
    return [name.rpartition("/")[2] for name in store.listed(f"{_PREFIX}/{mission}".rstrip("/"))]


def unarchived(store: Store, mission: str = "") -> list[str]:
    return [each for each in workflows(store, mission) if not store.has_name(archive_name(each))]
