"""A worker in a fleet. It shares no disk with anybody, so all that a step needs comes through the store."""

import asyncio
import os
import secrets
import socket
from asyncio import to_thread
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import structlog

from argus.activities.runtime import Body, Runtime
from argus.activities.workspace import Workshop, cells
from argus.activities.workspace.courier import Courier, Parcel, base_name, delivery_name
from argus.core import steps
from argus.core.effects import EffectResult
from argus.core.errors import ArgusError, InputError
from argus.core.events import Batch
from argus.core.steps import In, Out, Step
from argus.core.values import Value
from argus.core.work import Product
from argus.core.workspace import CACHE_VARIABLES, TOOLCHAIN_VARIABLES, Delivery, Site, Workspace
from argus.projects import registries
from argus.store.credentials import Credentials
from argus.store.feed import Feed
from argus.store.histories import archive_name
from argus.system.files import write_whole
from argus.system.home import Home

log = structlog.get_logger(__name__)

_NEED_NO_SNAPSHOT = (steps.ACT, steps.CLOSE, steps.CLEAR, steps.ANNOUNCE)
_MAKE_A_SNAPSHOT = (steps.ACT, steps.INSTALL, steps.SETTLE, steps.EXECUTE, steps.MERGE)
_TIDY_SECONDS = 60


class _Claim(Value):
    worker: str


class Exported(Credentials):
    """A mission names a variable, and each worker has its own value."""

    def get(self, name: str) -> str:
        variable, optional = Credentials.variable_of(name)
        if variable not in os.environ and not optional:
            raise InputError(f"{variable} is not set on the worker {socket.gethostname()}. Export it on every worker.")
        return os.environ.get(variable, "")

    def variables(self, names: dict[str, str]) -> dict[str, str]:
        return {variable: value for variable, value in super().variables(names).items() if variable in os.environ}

    def _held(self, mission: str) -> Iterable[tuple[str, str]]:
        """The path of a key's file is no secret, but a key in base64 may begin with a slash too."""
        paths = {value for value in os.environ.values() if value.startswith("/") and os.path.exists(value)}
        return [(f"env.{name}", value) for name, value in os.environ.items() if value not in paths]


class FleetRuntime(Runtime):
    def __init__(self, home: Home, shared_queue: str, absence_seconds: float) -> None:
        """Its name is kept beside its workspaces, so a worker that starts again on the same disk takes them back."""
        super().__init__(home)
        write_whole(mark := home.run / "name", secrets.token_hex(6).encode(), replace=False)
        self.queue = f"{shared_queue}@{mark.read_text()}"
        self.credentials, self._feed, self._absence = Exported(home.credentials), Feed(self.store), absence_seconds

    def workshop(self, site: Site) -> Workshop:
        return super().workshop(self._here(site))

    def holding(self, workspace: Workspace) -> Workspace:
        return workspace.but(task_queue=self.queue, absence_seconds=self._absence)

    async def record(self, batch: Batch) -> None:
        await to_thread(self._feed.publish, batch)

    async def provide(self, site: Site) -> None:
        await to_thread(self._courier(site).receive)

    async def perform(self, step: Step[In, Out], body: Body[In, Out], request: In) -> Out:
        given: Any = request
        if (site := steps.site_of(request)) is None:
            return await body(self, request)
        if step is steps.DELIVER:
            return await to_thread(self._promise, given)  # type: ignore[arg-type]
        if step is steps.EXECUTE and not given.place.workspace.task_queue:
            # Begun from the shared queue, a run would start again wherever a retry landed, and no cancel would find it.
            return Product(tree=given.place.tree, workspace=self.holding(given.place.workspace), unstarted=True)  # type: ignore[return-value]
        if step not in _NEED_NO_SNAPSHOT:
            await self.provide(site)
        if "site" in type(request).model_fields:
            given = request.but(site=self._here(site))
        result: Any = await (self._once(body, given) if step is steps.PERFORM else body(self, given))
        if step in _MAKE_A_SNAPSHOT:
            place = steps.place_of(request)
            await to_thread(
                self._courier(site).send, result.tree, [place.tree] if place else [given.into, *given.trees]
            )
        return result  # type: ignore[no-any-return]

    async def keep_tidy(self) -> None:
        """A mission clears up on one worker alone. The others learn from the store that it is over."""
        while True:
            for folder in list(self.home.missions.glob("*")):
                try:
                    await self._tidy(folder)
                except (ArgusError, OSError) as error:
                    log.warning("not tidied", mission=folder.name, error=str(error))
            await asyncio.sleep(_TIDY_SECONDS)

    async def _tidy(self, folder: Path) -> None:
        if await to_thread(self.store.has_name, archive_name(folder.name)):
            parcel = await to_thread(self.store.recall, base_name(folder.name), Parcel)
            if parcel and parcel.site:
                await self.workshop(parcel.site.but(env={})).close_all()
            await to_thread(cells.delete, folder)

    async def _once(self, body: Any, request: steps.Perform) -> EffectResult:
        """Only the worker that began an action can know how it ended, and it may still be at it."""
        name = f"missions/{request.site.mission}/effects/{request.run}"
        if kept := await to_thread(self.store.recall, f"{name}.result", EffectResult):
            return kept
        if (await to_thread(self.store.remember, f"{name}.claim", _Claim(worker=self.queue))).worker != self.queue:
            return EffectResult(outcome="unknown", detail="The worker that began it is gone, or does not answer.")
        result: EffectResult = await body(self, request)
        return await to_thread(self.store.remember, f"{name}.result", result)

    def _promise(self, request: steps.Deliver) -> Delivery:
        """The commits can be made only in the user's repository, whose settings say how files are stored."""
        self.store.remember(delivery_name(request.site.mission), request)
        return Delivery(
            branch=request.branch, commit="", tree=request.commits[-1].tree if request.commits else request.base.tree
        )

    def _courier(self, site: Site) -> Courier:
        return Courier(self.store, self.home.missions / site.mission, self._here(site))

    def _here(self, site: Site) -> Site:
        """Toolchains, caches and registries are this worker's own."""
        found = registries.of_user(os.environ, named=site.env, in_container=site.sandbox == "docker")
        proxies = {name: Credentials.of_worker(name) for name in _exported(registries.PROXY_VARIABLES)}
        return site.but(
            path=os.environ.get("PATH", os.defpath),
            user_home=str(Path.home()),
            toolchain_env=_exported(TOOLCHAIN_VARIABLES),
            cache_env=_exported(CACHE_VARIABLES),
            registries=found.but(proxies=proxies),
            has_checkout=False,
        )


def _exported(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
