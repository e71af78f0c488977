"""The steps that make, describe, merge, deliver and clear a mission's copies of the repository."""

from asyncio import to_thread
from tempfile import TemporaryFile

from argus.activities.flights import step_id
from argus.activities.runtime import Runtime, implements
from argus.activities.workspace.heirloom import Heirloom, packed
from argus.core import steps
from argus.core.steps import Nothing
from argus.core.values import Ref, Tree
from argus.core.work import MOST_FILES_LISTED, Patch, Work
from argus.core.workspace import Base, Delivery, Site, Snapshot, Workspace
from argus.store.heirlooms import Heirlooms


@implements(steps.CAPTURE)
async def capture(runtime: Runtime, site: Site) -> Base:
    return await runtime.workshop(site).capture()


@implements(steps.INHERIT)
async def inherit(runtime: Runtime, request: steps.Inherit) -> Base:
    """The earlier mission's folder is only read. If `gc` clears it meanwhile, the next try finds the pack."""

    def pack() -> bytes:
        heirlooms = Heirlooms(runtime.home)
        if repository := heirlooms.repository(request.mission):
            return packed(request.site, repository, request.base, request.trees)
        return heirlooms.pack(request.mission)

    return await runtime.workshop(request.site).capture(Heirloom(request.base, await to_thread(pack)))


@implements(steps.OPEN)
async def open_workspace(runtime: Runtime, place: steps.Place) -> Workspace:
    await runtime.workshop(place.site).open(place.workspace, place.tree)
    return runtime.holding(place.workspace)


@implements(steps.INSTALL)
async def install(runtime: Runtime, place: steps.Place) -> steps.Installed:
    installed = await runtime.workshop(place.site).environments.install(place.tree, step_id())
    return installed.but(report=runtime.redactor(place.site, place.tree)(installed.report))


@implements(steps.SETTLE)
async def settle(runtime: Runtime, place: steps.Place) -> Snapshot:
    """Jobs are ended first, so that nothing writes after the snapshot that will be judged."""
    workspace = runtime.attach(place)
    await runtime.servers.close(workspace.folder)
    await workspace.sweep(step_id())  # named, or a try that wakes up late would end the next session's commands
    return await workspace.snapshot()


@implements(steps.CLOSE)
async def close(runtime: Runtime, place: steps.Place) -> Nothing:
    await runtime.servers.close(runtime.attach(place).folder)
    await runtime.workshop(place.site).close(place.workspace)
    return Nothing()


@implements(steps.DESCRIBE)
async def describe(runtime: Runtime, request: steps.Describe) -> Work:
    snapshots, tree = runtime.workshop(request.site).snapshots, request.snapshot.tree

    async def stored(since: Tree, *, binary: bool) -> Ref:
        with TemporaryFile(dir=runtime.home.missions / request.site.mission) as file:
            await snapshots.write_patch(since, tree, file, binary=binary)
            return await to_thread(runtime.store.put, file)

    async def patch(since: Tree, *, to_apply: bool) -> Patch:
        changes = await snapshots.changes(since, tree)
        has_binaries = to_apply and any(not (change.added_lines or change.removed_lines) for change in changes)
        return Patch(
            ref=await stored(since, binary=to_apply),
            without_binaries=await stored(since, binary=False) if has_binaries else None,
            files=changes[:MOST_FILES_LISTED],
            file_count=len(changes),
            added_lines=sum(change.added_lines for change in changes),
            removed_lines=sum(change.removed_lines for change in changes),
        )

    whole = await patch(request.base.tree, to_apply=True)
    step = whole if request.previous == request.base.tree else await patch(request.previous, to_apply=False)
    unresolved = await snapshots.unresolved(tree, request.conflicts)
    return Work(tree=tree, step=step, whole=whole, notes=request.snapshot.notes, unresolved=unresolved)


@implements(steps.MERGE)
async def merge(runtime: Runtime, request: steps.Merge) -> steps.Merged:
    snapshots, tree, conflicts = runtime.workshop(request.site).snapshots, request.into, list[str]()
    for theirs in request.trees:
        tree, more = await snapshots.merge(request.start, tree, theirs, request.label)
        conflicts += more
    return steps.Merged(tree=tree, conflicts=tuple(dict.fromkeys(conflicts)))


@implements(steps.DELIVER)
async def deliver(runtime: Runtime, request: steps.Deliver) -> Delivery:
    workshop = runtime.workshop(request.site)
    return await workshop.deliver(request.base, request.commits, branch=request.branch, when=request.when)


@implements(steps.CLEAR)
async def clear(runtime: Runtime, site: Site) -> Nothing:
    await runtime.workshop(site).close_all()
    return Nothing()
