"""A client's part in a fleet: it sends the base, and makes the branch, since no worker can reach the repository."""

import os
from pathlib import Path

from argus.client.records import DELIVERED, Records
from argus.core.activities import Deliver
from argus.core.errors import InputError
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.core.workspace import Delivery, SandboxSpec
from argus.repository.delivery import deliver
from argus.repository.origin import Origin
from argus.repository.transfer import SnapshotTransfer, delivery_name


def check(spec: MissionSpec) -> None:
    for effect in spec.contract.effects.values():
        if effect.when == "accepted" and {"branch", "repo"} & set(effect.parameters):
            raise InputError(f"The effect {effect.name} needs your repository, which a fleet's workers cannot reach.")


def send_base(records: Records, sandbox_spec: SandboxSpec) -> None:
    folder = (records.home.missions / sandbox_spec.mission).resolve()
    SnapshotTransfer(records.store, folder, sandbox_spec).send_base(hidden=[records.home.path.resolve()])
    records.expect(sandbox_spec.mission)


def make_branch(records: Records, mission: Mission, repo: Path) -> Delivery:
    """It makes the same commits in any clone that has the base, and again."""
    if (order := records.store.recall(delivery_name(mission.id), Deliver)) is None:
        raise InputError(f"Mission {mission.id} has no branch to fetch. `argus apply {mission.id}` takes its patch.")
    sandbox_spec = order.sandbox_spec.but(
        repo=str(repo), path=os.environ.get("PATH", os.defpath), user_home=str(Path.home())
    )
    folder = records.home.missions / mission.id
    SnapshotTransfer(records.store, folder, sandbox_spec).receive()
    delivery = deliver(sandbox_spec, Origin(folder / "origin"), order.base, order.commits, order.branch, order.when)
    records.store.remember(f"{DELIVERED}/{mission.id}", delivery)
    records.expect(mission.id, still=False)
    return delivery
