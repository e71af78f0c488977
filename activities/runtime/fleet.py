"""A worker in a fleet. It shares no disk with anybody, so all that an activity needs comes through the store."""

import asyncio
import os
import secrets
import socket
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog

from argus.activities.campaign.fleet import FleetCampaigns
from argus.activities.runtime import Body, Runtime
from argus.activities.turn.mcp import Servers
from argus.activities.turn.mcp.launch import ENVIRONMENTS, on_the_copy
from argus.activities.workspace import Workspaces
from argus.core import activities
from argus.core.activities import ActivitySpec, In, Out
from argus.core.authority.effects import EffectResult
from argus.core.campaign import activities as campaign_activities
from argus.core.errors import ArgusError, InputError
from argus.core.extensions import McpLaunch
from argus.core.mission.attempts import RunResult
from argus.core.mission.events import Batch
from argus.core.values import Tree, Value
from argus.core.workspace import CACHE_VARIABLES, TOOLCHAIN_VARIABLES, Base, Delivery, SandboxSpec, Workspace
from argus.projects import registries
from argus.repository import stand_in
from argus.repository.origin import Origin
from argus.repository.transfer import SnapshotTransfer, StoredPack, base_name, delivery_name
from argus.store.credentials import Credentials
from argus.store.feed import Feed
from argus.store.histories import archive_name
from argus.system.files import delete_tree, write_whole
from argus.system.home import Home

log = structlog.get_logger(__name__)

_NEED_NO_SNAPSHOT = (
    activities.CAPTURE_BASE,
    activities.DELIVER,
    activities.RUN_TOOLS,
    activities.CLOSE_WORKSPACE,
    activities.CLEAR_WORKSPACES,
    activities.NOTIFY,
    campaign_activities.MERGE,
    campaign_activities.ADVANCE,
    campaign_activities.CLEAR_COPY,
)
_MAKE_A_SNAPSHOT = (
    activities.RUN_TOOLS,
    activities.INSTALL,
    activities.FINAL_SNAPSHOT,
    activities.EXECUTE,
    activities.MERGE,
    activities.DESCRIBE_WORK,
    campaign_activities.ADOPT,
)
_TIDY_SECONDS = 60


class _EffectClaim(Value):
    worker: str


class EnvironmentCredentials(Credentials):
    """A mission names a variable, and each worker has its own value."""

    def get(self, name: str) -> str:
        variable, optional = Credentials.variable_of(name)
        if variable not in os.environ and not optional:
            raise InputError(f"{variable} is not set on the worker {socket.gethostname()}. Export it on every worker.")
        return os.environ.get(variable, "")

    def variables(self, names: dict[str, str]) -> dict[str, str]:
        return {variable: value for variable, value in super().variables(names).items() if variable in os.environ}

    def lend(self, campaign: str, mission: str) -> None:
        """Nothing to do: every mission has all of the worker's variables."""

    def _named_values(self, mission: str) -> Iterable[tuple[str, str]]:
        """The environment, less existing paths, which are no secret. A key in base64 may begin with a slash too."""
        paths = {value for value in os.environ.values() if value.startswith("/") and os.path.exists(value)}
        return [(f"env.{name}", value) for name, value in os.environ.items() if value not in paths]


class FleetRuntime(Runtime):
    def __init__(self, home: Home, shared_queue: str, absence_seconds: float) -> None:
        """Its name is kept beside its workspaces, so a worker that starts again on the same disk takes them back."""
        super().__init__(home)
        write_whole(mark := home.run / "name", secrets.token_hex(6).encode(), replace=False)
        self.queue = f"{shared_queue}@{mark.read_text()}"
        self.credentials, self._feed, self._absence = (
            EnvironmentCredentials(home.credentials),
            Feed(self.store),
            absence_seconds,
        )
        self.servers = Servers(self.store, self.credentials, home, lambda at: self.attach(at).folder, self._stage)
        self._campaigns = FleetCampaigns(self.store, home)
        self._without_checkout: dict[ActivitySpec[Any, Any], Callable[[Any], Awaitable[Any]]] = {
            activities.CAPTURE_BASE: self._base,
            # The client has put the earlier mission's snapshots into this one's base.
            activities.INHERIT_BASE: lambda request: self._base(request.sandbox_spec),
            activities.DELIVER: self._deliver,
            campaign_activities.MERGE: lambda request: to_thread(self._campaigns.merge, request),
            campaign_activities.ADVANCE: lambda request: to_thread(self._campaigns.advance, request),
            campaign_activities.ADOPT: self._campaigns.adopt,
        }
        """What takes the place of each activity that reads or writes the user's repository."""

    def workspaces(self, sandbox_spec: SandboxSpec) -> Workspaces:
        return super().workspaces(self._here(sandbox_spec))

    def holding(self, workspace: Workspace) -> Workspace:
        return workspace.but(task_queue=self.queue, absence_seconds=self._absence)

    async def record(self, batch: Batch) -> None:
        await to_thread(self._feed.publish, batch)

    async def provide(self, sandbox_spec: SandboxSpec) -> None:
        await to_thread(self._transfer(sandbox_spec).receive)

    async def perform(self, spec: ActivitySpec[In, Out], body: Body[In, Out], request: In) -> Out:
        given: Any = request
        if isinstance(request, campaign_activities.CampaignMission):
            await to_thread(self._campaigns.enlist, request)
        if (sandbox_spec := activities.sandbox_spec_of(request)) is None:
            return await body(self, request)
        if spec is activities.EXECUTE and not given.location.workspace.task_queue:
            # Begun from the shared queue, a run would start again wherever a retry landed, and no cancel would find it.
            return RunResult(tree=given.location.tree, workspace=self.holding(given.location.workspace), unstarted=True)  # type: ignore[return-value]
        if spec not in _NEED_NO_SNAPSHOT:
            await self.provide(sandbox_spec)
        if "sandbox_spec" in type(request).model_fields:
            given = request.but(sandbox_spec=self._here(sandbox_spec))
        if instead := self._without_checkout.get(spec):
            result = await instead(given)
        else:
            result = await (self._once(body, given) if spec is activities.PERFORM_EFFECT else body(self, given))
        if spec in _MAKE_A_SNAPSHOT:
            await to_thread(self._transfer(sandbox_spec).send, result.tree, _made_from(request))
        return result  # type: ignore[no-any-return]

    async def clear_ended_missions(self) -> None:
        """A mission clears its workspaces on only one worker. The others learn from the store that it is over."""
        while True:
            for folder in list(self.home.missions.glob("*")):
                try:
                    await self._tidy(folder)
                except (ArgusError, OSError) as error:
                    log.warning("not tidied", mission=folder.name, error=str(error))
            await asyncio.sleep(_TIDY_SECONDS)

    async def _tidy(self, folder: Path) -> None:
        if await to_thread(self.store.has_name, archive_name(folder.name)):
            pack = await to_thread(self.store.recall, base_name(folder.name), StoredPack)
            if pack and pack.sandbox_spec:
                await self.workspaces(pack.sandbox_spec.but(env={})).close_all()
            await to_thread(delete_tree, folder)
        elif (folder / "origin").is_symlink() and not await to_thread(self.store.has_name, base_name(folder.name)):
            await to_thread(delete_tree, folder)  # a campaign's, which has no archive

    async def _base(self, sandbox_spec: SandboxSpec) -> Base:
        await to_thread(self._campaigns.send_base, self._here(sandbox_spec))
        await self.provide(sandbox_spec)
        return await self.workspaces(sandbox_spec).capture()

    async def _once(self, body: Any, request: activities.PerformEffect) -> EffectResult:
        """Only the worker that began an action can know how it ended, and it may still be at it."""
        name = f"missions/{request.sandbox_spec.mission}/effects/{request.run}"
        if kept := await to_thread(self.store.recall, f"{name}.result", EffectResult):
            return kept
        if (
            await to_thread(self.store.remember, f"{name}.claim", _EffectClaim(worker=self.queue))
        ).worker != self.queue:
            return EffectResult(outcome="unknown", detail="The worker that began it is gone, or does not answer.")
        result: EffectResult = await body(self, request)
        return await to_thread(self.store.remember, f"{name}.result", result)

    async def _deliver(self, request: activities.Deliver) -> Delivery:
        """The commits are left to a client, whose repository's settings say how files are stored.

        A campaign cannot wait for one, and has brought those settings along.
        """
        await to_thread(self.store.remember, delivery_name(request.sandbox_spec.mission), request)
        if campaign := await to_thread(self._campaigns.campaign_of, request.sandbox_spec.mission):
            await self.provide(request.sandbox_spec)
            return await to_thread(self._campaigns.deliver, campaign, request)
        return Delivery(
            branch=request.branch, commit="", tree=request.commits[-1].tree if request.commits else request.base.tree
        )

    def _stage(self, launch: McpLaunch, sandbox_spec: SandboxSpec, copy: Path) -> McpLaunch:
        """A server's program comes from the base. An agent can write the copy's packages, so they are hidden."""
        folder, here = self.home.missions / sandbox_spec.mission, self._here(sandbox_spec)
        stand_in.base_files(here, Origin(folder / "origin"), files := folder / "checkout")
        for name in ENVIRONMENTS:
            with suppress(FileExistsError):
                (files / name).mkdir()
        return on_the_copy(launch, here, copy, files)

    def _transfer(self, sandbox_spec: SandboxSpec) -> SnapshotTransfer:
        return SnapshotTransfer(self.store, self.home.missions / sandbox_spec.mission, self._here(sandbox_spec))

    def _here(self, sandbox_spec: SandboxSpec) -> SandboxSpec:
        """Toolchains, caches and registries are this worker's own."""
        found = registries.of_user(os.environ, named=sandbox_spec.env, in_container=sandbox_spec.sandbox == "docker")
        proxies = {name: Credentials.of_worker(name) for name in _exported(registries.PROXY_VARIABLES)}
        return sandbox_spec.but(
            path=os.environ.get("PATH", os.defpath),
            user_home=str(Path.home()),
            toolchain_env=_exported(TOOLCHAIN_VARIABLES),
            cache_env=_exported(CACHE_VARIABLES),
            registries=found.but(proxies=proxies),
            has_checkout=False,
        )


def _made_from(request: Value) -> list[Tree]:
    """The snapshots that an activity begins with, which are in the store already."""
    if isinstance(request, activities.Merge):
        return [request.into, *request.trees]
    if isinstance(request, activities.DescribeWork):
        return [request.snapshot.tree]
    return [location.tree] if (location := activities.location_of(request)) else []


def _exported(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
