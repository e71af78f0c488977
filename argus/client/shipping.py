"""A client's part in a fleet: it sends the base, and makes the branch, since no worker can reach the repository."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from argus.activities.workspace import Workshop
from argus.activities.workspace.courier import Courier, delivery_name
from argus.client.records import DELIVERED, Records
from argus.core.charter import Charter
from argus.core.errors import InputError
from argus.core.mission import Mission
from argus.core.steps import Deliver
from argus.core.workspace import Delivery, Site


def check(charter: Charter) -> None:
    for effect in charter.contract.effects.values():
        if effect.when == "accepted" and {"branch", "repo"} & set(effect.parameters):
            raise InputError(f"The effect {effect.name} needs your repository, which a fleet's workers cannot reach.")


def send_base(records: Records, site: Site) -> None:
    """Whether the sandbox can run is the workers' concern."""
    folder = records.home.missions / site.mission
    workshop = Workshop(folder, site.but(sandbox="host"), {}, [records.home.path])
    with ThreadPoolExecutor(1) as own_loop:
        own_loop.submit(asyncio.run, workshop.capture()).result()
    Courier(records.store, folder.resolve(), site).send_base()
    records.expect(site.mission)


def make_branch(records: Records, mission: Mission, repo: Path) -> Delivery:
    """It makes the same commits in any clone that has the base, and again."""
    if (order := records.store.recall(delivery_name(mission.id), Deliver)) is None:
        raise InputError(f"Mission {mission.id} has no branch to fetch. `argus apply {mission.id}` takes its patch.")
    site = order.site.but(repo=str(repo), path=os.environ.get("PATH", os.defpath), user_home=str(Path.home()))
    folder = records.home.missions / mission.id
    Courier(records.store, folder, site).receive()
    delivering = Workshop(folder, site, {}).deliver(order.base, order.commits, branch=order.branch, when=order.when)
    with ThreadPoolExecutor(1) as own_loop:
        delivery = own_loop.submit(asyncio.run, delivering).result()
    records.store.remember(f"{DELIVERED}/{mission.id}", delivery)
    records.expect(mission.id, still=False)
    return delivery
